"""Stands in for EventBridge, and keeps each event."""

import threading
from collections.abc import Sequence
from typing import Any

from daybell.adapters.events import SOURCE
from daybell.domain.messages.events import Event


class LocalBus:
    def __init__(self) -> None:
        self._events: list[Event] = []
        self._ids: set[str] = set()
        self._lock = threading.Lock()

    def put(self, events: Sequence[Event]) -> set[str]:
        with self._lock:
            self._events += [event for event in events if event.id not in self._ids]
            self._ids.update(event.id for event in events)
        return {event.id for event in events}

    def is_slow(self) -> bool:
        return False

    def events_since(self, position: int) -> list[Event]:
        """Returns each event once, in the order in which they first came."""
        with self._lock:
            return self._events[position:]


def envelope(event: Event) -> dict[str, Any]:
    return {
        "version": "0",
        "id": event.id,
        "detail-type": event.type,
        "source": SOURCE,
        "account": "000000000000",
        "time": f"{event.at:%Y-%m-%dT%H:%M:%SZ}",
        "region": "local",
        "resources": [],
        "detail": event.detail(),
    }
