"""Predicts when a user's reminders will ring if nothing changes, for `next` and the forecast.

The prediction assumes an active device and no pause by an operator. `notSending` reports those.
"""

import heapq
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime
from itertools import islice, takewhile

from daybell.domain.messages.history import History
from daybell.domain.messages.message import Reason
from daybell.domain.sending.preferences import Preferences
from daybell.domain.sending.will_ring import Candidate, Circumstances, first_reason_not_to_ring
from daybell.domain.time.schedule import Ringing, ringing
from daybell.domain.users.reminder import Reminder

_MAX_SILENT_DATES = 60
"""The search gives up on a reminder once quiet hours or the cap have silenced it on this many dates."""


class Upcoming:
    def __init__(self, preferences: Preferences, history: History, now: datetime) -> None:
        self._preferences = preferences
        self._history = history
        self._start = max(now, preferences.user.send_from or now)
        self._present = Circumstances(preferences, history)
        self._with_cap = replace(self._present, projected_occurrences=self._admitted_on)
        self._without_cap = replace(self._present, projected_occurrences=lambda day: set())
        self._admitted: dict[date, set[str]] = {}

    def next(self, reminder: Reminder, count: int = 5) -> list[datetime]:
        return [found.instant for found in islice(self.ringings(reminder), count)]

    def ringings(self, reminder: Reminder, until: datetime | None = None) -> Iterator[Ringing]:
        """Yields the reminder's ringings that will be sent, in order."""
        silent_dates: set[date] = set()
        scheduled = reminder.schedule.ringings(self._preferences.user.zone_of(reminder), self._start)
        for found in takewhile(lambda found: until is None or found.instant < until, scheduled):
            reason = self._why_not(Candidate(reminder, found, found.instant), self._with_cap)
            if reason is None:
                yield found
            elif not reminder.is_done(found.local_date, found.slot):
                silent_dates.add(found.local_date)
            if reason is Reason.OPTED_OUT or len(silent_dates) > _MAX_SILENT_DATES:
                return

    def _why_not(self, candidate: Candidate, circumstances: Circumstances) -> Reason | None:
        """Returns why it won't ring. After a flight west, a slot that has already rung can lie in the future again."""
        if self._history.is_over(candidate.occurrence):
            return Reason.ALREADY_RUNG
        return first_reason_not_to_ring(candidate, circumstances)

    def _admitted_on(self, day: date) -> set[str]:
        """Returns the occurrences that get a date's places under the cap: those counted, then the earliest."""
        if day not in self._admitted:
            user, counted = self._preferences.user, self._present.counted_occurrences(day)
            in_order = heapq.merge(*(self._competing(reminder, day) for reminder in user.reminders))
            uncounted = (occurrence for _, occurrence in in_order if occurrence not in counted)
            free_places = max(0, (user.daily_cap or 0) - len(counted))
            self._admitted[day] = counted.union(islice(uncounted, free_places))
        return self._admitted[day]

    def _competing(self, reminder: Reminder, day: date) -> Iterator[tuple[datetime, str]]:
        """Yields the instant and key of each occurrence on a date that would take a place under the cap."""
        if self._preferences.daily_cap(reminder) is None:
            return
        zone = self._preferences.user.zone_of(reminder)
        for found in sorted(ringing(day, slot, zone) for slot in reminder.schedule.slots_on(day)):
            candidate = Candidate(reminder, found, found.instant)
            if found.instant >= self._start and not self._why_not(candidate, self._without_cap):
                yield found.instant, candidate.occurrence
