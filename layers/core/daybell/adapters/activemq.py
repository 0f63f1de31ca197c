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
"""Amazon MQ stores about 80 frames a second on EFS, so a healthy broker confirms these well within the timeout."""

_LONGEST_IDLE = timedelta(seconds=30)
"""After this the function may have been frozen, and the socket may lead nowhere."""

Credentials = Callable[[], tuple[str, str] | None]


class Broker(Protocol):
    def enqueue(self, frames: Sequence[Frame]) -> None:
        """Returns once all are stored. After an UnavailableError, any of them may be."""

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
        self._link: _Link | None = None
        self._used_at = clock.now()

    def enqueue(self, frames: Sequence[Frame]) -> None:
        for group in batched(frames, _FRAMES_PER_RECEIPT):
            with self._lock:
                self._store(group)
                self._used_at = self._clock.now()

    def close(self) -> None:
        if self._link:
            self._link.close()
        self._link = None

    def _store(self, frames: list[Frame]) -> None:
        """Tries the open connection, then each endpoint. A frame stored twice is harmless."""
        if self._link and self._clock.now() - self._used_at < _LONGEST_IDLE:
            with suppress(UnavailableError):
                return self._link.store(frames, self._clock)
        failure = UnavailableError("ActiveMQ: DAYBELL_BROKER_URLS is empty")
        for endpoint in list(self._endpoints):
            self.close()
            self._link = _Link(endpoint, self._timeout, self._ca_file)
            try:
                self._link.open(self._credentials())
                return self._link.store(frames, self._clock)
            except UnavailableError as error:
                failure = error
                self._endpoints.append(self._endpoints.pop(0))  # the standby of a pair goes last
        self.close()
        raise failure


class _Link(stomp.ConnectionListener):  # type: ignore[misc]
    """One connection. stomp.py blocks without limit on a broker that hangs, so each exchange gets a thread."""

    def __init__(self, endpoint: Endpoint, timeout: float, ca_file: Path | None) -> None:
        address = (endpoint.host, endpoint.port)
        self._timeout = timeout
        self._answers: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._connection = stomp.Connection12(
            [address],
            timeout=timeout,
            reconnect_attempts_max=1,
            reconnect_sleep_max=0,
            try_loopback_connect=False,
        )
        if endpoint.tls:
            self._connection.set_ssl([address], ca_certs=str(ca_file) if ca_file else None)
        self._connection.set_listener("daybell", self)

    def open(self, credentials: tuple[str, str] | None) -> None:
        self._exchange(lambda: self._connection.connect(*credentials or ()))

    def store(self, frames: list[Frame], clock: Clock) -> None:
        def send() -> None:
            for frame in frames:
                delay = math.ceil((frame.due - clock.now()).total_seconds() * 1000)
                headers = {"persistent": "true"} | ({"AMQ_SCHEDULED_DELAY": str(delay)} if delay > 0 else {})
                if frame is frames[-1]:
                    headers["receipt"] = "stored"  # a broker handles a connection's frames in order
                self._connection.send(f"/queue/{frame.queue}", frame.model_dump_json(), headers=headers)

        self._exchange(send)

    def close(self) -> None:
        """Shuts the socket under stomp.py: its own goodbye waits for the broker."""
        self._connection.transport.running = False
        if (open_socket := self._connection.transport.socket) is not None:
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
