"""When a reminder rings. A schedule names slots (wall times) on local dates; a zone turns them into instants.

With `dayStartsAt`, a time before it is a slot past 24:00: Friday's bedtime at 00:30 is Friday's 24:30. So a date's
slots still sort by time, and a date and a slot still name one instant. All that is public shows `clock_time(slot)`.
"""

import heapq
import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import groupby, takewhile
from typing import Annotated, NamedTuple, Self

from pydantic import Field, StringConstraints, model_validator
from pydantic.json_schema import SkipJsonSchema

from daybell.domain.errors import RefusedError
from daybell.domain.packed import Packed
from daybell.domain.record import LocalDate, Record
from daybell.domain.time.day_rules import DayRule, EveryMonths, InCycle, OnMonthDays, OnWeekdays
from daybell.domain.time.interval import Interval
from daybell.domain.time.parsing import FIRST_DATE, LAST_DATE, WEEKDAYS, clock_time, minute_of, slot_after
from daybell.domain.time.progress import Course, Leg, Retiming
from daybell.domain.time.recurrence import Recurrence
from daybell.domain.time.rule_text import check_unambiguous, parse_rule
from daybell.domain.time.schedule_checks import check_schedule
from daybell.domain.time.zones import Zone, load_zone, to_instant, to_wall

MAX_SLOTS_PER_DAY = 96
"""More than `times` or a window may have, as an interval can be 15 minutes."""
DAY = timedelta(days=1)
_DAY_MINUTES = 24 * 60
_AT_MIDNIGHT = timedelta()
_SLOT_PATTERN = r"^([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?$"
_START_AT = re.compile(r"([0-9-]{10}T[0-9:]{5,8})([+-][0-9]{2}:[0-9]{2})?")

Slot = Annotated[str, StringConstraints(pattern=_SLOT_PATTERN)]
StoredSlot = Annotated[str, StringConstraints(pattern=r"^([0-2][0-9]|3[0-5]):[0-5][0-9](:[0-5][0-9])?$")]
"""It may be past 24:00."""
DayStart = Annotated[str, StringConstraints(pattern=r"^((0[0-9]|1[01]):[0-5][0-9]|12:00)$")]
EndSlot = Annotated[str, StringConstraints(pattern=r"^(([01][0-9]|2[0-3]):[0-5][0-9]|24:00)$")]
Weekday = Annotated[str, StringConstraints(pattern=f"^({'|'.join(WEEKDAYS)})$")]
EveryMinutes = Annotated[int, Field(ge=15, le=_DAY_MINUTES)]
EveryDays = Annotated[int, Field(ge=1, le=366)]
MonthsApart = Annotated[int, Field(ge=1, le=120)]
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
    return datetime.combine(
        local_date if slot < "24" else local_date + DAY, time.fromisoformat(clock_time(slot))
    )


