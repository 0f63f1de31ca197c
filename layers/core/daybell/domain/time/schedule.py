"""When a reminder rings. A schedule names slots (wall times) on local dates; a zone turns them into instants."""

import calendar
import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import count, takewhile
from typing import Annotated, NamedTuple, Self

from pydantic import Field, StringConstraints, model_validator

from daybell.domain.errors import RefusedError
from daybell.domain.record import LocalDate, Record
from daybell.domain.time.parsing import WEEKDAYS, YEARS
from daybell.domain.time.zones import to_instant, to_wall

MAX_TIMES_PER_DAY = 48
DAY = timedelta(days=1)
_DAY_MINUTES = 24 * 60
_SLOT_PATTERN = r"^([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?$"

Slot = Annotated[str, StringConstraints(pattern=_SLOT_PATTERN)]
EndSlot = Annotated[str, StringConstraints(pattern=r"^(([01][0-9]|2[0-3]):[0-5][0-9]|24:00)$")]
Weekday = Annotated[str, StringConstraints(pattern=f"^({'|'.join(WEEKDAYS)})$")]
EveryMinutes = Annotated[int, Field(ge=15, le=_DAY_MINUTES)]
EveryDays = Annotated[int, Field(ge=1, le=366)]
MonthDay = Annotated[int, Field(ge=1, le=31)]


class Ringing(NamedTuple):
    """A slot of a local date, and the instant at which it falls. Sorts by instant."""

    instant: datetime
    local_date: date
    slot: str


@lru_cache(maxsize=4096)  # worth caching, as most users choose the same few minutes
def ringing(local_date: date, slot: str, zone: str) -> Ringing:
    return Ringing(to_instant(_wall(local_date, slot), zone), local_date, slot)


