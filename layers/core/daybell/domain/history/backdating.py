"""Says which past occurrences a pause has silenced afterwards."""

from collections import defaultdict
from datetime import date, datetime

from daybell.domain.occurrences.ids import OccurrenceId
from daybell.domain.occurrences.outcome import OccurrenceOutcome
from daybell.domain.rules.preferences import Preferences
from daybell.domain.time.pause import BackdatedPause
from daybell.domain.time.schedule import DAY
from daybell.domain.time.zones import MAX_DATES_APART, to_wall

_BETWEEN_ZONES = MAX_DATES_APART * DAY


class Backdating:
    """The backdated pauses that reach some of a user's dates."""

    def __init__(self, preferences: Preferences, first: date, last: date) -> None:
        self._preferences = preferences
        self._by_label: defaultdict[str | None, list[BackdatedPause]] = defaultdict(list)
        for pause in preferences.user.backdated_pauses or ():
            if (pause.from_ or last) <= last + _BETWEEN_ZONES and not pause.has_ended(first - _BETWEEN_ZONES):
                self._by_label[pause.label].append(pause)

    def covers(self, id_: OccurrenceId, outcome: OccurrenceOutcome) -> bool:
        if not self._by_label:
            return False
        is_urgent = self._preferences.catalog.category(outcome.category).urgent
        of_the_user = (each for each in self._by_label[None] if each.include_urgent or not is_urgent)
        return any(
            outcome.scheduled_at <= pause.written_at
            and pause.covers(self._date_for(pause, id_, outcome.scheduled_at))
            for pause in (*self._by_label[id_.label], *of_the_user)
        )

    def _date_for(self, pause: BackdatedPause, id_: OccurrenceId, instant: datetime) -> date:
        """An interval's date isn't the pause's, and for a user's pause nor is a pinned reminder's."""
        reminder = self._preferences.user.find(id_.label)
        if not (id_.offset or (reminder and reminder.timezone and not pause.label)):
            return id_.local_date
        return (
            reminder.schedule.date_at(instant, pause.zone)
            if reminder
            else to_wall(instant, pause.zone).date()
        )
