"""What Daybell tells the team's backend. An event never holds a reminder's text or a token."""

import uuid
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field

from daybell.domain.messages.message import Message
from daybell.domain.record import Instant, LocalDate, Record
from daybell.domain.time.parsing import clock_time


class EventType(StrEnum):
    DONE = "occurrence.done"
    SKIPPED = "occurrence.skipped"
    UNDONE = "occurrence.undone"
    SNOOZED = "occurrence.snoozed"
    OPENED = "occurrence.opened"
    UNANSWERED = "occurrence.unanswered"
    FAILED = "message.failed"
    TOO_LATE = "message.too_late"
    RETIRED = "device.retired"
    ALARMS_STALE = "device.alarms_stale"
    ERASED = "user.erased"
    USER_CHANGED = "user.changed"
    REMINDER_CHANGED = "reminder.changed"
    REMINDER_DELETED = "reminder.deleted"
    UNLINKED = "caregiver.unlinked"


def new_event_id() -> str:
    return str(uuid.uuid4())


def event_id_for(change: str) -> str:
    """For a change that several writes make together. Each stores the event, and all give it the same id."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, change))


class Event(Record):
    id: str = Field(default_factory=new_event_id)
    type: EventType
    at: Instant
    user_id: str
    label: str | None = None
    labels: tuple[str, ...] | None = None
    """If `label` is a group's name: the reminders in its push."""
    local_date: LocalDate | None = None
    slot: Annotated[str, AfterValidator(clock_time)] | None = None
    device_id: str | None = None
    reason: str | None = None
    caregivers: int | None = None
    """For `occurrence.unanswered`: how many of them had an active device."""
    answered_by: str | None = None
    """The caregiver who answered, or undid the answer."""
    fields: tuple[str, ...] | None = None
    """The public names of those that were changed."""
    caregiver_id: str | None = None

    @classmethod
    def about(cls, message: Message, type_: EventType, now: datetime, **fields: Any) -> Self:
        own = message.model_dump(
            by_alias=False, include={"user_id", "labels", "local_date", "slot", "device_id"}
        )
        return cls(type=type_, at=now, **own | {"label": message.group or message.label} | fields)

    def detail(self) -> dict[str, str | int | list[str]]:
        return self.model_dump(mode="json", exclude_none=True)
