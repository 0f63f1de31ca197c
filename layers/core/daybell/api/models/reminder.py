"""The bodies of the requests that set a reminder, or change part of one."""

from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import Field, StrictBool, ValidationError, model_validator

from daybell.api.models.fields import (
    ONLY_KNOWN_FIELDS,
    Date,
    Input,
    Variables,
    Whole,
    Zone,
    to_json,
    variables_to_json,
)
from daybell.api.models.merge_patch import merged
from daybell.api.models.schedule import ScheduleInput, by_weekday
from daybell.api.models.user import check_category
from daybell.api.problems import InvalidBodyError
from daybell.domain.catalog import FALLBACK_CATEGORY, Catalog
from daybell.domain.errors import RefusedError
from daybell.domain.sending.notification import check_size
from daybell.domain.time.pause import Pause
from daybell.domain.users.reminder import MAX_LATE_LIMIT_MINUTES, Reminder
from daybell.views import reminder_view


class PauseDates(Pause):
    """Local dates, both included. Without `from` it begins at once."""

    model_config = ONLY_KNOWN_FIELDS

    from_: Date | None = Field(None, alias="from")
    until: Date


class _PlainFields(Input):
    READ_ONLY = frozenset({"label", "next", "done", "etag"})

    title: str | None = None
    body: str | None = None
    template: str | None = None
    url: str | None = None
    data: dict[str, Any] | None = None
    enabled: StrictBool | None = None
    timezone: Zone | None = None
    late_limit_minutes: Annotated[Whole, Field(ge=1, le=MAX_LATE_LIMIT_MINUTES)] | None = None
    ignore_quiet_hours: StrictBool | None = None
    vars: Variables | None = Field(None, description="For its template. They win over the user's.")


class ReminderInput(_PlainFields):
    category: str = FALLBACK_CATEGORY
    schedule: ScheduleInput
    pause: PauseDates | None = None

    @model_validator(mode="after")
    def _check_text(self) -> Self:
        if self.template is None and not (self.title or "").strip():
            raise RefusedError("missing", "give a title, or a template in its place", "/title")
        if self.template is not None and (self.title or self.body):
            raise RefusedError(
                "text_and_template", "a template takes the place of title and body", "/template"
            )
        return self

    def reminder(
        self, label: str, catalog: Catalog, now: datetime, patched: Reminder | None = None
    ) -> Reminder:
        """Returns the reminder to store, once its category, its template and its size have been checked.

        A reminder that is `patched` may keep a category or template that has left daybell.toml.
        """
        if not (patched and patched.category == self.category):
            check_category(self.category, catalog, "/category")
        if self.template not in (None, patched and patched.template, *catalog.templates):
            raise RefusedError("unknown_template", f"use one of {', '.join(catalog.templates)}", "/template")
        reminder = Reminder(
            **self.model_dump(exclude_none=True, exclude={"data", "vars", "schedule"}),
            schedule=self.schedule.to_store(),
            data=to_json(self.data, "/data"),
            vars=variables_to_json(merged({}, self.vars)),
            label=label,
            since=now,
        )
        check_size(reminder)
        return reminder


class ReminderPatch(_PlainFields):
    """A JSON Merge Patch. The result must be valid as the body of a PUT."""

    category: str | None = None
    schedule: dict[str, Any] | None = Field(None, description="Any of a schedule's fields. Null removes one.")
    pause: dict[str, Any] | None = None

    def applied_to(self, reminder: Reminder, catalog: Catalog, now: datetime) -> Reminder:
        patch = self.model_dump(exclude_unset=True)
        if isinstance(times := (self.schedule or {}).get("weekdayTimes"), dict):
            with suppress(RefusedError):  # It is refused below, with its place.
                patch["schedule"]["weekdayTimes"] = by_weekday(times)
        body = merged(reminder_view(reminder, []).model_dump(mode="json"), patch)
        try:
            return ReminderInput.model_validate(body).reminder(reminder.label, catalog, now, reminder)
        except ValidationError as error:
            raise InvalidBodyError(error) from None
