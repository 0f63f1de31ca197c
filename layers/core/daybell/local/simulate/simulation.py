"""The real handlers on a real MongoDB, under a clock that jumps from one thing to do to the next."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from typing import Any, NamedTuple

from daybell.adapters.mongo.armed import REPORT_AT, REVIEWED_AT
from daybell.adapters.mongo.control import CONTROL
from daybell.adapters.mongo.devices import DeviceStore
from daybell.adapters.mongo.documents import Document
from daybell.adapters.mongo.erasures import ERASURE_NOTES
from daybell.adapters.mongo.messages import MessageStore
from daybell.adapters.mongo.shared import SHARED_DOCUMENT
from daybell.adapters.mongo.users import UserStore
from daybell.adapters.mongo.watches import WatchStore
from daybell.domain.batching import batched
from daybell.domain.planning import LOOK_AHEAD
from daybell.domain.time.schedule import DAY
from daybell.local.aws.consumers import QueuedConsumers
from daybell.local.aws.delay_queue import DelayQueue
from daybell.local.aws.runtime import invoke, mq_event
from daybell.settings import CONSUMER_BATCH_SIZE, CREATOR_EVERY, RECEIPTS_EVERY, SWEEPER_EVERY
from daybell.stages.alarms import last_shared_change
from daybell.stages.archive import FINAL_AFTER
from daybell.stages.invocation import Services

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LONGEST_WITHOUT_RECEIPTS = timedelta(hours=20)
"""Expo keeps a receipt for 24 hours."""


VIRTUAL_TIME_SETTINGS: dict[str, Any] = {
    "requests_in_flight": 1,  # With several threads, whichever slept last would set the clock.
    "slow_request_seconds": 60,
    "database_timeout_seconds": 20,
}

Invoke = Callable[[str, dict[str, Any], Services], dict[str, Any]]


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

    function: str
    every: timedelta
    collection: str
    field: str
    offset: timedelta
    among: Document | None = None
    """Narrows the search, for a field that has no index."""

    @property
    def name(self) -> str:
        return f"{self.collection}.{self.field}"


_RECEIPTS = _Timer("receipts", RECEIPTS_EVERY, MessageStore.NAME, "checkAt", timedelta())
_SHARED = _Timer("creator", CREATOR_EVERY, CONTROL, "version", timedelta(), SHARED_DOCUMENT)
_ALARMS = _Timer("sweeper", SWEEPER_EVERY, DeviceStore.NAME, REVIEWED_AT, timedelta())
_TIMERS = (
    _Timer("creator", CREATOR_EVERY, UserStore.NAME, "cursor", -LOOK_AHEAD),
    _Timer("creator", CREATOR_EVERY, UserStore.NAME, "setAsideAt", timedelta()),
    _SHARED,
    _RECEIPTS,
    _Timer("sweeper", SWEEPER_EVERY, MessageStore.NAME, "wakeAt", timedelta()),
    _Timer("sweeper", SWEEPER_EVERY, WatchStore.NAME, "wakeAt", timedelta()),
    _Timer("sweeper", SWEEPER_EVERY, CONTROL, "erasedAt", timedelta(), ERASURE_NOTES),
    _Timer("sweeper", SWEEPER_EVERY, DeviceStore.NAME, REPORT_AT, timedelta()),
    _ALARMS,
)
_ONE_OF_EACH_FUNCTION = (_SHARED, _RECEIPTS, _ALARMS)


class Simulation:
    """`services` must have been built with a VirtualClock and with `queue` as its broker.

    Pass another `invoke` to run the functions under faults.
    """

    def __init__(self, services: Services, queue: DelayQueue, invoke: Invoke = invoke) -> None:
        self._invoke = invoke
        self._bypassed = QueuedConsumers()
        self._services = replace(services, consumers=self._bypassed)
        self._queue = queue
        self._last_run = {timer.function: _EPOCH for timer in _TIMERS}
        self.stopped: set[str] = set()
        """Functions that aren't invoked, as in an outage of theirs."""
        self.all_arrive = False
        """While no receipt is an error, they can be fetched together: once a day, and just before the run ends."""
        self.keeps_up = False
        """Makes the reports and the status current when a run ends, as they would be on AWS.

        Each function then also runs at its last time before the end, and `receipts` whenever it has a date to archive.
        """

    def run_until(self, end: datetime) -> None:
        """Does everything that is due up to and including `end`. Runs that would find nothing are left out."""
        for _ in self.runs_until(end):
            pass

    def runs_until(self, end: datetime) -> Iterator[list[dict[str, Any]]]:
        """The same, pausing after each run with what its invocations returned."""
        clock, shared_change = self._services.clock, cache(partial(last_shared_change, self._services))
        while (step := self._next_step(end, shared_change)) and step[0] <= end:
            clock.sleep_until(step[0])
            yield self.run(step[1])
        clock.sleep_until(end)

    def run(self, name: str) -> list[dict[str, Any]]:
        """Invokes a function now, as its trigger would, and returns what each invocation returned."""
        now = self._services.clock.now()
        if name != "consumer":
            self._last_run[name] = now
            if name == "sweeper":  # Lambda has dropped the last sweep's events, if no consumer took them.
                self._bypassed.events.clear()
            return [self._invoke(name, {}, self._services)]
        events, self._bypassed.events = self._bypassed.events, []
        for bodies in self._queue.take(now).values():
            events += map(mq_event, batched(bodies, CONSUMER_BATCH_SIZE))
        return [self._invoke(name, event, self._services) for event in events]

    def _next_step(self, end: datetime, shared_change: Callable[[], datetime]) -> tuple[datetime, str] | None:
        now = self._services.clock.now()
        frames_at = now if self._bypassed.events else self._queue.next_due()
        if frames_at and frames_at <= now and "consumer" not in self.stopped:
            return frames_at, "consumer"
        work = self._first_work()
        if work.get(_SHARED.name, now) < self._last_run[_SHARED.function]:  # That run has reached everyone.
            work.pop(_SHARED.name, None)
        if (reviewed_at := work.pop(_ALARMS.name, None)) and reviewed_at <= shared_change():
            work[_ALARMS.name] = shared_change()
        if self.all_arrive and (first := work.get(_RECEIPTS.name)):
            latest = min(first + _LONGEST_WITHOUT_RECEIPTS, _last_period(_RECEIPTS, end))
            work[_RECEIPTS.name] = max(first, latest)
        due = [(frames_at, "consumer")]
        due += [(self._next_run(t, work[t.name]), t.function) for t in _TIMERS if t.name in work]
        due += self._routine_runs(end) if self.keeps_up else ()
        return min(((at, name) for at, name in due if at and name not in self.stopped), default=None)

    def _routine_runs(self, end: datetime) -> Iterator[tuple[datetime, str]]:
        for timer in _ONE_OF_EACH_FUNCTION:
            yield self._next_run(timer, _last_period(timer, end)), timer.function
        last_run = self._last_run[_RECEIPTS.function]
        a_date_is_final = last_run + DAY - (last_run - _EPOCH - FINAL_AFTER) % DAY
        yield self._next_run(_RECEIPTS, a_date_is_final), _RECEIPTS.function

    def _first_work(self) -> dict[str, datetime]:
        """Returns the earliest value of each timer's field, from one query, because it follows every run."""
        first, *others = _TIMERS
        unions = [{"$unionWith": {"coll": t.collection, "pipeline": _earliest(t)}} for t in others]
        found = self._services.db.collection(first.collection).aggregate([*_earliest(first), *unions])
        return {document["_id"]: document["at"] for document in found}

    def _next_run(self, timer: _Timer, work: datetime) -> datetime:
        after_last = self._last_run[timer.function] + timedelta(milliseconds=1)
        earliest = max(work + timer.offset, self._services.clock.now(), after_last)
        return earliest + (_EPOCH - earliest) % timer.every


def _last_period(timer: _Timer, end: datetime) -> datetime:
    """Returns the instant from which the function runs just once more by `end`."""
    return end - timer.every + timedelta.resolution


def _earliest(timer: _Timer) -> list[dict[str, Any]]:
    field = timer.field
    return [
        {"$match": {field: {"$gt": _EPOCH}} | (timer.among or {})},
        {"$sort": {field: 1}},
        {"$limit": 1},
        {"$project": {"_id": timer.name, "at": f"${field}"}},
    ]
