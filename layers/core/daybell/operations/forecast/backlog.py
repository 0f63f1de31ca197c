"""How late each minute's pushes will be at the rate limit, with each minute's backlog carried into the next."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from pydantic import Field

from daybell.domain.record import Instant, Record

SPAN = timedelta(hours=24)
MINUTE = timedelta(minutes=1)


class Load(Record):
    """Pushes that are due in one minute and are treated alike."""

    minute: Instant
    urgent: bool
    late_limit_minutes: int
    pushes: int


class ForecastPage(Record):
    start: Instant = Field(description="Pass it back, so that every page covers the same 24 hours.")
    cursor: str | None = Field(
        description="Pass it back for the next page. Null on the last, and on a sample."
    )
    users: int = Field(description="How many this page read, the unreadable included.")
    unreadable: int
    total_users: int
    rate_limit: int
    pushes_per_second: float = Field(description="The rate at which a backlog really drains.")
    loads: list[Load]


class Minute(Record):
    minute: Instant
    pushes: int
    late_seconds: float
    """Of the last push that is sent."""
    missed: int
    """How many reach their late limit before their turn."""


@dataclass
class _Cohort:
    """One minute's urgent pushes, or its others. They go out in no particular order."""

    minute: datetime
    waiting: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))
    """By late limit."""
    pushes: float = 0
    missed: float = 0
    late: timedelta = timedelta()

    def expire(self, now: datetime) -> None:
        """What is past its limit is dropped without a permit, so it delays nothing behind it."""
        for limit in [limit for limit in self.waiting if self.minute + limit * MINUTE <= now]:
            self.missed += self.waiting.pop(limit)

    def send(self, most: float) -> float:
        size = sum(self.waiting.values())
        if size <= most:
            self.waiting.clear()
        for limit in self.waiting:
            self.waiting[limit] *= 1 - most / size
        return min(size, most)


def drain(loads: Iterable[Load], per_second: float, scale: float = 1) -> list[Minute]:
    """Each minute in which something is due, in order. `scale` turns a sample into the whole."""
    minutes = _cohorts(loads, scale)
    lines: dict[bool, deque[_Cohort]] = {True: deque(), False: deque()}
    now, last = min(minutes, default=None), max(minutes, default=None)
    while now and last and (now <= last or any(lines.values())):
        for urgent, cohort in minutes.get(now, {}).items():
            lines[urgent].append(cohort)
        _send_for_a_minute([lines[True], lines[False]], now, per_second)
        now += MINUTE
    return [_summary(minute, list(minutes[minute].values())) for minute in sorted(minutes)]


def worst(minutes: Iterable[Minute], count: int) -> list[Minute]:
    return sorted(minutes, key=lambda found: (-found.missed, -found.late_seconds, found.minute))[:count]


def _cohorts(loads: Iterable[Load], scale: float) -> dict[datetime, dict[bool, _Cohort]]:
    minutes: dict[datetime, dict[bool, _Cohort]] = {}
    for load in loads:
        cohort = minutes.setdefault(load.minute, {}).setdefault(load.urgent, _Cohort(load.minute))
        cohort.waiting[load.late_limit_minutes] += load.pushes * scale
        cohort.pushes += load.pushes * scale
    return minutes


def _send_for_a_minute(lines: list[deque[_Cohort]], now: datetime, per_second: float) -> None:
    room = capacity = per_second * MINUTE.total_seconds()
    for line in lines:
        while line and room > 0:
            cohort = line[0]
            cohort.expire(now)
            if sent := cohort.send(room):
                room -= sent
                cohort.late = now - cohort.minute + MINUTE * (1 - room / capacity)
            if not cohort.waiting:
                line.popleft()


def _summary(minute: datetime, cohorts: list[_Cohort]) -> Minute:
    return Minute(
        minute=minute,
        pushes=round(sum(cohort.pushes for cohort in cohorts)),
        late_seconds=round(max(cohort.late for cohort in cohorts).total_seconds(), 3),
        missed=round(sum(cohort.missed for cohort in cohorts)),
    )
