"""What will ring, if nothing changes."""

import heapq
from collections.abc import Iterator
from datetime import date, datetime
from itertools import islice, takewhile

from daybell.domain.messages.message import occurrence_key
from daybell.domain.sending.preferences import Preferences
from daybell.domain.time.schedule import Ringing, ringing
from daybell.domain.users.reminder import Reminder

_DATES_SEARCHED = 60
"""A reminder that quiet hours or the cap drop on this many of its dates is taken never to ring."""


class Upcoming:
    def __init__(self, intent: Preferences, now: datetime) -> None:
        self._intent = intent
        self._start = max(now, intent.user.send_from or now)
        self._under_cap: dict[date, set[str]] = {}

    def next(self, reminder: Reminder, count: int = 5) -> list[datetime]:
        return [found.instant for found in islice(self.ringings(reminder), count)]

    def ringings(self, reminder: Reminder, until: datetime | None = None) -> Iterator[Ringing]:
        if not self._intent.wants(reminder):
            return
        dropped: set[date] = set()
        scheduled = reminder.schedule.ringings(self._intent.user.zone_of(reminder), self._start)
        for candidate in takewhile(lambda found: until is None or found.instant < until, scheduled):
            if self._is_welcome(reminder, candidate) and self._fits_cap(reminder, candidate):
                yield candidate
            elif not reminder.is_done(candidate.local_date, candidate.slot):
                dropped.add(candidate.local_date)
                if len(dropped) > _DATES_SEARCHED:
                    return

    def _is_welcome(self, reminder: Reminder, candidate: Ringing) -> bool:
        intent = self._intent
        return not (
            intent.history.is_over(_key(reminder, candidate))
            or intent.history.rang_at_another_time(reminder, candidate.local_date, candidate.slot)
            or intent.objection(reminder, candidate)
            or intent.is_quiet(reminder, candidate.instant)
        )

    def _fits_cap(self, reminder: Reminder, candidate: Ringing) -> bool:
        if (cap := self._intent.cap(reminder)) is None:
            return True
        day = candidate.local_date
        if day not in self._under_cap:
            counted = self._intent.counted_on(day)
            rivals = heapq.merge(*(self._rivals(other, day) for other in self._intent.user.reminders))
            uncounted = (key for _, key in rivals if key not in counted)
            self._under_cap[day] = counted.union(islice(uncounted, max(0, cap - len(counted))))
        return _key(reminder, candidate) in self._under_cap[day]

    def _rivals(self, reminder: Reminder, day: date) -> Iterator[tuple[datetime, str]]:
        """The reminder's occurrences still to come on a date that would use up the cap, in order."""
        if self._intent.cap(reminder) is None or not self._intent.wants(reminder):
            return
        zone = self._intent.user.zone_of(reminder)
        for candidate in sorted(ringing(day, slot, zone) for slot in reminder.schedule.slots_on(day)):
            ahead = candidate.instant >= self._start and not reminder.schedule.is_merged(candidate, zone)
            if ahead and self._is_welcome(reminder, candidate):
                yield candidate.instant, _key(reminder, candidate)


def _key(reminder: Reminder, found: Ringing) -> str:
    return occurrence_key(reminder.label, found.local_date, found.slot)
