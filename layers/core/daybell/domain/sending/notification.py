"""Composes the notification that is sent to Expo for a message, within Expo's size limit."""

import json
from datetime import datetime
from typing import Any, NamedTuple

from daybell.domain.catalog import Category
from daybell.domain.errors import RefusedError
from daybell.domain.messages.message import Message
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


class Push(NamedTuple):
    """A message that has been cleared to send, with its notification."""

    message: Message
    category: Category
    device: Device
    wording: str | None
    expires_at: datetime
    content: dict[str, Any]

    def payload(self, now: datetime) -> dict[str, Any]:
        """Returns the content with the time to live that is left at `now`."""
        return self.content | {"ttl": max(1, int((self.expires_at - now).total_seconds()))}


def compose(
    message: Message, reminder: Reminder, category: Category, token: str, text: Text
) -> dict[str, Any]:
    about = {
        "messageId": message.id,
        "label": message.label,
        "category": message.category,
        "localDate": str(message.local_date),
        "slot": message.slot,
    }
    payload = {
        "to": token,
        **_content(text, reminder, {"daybell": about}),
        "channelId": category.channel,
        "sound": category.sound,
        "categoryId": message.category,
        "priority": "high",
        "ttl": reminder.late_limit_minutes * 60,
        "collapseId": message.id,
        "tag": message.id,
    }
    return _shortened(payload) if text.wording else payload


def check_size(reminder: Reminder) -> None:
    """Refuses a reminder whose push could be too big on some device."""
    own = _size(_content(Text(reminder.title, reminder.body), reminder, {}))
    attached = _size(_content(Text(None, None), reminder, {})) + _TEMPLATE_BYTES
    if (excess := max(own, attached) + _ENVELOPE_BYTES - MAX_PUSH_BYTES) > 0:
        parts = {name: getattr(reminder, name) or "" for name in ("body", "title", "data", "url")}
        largest = max(parts, key=lambda name: _size(parts[name]))
        detail = f"the push would be {excess} bytes over Expo's limit of {MAX_PUSH_BYTES}"
        raise RefusedError("push_too_big", detail, f"/{largest}")


def _content(text: Text, reminder: Reminder, extra: dict[str, Any]) -> dict[str, Any]:
    data = reminder.parsed_data or {}
    link = {"url": reminder.url} if reminder.url else {}
    shown = {name: value for name, value in (("title", text.title), ("body", text.body)) if value}
    return shown | {"data": data | link | extra}


def _shortened(payload: dict[str, Any]) -> dict[str, Any]:
    """Cuts the longer of title and body until the push fits. A user's `vars` can make a template too long."""
    while (excess := _size(payload) - MAX_PUSH_BYTES) > 0:
        name = max(("body", "title"), key=lambda name: len(payload.get(name, "")))
        text = payload.get(name, "")
        if len(text) <= 1:
            break
        cut = min(len(text) // 2, excess // 6) + 1  # a character takes at most 6 bytes in JSON
        payload[name] = text[: max(0, len(text) - cut - 1)] + "…"
    return payload


def _size(value: Any) -> int:
    return len(_encode(value).encode())
