"""`daybell dev` in real time: timers stand in for EventBridge Scheduler, and pollers for Lambda's MQ trigger."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from daybell.domain.batching import batched
from daybell.domain.errors import UnavailableError
from daybell.domain.queues import all_partitions
from daybell.local.aws.consumers import ThreadedConsumers
from daybell.local.aws.delay_queue import DelayQueue
from daybell.local.aws.runtime import invoke, mq_event
from daybell.local.aws.trigger import Poller
from daybell.local.dev.events import PostingBus
from daybell.local.dev.memory import Memory
from daybell.local.dev.phones import Phones
from daybell.local.dev.pipeline import Pipeline
from daybell.local.dev.recovery import recover
from daybell.settings import CONSUMER_BATCH_SIZE, CONSUMER_CONCURRENCY
from daybell.stages.invocation import Services

_EVERY_SECONDS = {"creator": 60, "receipts": 2, "sweeper": 10}
"""Far more often than on AWS, so that a developer doesn't have to wait."""

_QUEUE_TICK_SECONDS = 0.1
_PHONES_TICK_SECONDS = 0.5
_SECONDS_TO_FINISH = 3


class RealTimePipeline(Pipeline):
    def __init__(self, services: Services, phones: Phones, bus: PostingBus, memory: Memory) -> None:
        super().__init__(services, phones, bus, memory)
        self._bypassed = ThreadedConsumers(services)
        self._services = self._bypassed.services
        timers = [_Timer(every, partial(self._invoke, name)) for name, every in _EVERY_SECONDS.items()]
        timers.append(_Timer(_PHONES_TICK_SECONDS, phones.catch_up))
        self._threads: list[_Timer | Poller] = [*timers, *self._consumers()]

    @property
    def has_broker(self) -> bool:
        return all(thread.subscribed.is_set() for thread in self._threads if isinstance(thread, Poller))

    @property
    def busy(self) -> bool:
        return any(thread.is_alive() for thread in (*self._threads, *self._bypassed.threads))

    @contextmanager
    def running(self) -> Iterator[None]:
        recover(self._services)
        self._invoke("sweeper")
        self._invoke("creator")
        try:
            for thread in self._threads:
                thread.start()
            yield
        finally:
            self._stop()

    def _stop(self) -> None:
        """Gives invocations a moment to record what they sent. The next start recovers the rest."""
        for thread in self._threads:
            thread.stop()
        deadline = time.monotonic() + _SECONDS_TO_FINISH
        for running in filter(threading.Thread.is_alive, (*self._threads, *self._bypassed.threads)):
            running.join(max(0, deadline - time.monotonic()))
        if not self.busy:
            with suppress(UnavailableError):
                self.phones.catch_up()

    def _consumers(self) -> list["_Timer | Poller"]:
        broker = self._services.broker
        if isinstance(broker, DelayQueue):
            drain = partial(self._drain, broker)
            return [_Timer(_QUEUE_TICK_SECONDS, drain) for _ in range(CONSUMER_CONCURRENCY)]
        url = self._services.settings.broker_urls[0]
        consume = partial(invoke, "consumer", services=self._services)
        queues = all_partitions(self._services.settings.partitions)
        return [Poller(url, queue, consume) for queue in queues for _ in range(CONSUMER_CONCURRENCY)]

    def _drain(self, queue: DelayQueue) -> None:
        for bodies in queue.take(self._services.clock.now()).values():
            for batch in batched(bodies, CONSUMER_BATCH_SIZE):
                invoke("consumer", mq_event(batch), self._services)

    def _invoke(self, name: str) -> None:
        invoke(name, {}, self._services)


class _Timer(threading.Thread):
    def __init__(self, seconds: float, action: Callable[[], object]) -> None:
        super().__init__(daemon=True)
        self._seconds = seconds
        self._action = action
        self._stopping = threading.Event()

    def stop(self) -> None:
        self._stopping.set()

    def run(self) -> None:
        while not self._stopping.wait(self._seconds):
            with suppress(Exception):  # The handler has logged it, and the next run starts afresh.
                self._action()
