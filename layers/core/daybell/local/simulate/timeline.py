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


class PhoneChanged(_Entry):
    type: Literal["phone"] = "phone"
    step: int
    device_id: str
    online: bool
    alarms: bool
    note: str | None


class Armed(_Entry):
    """A phone has synced its alarms."""

    type: Literal["armed"] = "armed"
    device_id: str
    count: int
    until: datetime | None
    """The time of the last one."""


class Woken(_Entry):
    type: Literal["silent"] = "silent"
    device_id: str
    kind: Kind
    offline: bool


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


class Shown(_MessageEntry):
    title: str | None
    body: str | None
    has_dose: bool = Field(exclude=True)


class Rang(Shown):
    """An alarm rang on a phone, as the phone last armed it."""

    type: Literal["alarm"] = "alarm"


class Pushed(Shown):
    type: Literal["push"] = "push"
    provider: ProviderName
    push: dict[str, Any]
    """The push as the provider received it."""
    channel_blocked: bool
    offline: bool
    """The phone had no network, so it didn't ring then."""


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


TimelineEntry = (
    Response | Uninstalled | PhoneChanged | Armed | Rang | Woken | Pushed | Unsent | Retired | Published
)
