"""An in-memory stand-in for the broker, used under a virtual clock and on machines without ActiveMQ."""

import heapq
import itertools
import threading
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from daybell.domain.messages.frame import Frame
from daybell.domain.queues import BROADCAST_QUEUE, Queue


class DelayQueue:
    def __init__(self) -> None:
        self._frames: list[tuple[datetime, int, Frame]] = []
        self._order = itertools.count()
        self._lock = threading.Lock()

    def enqueue(self, frames: Sequence[Frame]) -> None:
        with self._lock:
            for frame in frames:
                heapq.heappush(self._frames, (frame.due, next(self._order), frame))

    def next_due(self) -> datetime | None:
        with self._lock:
            return self._frames[0][0] if self._frames else None

    def take(self, now: datetime) -> dict[Queue, list[bytes]]:
        """Removes the frames that are due, and returns their bodies by queue.

        Broadcasts come last, because callers run the consumers one after another.
        """
        bodies: defaultdict[Queue, list[bytes]] = defaultdict(list)
        with self._lock:
            while self._frames and self._frames[0][0] <= now:
                frame = heapq.heappop(self._frames)[2]
                bodies[frame.queue].append(frame.model_dump_json().encode())
        return dict(sorted(bodies.items(), key=lambda item: item[0] == BROADCAST_QUEUE))

    def disconnect(self) -> None:
        """Does nothing, as there is no connection."""

    def close(self) -> None:
        """Discards every frame, like a broker that loses its store."""
        with self._lock:
            self._frames.clear()
