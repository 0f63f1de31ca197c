"""Enqueues frames on ActiveMQ over STOMP, each with its scheduled delay."""

import logging
import math
import queue
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple, Protocol
from urllib.parse import urlsplit

import stomp

from daybell.domain.batching import batched
from daybell.domain.errors import ConfigError, UnavailableError
from daybell.domain.messages.frame import Frame
from daybell.domain.time.clock import Clock

logging.getLogger("stomp.py").setLevel(logging.CRITICAL)  # we report failures ourselves, once

_FRAMES_PER_RECEIPT = 50
"""How many frames are sent before we wait for the broker to confirm them.

Amazon MQ stores about 80 frames a second on EFS, so a healthy broker confirms 50 well within the timeout.
"""

_LONGEST_IDLE = timedelta(seconds=30)
"""A connection that has been idle longer is replaced: Lambda may have frozen us, leaving the socket dead."""

Credentials = Callable[[], tuple[str, str] | None]


class Broker(Protocol):
    def enqueue(self, frames: Sequence[Frame]) -> None:
        """Returns once all the frames are stored. After an UnavailableError, some may have been."""

    def close(self) -> None: ...


class Endpoint(NamedTuple):
    host: str
    port: int
    tls: bool


def parse_endpoint(url: str) -> Endpoint:
    parts = urlsplit(url)
    with suppress(ValueError):
        if parts.scheme in ("stomp", "stomp+ssl") and parts.hostname and parts.port:
            return Endpoint(parts.hostname, parts.port, parts.scheme == "stomp+ssl")
    raise ConfigError("DAYBELL_BROKER_URLS: each is written stomp+ssl://host:port or stomp://host:port")


class StompBroker:
    def __init__(
        self,
        urls: Sequence[str],
        credentials: Credentials,
        clock: Clock,
        *,
        timeout: float,
        ca_file: Path | None,
    ) -> None:
        self._endpoints = [parse_endpoint(url) for url in urls]
        self._credentials = credentials
        self._clock = clock
        self._timeout = timeout
        self._ca_file = ca_file
        self._lock = threading.Lock()
        self._connection: _Connection | None = None
        self._used_at = clock.now()

    def enqueue(self, frames: Sequence[Frame]) -> None:
        for group in batched(frames, _FRAMES_PER_RECEIPT):
            with self._lock:
                self._store(group)
                self._used_at = self._clock.now()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _store(self, frames: list[Frame]) -> None:
        """Tries the open connection, then each endpoint. A frame stored twice is harmless."""
        if self._connection and self._clock.now() - self._used_at < _LONGEST_IDLE:
            with suppress(UnavailableError):
                return self._connection.store(frames, self._clock)
        failure = UnavailableError("ActiveMQ: DAYBELL_BROKER_URLS is empty")
        for endpoint in list(self._endpoints):
            self.close()
            self._connection = _Connection(endpoint, self._timeout, self._ca_file)
            try:
                self._connection.open(self._credentials())
                return self._connection.store(frames, self._clock)
            except UnavailableError as error:
                failure = error
                self._endpoints.append(self._endpoints.pop(0))  # Next time, try the other of a pair first.
        self.close()
        raise failure


class _Connection(stomp.ConnectionListener):  # type: ignore[misc]
    """One STOMP connection, whose calls time out.

    stomp.py blocks for ever on a broker that hangs, so each exchange runs in a thread that we can abandon.
    """

    def __init__(self, endpoint: Endpoint, timeout: float, ca_file: Path | None) -> None:
        address = (endpoint.host, endpoint.port)
        self._timeout = timeout
        self._answers: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._stomp = stomp.Connection12(
            [address],
            timeout=timeout,
            reconnect_attempts_max=1,
            reconnect_sleep_max=0,
            try_loopback_connect=False,
        )
        if endpoint.tls:
            self._stomp.set_ssl([address], ca_certs=str(ca_file) if ca_file else None)
        self._stomp.set_listener("daybell", self)

    def open(self, credentials: tuple[str, str] | None) -> None:
        self._exchange(lambda: self._stomp.connect(*credentials or ()))

    def store(self, frames: list[Frame], clock: Clock) -> None:
        def send() -> None:
            for frame in frames:
                delay = math.ceil((frame.due - clock.now()).total_seconds() * 1000)
                headers = {"persistent": "true"} | ({"AMQ_SCHEDULED_DELAY": str(delay)} if delay > 0 else {})
                if frame is frames[-1]:
                    headers["receipt"] = "stored"  # Frames are handled in order, so this confirms all.
                self._stomp.send(f"/queue/{frame.queue}", frame.model_dump_json(), headers=headers)

        self._exchange(send)

    def close(self) -> None:
        """Shuts the socket down directly, because stomp.py's `disconnect` waits for the broker to answer."""
        self._stomp.transport.running = False
        if (open_socket := self._stomp.transport.socket) is not None:
            with suppress(OSError):
                socket.socket.shutdown(open_socket, socket.SHUT_RDWR)

    def on_connected(self, frame: Any) -> None:
        self._answers.put(None)

    def on_receipt(self, frame: Any) -> None:
        self._answers.put(None)

    def on_error(self, frame: Any) -> None:
        self._answers.put("the broker refused the login or a frame")

    def on_disconnected(self) -> None:
        self._answers.put("the connection was closed")

    def _exchange(self, request: Callable[[], object]) -> None:
        def attempt() -> None:
            try:
                request()
            except Exception as error:
                self._answers.put(
                    f"no connection, or a certificate that isn't trusted ({type(error).__name__})"
                )

        threading.Thread(target=attempt, daemon=True).start()
        try:
            failure = self._answers.get(timeout=self._timeout)
        except queue.Empty:
            failure = f"no answer in {self._timeout:g} s"
        if failure:
            raise UnavailableError(f"ActiveMQ: {failure}")
