"""Counts what would follow a user's next 24 hours of reminders if they answered none."""

from bisect import bisect_right
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import groupby, takewhile

from pydantic import Field

from daybell.domain.follow_ups.watch import LONGEST_WATCH
from daybell.domain.record import Record
from daybell.domain.rules.preferences import Preferences
from daybell.operations.forecast.rings import Ring


class IfUnanswered(Record):
    follow_ups: int = Field(0, description="Pushes. They are in no load, as an answer stops them.")
    escalations: int = Field(0, description="Occurrences. Each is a push to every device of every caregiver.")

    def plus(self, other: "IfUnanswered", scale: float = 1) -> "IfUnanswered":
        return IfUnanswered(
            follow_ups=self.follow_ups + round(other.follow_ups * scale),
            escalations=self.escalations + round(other.escalations * scale),
        )


def if_unanswered(
    rings: Iterable[Ring], preferences: Preferences, devices: Mapping[str, int]
) -> IfUnanswered:
    """Takes one user's rings, each reminder's together and in order, and the number of devices for each category."""
    follow_ups: dict[Hashable, int] = {}
    watched = [each for each in rings if each.reminder.is_watched]
    for _, own in groupby(watched, lambda each: each.reminder.label):
        for ring, instant in _follow_ups(list(own), preferences):
            follow_ups[ring.push_at(instant)] = devices[ring.reminder.category]
    escalations = sum(bool(each.reminder.escalate_after_minutes) for each in watched)
    return IfUnanswered(follow_ups=sum(follow_ups.values()), escalations=escalations)


def _follow_ups(rings: Sequence[Ring], preferences: Preferences) -> Iterator[tuple[Ring, datetime]]:
    """Takes those of one reminder."""
    reminder = rings[0].reminder
    if not (follow_up := reminder.follow_up):
        return
    step = timedelta(minutes=follow_up.every_minutes)
    due_slots = reminder.schedule.due_slots(preferences.user.zone_of(reminder), rings[0].due.instant)
    end = rings[-1].due.instant + LONGEST_WATCH
    occurrences = [*takewhile(lambda instant: instant < end, (each.instant for each in due_slots)), end]
    for ring in rings:
        next_occurrence = occurrences[bisect_right(occurrences, ring.due.instant)]
        steps = (ring.due.instant + number * step for number in range(1, follow_up.times + 1))
        yield from (
            (ring, at) for at in steps if at < next_occurrence and not preferences.is_quiet(reminder, at)
        )
