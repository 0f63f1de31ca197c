"""The body of a request that sets a reminder."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, StrictBool, field_validator, model_validator

from daybell.api.models.fields import Date, EndTime, Input, Time, Wall, Weekday, Whole, Zone, to_json
from daybell.api.models.user import check_category
from daybell.domain.catalog import FALLBACK_CATEGORY, Catalog
from daybell.domain.errors import RefusedError
from daybell.domain.sending.notification import check_size
from daybell.domain.time import schedule
from daybell.domain.time.parsing import WEEKDAYS
from daybell.domain.users.reminder import MAX_LATE_LIMIT_MINUTES, Reminder


class ScheduleInput(schedule.Schedule):
    """One of three forms: `times`; `everyMinutes` with `from` and `to`; or a single `at`.

    The first two can be limited to certain days by one of `weekdays`, `monthDays` and `everyDays`.
    """

    model_config = ConfigDict(extra="forbid", validate_by_name=False)

    times: tuple[Time, ...] | None = None
    every_minutes: Annotated[schedule.EveryMinutes, Field(strict=True)] | None = None
    from_: Time | None = Field(None, alias="from")
    to: EndTime | None = None
    at: Wall | None = None
    weekdays: tuple[Weekday, ...] | None = None
    month_days: tuple[Annotated[schedule.MonthDay, Field(strict=True)], ...] | None = None
    every_days: Annotated[schedule.EveryDays, Field(strict=True)] | None = None
    start_date: Date | None = None
    end_date: Date | None = None

    @field_validator("times", "weekdays", "month_days")
    @classmethod
    def _sorted_and_unique(cls, values: tuple[Any, ...] | None) -> tuple[Any, ...] | None:
        """Sorts a list and drops duplicates, so that the same schedule in another order doesn't count as an edit."""
        if values == ():
            raise RefusedError("too_short", "an empty list would never ring; leave the field out or fill it")
        return values and tuple(sorted(set(values), key=WEEKDAYS.index if values[0] in WEEKDAYS else None))


class ReminderInput(Input):
    READ_ONLY = frozenset({"label", "next", "done"})

    category: str = FALLBACK_CATEGORY
    schedule: ScheduleInput
    title: str | None = None
    body: str | None = None
    template: str | None = None
    url: str | None = None
    data: dict[str, Any] | None = None
    enabled: StrictBool | None = None
    timezone: Zone | None = None
    late_limit_minutes: Annotated[Whole, Field(ge=1, le=MAX_LATE_LIMIT_MINUTES)] | None = None
    ignore_quiet_hours: StrictBool | None = None

    @model_validator(mode="after")
    def _check_text(self) -> Self:
        if self.template is None and not (self.title or "").strip():
            raise RefusedError("missing", "give a title, or a template in its place", "/title")
        if self.template is not None and (self.title or self.body):
            raise RefusedError(
                "text_and_template", "a template takes the place of title and body", "/template"
            )
        return self

    def reminder(self, label: str, catalog: Catalog, now: datetime) -> Reminder:
        """Returns the reminder to store, once its category, its template and its size have been checked."""
        check_category(self.category, catalog, "/category")
        if self.template is not None and self.template not in catalog.templates:
            raise RefusedError("unknown_template", f"use one of {', '.join(catalog.templates)}", "/template")
        fields = self.model_dump(exclude_none=True, exclude={"data"})
        reminder = Reminder(**fields, data=to_json(self.data, "/data"), label=label, since=now)
        check_size(reminder)
        return reminder
