"""Writes a push in Expo's format, within the size limit of Expo and of the provider behind it."""

from datetime import datetime
from typing import Any

from pydantic_core import to_json

from daybell.adapters.push.provider import SILENT_COLLAPSE_KEY
from daybell.domain.sending.notification import MAX_PUSH_BYTES, Push, fitted, json_size
from daybell.domain.templates import Text

_SURELY_FITS_BYTES = MAX_PUSH_BYTES // 3
"""Of compact JSON, which is quick to measure. Spaces and a second copy of the text can't triple it."""


def to_payload(push: Push, now: datetime) -> dict[str, Any]:
    notification = push.notification
    if notification.is_silent:
        return _silent_payload(push, now)

    wakes = push.device.platform == "ios" and push.asks_to_wake_an_iphone

    def write(text: Text) -> dict[str, Any]:
        return {
            "to": push.device.token,
            **text.shown(),
            "data": notification.data,
            "channelId": notification.channel,
            "sound": notification.sound,
            **({"categoryId": notification.buttons} if notification.buttons else {}),
            **({"interruptionLevel": "time-sensitive"} if notification.is_time_sensitive else {}),
            **({"_contentAvailable": True} if wakes else {}),
            "priority": "high",
            "ttl": push.seconds_to_live(now),
            "collapseId": notification.id,
            "tag": notification.id,
        }

    if len(to_json(payload := write(notification.text))) <= _SURELY_FITS_BYTES:
        return payload
    return fitted(notification.text, write, _size_on_android if push.device.is_android else json_size)


def _silent_payload(push: Push, now: datetime) -> dict[str, Any]:
    """A title, a body or a channel would make it visible. A phone of an unknown platform counts as an iPhone."""
    is_android = push.device.is_android
    return {
        "to": push.device.token,
        "data": push.notification.data,
        "_contentAvailable": True,
        "priority": "normal",
        "ttl": push.seconds_to_live(now) if is_android or push.waits_for_the_phone else 0,
        **({"collapseId": SILENT_COLLAPSE_KEY} if is_android else {}),
    }


def _size_on_android(payload: dict[str, Any]) -> int:
    """Expo gives FCM the text twice: once to show, and once in the data."""
    return json_size(payload) + json_size([payload.get("title"), payload.get("body")])
