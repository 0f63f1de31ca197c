"""How much to take. A dose is one text, or a list of entries of which the first that matches counts."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from math import gcd
from typing import Self

from pydantic import Field, model_validator

from daybell.domain.errors import RefusedError
from daybell.domain.record import LocalDate, Record
from daybell.domain.time.parsing import FIRST_DATE, WEEKDAYS, clock_time, minute_of
from daybell.domain.time.schedule import Schedule, Slot, Weekday

MAX_DOSE_LENGTH = 100
MAX_DOSE_ENTRIES = 100
_MAX_LIST_BYTES = 10_000
"""Of its texts. All of a user's reminders have to fit in one response."""


class DoseEntry(Record):
    """It matches an occurrence that meets all of its conditions."""

    text: str
    weekdays: tuple[Weekday, ...] | None = None
    from_: LocalDate | None = Field(None, alias="from")
    until: LocalDate | None = None
    slot: Slot | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.from_ and self.until and self.until < self.from_:
            raise RefusedError("invalid_dose", "until is before from", "/until")
        return self

    def matches(self, day: date, time_of_day: str) -> bool:
        return (
            self.slot in (None, time_of_day)
            and (self.from_ or day) <= day <= (self.until or day)
            and (not self.weekdays or WEEKDAYS[day.weekday()] in self.weekdays)
        )


Dose = str | tuple[DoseEntry, ...]


def dose_on(dose: Dose | None, day: date, slot: str) -> str | None:
    if dose is None or isinstance(dose, str):
        return dose
    return _first_match(dose, day, clock_time(slot)).text


def texts_of(dose: Dose | None) -> list[str]:
    return [dose] if isinstance(dose, str) else [entry.text for entry in dose or ()]


def check_dose(dose: Dose | None, schedule: Schedule) -> None:
    """Refuses a list from which some dose could get an amount that wasn't meant for it."""
    if not isinstance(dose, tuple):
        return
    if sum(len(entry.text.encode()) for entry in dose) > _MAX_LIST_BYTES:
        raise RefusedError("invalid_dose", f"the texts of dose take at most {_MAX_LIST_BYTES} bytes", "/dose")
    if dose[-1] != DoseEntry(text=dose[-1].text):
        detail = "the last entry of dose must match all, so give it only its text"
        raise RefusedError("dose_without_default", detail, f"/dose/{len(dose) - 1}")
    if any(entry.slot for entry in dose):
        _check_slots(dose, schedule)
    if any(entry.weekdays for entry in dose):
        _check_added_dates(dose, schedule)


def _first_match(entries: Sequence[DoseEntry], day: date, time_of_day: str) -> DoseEntry:
    return next(entry for entry in entries if entry.matches(day, time_of_day))


def _check_slots(entries: Sequence[DoseEntry], schedule: Schedule) -> None:
    regular, others = _regular_times(schedule), dict(_other_times(schedule))
    for position, entry in enumerate(entries):
        if entry.slot and schedule.from_last_done:
            detail = "dose can't name a slot with fromLastDone, which moves the times"
            raise RefusedError("unknown_dose_slot", detail, f"/dose/{position}/slot")
        if entry.slot and not (
            entry.slot in regular or entry.slot in others or _is_on_a_step(entry.slot, schedule)
        ):
            detail = f"dose names the slot {entry.slot}, which schedule doesn't have"
            raise RefusedError("unknown_dose_slot", detail, f"/dose/{position}/slot")
    if unnamed := sorted(others.keys() - regular - {entry.slot for entry in entries}):
        detail = (
            f"dose names slots, so it needs an entry for {unnamed[0]}, which only {others[unnamed[0]]} has"
        )
        raise RefusedError("dose_falls_through", detail, "/dose")


def _regular_times(schedule: Schedule) -> set[str]:
    own, spilled = (
        schedule.slots_if_it_runs(FIRST_DATE) if not schedule.weekday_times else (schedule.times or (), ())
    )
    return set(map(clock_time, (*own, *spilled)))


def _other_times(schedule: Schedule) -> Iterator[tuple[str, str]]:
    """Yields each with the field that has it."""
    for field, by_day in (("weekdayTimes", schedule.weekday_times), ("dateTimes", schedule.date_times)):
        yield from ((each, field) for times in (by_day or {}).values() for each in times)


def _is_on_a_step(slot: str, schedule: Schedule) -> bool:
    if not (schedule.interval_minutes and schedule.start_at):
        return False
    start = datetime.fromisoformat(schedule.start_at)
    minutes = minute_of(slot) - start.hour * 60 - start.minute
    return int(slot[6:] or 0) == start.second and minutes % gcd(schedule.interval_minutes, 24 * 60) == 0


def _check_added_dates(entries: Sequence[DoseEntry], schedule: Schedule) -> None:
    """Friday's 3 mg, moved to Saturday, would otherwise show Saturday's amount."""
    regular = schedule.model_copy(update={"date_times": None, "progress": None})
    dated = schedule.date_times or {}
    usual = {day: len(regular.slots_on(day)) for day in dated}
    is_any_moved = any(len(times) < usual[day] for day, times in dated.items())
    for day, times in dated.items():
        is_added_to = len(times) > usual[day] and (is_any_moved or not usual[day])
        matches = (_first_match(entries, day, each) for each in times)
        if is_added_to and not all(entry.from_ or entry.until for entry in matches):
            detail = (
                f"dateTimes adds to {day}, so dose needs an entry with that date before any with weekdays"
            )
            raise RefusedError("dose_falls_through", detail, "/dose")
