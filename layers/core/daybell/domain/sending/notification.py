"""Composes what the phone shows for a message. It names no provider: each adapter writes its own payload."""

import json
from collections.abc import Callable, Collection
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from daybell.domain.catalog import Category
from daybell.domain.errors import RefusedError
from daybell.domain.messages.kinds import RULES, Kind
from daybell.domain.messages.message import Message
from daybell.domain.messages.priority import Priority, priority
from daybell.domain.occurrences.shown import Shown
from daybell.domain.providers import ProviderName
from daybell.domain.templates import BETWEEN_PARTS, Text
from daybell.domain.time.parsing import clock_time
from daybell.domain.users.content import Content
from daybell.domain.users.device import Device
from daybell.domain.users.dose import texts_of
from daybell.domain.users.reminder import ReminderDefinition

MAX_PUSH_BYTES = 4096
MAX_TOKEN_LENGTH = 200

_ENVELOPE_BYTES = 820
"""The most that a push's own fields can take: the token, the channel, the ids and so on."""

_TEMPLATE_BYTES = 500
"""Room that `url` and `data` must leave for text that is chosen later: a template, or the discreet text."""

_encode = json.JSONEncoder(ensure_ascii=False).encode
_Payload = TypeVar("_Payload")

_MOST_BYTES_FOR_A_CHARACTER = 12
"""Six as an escape in JSON, in a payload that may hold the text twice."""


class Notification(NamedTuple):
    id: str
    """A later push with the same one replaces it on the screen. It is the id of the first such push's message."""
    text: Text
    data: dict[str, Any]
    buttons: str | None
    """The phone's notification category, which has Done and Snooze. None if there is nothing to answer."""
    channel: str
    sound: str
    is_time_sensitive: bool = False
    """iOS shows it through Focus and the Scheduled Summary."""
    is_silent: bool = False
    """It shows nothing. It only wakes the app, which gets its data."""


class Push(NamedTuple):
    """A message that has been cleared to send, with its notification."""

    message: Message
    category: Category
    device: Device
    notification: Notification
    expires_at: datetime
    providers: tuple[ProviderName, ...] = (ProviderName.EXPO,)
    """Those that may take it, the first choice first."""
    channel_blocked: bool = False
    shown: Shown | None = None
    """For the history."""
    is_reworded: bool = False
    """Whether an earlier push of its occurrence may have shown something else."""
    group: str | None = None
    members: tuple["Push", ...] = ()
    """For a group's: what each member would have sent alone, the lead too."""
    stands_apart: bool = False
    """Its reminder is in a group, and it rings under its own label all the same."""
    waits_for_the_phone: bool = True
    """False for a silent push that APNs mustn't store. It keeps one push for an offline phone, maybe a dose's."""

    @property
    def parts(self) -> tuple["Push", ...]:
        """One for each occurrence that it rings for."""
        return self.members or (self,)

    @property
    def riders(self) -> list["Push"]:
        return [each for each in self.members if each.message.id != self.message.id] if self.members else []

    @property
    def asks_to_wake_an_iphone(self) -> bool:
        """The app may then send an answer that was given offline, before a caregiver is alerted, or arm anew."""
        return self.category.urgent and self.message.kind in (Kind.FOLLOW_UP, Kind.ALARMS_STALE)

    def provider(self, suspended: Collection[ProviderName]) -> ProviderName | None:
        """Returns its first provider whose circuit breaker isn't open."""
        for name in self.providers:
            if name not in suspended:
                return name
        return None

    def seconds_to_live(self, now: datetime) -> int:
        return max(1, int((self.expires_at - now).total_seconds()))

    def priority(self, now: datetime) -> Priority:
        return priority(
            self.expires_at, now, urgent=self.category.urgent, broadcast=self.message.is_of_a_broadcast
        )

    def is_the_same_as(self, other: "Push") -> bool:
        tokens = (self.device.token, self.device.native) == (other.device.token, other.device.native)
        return tokens and self.notification == other.notification


def compose(
    message: Message,
    content: Content,
    category: Category,
    text: Text,
    channel: str | None = None,
    patient_id: str | None = None,
) -> Notification:
    """`channel` is the one that the device has reported for the category, if any."""
    about = {
        "messageId": message.id,
        "label": message.label,
        "category": message.category,
        "localDate": str(message.local_date),
        "slot": clock_time(message.slot),
        "kind": str(message.kind),
    } | ({"patientId": patient_id} if patient_id else {})
    data = _data(content) | {"daybell": about}
    buttons = message.category if RULES[message.kind].has_buttons else None
    return Notification(
        message.collapse_id or message.id,
        text,
        data,
        buttons,
        channel or category.channel,
        category.sound,
        category.urgent,
        RULES[message.kind].is_silent,
    )


def fitted(text: Text, write: Callable[[Text], _Payload], size_of: Callable[[_Payload], int]) -> _Payload:
    """Writes a provider's payload, and cuts the longer of title and body until it fits.

    If anything has to be cut, the dose begins the body, where no cut reaches it.
    """
    if size_of(payload := write(text)) <= MAX_PUSH_BYTES:
        return payload
    dose, text = text.dose, text._replace(body=text.body_without_dose, dose=None)
    while (excess := size_of(payload := write(text.led_by(dose))) - MAX_PUSH_BYTES) > 0:
        title, body = text.title or "", text.body or ""
        if len(longer := max(body, title, key=len)) <= 1:
            break
        cut = min(len(longer) // 2, excess // _MOST_BYTES_FOR_A_CHARACTER) + 1
        shorter = _cut_at(longer, max(0, len(longer) - cut - 1), dose)
        text = text._replace(body=shorter) if longer == body else text._replace(title=shorter)
    return payload


def _cut_at(text: str, length: int, dose: str | None) -> str:
    """Leaves no part of the dose: "Take 1…" would be a wrong amount for 15 mg."""
    if dose and 0 <= (start := text.find(dose, max(0, length - len(dose) + 1))) < length:
        length = start
    return text[:length] + "…"


def surely_fits(push: Push) -> bool:
    """Whether no provider has to cut it, on any device. On Android, Expo sends the text twice."""
    text, data = push.notification.text, push.notification.data
    size = 2 * json_size([text.title, text.body])
    return size + json_size(data) + _ENVELOPE_BYTES <= MAX_PUSH_BYTES


def check_size(content: Content) -> None:
    """Refuses a push that could be too big on some device."""
    data = {"data": _data(content)}
    doses = texts_of(content.dose) if isinstance(content, ReminderDefinition) else []
    dose = max((json_size(each + BETWEEN_PARTS) for each in doses), default=0)
    own = json_size(Text(content.title, content.body).shown() | data) + dose
    attached = json_size(data) + _TEMPLATE_BYTES + 2 * dose
    if (excess := max(own, attached) + _ENVELOPE_BYTES - MAX_PUSH_BYTES) > 0:
        parts = {name: getattr(content, name) or "" for name in ("body", "title", "data", "url")}
        largest = max(parts, key=lambda name: json_size(parts[name]))
        detail = f"the push would be {excess} bytes over Expo's limit of {MAX_PUSH_BYTES}"
        raise RefusedError("push_too_big", detail, f"/{largest}")


def json_size(value: Any) -> int:
    return len(_encode(value).encode())


def _data(content: Content) -> dict[str, Any]:
    return (content.parsed_data or {}) | ({"url": content.url} if content.url else {})
