"""Writes a push in Expo's format, within the size limit of Expo and of the provider behind it."""

from datetime import datetime
from typing import Any

from daybell.domain.sending.notification import Push, fitted, json_size
from daybell.domain.templates import Text


def to_payload(push: Push, now: datetime) -> dict[str, Any]:
    notification = push.notification

    def write(text: Text) -> dict[str, Any]:
        return {
            "to": push.device.token,
            **text.shown(),
            "data": notification.data,
            "channelId": notification.channel,
            "sound": notification.sound,
            **({"categoryId": notification.buttons} if notification.buttons else {}),
            **({"interruptionLevel": "time-sensitive"} if notification.is_time_sensitive else {}),
            "priority": "high",
            "ttl": push.seconds_to_live(now),
            "collapseId": notification.id,
            "tag": notification.id,
        }

    return fitted(notification.text, write, _size_on_android if push.device.is_android else json_size)


def _size_on_android(payload: dict[str, Any]) -> int:
    """Expo gives FCM the text twice: once to show, and once in the data."""
    return json_size(payload) + json_size([payload.get("title"), payload.get("body")])
