"""The kinds of schedule. A new kind extends `Schedule`, and gets an entry in `prescriptions.KINDS`.

The model doesn't pair slots. Each kind makes only edits after which it is plain which dose became which.
"""

from abc import ABC, abstractmethod
from calendar import monthrange
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta
from random import Random
from typing import Any, NamedTuple, Self
from zoneinfo import ZoneInfo

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
DAY = timedelta(days=1)
EXTRA_SECOND = ":07"
"""Ends the slot of each extra dose, and of no other."""


class Dose(NamedTuple):
    """Names a dose through flights and edits."""

    day: date
    number: int
    """Negative for an extra dose."""

    @classmethod
    def extra(cls, day: date, slot: str) -> Self:
        return cls(day, -int(slot.replace(":", "")))

    @property
    def is_extra(self) -> bool:
        return self.number < 0

    def __str__(self) -> str:
        return f"dose {self.number} of {self.day}"


class Slot(NamedTuple):
    instant: datetime
    dose: Dose
    wall: datetime

    @property
    def name(self) -> str:
        return self.wall.time().isoformat("seconds" if self.wall.second else "minutes")


class Schedule(ABC):
    knows_partners = True
    """Whether a dose that an edit removes is certain to have no partner."""
    follows_the_zone = True
    takes_extras = False
    """Whether its stories have extra doses."""

    @property
    def rest(self) -> timedelta:
        """How long after a dose an added slot stays silent, by the rule "Taken, then moved"."""
        return timedelta()

    def names(self, number: int) -> set[str]:
        """Each time that the day's dose of that number has on some date."""
        return set()

    def as_listed(self, doses: frozenset[Dose]) -> Self:
        """A kind whose doses depend on its past takes them from the API, and has a check that judges them."""
        return self

    @abstractmethod
    def slots(self, day: date, zone: ZoneInfo) -> list[Slot]: ...

    @abstractmethod
    def dose(self, day: date, slot: str) -> Dose:
        """The dose that a push or a listed occurrence is about, also if its slot has since moved."""

    @abstractmethod
    def edited(self, rng: Random, now: datetime) -> Self: ...

    @abstractmethod
    def body(self) -> dict[str, Any]:
        """The schedule as the API takes it."""


@dataclass(frozen=True)
class Times(Schedule):
    """Each dose of the day stays within its band of hours, which is too narrow for it to pair with another dose."""

    bands: tuple[range, ...]
    """Hours from 24 on are in the night after the date, by `dayStartsAt`."""
    times: tuple[time, ...]
    end: date | None = None

    def names(self, number: int) -> set[str]:
        return {f"{each:%H:%M}" for each in self.times[number : number + 1]}

    def times_on(self, day: date) -> tuple[time, ...]:
        return () if self.end and day > self.end else self.times

    def slots(self, day: date, zone: ZoneInfo) -> list[Slot]:
        walls = (
            datetime.combine(day if each.hour in band else day + DAY, each)
            for each, band in zip(self.times_on(day), self.bands, strict=False)
        )
        return [
            Slot(wall.replace(tzinfo=zone).astimezone(UTC), Dose(day, number), wall)
            for number, wall in enumerate(walls)
        ]

    def dose(self, day: date, slot: str) -> Dose:
        hours = {int(slot[:2]), int(slot[:2]) + 24}
        return Dose(day, next(number for number, band in enumerate(self.bands) if hours & {*band}))

    def edited(self, rng: Random, now: datetime) -> Self:
        if rng.random() < 0.15:
            return replace(self, end=None if self.end else near(rng, now))
        return self.with_other_times(rng)

    def with_other_times(self, rng: Random) -> Self:
        if rng.random() < 0.25 and len(self.bands) > 1:
            has_all = len(self.times) == len(self.bands)
            return replace(
                self, times=self.times[:-1] if has_all else (*self.times, time_in(rng, self.bands[-1]))
            )
        times, moved = list(self.times), rng.randrange(len(self.times))
        times[moved] = time_in(rng, self.bands[moved])
        return replace(self, times=tuple(times))

    def body(self) -> dict[str, Any]:
        end = {"endDate": str(self.end)} if self.end else {}
        night = {"dayStartsAt": "04:00"} if self.bands[-1].stop > 24 else {}
        return {"times": [f"{each:%H:%M}" for each in self.times]} | end | night


@dataclass(frozen=True, kw_only=True)
class Weekly(Times):
    weekday: int

    @property
    def rest(self) -> timedelta:
        return 7 * DAY / 2

    def times_on(self, day: date) -> tuple[time, ...]:
        return self.times if day.weekday() == self.weekday else ()

    def edited(self, rng: Random, now: datetime) -> Self:
        if rng.random() < 0.7:
            return replace(self, weekday=near(rng, now).weekday())
        return self.with_other_times(rng)

    def body(self) -> dict[str, Any]:
        return super().body() | {"weekdays": [WEEKDAYS[self.weekday]]}


