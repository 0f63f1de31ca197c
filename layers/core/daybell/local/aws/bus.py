"""Stands in for EventBridge: keeps each event, and can post it to an address as a rule would."""

import threading
from collections.abc import Sequence
from typing import Any

import requests

from daybell.adapters.events import SOURCE
from daybell.domain.messages.events import Event
from daybell.telemetry import logger

_TIMEOUT_SECONDS = 2


class LocalBus:
    def __init__(self, url: str | None = None) -> None:
        self._url = url
        self._events: list[Event] = []
        self._ids: set[str] = set()
        self._lock = threading.Lock()

    def put(self, events: Sequence[Event]) -> set[str]:
        """An event that the address doesn't take stays unpublished, so the sweeper posts it again."""
        with self._lock:
            self._events += [event for event in events if event.id not in self._ids]
            self._ids.update(event.id for event in events)
        if self._url is None:
            return {event.id for event in events}
        posted = set()
        for event in events:
            try:
                response = requests.post(self._url, json=envelope(event), timeout=_TIMEOUT_SECONDS)
            except requests.RequestException as error:
                logger.warning(
                    "--events-url didn't answer; the sweeper tries again", cause=type(error).__name__
                )
                break
            if response.ok:
                posted.add(event.id)
            else:
                logger.warning(
                    "--events-url refused an event; the sweeper tries again", status=response.status_code
                )
        return posted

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
