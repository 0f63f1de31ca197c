"""Predicts how late each minute's pushes will be, by simulating sending at the rate limit.

Pushes that don't fit into their minute are carried into the next. Urgent ones go first, and otherwise the oldest.
"""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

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
    """The pushes of one minute and one urgency. They go out in no particular order."""

    minute: datetime
    waiting: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))
    """How many are still unsent, by their late limit in minutes."""
    pushes: float = 0
    missed: float = 0
    late: timedelta = timedelta()

    def drop_expired(self, now: datetime) -> None:
        """Drops the pushes that are past their late limit. They use no permit, so they delay no others."""
        for limit in [limit for limit in self.waiting if self.minute + limit * MINUTE <= now]:
            self.missed += self.waiting.pop(limit)

    def send(self, permits: float) -> float:
        """Sends up to `permits` pushes, taking the same share from each late limit. Returns how many."""
        size = sum(self.waiting.values())
        if size <= permits:
            self.waiting.clear()
        for limit in self.waiting:
            self.waiting[limit] *= 1 - permits / size
        return min(size, permits)


def predict_lateness(loads: Iterable[Load], per_second: float, scale: float = 1) -> list[Minute]:
    """Returns a forecast for each minute in which something is due, in order.

    Every count is multiplied by `scale`: 10 if the loads come from a tenth of the users.
    """
    minutes = _backlogs_by_minute(loads, scale)
    queues: dict[bool, deque[_Backlog]] = {True: deque(), False: deque()}
    now, last = min(minutes, default=None), max(minutes, default=None)
    while now and last and (now <= last or any(queues.values())):
        for urgent, backlog in minutes.get(now, {}).items():
            queues[urgent].append(backlog)
        _send_for_a_minute([queues[True], queues[False]], now, per_second)
        now += MINUTE
    return [_summary(minute, list(minutes[minute].values())) for minute in sorted(minutes)]


def worst_minutes(minutes: Iterable[Minute], count: int) -> list[Minute]:
    """Returns the minutes that miss the most pushes, and after those the ones that run latest."""
    return sorted(minutes, key=lambda found: (-found.missed, -found.late_seconds, found.minute))[:count]


def _backlogs_by_minute(loads: Iterable[Load], scale: float) -> dict[datetime, dict[bool, _Backlog]]:
    """Groups the loads by minute, and within a minute by whether they are urgent."""
    minutes: dict[datetime, dict[bool, _Backlog]] = {}
    for load in loads:
        backlog = minutes.setdefault(load.minute, {}).setdefault(load.urgent, _Backlog(load.minute))
        backlog.waiting[load.late_limit_minutes] += load.pushes * scale
        backlog.pushes += load.pushes * scale
    return minutes


def _send_for_a_minute(queues: list[deque[_Backlog]], now: datetime, per_second: float) -> None:
    """Spends one minute's permits on the queues, in the order given."""
    permits_left = capacity = per_second * MINUTE.total_seconds()
    for queue in queues:
        while queue and permits_left > 0:
            backlog = queue[0]
            backlog.drop_expired(now)
            if sent := backlog.send(permits_left):
                permits_left -= sent
                backlog.late = now - backlog.minute + MINUTE * (1 - permits_left / capacity)
            if not backlog.waiting:
                queue.popleft()


def _summary(minute: datetime, backlogs: list[_Backlog]) -> Minute:
    return Minute(
        minute=minute,
        pushes=round(sum(backlog.pushes for backlog in backlogs)),
        late_seconds=round(max(backlog.late for backlog in backlogs).total_seconds(), 3),
        missed=round(sum(backlog.missed for backlog in backlogs)),
    )
