"""A reminder's schedule, as a request gives it."""

from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    Field,
    StrictBool,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
)

from daybell.api.models.fields import ONLY_KNOWN_FIELDS, Date, EndTime, Time, Wall, Weekday, parsed_by
from daybell.domain.errors import RefusedError, json_pointer
from daybell.domain.time import schedule
from daybell.domain.time.parsing import (
    LAST_DATE,
    WEEKDAYS,
    parse_date,
    parse_start,
    parse_time,
    parse_weekday,
)
from daybell.domain.time.recurrence import last_date
from daybell.domain.time.rule_text import clean_rule
from daybell.domain.time.schedule_checks import check_dated_times

_V = TypeVar("_V")
_STRICT = Field(strict=True)


def _sorted_and_unique(values: tuple[Any, ...]) -> tuple[Any, ...]:
    """Sorts a list and drops duplicates, so that the same schedule in another order doesn't count as an edit."""
    if not values:
        raise RefusedError("too_short", "an empty list would never ring; leave the field out or fill it")
    return tuple(sorted(set(values), key=WEEKDAYS.index if values[0] in WEEKDAYS else None))


SetOf = Annotated[tuple[_V, ...], AfterValidator(_sorted_and_unique)]


def by_weekday(values: dict[str, _V]) -> dict[str, _V]:
    """Returns the values under `mon` to `sun`, in that order."""
    named = {parse_weekday(name): value for name, value in values.items()}
    if len(named) < len(values):
        raise RefusedError("duplicate_weekday", "one weekday is given under two spellings")
    return {name: named[name] for name in WEEKDAYS if name in named}


def by_date(values: dict[str, _V]) -> dict[str, _V]:
    """Returns the values under their dates' standard form, in order. Too many are refused before any is parsed."""
    lists = [each for each in values.values() if isinstance(each, list)]
    check_dated_times(len(lists), sum(map(len, lists)), pointer="")
    named = {}
    for text, value in values.items():
        try:
            named[str(parse_date(text))] = value
        except RefusedError as refusal:
            raise RefusedError(refusal.code, str(refusal), json_pointer(text)) from None
    if len(named) < len(values):
        raise RefusedError("duplicate_date", "one date is given under two spellings")
    return dict(sorted(named.items()))


def _parse_day_start(text: str) -> str:
    if (parsed := parse_time(text)) > "12:00":
        raise RefusedError("invalid_time", "a day starts at 12:00 at the latest")
    return parsed


_Flag = Annotated[StrictBool | None, AfterValidator(lambda flag: flag or None)]


class CycleInput(schedule.Cycle):
    model_config = ONLY_KNOWN_FIELDS

    days_on: Annotated[schedule.EveryDays, _STRICT]
    days_off: Annotated[schedule.DaysOff, _STRICT]


class ScheduleInput(schedule.Schedule):
    """One of: `times`; `everyMinutes` with `from` and `to`; `intervalMinutes` with `startAt`; one `at`; or `asNeeded`.

    The first two can be limited to certain days by one of `weekdays`, `monthDays`, `everyDays`, `everyMonths`, `cycle`
    and `rrule`, and to `count` doses from `startAt`.
    """

    model_config = ONLY_KNOWN_FIELDS

    times: SetOf[Time] | None = None
    every_minutes: Annotated[schedule.EveryMinutes, _STRICT] | None = None
    from_: Time | None = Field(None, alias="from")
    to: EndTime | None = None
    at: Wall | None = None
    weekdays: SetOf[Weekday] | None = None
    month_days: SetOf[Annotated[schedule.MonthDay, _STRICT]] | None = None
    every_days: Annotated[schedule.EveryDays, _STRICT] | None = None
    start_date: Date | None = None
    end_date: Date | None = None
    weekday_times: dict[str, SetOf[Time]] | None = Field(
        None, description="Other times on some weekdays.", examples=[{"sat": ["09:30"]}]
    )
    cycle: CycleInput | None = Field(None, description="Counted from `startDate`.")
    rrule: Annotated[str, parsed_by(clean_rule)] | None = Field(
        None, description="An RFC 5545 rule for dates, from `startDate`.", examples=["FREQ=MONTHLY;BYDAY=1TH"]
    )
    interval_minutes: Annotated[schedule.IntervalMinutes, _STRICT] | None = None
    start_at: Annotated[str, parsed_by(parse_start)] | None = Field(
        None, description="Without an offset, it gets that of the user's zone.", examples=["2027-01-11T14:00"]
    )
    count: Annotated[schedule.Count, _STRICT] | None = None
    every_months: Annotated[schedule.MonthsApart, _STRICT] | None = Field(
        None, description="On the day of `startDate`, or the month's last."
    )
    date_times: (
        dict[Date, Annotated[tuple[Time, ...], AfterValidator(lambda own: tuple(sorted(set(own))))]] | None
    ) = Field(
        None,
        description="The times of single dates. An empty list skips one.",
        examples=[{"2027-02-08": ["05:41"]}],
    )
    day_starts_at: Annotated[str, parsed_by(_parse_day_start)] | None = Field(
        None, description="Earlier times belong to the date before. Up to 12:00.", examples=["04:00"]
    )
    from_last_done: _Flag = Field(
        None, description="An interval's next dose is one step after the last Done."
    )
    as_needed: _Flag = Field(None, description="It never rings, and each intake is an extra dose.")

    @field_validator("date_times", mode="before")
    @classmethod
    def _canonical_dates(cls, times: Any) -> Any:
        return by_date(times) or None if isinstance(times, dict) else times

    @field_validator("weekday_times")
    @classmethod
    def _canonical_weekdays(cls, times: dict[str, Any] | None) -> dict[str, Any] | None:
        return by_weekday(times) if times else None

    @field_validator("progress", mode="wrap")
    @classmethod
    def _one_error_for_both_kinds(cls, progress: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(progress)
        except ValidationError:
            raise RefusedError("invalid_schedule", "must be as an export has it, or left out") from None

    def to_store(self) -> schedule.Schedule:
        """Refuses a rule that never rings."""
        ends = None
        if self.rrule and self.start_date:
            ends = last_date(self.rrule, self.start_date, self.end_date or LAST_DATE)
        return schedule.Schedule.model_validate(
            self.model_dump() | {"ruleEnds": ends, "untilZone": None, "progress": None}
        )