@dataclass(frozen=True, kw_only=True)
class Monthly(Times):
    start: date
    months: int

    @property
    def rest(self) -> timedelta:
        return 14 * self.months * DAY

    def times_on(self, day: date) -> tuple[time, ...]:
        months = 12 * (day.year - self.start.year) + day.month - self.start.month
        is_the_day = day.day == min(self.start.day, monthrange(day.year, day.month)[1])
        return self.times if is_the_day and months % self.months == 0 else ()

    def edited(self, rng: Random, now: datetime) -> Self:
        return self.falling_on(near(rng, now)) if rng.random() < 0.6 else self.with_other_times(rng)

    def falling_on(self, day: date) -> Self:
        """A month's last day is reached from a 31st, of the latest earlier month that can start the schedule."""
        is_last = (day + DAY).day == 1
        months = (divmod(12 * day.year + day.month - 1 - n * self.months, 12) for n in range(1, 13))
        year, month = next((y, m + 1) for y, m in months if monthrange(y, m + 1)[1] >= day.day)
        return replace(self, start=date(year, month, monthrange(year, month)[1] if is_last else day.day))

    def body(self) -> dict[str, Any]:
        return super().body() | {"everyMonths": self.months, "startDate": str(self.start)}


@dataclass(frozen=True, kw_only=True)
class Dated(Times):
    """Some dates have times of their own, or none."""

    dates: dict[date, tuple[time, ...]]
    is_rota: bool
    """Whether only those dates ring."""

    def names(self, number: int) -> set[str]:
        lists = [*self.dates.values(), () if self.is_rota else self.times]
        return {f"{each:%H:%M}" for times in lists for each in times[number : number + 1]}

    def times_on(self, day: date) -> tuple[time, ...]:
        return self.dates.get(day, () if self.is_rota else self.times)

    def edited(self, rng: Random, now: datetime) -> Self:
        day, choice = near(rng, now), rng.random()
        if choice < 0.2 and not self.is_rota:
            return self.with_other_times(rng)
        times = replace(self, times=self.times_on(day) or self.times).with_other_times(rng).times
        return replace(self, dates=self.dates | {day: times if choice < 0.8 else ()})

    def body(self) -> dict[str, Any]:
        dates = {str(day): [f"{each:%H:%M}" for each in times] for day, times in self.dates.items()}
        body = super().body() | {"dateTimes": dates}
        return {name: value for name, value in body.items() if name != "times" or not self.is_rota}


@dataclass(frozen=True, kw_only=True)
class Course(Times):
    start: datetime
    count: int
    listed: frozenset[Dose] | None = field(default=None, compare=False)
    takes_extras = True

    def as_listed(self, doses: frozenset[Dose]) -> Self:
        return replace(self, listed=doses)

    def slots(self, day: date, zone: ZoneInfo) -> list[Slot]:
        return [each for each in super().slots(day, zone) if self.listed is None or each.dose in self.listed]

    def edited(self, rng: Random, now: datetime) -> Self:
        return self.with_other_times(rng)

    def body(self) -> dict[str, Any]:
        return super().body() | {"startAt": self.start.isoformat(), "count": self.count}


@dataclass(frozen=True)
class Interval(Schedule):
    """An edit restarts it in the future. A dose's number is its second of the day, in the offset of `start`."""

    step: timedelta
    start: datetime
    knows_partners = False
    follows_the_zone = False

    @property
    def rest(self) -> timedelta:
        return self.step / 2

    def slots(self, day: date, zone: ZoneInfo) -> list[Slot]:
        midnight = datetime.combine(day, time(), self.start.tzinfo)
        first, after_last = (
            max(0, -((self.start - edge) // self.step)) for edge in (midnight, midnight + DAY)
        )
        instants = (self.start + number * self.step for number in range(first, after_last))
        return [self.slot(self.dose(day, f"{at:%H:%M}")) for at in instants]

    def slot(self, dose: Dose) -> Slot:
        wall = datetime.combine(dose.day, time()) + timedelta(seconds=dose.number)
        return Slot(wall.replace(tzinfo=self.start.tzinfo).astimezone(UTC), dose, wall)

    def dose(self, day: date, slot: str) -> Dose:
        at = time.fromisoformat(slot)
        return Dose(day, 3600 * at.hour + 60 * at.minute + at.second)

    def edited(self, rng: Random, now: datetime) -> Self:
        start = now.replace(second=0) + timedelta(minutes=rng.choice((5, 30, 120, 300)))
        return replace(self, start=start.astimezone(self.start.tzinfo))

    def body(self) -> dict[str, Any]:
        return {"intervalMinutes": self.step // timedelta(minutes=1), "startAt": self.start.isoformat()}


@dataclass(frozen=True)
class FromLastDone(Interval):
    count: int | None = None
    listed: frozenset[Dose] | None = field(default=None, compare=False)
    takes_extras = True

    def as_listed(self, doses: frozenset[Dose]) -> Self:
        return replace(self, listed=doses)

    def slots(self, day: date, zone: ZoneInfo) -> list[Slot]:
        if self.listed is None:
            return super().slots(day, zone)
        slots = sorted(self.slot(dose) for dose in self.listed if dose.day == day)
        return [each for each in slots if each.instant >= self.start]

    def edited(self, rng: Random, now: datetime) -> Self:
        return self if self.count else super().edited(rng, now)

    def body(self) -> dict[str, Any]:
        return super().body() | {"fromLastDone": True} | ({"count": self.count} if self.count else {})


@dataclass(frozen=True)
class AsNeeded(Schedule):
    takes_extras = True

    def slots(self, day: date, zone: ZoneInfo) -> list[Slot]:
        return []

    def dose(self, day: date, slot: str) -> Dose:
        return Dose(day, 0)

    def edited(self, rng: Random, now: datetime) -> Self:
        return self

    def body(self) -> dict[str, Any]:
        return {"asNeeded": True}


def time_in(rng: Random, band: range) -> time:
    return time(rng.choice(band) % 24, rng.choice((0, 30)))


def near(rng: Random, now: datetime) -> date:
    return now.date() + rng.randint(-1, 1) * DAY
