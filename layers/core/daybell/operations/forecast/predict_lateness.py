"""Predicts how late each minute's pushes will be, by simulating sending at the rate limit.

Pushes that don't fit into their minute are carried into the next. They go in the sender's order, which
domain/messages/priority.py defines. Among pushes of equal priority, the oldest go first.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from daybell.domain.messages.priority import EXPIRING_WITHIN, Priority, priority
from daybell.domain.record import Instant, Record

MINUTE = timedelta(minutes=1)


class Load(Record):
    """A number of pushes that are due in the same minute, and have the same urgency and late limit."""

    minute: Instant
    urgent: bool
    late_limit_minutes: int
    pushes: int


class Minute(Record):
    """The forecast for the pushes that are due in one minute."""

    minute: Instant
    pushes: int
    late_seconds: float
    """How late the last one that is sent will be."""
    missed: int
    """How many will reach their late limit before their turn, and be dropped."""


@dataclass
class _Backlog:
    """The pushes of one minute and one urgency."""

    minute: datetime
    waiting: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))
    """How many are still unsent, by their late limit in minutes."""
    pushes: float = 0
    missed: float = 0
    late: timedelta = timedelta()

    def drop_if_expired(self, limit: int, now: datetime) -> None:
        """Drops the pushes that are past this late limit. They use no permit, so they delay no others."""
        if self.minute + limit * MINUTE <= now:
            self.missed += self.waiting.pop(limit)

    def size(self, only_limit: int | None) -> float:
        return sum(self.waiting.get(limit, 0) for limit in self._limits(only_limit))

    def send(self, share: float, only_limit: int | None) -> None:
        """Sends the same share of the pushes of each late limit, or of the one that is given."""
        for limit in self._limits(only_limit):
            self.waiting[limit] *= 1 - share

    def _limits(self, only_limit: int | None) -> Iterable[int]:
        return self.waiting.keys() if only_limit is None else [only_limit]


class _Place(NamedTuple):
    """A place in the line for permits. The smaller of two goes first.

    A backlog takes one when it is due. The pushes of each late limit get a better one when that limit comes near.
    """

    priority: Priority
    minute: datetime
    urgent: bool
    only_limit: int | None = None


_Backlogs = dict[datetime, dict[bool, _Backlog]]
"""By minute, and within a minute by whether they are urgent."""


def predict_lateness(loads: Iterable[Load], per_second: float, scale: float = 1) -> list[Minute]:
    """Returns a forecast for each minute in which something is due, in order.

    Every count is multiplied by `scale`: 10 if the loads come from a tenth of the users.
    """
    minutes = _backlogs_by_minute(loads, scale)
    joining = _places_by_minute_taken(minutes)
    line: list[_Place] = []
    now = min(joining, default=None)
    while now and (joining or line):
        for place in joining.pop(now, []):
            heapq.heappush(line, place)
        _send_for_a_minute(line, minutes, now, per_second)
        now += MINUTE
    return [_summary(minute, list(minutes[minute].values())) for minute in sorted(minutes)]


def worst_minutes(minutes: Iterable[Minute], count: int) -> list[Minute]:
    """Returns the minutes that miss the most pushes, and after those the ones that run latest."""
    return sorted(minutes, key=lambda found: (-found.missed, -found.late_seconds, found.minute))[:count]


def _backlogs_by_minute(loads: Iterable[Load], scale: float) -> _Backlogs:
    minutes: _Backlogs = {}
    for load in loads:
        backlog = minutes.setdefault(load.minute, {}).setdefault(load.urgent, _Backlog(load.minute))
        backlog.waiting[load.late_limit_minutes] += load.pushes * scale
        backlog.pushes += load.pushes * scale
    return minutes


def _places_by_minute_taken(minutes: _Backlogs) -> dict[datetime, list[_Place]]:
    places: defaultdict[datetime, list[_Place]] = defaultdict(list)
    for minute, backlogs in minutes.items():
        for urgent, backlog in backlogs.items():
            places[minute].append(_Place(priority(None, minute, urgent=urgent), minute, urgent))
            for limit in backlog.waiting:
                expires_at = minute + limit * MINUTE
                taken = max(minute, expires_at - EXPIRING_WITHIN // MINUTE * MINUTE)  # On a whole minute.
                places[taken].append(
                    _Place(priority(expires_at, taken, urgent=urgent), minute, urgent, limit)
                )
    return places


def _send_for_a_minute(line: list[_Place], minutes: _Backlogs, now: datetime, per_second: float) -> None:
    """Spends one minute's permits from the front of the line, which is a heap."""
    permits_left = capacity = per_second * MINUTE.total_seconds()
    while line and permits_left > 0:
        place = line[0]
        backlog = minutes[place.minute][place.urgent]
        if place.only_limit is not None:
            backlog.drop_if_expired(place.only_limit, now)
        size = backlog.size(place.only_limit)
        if sent := min(size, permits_left):
            backlog.send(sent / size, place.only_limit)
            permits_left -= sent
            backlog.late = now - backlog.minute + MINUTE * (1 - permits_left / capacity)
        if sent == size:
            heapq.heappop(line)


def _summary(minute: datetime, backlogs: list[_Backlog]) -> Minute:
    return Minute(
        minute=minute,
        pushes=round(sum(backlog.pushes for backlog in backlogs)),
        late_seconds=round(max(backlog.late for backlog in backlogs).total_seconds(), 3),
        missed=round(sum(backlog.missed for backlog in backlogs)),
    )
