"""The bodies of the requests that import a line of an export that isn't a user's."""

from typing import Self

from pydantic import Field, StrictBool, model_validator

from daybell.api.models.exported_schedule import with_its_progress
from daybell.api.models.fields import Date, Input
from daybell.api.models.ids import Label, NotificationId, TemplateName
from daybell.api.models.schedule import ScheduleInput
from daybell.api.models.shared import BroadcastInput, DefaultInput, Nonce
from daybell.domain.errors import RefusedError
from daybell.domain.templates import StoredTemplate
from daybell.domain.time.phased_schedule import Phase
from daybell.domain.users.default_edits import MAX_PHASES


class EarlierSchedule(Input):
    schedule: ScheduleInput
    replaced_on: Date

    def to_store(self) -> Phase:
        return Phase(schedule=with_its_progress(self.schedule), replaced_on=self.replaced_on)


class ExportedDefault(DefaultInput):
    """Here `from` is the default's first date."""

    earlier: list[EarlierSchedule] = Field([], max_length=MAX_PHASES)

    @model_validator(mode="after")
    def _check_earlier(self) -> Self:
        dates = [each.replaced_on for each in self.earlier]
        if dates != sorted(set(dates)):
            raise RefusedError("invalid_schedule", "list them in the order of their dates", "/earlier")
        latest, schedules = self.schedule.to_store(), [each.schedule for each in self.phases()]
        if any(
            each.day_start != latest.day_start or each.is_a_course or latest.is_a_course for each in schedules
        ):
            raise RefusedError(
                "invalid_schedule", "dayStartsAt can't change, nor a schedule with count", "/earlier"
            )
        offset = latest.offset
        if any(each.offset != offset or (each.start_at and not offset) for each in schedules):
            raise RefusedError("invalid_schedule", "each must have the offset of the latest", "/earlier")
        return self

    def phases(self) -> tuple[Phase, ...]:
        return tuple(each.to_store() for each in self.earlier)


class ExportedBroadcast(BroadcastInput):
    nonce: Nonce


class _SharedImport(Input):
    dry_run: StrictBool = False


class TemplateImport(_SharedImport):
    name: TemplateName
    body: StoredTemplate


class DefaultImport(_SharedImport):
    name: Label
    body: ExportedDefault


class BroadcastImport(_SharedImport):
    name: NotificationId
    body: ExportedBroadcast
