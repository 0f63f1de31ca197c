"""The bodies of the requests that set a reminder, or change part of one."""

from contextlib import suppress
from datetime import date
from typing import Annotated, Any, Self

from pydantic import Field, StrictBool, ValidationError, model_validator

from daybell.api.models.content import ContentInput
from daybell.api.models.dose import DoseInput
from daybell.api.models.fields import (
    ONLY_KNOWN_FIELDS,
    Whole,
    Zone,
)
from daybell.api.models.ids import Label
from daybell.api.models.merge_patch import merged
from daybell.api.models.pause import ReminderPausePatch, ReminderPauses, patched_pause
from daybell.api.models.schedule import ScheduleInput, by_date, by_weekday
from daybell.api.models.user import check_category
from daybell.api.problems import InvalidBodyError
from daybell.domain.catalog import FALLBACK_CATEGORY, Catalog
from daybell.domain.errors import RefusedError
from daybell.domain.users.reminder import MAX_BACK_OFF_DAYS, BackOff, FollowUp, Reminder, ReminderDefinition
from daybell.views import reminder_view


class FollowUpInput(FollowUp):
    """Rings again at these steps until it is answered."""

    model_config = ONLY_KNOWN_FIELDS

    every_minutes: Whole = Field(ge=5, le=240)
    times: Whole = Field(ge=1, le=12)


class BackOffInput(BackOff):
    """Ignored on `afterDays` dates in a row, it rings at most every `everyDays`. Not in an urgent category."""

    model_config = ONLY_KNOWN_FIELDS

    after_days: Whole = Field(ge=1, le=MAX_BACK_OFF_DAYS)
    every_days: Whole = Field(ge=2, le=MAX_BACK_OFF_DAYS)


class _PlainFields(ContentInput):
    READ_ONLY = frozenset({"label", "next", "done", "skipped", "etag", "source", "overridden"})

    enabled: StrictBool | None = None
    timezone: Zone | None = None
    escalate_after_minutes: Annotated[Whole, Field(ge=5, le=720)] | None = Field(
        None, description="If it is still unanswered then, the backend and the user's caregivers are told."
    )
    group: Label | None = Field(None, description="The reminders with this name share one push at each slot.")
    dose: DoseInput = Field(None, description="A text, or a list of entries of which the first match counts.")
    locked: StrictBool | None = Field(
        None, description="Only the backend sets it, and then only it can edit."
    )


class ReminderInput(_PlainFields):
    category: str = FALLBACK_CATEGORY
    schedule: ScheduleInput
    pause: ReminderPauses = None
    follow_up: FollowUpInput | None = None
    back_off: BackOffInput | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.check_text()
        return self

    def definition(self, label: str, catalog: Catalog, patched: Reminder | None = None) -> ReminderDefinition:
        """The caller checks the template. A `patched` reminder may keep a category that has left daybell.toml.

        It may also keep its `backOff` in a category that has become urgent.
        """
        if not (patched and patched.category == self.category):
            check_category(self.category, catalog, "/category")
        new = self.to_store(ReminderDefinition, label=label, schedule=self.schedule.to_store())
        new.check_fields_agree()
        is_kept = patched and (patched.category, patched.back_off) == (new.category, new.back_off)
        if new.back_off and catalog.category(new.category).urgent and not is_kept:
            raise RefusedError(
                "urgent_back_off", "a reminder in an urgent category can't back off", "/backOff"
            )
        return new


class ReminderPatch(_PlainFields):
    """A JSON Merge Patch. The result must be valid as the body of a PUT."""

    category: str | None = None
    schedule: dict[str, Any] | None = Field(None, description="Any of a schedule's fields. Null removes one.")
    pause: ReminderPausePatch = None
    follow_up: dict[str, Any] | None = None
    back_off: dict[str, Any] | None = None

    @property
    def names(self) -> list[str]:
        return list(self.model_dump(exclude_unset=True))

    def applied_to(
        self, reminder: Reminder, catalog: Catalog, today: date, *, is_default: bool = False
    ) -> ReminderDefinition:
        """An app can't know which kind of text a default has today, so there a title replaces a template, and back."""
        patch = self.model_dump(exclude_unset=True)
        if is_default and (self.title or self.body or self.template):
            patch = dict.fromkeys(["title", "body"] if self.template else ["template"]) | patch
        for name, with_standard_keys in (("weekdayTimes", by_weekday), ("dateTimes", by_date)):
            if isinstance(times := (self.schedule or {}).get(name), dict):
                with suppress(RefusedError):  # It is refused below, with its place.
                    patch["schedule"][name] = with_standard_keys(times)
        stored = reminder_view(reminder, []).model_dump(mode="json")
        body = merged(stored, patch)
        if isinstance(self.pause, dict):
            is_kept = not self.pause and len(reminder.pauses) > 1
            body["pause"] = stored["pause"] if is_kept else patched_pause(reminder.pauses, self.pause, today)
        try:
            return ReminderInput.model_validate(body).definition(reminder.label, catalog, reminder)
        except ValidationError as error:
            raise InvalidBodyError(error) from None
