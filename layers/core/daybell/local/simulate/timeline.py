"""What happens in a simulation. Each entry becomes one line of output, either JSON or readable text."""

from datetime import date, datetime
from typing import Any, Literal

from pydantic import Field

from daybell.domain.messages.kinds import Kind
from daybell.domain.providers import ProviderName
from daybell.domain.record import Record


class _Entry(Record):
    type: str
    at: datetime
    user_id: str | None = None
    timezone: str | None = None
    """The user's zone at that instant."""


class Response(_Entry):
    type: Literal["response"] = "response"
    step: int
    method: str
    path: str
    status: int
    body: Any
    note: str | None


class Uninstalled(_Entry):
    type: Literal["uninstalled"] = "uninstalled"
    step: int
    device_id: str
    note: str | None


class _MessageEntry(_Entry):
    message_id: str
    device_id: str
    label: str
    labels: tuple[str, ...] | None
    """If `label` is a group's name: the reminders in the push."""
    local_date: date
    slot: str
    snooze_of: str | None
    kind: Kind


class Pushed(_MessageEntry):
    type: Literal["push"] = "push"
    provider: ProviderName
    push: dict[str, Any]
    """The push as the provider received it."""
    title: str | None
    body: str | None
    has_dose: bool = Field(exclude=True)
    channel_blocked: bool


class Unsent(_MessageEntry):
    """A message that didn't reach the phone.

    It is `skipped` if Daybell decided not to send it, and `failed` if sending it or its receipt ended in an
    error.
    """

    type: Literal["skipped", "failed"]
    reason: str


class Retired(_Entry):
    type: Literal["retired"] = "retired"
    device_id: str
    reason: str


class Published(_Entry):
    type: Literal["event"] = "event"
    event: dict[str, str | int | list[str]]
    """Its detail, as the bus gets it."""


TimelineEntry = Response | Uninstalled | Pushed | Unsent | Retired | Published
