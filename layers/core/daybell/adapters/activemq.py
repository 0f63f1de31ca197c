"""Enqueues frames on ActiveMQ over STOMP, each with its scheduled delay."""

import logging
import math
import random
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

from daybell.adapters.stomp_connection import Endpoint, Send, StompConnection
from daybell.domain.batching import batched
from daybell.domain.errors import ConfigError, UnavailableError
from daybell.domain.messages.frame import Frame
from daybell.domain.messages.priority import Rank
from daybell.domain.queues import Partitions, partitions_of
from daybell.domain.time.clock import Clock

logging.getLogger("stomp.py").setLevel(logging.CRITICAL)  # Its users report failures themselves, once.

_FRAMES_PER_RECEIPT = 50
"""How many frames are sent before we wait for the broker to confirm them.

Amazon MQ stores about 80 frames a second on EFS, so a healthy broker confirms 50 well within the timeout.
"""

_LONGEST_IDLE = timedelta(seconds=30)
"""A connection that has been idle longer is replaced: Lambda may have frozen us, leaving the socket dead."""

HEART_BEAT_SECONDS = 10
"""The interval that we promise. ActiveMQ closes a connection after up to three such intervals of silence.

It would otherwise keep that of a frozen or vanished process for ever, and it allows only so many.
"""

_LIFE_IN_AN_ADDED_PARTITION = timedelta(days=1)
"""If the partition is removed, nothing reads its frames. They would stay on the broker's disk for ever."""

_JMS_PRIORITY = {Rank.URGENT: 9, Rank.EXPIRING: 7, Rank.ORDINARY: 4, Rank.BROADCAST: 1}
"""The highest is delivered first. A frame without the header has 4."""

Credentials = Callable[[], tuple[str, str] | None]


class Broker(Protocol):
    def enqueue(self, frames: Sequence[Frame]) -> None:
        """Returns once all the frames are stored. After an UnavailableError, some may have been."""

    def disconnect(self) -> None:
        """Ends the open connection, without waiting for the broker. The next `enqueue` connects again."""

    def close(self) -> None: ...


def parse_endpoint(url: str) -> Endpoint:
    parts = urlsplit(url)
    with suppress(ValueError):
        if parts.scheme in ("stomp", "stomp+ssl") and parts.hostname and parts.port:
            return Endpoint(parts.hostname, parts.port, parts.scheme == "stomp+ssl")
    raise ConfigError("DAYBELL_BROKER_URLS: each is written stomp+ssl://host:port or stomp://host:port")


class StompBroker:
    """Connects at the first `enqueue`, and keeps the connection until `disconnect`. Threads may share it."""

    def __init__(
        self,
        urls: Sequence[str],
        credentials: Credentials,
        clock: Clock,
        *,
        timeout: float,
        ca_file: Path | None,
        heart_beat: float = HEART_BEAT_SECONDS,
        partitions: Partitions | None = None,
    ) -> None:
        self._partitions = partitions or {}
        self._endpoints = [parse_endpoint(url) for url in urls]
        self._credentials = credentials
        self._clock = clock
        self._connect = partial(StompConnection, timeout=timeout, heart_beat=heart_beat, ca_file=ca_file)
        self._lock = threading.Lock()
        self._connection: StompConnection | None = None
        self._disconnect_wanted = False
        self._used_at = clock.now()

    def enqueue(self, frames: Sequence[Frame]) -> None:
        try:
            for group in batched(frames, _FRAMES_PER_RECEIPT):
                with self._lock:
                    self._store(group)
                    self._used_at = self._clock.now()
        finally:
            self._disconnect_if_wanted()

    def disconnect(self) -> None:
        """If another thread is enqueueing, returns at once, and that thread disconnects when it has finished."""
        self._disconnect_wanted = True
        self._disconnect_if_wanted()

    def close(self) -> None:
        self.disconnect()

    def _disconnect_if_wanted(self) -> None:
        while self._disconnect_wanted and self._lock.acquire(blocking=False):
            try:
                self._disconnect_wanted = False
                self._close_connection()
            finally:
                self._lock.release()

    def _close_connection(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _store(self, frames: list[Frame]) -> None:
        """Tries the open connection, then each endpoint. A frame stored twice is harmless."""
        if self._connection and self._clock.now() - self._used_at < _LONGEST_IDLE:
            with suppress(UnavailableError):
                return self._connection.send(map(self._to_send, frames))
        self._close_connection()
        failure = UnavailableError("ActiveMQ: DAYBELL_BROKER_URLS is empty")
        for endpoint in list(self._endpoints):
            try:
                self._connection = self._connect(endpoint, self._credentials())
                return self._connection.send(map(self._to_send, frames))
            except UnavailableError as error:
                failure = error
                self._close_connection()
                self._endpoints.append(self._endpoints.pop(0))  # Next time, try the other of a pair first.
        raise failure

    def _to_send(self, frame: Frame) -> Send:
        # At random, so that what the sweeper enqueues again isn't bound to a partition that nothing reads.
        partition = frame.partition or random.choice(partitions_of(frame.queue, self._partitions))
        headers = {
            "destination": f"/queue/{partition}",
            "persistent": "true",
            "priority": str(_JMS_PRIORITY[frame.rank]),
        }
        if partition != frame.queue:
            headers["expires"] = str(round((frame.due + _LIFE_IN_AN_ADDED_PARTITION).timestamp() * 1000))
        if (delay := math.ceil((frame.fires_at - self._clock.now()).total_seconds() * 1000)) > 0:
            headers["AMQ_SCHEDULED_DELAY"] = str(delay)
        return Send(headers, frame.model_dump_json())