@lru_cache(maxsize=4096)
def _moved_to(due: DueSlot, zone: str) -> datetime | None:
    """Returns what the zone's clocks show at the slot's instant, if that isn't the slot's own time."""
    shown = to_wall(due.instant, zone)
    return None if shown == wall_time(due.local_date, due.slot) else shown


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
    every_months: MonthsApart | None = None
    date_times: Annotated[dict[LocalDate, tuple[Slot, ...]], Packed()] | None = None
    day_starts_at: DayStart | None = None
    from_last_done: bool | None = None
    as_needed: bool | None = None
    progress: SkipJsonSchema[Course | Retiming | None] = None
    """Without it, times have no bound from `count`. `occurrences/progress_edits.py` works it out."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_schedule(self)
        if self.start_at:
            _split_start(self.start_at)
        if self.at is not None and not re.fullmatch(_SLOT_PATTERN, self.at.partition("T")[2]):
            raise RefusedError("invalid_schedule", "at needs a date and a time", "/at")
        return self

    def __hash__(self) -> int:
        """Pydantic's own can't hash `weekday_times`."""
        return hash((self.times, self.from_, self.at, self.start_at, self.weekdays, self.start_date))

    @property
    def offset(self) -> str:
        """The offset that an interval's dates and slots are in, such as `+01:00`. Empty for any other schedule."""
        return _split_start(self.start_at)[1] if self.interval_minutes and self.start_at else ""

    @property
    def is_a_course(self) -> bool:
        """Whether it counts doses that are by the clock."""
        return bool(self.count and not self.interval_minutes)

    @property
    def course(self) -> Course | None:
        return self.progress if isinstance(self.progress, Course) else None

    @property
    def day_start(self) -> timedelta:
        return timedelta(minutes=minute_of(self.day_starts_at)) if self.day_starts_at else _AT_MIDNIGHT

    def slot_for(self, time_of_day: str) -> str:
        """The reverse of `clock_time`."""
        is_early = self.day_starts_at and time_of_day < self.day_starts_at
        return f"{int(time_of_day[:2]) + 24}{time_of_day[2:]}" if is_early else time_of_day

    def date_at(self, instant: datetime, zone: str) -> date:
        """Returns the local date that an instant belongs to."""
        return (to_wall(instant, zone) - self.day_start).date()

    def with_progress(self, progress: Course | Retiming | None) -> Self:
        return self if progress == self.progress else self.model_copy(update={"progress": progress})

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
        if self.until_zone and (end := self._until_instant()) and day >= end.date() - 3 * DAY:
            slots = tuple(slot for slot in slots if due_slot(day, slot, self.until_zone).instant <= end)
        if self.date_times and self._has_own_times(day):
            slots = _in_order(slots, self._slots_for(self.date_times[day]))
        return course.among(day, slots) if self.progress and (course := self.course) else list(slots)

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
        if (shown := _moved_to(candidate, zone)) is None:
            return False
        return self.has_slot((shown - self.day_start).date(), self.slot_for(f"{shown:%H:%M}"))

    def due_slots(self, zone: str, start: datetime) -> Iterator[DueSlot]:
        """Yields every due slot from `start` on, with strictly increasing instants."""
        own = self.in_zone(zone)
        return own.due_slots_of(((day, own.slots_on(day)) for day in own.dates(zone, start)), zone, start)

    def dates(self, zone: str, start: datetime) -> Iterator[date]:
        """Yields, in order, the dates that have slots and may have one from `start` on."""
        return self.dates_from(to_wall(start, zone).date() - DAY)

    def dates_from(self, start: date) -> Iterator[date]:
        """Yields the dates from `start` on that have slots, in order. An UNTIL or a course may leave a few none."""
        if interval := self.interval():
            return interval.dates_from(start)
        first, last = course.dates if (course := self.course) else (start, None)
        dates = self._regular_dates_from(start := max(start, first))
        if self.date_times:
            own = sorted(day for day in self.date_times if day >= start and self._has_own_times(day))
            dates = (day for day, _ in groupby(heapq.merge(dates, own)))
        return takewhile(last.__ge__, dates) if last else dates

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
        retimed = self.progress.legs if isinstance(self.progress, Retiming) else None
        return Interval(retimed or _one_leg(self.start_at, self.interval_minutes), self.count, self.day_start)

    def slots_if_it_runs(self, day: date) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Returns the slots of a date if the schedule runs on it, and those that spill into the next date."""
        if self.every_minutes and self.from_ and self.to:
            return _window(self.from_, self.to, self.every_minutes, self.day_starts_at or "00:00")
        if self.weekday_times and (own := self.weekday_times.get(WEEKDAYS[day.weekday()])):
            return self._slots_for(own), ()
        return ((self.at.partition("T")[2],) if self.at else self._slots_for(self.times or ())), ()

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
        if self.every_months:
            return EveryMonths(first, self.every_months)
        if self.cycle:
            return InCycle(first, self.cycle.days_on, self.cycle.days_on + self.cycle.days_off)
        return InCycle(first, 1, self.every_days or 1)

    def _runs_on(self, day: date) -> bool:
        """Whether it has its regular times on that date."""
        first, last = self.span()
        is_replaced = self.date_times and day in self.date_times
        return not is_replaced and first <= day <= last and self.day_rule(first, last).includes(day)

    def _has_own_times(self, day: date) -> bool:
        is_within = (self.start_date or day) <= day <= (self.end_date or day)
        return bool(is_within and self.date_times and self.date_times.get(day))

    def _regular_dates_from(self, start: date) -> Iterator[date]:
        if not (self.times or self.weekday_times or self.every_minutes or self.at):
            return
        spills = bool(self.slots_if_it_runs(start)[1])
        first, last = self.span()
        chosen = self.day_rule(first, last).dates_from(max(first, start - DAY if spills else start))
        unseen = start
        for day in takewhile(last.__ge__, chosen):
            if self.date_times and day in self.date_times:
                continue
            if day >= unseen:
                yield day
            if spills:
                yield day + DAY
                unseen = day + 2 * DAY

    def _slots_for(self, times: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(sorted(map(self.slot_for, times))) if self.day_starts_at else times


@lru_cache(maxsize=1024)
def _split_start(start_at: str) -> tuple[datetime, str]:
    """Returns the wall time and the offset."""
    if not (match := _START_AT.fullmatch(start_at)):
        raise RefusedError("invalid_schedule", "startAt needs a date and a time", "/startAt")
    return datetime.fromisoformat(start_at).replace(tzinfo=None), match[2] or ""


@lru_cache(maxsize=1024)
def _in_order(carried: tuple[str, ...], own: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted({*carried, *own}))


@lru_cache(maxsize=1024)
def _one_leg(start_at: str, step_minutes: int) -> tuple[Leg]:
    return (Leg(number=0, start=_split_start(start_at)[0], step_minutes=step_minutes),)


@lru_cache(maxsize=1024)
def _window(
    opens: str, closes: str, step: int, day_starts_at: str
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Returns a window's slots on the date on which it opens, and those on the next.

    A window of a whole day leaves out its closing midnight, which opens the next day's.
    """
    first, length = minute_of(opens), minute_of(closes) - minute_of(opens)
    first += _DAY_MINUTES if opens < day_starts_at else 0
    length += _DAY_MINUTES if length < 0 else 0
    minutes, end = (
        range(first, first + min(length + 1, _DAY_MINUTES), step),
        minute_of(day_starts_at) + _DAY_MINUTES,
    )
    return (
        tuple(slot_after(minute) for minute in minutes if minute < end),
        tuple(slot_after(minute - _DAY_MINUTES) for minute in minutes if minute >= end),
    )
