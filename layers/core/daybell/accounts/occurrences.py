"""Reads a user's occurrences, a few dates at a time, so that a page costs the same wherever it lies."""

import heapq
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from itertools import islice, repeat
from operator import itemgetter

from daybell.accounts.outlook import read_upcoming
from daybell.adapters.mongo.occurrence_records import OccurrenceRecords
from daybell.domain.history.grant import Grant
from daybell.domain.history.listing import Listing, Occurrence
from daybell.domain.history.retention import Retention
from daybell.domain.time.schedule import DAY
from daybell.domain.users.user import User
from daybell.stages.invocation import Invocation

Position = tuple[datetime, str, str]
"""An occurrence's place in the list: its instant, its label, and the name of its slot."""

_EARLIEST_ZONE = timedelta(hours=14)
_FIRST_READ, _LONGEST_READ = 4 * DAY, 64 * DAY


def position_of(occurrence: Occurrence) -> Position:
    return occurrence.outcome.scheduled_at, occurrence.id.label, str(occurrence.id.dated_slot)


def retention_at(invocation: Invocation, now: datetime) -> Retention:
    settings = invocation.settings
    return Retention(
        now - settings.answer_retention, now - settings.retention, invocation.catalog.urgent_names
    )


class Occurrences:
    """Those of one user, or of one of their labels. Pass a user who was read before anything else."""

    def __init__(
        self, invocation: Invocation, user: User, label: str | None, grant: Grant | None = None
    ) -> None:
        """With a grant, the pages have only what it covers."""
        self._invocation, self._user, self._label = invocation, user, label
        self._grant, scheduled = grant, grant.narrowed if grant else user
        self._reminders = [each for each in scheduled.reminders if label in (None, each.label)]
        self._marked = user.marked_dates(label)
        self._reader = OccurrenceRecords(invocation.db, user.erased_at)
        self.now = invocation.clock.now()
        has_device = bool(invocation.db.devices.active([user.id]))
        self._listing = Listing(scheduled, read_upcoming(invocation, user), self.now, has_device=has_device)

    def page(
        self, first: date, last: date, after: Position | None, limit: int
    ) -> tuple[list[Occurrence], Position | None]:
        """Returns them oldest first, and the position at which the page ends if there is another."""
        retention = retention_at(self._invocation, self.now)
        oldest = retention.start
        first = max(first, (max(after[0], oldest) if after else oldest).date() - 2 * DAY)
        wanted = (
            each for each in self._in_order(first, last, limit) if not after or position_of(each) > after
        )
        found = list(islice((each for each in wanted if each.is_retained(retention)), limit + 1))
        return found[:limit], position_of(found[limit - 1]) if len(found) > limit else None

    def between(self, first: date, last: date) -> list[Occurrence]:
        records = self._reader.between(self._user.id, first - DAY, last + DAY, self._label)
        return self._listing.of_records(first, last, records, self._label)

    def _in_order(self, first: date, last: date, wanted: int) -> Iterator[Occurrence]:
        """An occurrence is held back until no later date can have an earlier one, in another zone."""
        held: list[Occurrence] = []
        span, day = _FIRST_READ, first if first <= last else None
        while day:
            end = min(max(day + span - DAY, self._date_that_fills(day, last, wanted)), last)
            found = self.between(day, end)
            covered = list(filter(self._grant.covers, found)) if self._grant else found
            held = sorted([*held, *covered], key=position_of)
            settled = datetime.combine(end + DAY, time.min, UTC) - _EARLIEST_ZONE
            yield from (each for each in held if each.outcome.scheduled_at < settled)
            held = [each for each in held if each.outcome.scheduled_at >= settled]
            span = min(span * 2, _LONGEST_READ) if found and len(covered) < wanted / 2 else span
            day = None if end == last else end + DAY if found else self._next_date(end + DAY, last)
        yield from held

    def _date_that_fills(self, first: date, last: date, wanted: int) -> date:
        """In the future, the schedules say how far a page reaches, so dates that are years apart take one read."""
        if first <= self.now.date():
            return first
        schedules = (reminder.schedule for reminder in self._reminders)
        dates = (zip(each.dates_from(first), repeat(each)) for each in schedules)
        for day, schedule in heapq.merge(*dates, key=itemgetter(0)):
            wanted -= len(schedule.slots_on(day))
            if wanted < 0 or day >= last:
                return day
        return last

    def _next_date(self, first: date, last: date) -> date | None:
        """Leaps over dates that have nothing."""
        ahead = max(first, self.now.date() - 2 * DAY)
        candidates = [
            self._reader.first_date(self._user.id, first, last, self._label),
            *(next(reminder.schedule.dates_from(ahead), None) for reminder in self._reminders),
            *(day for _, day in self._marked),
        ]
        return min((day for day in candidates if day and first <= day <= last), default=None)
