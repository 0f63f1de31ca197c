"""The bus of `daybell dev`. Like EventBridge, it takes an event at once and delivers it afterwards.

So the backend may call the API from its handler, even about the request that caused the event.
"""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile

import requests

from daybell.adapters.push.expo_errors import never_connected
from daybell.domain.messages.events import Event
from daybell.local.aws.bus import LocalBus, envelope
from daybell.local.dev.memory import Memory, Table
from daybell.telemetry import logger

_TIMEOUT_SECONDS = 5
"""That of an EventBridge API destination."""
_RETRY_SECONDS = 10


class PostingBus(LocalBus):
    """Keeps each event through a restart. With a `url`, it posts each there until it gets a 2xx."""

    def __init__(self, memory: Memory, url: str | None) -> None:
        super().__init__()
        self._url = url
        self._kept, self._unposted = Table(memory, "event", Event), Table(memory, "unposted", Event)
        super().put(self._kept.all())
        self._tried: set[str] = set()
        self._is_unreachable = False
        self._posting, self._has_new = threading.Lock(), threading.Event()
        self.is_stopped = False

    def put(self, events: Sequence[Event]) -> set[str]:
        for event in events:
            self._kept.put(event, key=event.id)
            if self._url:
                self._unposted.put(event, key=event.id)
                self._has_new.set()
        return super().put(events)

    def post(self, *, retry: bool) -> int:
        """Posts the new events, and with `retry` those that failed before. Returns how many are left unposted."""
        if not self._url:
            return 0
        with self._posting:
            if retry:
                self._tried, self._is_unreachable = set(), False
            waiting = []
            while not self.is_stopped:  # The backend's handlers may cause more.
                waiting = self._unposted.all()
                untried = [event for event in waiting if event.id not in self._tried]
                if self._is_unreachable or not untried:
                    break
                self._post_each(self._url, untried)
            return len(waiting)

    @contextmanager
    def posting_meanwhile(self) -> Iterator[None]:
        """Posts from another thread."""
        self._has_new.set()
        threading.Thread(target=self._keep_posting, daemon=True).start()
        try:
            yield
        finally:
            self.stop_posting()

    def stop_posting(self) -> None:
        """Waits for a post that is under way, and no other follows."""
        self.is_stopped = True
        self._has_new.set()
        with self._posting:
            pass

    def _keep_posting(self) -> None:
        retry_at = time.monotonic() + _RETRY_SECONDS
        while not self.is_stopped:
            self._has_new.wait(retry_at - time.monotonic())
            self._has_new.clear()
            retry = time.monotonic() >= retry_at
            self.post(retry=retry)
            if retry:  # Counted from the end, or slow retries would leave a move no gap to post in.
                retry_at = time.monotonic() + _RETRY_SECONDS

    def _post_each(self, url: str, events: Sequence[Event]) -> None:
        for event in takewhile(lambda _: not self.is_stopped, events):
            self._tried.add(event.id)
            try:
                response = requests.post(url, json=envelope(event), timeout=_TIMEOUT_SECONDS)
            except requests.RequestException as error:
                logger.warning("--events-url didn't answer; it is tried again", cause=type(error).__name__)
                # Only a backend that is down holds up the other events. A handler may fail on just this one.
                self._is_unreachable = never_connected(error)
                if self._is_unreachable:
                    return
                continue
            if response.ok:
                self._unposted.remove(event.id)
            else:
                logger.warning(
                    "--events-url refused an event; it is tried again", status=response.status_code
                )
