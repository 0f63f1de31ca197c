"""The real handlers on a real MongoDB, under a clock that jumps from one thing to do to the next."""

import threading
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from daybell.adapters.mongo.messages import Messages
from daybell.adapters.mongo.users import Users
from daybell.domain.frame import in_groups
from daybell.domain.planning import LOOK_AHEAD
from daybell.local.delay_queue import DelayQueue
from daybell.local.functions import invoke, mq_event
from daybell.settings import CONSUMER_BATCH_SIZE, CREATOR_EVERY, RECEIPTS_EVERY, SWEEPER_EVERY
from daybell.stages.run import Services

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class VirtualClock:
    """Sleeping is what moves it."""

    def __init__(self, start: datetime) -> None:
        self._now = start
        self._lock = threading.Lock()

    def now(self) -> datetime:
        return self._now

    def sleep_until(self, instant: datetime) -> None:
        whole = instant + timedelta(microseconds=-instant.microsecond % 1000)
        with self._lock:
            self._now = max(self._now, whole)


class _Timer(NamedTuple):
    """A scheduled function, and the indexed instant that tells when it next has work."""

    every: timedelta
    collection: str
    field: str
    offset: timedelta


_TIMERS = {
    "creator": _Timer(CREATOR_EVERY, Users.NAME, "cursor", -LOOK_AHEAD),
    "receipts": _Timer(RECEIPTS_EVERY, Messages.NAME, "checkAt", timedelta()),
    "sweeper": _Timer(SWEEPER_EVERY, Messages.NAME, "wakeAt", timedelta()),
}


class Simulation:
    """`services` must have been built with a VirtualClock and with `queue` as its broker."""

    def __init__(self, services: Services, queue: DelayQueue) -> None:
        self._services = services
        self._queue = queue
        self._last_run = dict.fromkeys(_TIMERS, _EPOCH)
        self.stopped: set[str] = set()
        """Functions that aren't invoked, as in an outage of theirs."""

    def run_until(self, end: datetime, after_each: Callable[[], object] = lambda: None) -> None:
        """Does everything that is due up to and including `end`. Runs that would find nothing are left out."""
        clock = self._services.clock
        while (step := self._next_step()) and step[0] <= end:
            clock.sleep_until(step[0])
            self.run(step[1])
            after_each()
        clock.sleep_until(end)

    def run(self, name: str) -> list[dict[str, Any]]:
        """Invokes a function now, as its trigger would, and returns what each invocation returned."""
        now = self._services.clock.now()
        if name != "consumer":
            self._last_run[name] = now
            return [invoke(name, {}, self._services)]
        batches = (
            b for bodies in self._queue.take(now).values() for b in in_groups(bodies, CONSUMER_BATCH_SIZE)
        )
        return [invoke(name, mq_event(batch), self._services) for batch in batches]

    def _next_step(self) -> tuple[datetime, str] | None:
        due = {"consumer": self._queue.next_due()} | {name: self._next_run(name) for name in _TIMERS}
        return min(((at, name) for name, at in due.items() if at and name not in self.stopped), default=None)

    def _next_run(self, name: str) -> datetime | None:
        timer = _TIMERS[name]
        collection = self._services.db.collection(timer.collection)
        first = collection.find_one({timer.field: {"$gt": _EPOCH}}, {timer.field: 1}, sort=[(timer.field, 1)])
        if first is None:
            return None
        after_last = self._last_run[name] + timedelta(milliseconds=1)
        earliest: datetime = max(first[timer.field] + timer.offset, self._services.clock.now(), after_last)
        return earliest + (_EPOCH - earliest) % timer.every
