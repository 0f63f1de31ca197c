"""Writes a push in Expo's format, within Expo's size limit."""

from datetime import datetime
from typing import Any

from daybell.domain.sending.notification import MAX_PUSH_BYTES, Notification, json_size


def to_payload(notification: Notification, token: str, expires_at: datetime, now: datetime) -> dict[str, Any]:
    text = notification.text
    payload = {
        "to": token,
        **text.shown(),
        "data": notification.data,
        "channelId": notification.channel,
        "sound": notification.sound,
        **({"categoryId": notification.buttons} if notification.buttons else {}),
        "priority": "high",
        "ttl": max(1, int((expires_at - now).total_seconds())),
        "collapseId": notification.id,
        "tag": notification.id,
    }
    return _shortened(payload) if text.wording else payload


def _shortened(payload: dict[str, Any]) -> dict[str, Any]:
    """Cuts the longer of title and body until the push fits. A user's `vars` can make a template too long."""
    while (excess := json_size(payload) - MAX_PUSH_BYTES) > 0:
        name = max(("body", "title"), key=lambda name: len(payload.get(name, "")))
        text = payload.get(name, "")
        if len(text) <= 1:
            break
        cut = min(len(text) // 2, excess // 6) + 1  # a character takes at most 6 bytes in JSON
        payload[name] = text[: max(0, len(text) - cut - 1)] + "…"
    return payload
