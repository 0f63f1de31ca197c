"""Composes what the phone shows for a message. It names no provider: each adapter writes its own payload."""

import json
from datetime import datetime
from typing import Any, NamedTuple

from daybell.domain.catalog import Category
from daybell.domain.errors import RefusedError
from daybell.domain.messages.message import Kind, Message
from daybell.domain.messages.priority import Priority, priority
from daybell.domain.templates import Text
from daybell.domain.users.device import Device
from daybell.domain.users.reminder import Reminder

MAX_PUSH_BYTES = 4096
MAX_TOKEN_LENGTH = 200

_ENVELOPE_BYTES = 820
"""The most that a push's own fields can take: the token, the channel, the ids and so on."""

_TEMPLATE_BYTES = 500
"""Room that `url` and `data` must leave for text that is chosen later: a template, or the discreet text."""

_encode = json.JSONEncoder(ensure_ascii=False).encode


class Notification(NamedTuple):
    id: str
    """A later push with the same one replaces it on the screen. It is the id of the first such push's message."""
    text: Text
    data: dict[str, Any]
    buttons: str | None
    """The phone's notification category, which has Done and Snooze. None if there is nothing to answer."""
    channel: str
    sound: str


class Push(NamedTuple):
    """A message that has been cleared to send, with its notification."""

    message: Message
    category: Category
    device: Device
    notification: Notification
    expires_at: datetime

    def priority(self, now: datetime) -> Priority:
        return priority(self.expires_at, now, urgent=self.category.urgent)

    def is_the_same_as(self, other: "Push") -> bool:
        return (self.device.token, self.notification) == (other.device.token, other.notification)


def compose(message: Message, reminder: Reminder, category: Category, text: Text) -> Notification:
    about = {
        "messageId": message.id,
        "label": message.label,
        "category": message.category,
        "localDate": str(message.local_date),
        "slot": message.slot,
        "kind": message.kind.value,
    }
    data = _data(reminder) | {"daybell": about}
    buttons = None if message.kind in (Kind.ESCALATION, Kind.NOTIFICATION) else message.category
    return Notification(
        message.collapse_id or message.id, text, data, buttons, category.channel, category.sound
    )


def check_size(reminder: Reminder) -> None:
    """Refuses a reminder whose push could be too big on some device."""
    data = {"data": _data(reminder)}
    own = json_size(Text(reminder.title, reminder.body).shown() | data)
    attached = json_size(data) + _TEMPLATE_BYTES
    if (excess := max(own, attached) + _ENVELOPE_BYTES - MAX_PUSH_BYTES) > 0:
        parts = {name: getattr(reminder, name) or "" for name in ("body", "title", "data", "url")}
        largest = max(parts, key=lambda name: json_size(parts[name]))
        detail = f"the push would be {excess} bytes over Expo's limit of {MAX_PUSH_BYTES}"
        raise RefusedError("push_too_big", detail, f"/{largest}")


def json_size(value: Any) -> int:
    return len(_encode(value).encode())


def _data(reminder: Reminder) -> dict[str, Any]:
    return (reminder.parsed_data or {}) | ({"url": reminder.url} if reminder.url else {})