class Schedule(Record):
    times: tuple[Slot, ...] | None = Field(None, min_length=1)
    every_minutes: EveryMinutes | None = None
    from_: Slot | None = Field(None, alias="from")
    to: EndSlot | None = None
    at: str | None = None
    weekdays: tuple[Weekday, ...] | None = Field(None, min_length=1)
    month_days: tuple[MonthDay, ...] | None = Field(None, min_length=1)
    every_days: EveryDays | None = None
    start_date: LocalDate | None = None
    end_date: LocalDate | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_slots()
        self._check_days()
        return self

    def slots_on(self, day: date) -> list[str]:
        """Returns the slots that ring on a local date, in order.

        A window that runs past midnight ends on the next date. With 22:00 to 02:00 on Fridays, Saturday has
        the slots up to 02:00.
        """
        own, past_midnight = self._slots()
        carried = past_midnight if past_midnight and self._runs_on(day - DAY) else ()
        return list(_in_order(carried, own if self._runs_on(day) else ()))

    def has_slot(self, day: date, slot: str) -> bool:
        own, past_midnight = self._slots()
        return (slot in own and self._runs_on(day)) or (slot in past_midnight and self._runs_on(day - DAY))

    def is_merged(self, candidate: Ringing, zone: str) -> bool:
        """Whether a clock change moves this slot onto another of the schedule's, which then rings for both.

        With slots at 02:30 and 03:30, on the night that clocks jump from 02:00 to 03:00, 02:30 is merged.
        """
        shown = to_wall(candidate.instant, zone)
        moved = shown != _wall(candidate.local_date, candidate.slot)
        return moved and self.has_slot(shown.date(), f"{shown:%H:%M}")

    def ringings(self, zone: str, start: datetime) -> Iterator[Ringing]:
        """Yields every ringing from `start` on, with strictly increasing instants."""
        return self.ringings_of(((day, self.slots_on(day)) for day in self.dates(zone, start)), zone, start)

    def dates(self, zone: str, start: datetime) -> Iterator[date]:
        """Yields, in order, the dates that have slots and may have one from `start` on."""
        return self._dates_with_slots(to_wall(start, zone).date() - DAY)

    def ringings_of(
        self, chosen: Iterable[tuple[date, Iterable[str]]], zone: str, start: datetime
    ) -> Iterator[Ringing]:
        """Like `ringings`, for some of the dates, each with some of its slots."""
        # A date's ringings are held until the next date's are known: a clock change can interleave the two.
        held: list[Ringing] = []
        for day, slots in chosen:
            candidates = (ringing(day, slot, zone) for slot in slots)
            new = [r for r in candidates if r.instant >= start and not self.is_merged(r, zone)]
            if new:
                first = min(new)
                yield from (r for r in held if r < first)
                held = sorted(new + [r for r in held if r > first])
        yield from held

    def _slots(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Returns the slots on a date that the schedule runs on, and those that spill into the next date."""
        if self.every_minutes and self.from_ and self.to:
            return _window(self.from_, self.to, self.every_minutes)
        return ((self.at.partition("T")[2],) if self.at else self.times or ()), ()

    def _span(self) -> tuple[date, date]:
        if self.at:
            once = datetime.fromisoformat(self.at).date()
            return once, once
        return self.start_date or date(YEARS[0], 1, 1), self.end_date or date(YEARS[-1], 12, 31)

    def _dates_with_slots(self, start: date) -> Iterator[date]:
        """Yields the dates from `start` on that have slots, in order."""
        spills = bool(self._slots()[1])
        unseen = start
        for day in self._dates_run_on(start - DAY if spills else start):
            if day >= unseen:
                yield day
            if spills:
                yield day + DAY
                unseen = day + 2 * DAY

    def _dates_run_on(self, start: date) -> Iterator[date]:
        """Yields the dates from `start` on that `_runs_on` accepts, without trying each one between them."""
        first, last = self._span()
        start = max(start, first)
        if self.weekdays:
            dates = _on_weekdays(self.weekdays, start)
        elif self.month_days:
            dates = _on_month_days(self.month_days, start)
        else:
            step = self.every_days or 1
            dates = map(date.fromordinal, count(start.toordinal() + (first - start).days % step, step))
        return takewhile(lambda day: day <= last, dates)

    def _runs_on(self, day: date) -> bool:
        first, last = self._span()
        if not first <= day <= last:
            return False
        if self.weekdays:
            return WEEKDAYS[day.weekday()] in self.weekdays
        if self.month_days:
            return day in _in_month(self.month_days, day.year, day.month)
        return not self.every_days or (day - first).days % self.every_days == 0

    def _check_slots(self) -> None:
        if [self.times, self.every_minutes, self.at].count(None) != 2:
            raise RefusedError("invalid_schedule", "give exactly one of times, everyMinutes and at")
        if [self.every_minutes, self.from_, self.to].count(None) not in (0, 3):
            raise RefusedError("invalid_schedule", "everyMinutes, from and to go together")
        own, past_midnight = self._slots()
        if self.at is not None and not re.fullmatch(_SLOT_PATTERN, own[0] if own else ""):
            raise RefusedError("invalid_schedule", "at needs a date and a time", "/at")
        if len({*own, *past_midnight}) > MAX_TIMES_PER_DAY:
            raise RefusedError("too_many_times", f"a reminder rings at most {MAX_TIMES_PER_DAY} times a day")

    def _check_days(self) -> None:
        rules = [self.weekdays, self.month_days, self.every_days]
        if self.at and any([*rules, self.start_date, self.end_date]):
            raise RefusedError("invalid_schedule", "at rings once, so it takes no days or dates")
        if rules.count(None) < 2:
            raise RefusedError("invalid_schedule", "give at most one of weekdays, monthDays and everyDays")
        if self.every_days and not self.start_date:
            raise RefusedError("missing", "everyDays counts from startDate, which is missing", "/startDate")
        first, last = self._span()
        if last < first:
            raise RefusedError("invalid_schedule", "endDate is before startDate", "/endDate")


def _wall(local_date: date, slot: str) -> datetime:
    return datetime.combine(local_date, time.fromisoformat(slot))


def _on_weekdays(weekdays: tuple[str, ...], start: date) -> Iterator[date]:
    ahead = sorted({(WEEKDAYS.index(name) - start.weekday()) % 7 for name in weekdays})
    return (date.fromordinal(week + days) for week in count(start.toordinal(), 7) for days in ahead)


def _on_month_days(month_days: tuple[int, ...], start: date) -> Iterator[date]:
    for months in count(start.year * 12 + start.month - 1):
        yield from (day for day in _in_month(month_days, months // 12, months % 12 + 1) if day >= start)


@lru_cache(maxsize=1024)
def _in_month(month_days: tuple[int, ...], year: int, month: int) -> tuple[date, ...]:
    """Returns the dates in order. A day that the month doesn't have stands for its last."""
    length = calendar.monthrange(year, month)[1]
    return tuple(sorted({date(year, month, min(wanted, length)) for wanted in month_days}))


@lru_cache(maxsize=1024)
def _in_order(carried: tuple[str, ...], own: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted({*carried, *own}))


@lru_cache(maxsize=1024)
def _window(opens: str, closes: str, step: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Returns a window's slots before midnight, and those from midnight on."""
    first, last = (int(slot[:2]) * 60 + int(slot[3:5]) for slot in (opens, closes))
    minutes = range(first, last + (_DAY_MINUTES if last < first else 0) + 1, step)
    slots = tuple(f"{minute // 60 % 24:02}:{minute % 60:02}" for minute in minutes)
    before_midnight = sum(minute < _DAY_MINUTES for minute in minutes)
    return slots[:before_midnight], slots[before_midnight:]
