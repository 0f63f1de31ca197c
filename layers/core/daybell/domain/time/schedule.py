"""When a reminder rings. A schedule names slots (wall times) on local dates; a zone turns them into instants."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import takewhile
from typing import Annotated, NamedTuple, Self

from pydantic import Field, StringConstraints, model_validator
from pydantic.json_schema import SkipJsonSchema

from daybell.domain.errors import RefusedError
from daybell.domain.record import LocalDate, Record
from daybell.domain.time.day_rules import DayRule, InCycle, OnMonthDays, OnWeekdays
from daybell.domain.time.interval import Interval
from daybell.domain.time.parsing import FIRST_DATE, LAST_DATE, WEEKDAYS, minute_of, slot_at
from daybell.domain.time.recurrence import Recurrence
from daybell.domain.time.rule_text import check_unambiguous, parse_rule
from daybell.domain.time.zones import Zone, load_zone, to_instant, to_wall

MAX_TIMES_PER_DAY = 48
MAX_SLOTS_PER_DAY = 96
"""More than `times` or a window may have, as an interval can be 15 minutes."""
DAY = timedelta(days=1)
_DAY_MINUTES = 24 * 60
_SLOT_PATTERN = r"^([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?$"
_START_AT = re.compile(r"([0-9-]{10}T[0-9:]{5,8})([+-][0-9]{2}:[0-9]{2})?")

Slot = Annotated[str, StringConstraints(pattern=_SLOT_PATTERN)]
EndSlot = Annotated[str, StringConstraints(pattern=r"^(([01][0-9]|2[0-3]):[0-5][0-9]|24:00)$")]
Weekday = Annotated[str, StringConstraints(pattern=f"^({'|'.join(WEEKDAYS)})$")]
EveryMinutes = Annotated[int, Field(ge=15, le=_DAY_MINUTES)]
EveryDays = Annotated[int, Field(ge=1, le=366)]
MonthDay = Annotated[int, Field(ge=1, le=31)]
DaysOff = Annotated[int, Field(ge=0, le=366)]
IntervalMinutes = Annotated[int, Field(ge=15, le=366 * _DAY_MINUTES)]
Count = Annotated[int, Field(ge=1, le=1_000_000)]


class DueSlot(NamedTuple):
    """A slot of a local date, and the instant at which it falls. Sorts by instant."""

    instant: datetime
    local_date: date
    slot: str


@lru_cache(maxsize=4096)  # worth caching, as most users choose the same few minutes
def due_slot(local_date: date, slot: str, zone: str) -> DueSlot:
    return DueSlot(to_instant(wall_time(local_date, slot), zone), local_date, slot)


def wall_time(local_date: date, slot: str) -> datetime:
    return datetime.combine(local_date, time.fromisoformat(slot))


class Cycle(Record):
    days_on: EveryDays
    days_off: DaysOff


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
    weekday_times: dict[str, tuple[Slot, ...]] | None = None
    cycle: Cycle | None = None
    rrule: str | None = None
    rule_ends: SkipJsonSchema[LocalDate | None] = None
    """Where the rule's COUNT or UNTIL ends it. It is stored, so that planning never counts from the start."""
    until_zone: SkipJsonSchema[Zone | None] = None
    """If the rule ends at an instant: the zone that the slots are in. Without it, UNTIL is a local date."""
    interval_minutes: IntervalMinutes | None = None
    start_at: str | None = None
    count: Count | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_slots()
        self._check_days()
        return self

    def __hash__(self) -> int:
        """Pydantic's own can't hash `weekday_times`."""
        return hash((self.times, self.from_, self.at, self.start_at, self.weekdays, self.start_date))

    @property
    def offset(self) -> str:
        """The offset that an interval's dates and slots are in, such as `+01:00`. Empty for any other schedule."""
        return _split_start(self.start_at)[1] if self.start_at else ""

    @property
    def once(self) -> tuple[date, str] | None:
        """The date and slot of a one-off. None for a schedule that repeats."""
        day, _, slot = (self.at or "").partition("T")
        return (date.fromisoformat(day), slot) if self.at else None

    @property
    def fixed_zone(self) -> str | None:
        return f"GMT{offset}" if (offset := self.offset) else None

    def with_offset(self, zone: str, before: "Schedule | None") -> Self:
        """Gives a `startAt` without an offset the one that the zone has then.

        A `startAt` that repeats the one from before, as its wall time or as its instant, keeps that one's offset.
        """
        if not self.start_at:
            return self
        given = datetime.fromisoformat(self.start_at)
        if before and before.start_at:
            stored = datetime.fromisoformat(before.start_at)
            if given in (stored, stored.replace(tzinfo=None)):
                return self.model_copy(update={"start_at": before.start_at})
        if given.tzinfo:
            return self
        offset = f"{given.replace(tzinfo=load_zone(zone)):%z}"
        return self.model_copy(update={"start_at": f"{self.start_at}{offset[:3]}:{offset[3:5]}"})

    def with_rule_end(self, zone: str, before: "Schedule | None") -> Self:
        """Makes an UNTIL in UTC an instant, unless it repeats a rule from before that ends on a local date."""
        if not (self.rrule and parse_rule(self.rrule).until_utc_time):
            return self
        ends_on_a_date = before and before.rrule == self.rrule and not before.until_zone
        return self.model_copy(update={"until_zone": None if ends_on_a_date else zone})

    def in_zone(self, zone: str) -> Self:
        """Returns the schedule after a move. Which slots lie before an UNTIL in UTC depends on the zone."""
        return self if self.until_zone in (None, zone) else self.model_copy(update={"until_zone": zone})

    def check_rule_if_new(self, before: "Schedule | None") -> None:
        """Refuses an ambiguous rule, or one that ends before its first slot. Call it after `with_rule_end`."""
        if not self.rrule or (before and before.rrule == self.rrule):
            return
        check_unambiguous(self.rrule)
        if self.until_zone and not any(map(self.slots_on, self.dates_from(FIRST_DATE))):
            raise RefusedError("never_rings", "the rule has no date before it ends", "/schedule/rrule")

    def slots_on(self, day: date) -> list[str]:
        """Returns the slots that ring on a local date, in order.

        A window that runs past midnight ends on the next date. With 22:00 to 02:00 on Fridays, Saturday has
        the slots up to 02:00.
        """
        if interval := self.interval():
            return interval.slots_on(day)
        own, past_midnight = self.slots_if_it_runs(day)
        carried = past_midnight if past_midnight and self._runs_on(day - DAY) else ()
        slots = _in_order(carried, own if self._runs_on(day) else ())
        if self.until_zone and (end := self._until_instant()) and day >= end.date() - 2 * DAY:
            return [slot for slot in slots if due_slot(day, slot, self.until_zone).instant <= end]
        return list(slots)

    def has_slot(self, day: date, slot: str) -> bool:
        return slot in self.slots_on(day)

    def had_slot_at(self, day: date, slot: str, instant: datetime) -> bool:
        """Like `has_slot`, for one that was due at `instant`. A flight may since have put it after UNTIL."""
        end = self._until_instant() if self.until_zone else None
        uncut = (
            self.model_copy(update={"until_zone": None, "rule_ends": None})
            if end and instant <= end
            else self
        )
        return uncut.has_slot(day, slot)

    def is_merged(self, candidate: DueSlot, zone: str) -> bool:
        """Whether a clock change moves this slot onto another of the schedule's, which then rings for both.

        With slots at 02:30 and 03:30, on the night that clocks jump from 02:00 to 03:00, 02:30 is merged.
        """
        shown = to_wall(candidate.instant, zone)
        moved = shown != wall_time(candidate.local_date, candidate.slot)
        return moved and self.has_slot(shown.date(), f"{shown:%H:%M}")

    def due_slots(self, zone: str, start: datetime) -> Iterator[DueSlot]:
        """Yields every due slot from `start` on, with strictly increasing instants."""
        own = self.in_zone(zone)
        return own.due_slots_of(((day, own.slots_on(day)) for day in own.dates(zone, start)), zone, start)

    def dates(self, zone: str, start: datetime) -> Iterator[date]:
        """Yields, in order, the dates that have slots and may have one from `start` on."""
        return self.dates_from(to_wall(start, zone).date() - DAY)

    def dates_from(self, start: date) -> Iterator[date]:
        """Yields the dates from `start` on that have slots, in order. An UNTIL in UTC may leave the last ones none."""
        if interval := self.interval():
            yield from interval.dates_from(start)
            return
        spills = bool(self.slots_if_it_runs(start)[1])
        first, last = self.span()
        chosen = self.day_rule(first, last).dates_from(max(first, start - DAY if spills else start))
        unseen = start
        for day in takewhile(lambda day: day <= last, chosen):
            if day >= unseen:
                yield day
            if spills:
                yield day + DAY
                unseen = day + 2 * DAY

    def due_slots_of(
        self, chosen: Iterable[tuple[date, Iterable[str]]], zone: str, start: datetime
    ) -> Iterator[DueSlot]:
        """Like `due_slots`, for some of the dates, each with some of its slots."""
        # A date's slots are held until the next date's are known: a clock change can interleave the two.
        held: list[DueSlot] = []
        for day, slots in chosen:
            candidates = (due_slot(day, slot, zone) for slot in slots)
            new = [r for r in candidates if r.instant >= start and not self.is_merged(r, zone)]
            if new:
                first = min(new)
                yield from (r for r in held if r < first)
                held = sorted(new + [r for r in held if r > first])
        yield from held

    def interval(self) -> Interval | None:
        if not (self.interval_minutes and self.start_at):
            return None
        return Interval(_split_start(self.start_at)[0], timedelta(minutes=self.interval_minutes), self.count)

    def slots_if_it_runs(self, day: date) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Returns the slots of a date if the schedule runs on it, and those that spill into the next date."""
        if self.every_minutes and self.from_ and self.to:
            return _window(self.from_, self.to, self.every_minutes)
        if self.weekday_times and (own := self.weekday_times.get(WEEKDAYS[day.weekday()])):
            return own, ()
        return ((self.at.partition("T")[2],) if self.at else self.times or ()), ()

    def span(self) -> tuple[date, date]:
        if self.at:
            once = datetime.fromisoformat(self.at).date()
            return once, once
        rule_ends = self.rule_ends
        if self.until_zone and (end := self._until_instant()):
            rule_ends = to_wall(end, self.until_zone).date()
        return self.start_date or FIRST_DATE, min(
            self.end_date or LAST_DATE, rule_ends or LAST_DATE, LAST_DATE
        )

    def _until_instant(self) -> datetime | None:
        return parse_rule(self.rrule).until_instant if self.rrule else None

    def day_rule(self, first: date, last: date) -> DayRule:
        if self.weekday_times and not self.times:
            return OnWeekdays(tuple(self.weekday_times))
        if self.weekdays:
            return OnWeekdays(self.weekdays)
        if self.month_days:
            return OnMonthDays(self.month_days)
        if self.rrule:
            return Recurrence(self.rrule, first, last)
        if self.cycle:
            return InCycle(first, self.cycle.days_on, self.cycle.days_on + self.cycle.days_off)
        return InCycle(first, 1, self.every_days or 1)

    def _runs_on(self, day: date) -> bool:
        first, last = self.span()
        return first <= day <= last and self.day_rule(first, last).includes(day)

    def _check_slots(self) -> None:
        forms = [self.times or self.weekday_times, self.every_minutes, self.at, self.interval_minutes]
        if forms.count(None) != 3:
            raise _invalid("give exactly one of times, everyMinutes, intervalMinutes and at")
        if [self.every_minutes, self.from_, self.to].count(None) not in (0, 3):
            raise _invalid("everyMinutes, from and to go together")
        if (self.start_at or self.count) and not self.interval_minutes:
            raise _invalid("startAt and count go with intervalMinutes")
        if self.interval_minutes and not self.interval():
            raise RefusedError("missing", "intervalMinutes counts from startAt, which is missing", "/startAt")
        own, past_midnight = self.slots_if_it_runs(FIRST_DATE)
        if self.at is not None and not re.fullmatch(_SLOT_PATTERN, own[0] if own else ""):
            raise _invalid("at needs a date and a time", "/at")
        days = [{*own, *past_midnight}, self.times or (), *(self.weekday_times or {}).values()]
        if max(map(len, days)) > MAX_TIMES_PER_DAY:
            raise RefusedError("too_many_times", f"a reminder rings at most {MAX_TIMES_PER_DAY} times a day")

    def _check_days(self) -> None:
        counted = {"everyDays": self.every_days, "cycle": self.cycle, "rrule": self.rrule}
        rules = [rule for rule in (self.weekdays, self.month_days, *counted.values()) if rule]
        if (self.at or self.interval_minutes) and (rules or self.start_date or self.end_date):
            why = "at rings once" if self.at else "intervalMinutes runs from startAt until count is reached"
            raise _invalid(f"{why}, so it takes no days or dates")
        if len(rules) > 1:
            raise _invalid("give at most one of weekdays, monthDays, everyDays, cycle and rrule")
        if not self.start_date and (name := next(filter(counted.get, counted), None)):
            raise RefusedError("missing", f"{name} counts from startDate, which is missing", "/startDate")
        if self.start_date and self.end_date and self.end_date < self.start_date:
            raise _invalid("endDate is before startDate", "/endDate")
        if self.rrule:
            parse_rule(self.rrule)
        if self.weekday_times:
            if not self.weekday_times.keys() <= set(self.weekdays or WEEKDAYS):
                raise _invalid("weekdayTimes has a day that isn't among the weekdays", "/weekdayTimes")
            if not self.times and rules and self.weekday_times.keys() != set(self.weekdays or ()):
                raise RefusedError(
                    "missing", "give times too, for the days that weekdayTimes leaves out", "/times"
                )


def _invalid(detail: str, pointer: str = "") -> RefusedError:
    return RefusedError("invalid_schedule", detail, pointer)


@lru_cache(maxsize=1024)
def _split_start(start_at: str) -> tuple[datetime, str]:
    """Returns the wall time and the offset."""
    if not (match := _START_AT.fullmatch(start_at)):
        raise _invalid("startAt needs a date and a time", "/startAt")
    return datetime.fromisoformat(start_at).replace(tzinfo=None), match[2] or ""


@lru_cache(maxsize=1024)
def _in_order(carried: tuple[str, ...], own: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted({*carried, *own}))


@lru_cache(maxsize=1024)
def _window(opens: str, closes: str, step: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Returns a window's slots before midnight, and those from midnight on.

    A window of a whole day leaves out its closing midnight, which opens the next day's.
    """
    first, last = minute_of(opens), minute_of(closes)
    last += _DAY_MINUTES if last < first else 0
    minutes = range(first, min(last + 1, first + _DAY_MINUTES), step)
    slots = tuple(map(slot_at, minutes))
    before_midnight = sum(minute < _DAY_MINUTES for minute in minutes)
    return slots[:before_midnight], slots[before_midnight:]
