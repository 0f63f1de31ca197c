"""Publishes events. It reads them back from the documents that carry them, so only a stored change has one.

An event is removed once the bus has it. If a function dies before that, the sweeper publishes it, under the same id.
"""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta

from daybell.adapters.events import EVENTS_AT_ONCE, Bus
from daybell.adapters.mongo.outbox import Outbox, Unpublished
from daybell.domain.batching import batched
from daybell.domain.errors import UnavailableError
from daybell.stages.invocation import Invocation
from daybell.telemetry import Metric

_LONGEST_WAIT = timedelta(seconds=2)
"""After this, an invocation leaves its remaining events to the sweeper. A consumer's next batch may be waiting."""
_TIME_FOR_A_REQUEST = timedelta(seconds=3)
_EVERY_SECONDS = 1


def publish_own(invocation: Invocation) -> None:
    """Publishes the events that this invocation has stored so far."""
    bus, carriers = invocation.bus, invocation.carriers
    stop_at = min(invocation.clock.now() + _LONGEST_WAIT, invocation.deadline - _TIME_FOR_A_REQUEST)
    with suppress(UnavailableError):
        while bus and carriers and not bus.is_slow() and invocation.clock.now() <= stop_at:
            keys: defaultdict[str, dict[str, str | None]] = defaultdict(dict)
            for collection, key, owner in (
                carriers.popleft() for _ in range(min(len(carriers), EVENTS_AT_ONCE))
            ):
                keys[collection][key] = owner
            outbox = invocation.db.outbox
            _publish(invocation, bus, [each for name in keys for each in outbox.carried_by(name, keys[name])])


@contextmanager
def publishing_meanwhile(invocation: Invocation) -> Iterator[None]:
    """Publishes from another thread, so that no push waits for the bus and no event for a backlog of pushes."""
    if not invocation.bus:
        yield
        return
    finished = threading.Event()

    def keep_publishing() -> None:
        while not finished.wait(_EVERY_SECONDS):
            publish_own(invocation)

    thread = threading.Thread(target=keep_publishing)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()


def publish_what_is_left(invocation: Invocation) -> None:
    """The sweeper's part. An event that the bus refuses is passed over, and tried again by the next run."""
    if not (bus := invocation.bus):
        return
    outbox = invocation.db.outbox
    invocation.carriers.clear()
    for collection in Outbox.CARRIERS:
        passed_over = 0
        while invocation.has_time(_TIME_FOR_A_REQUEST * 4):
            keys, events = outbox.page(collection, EVENTS_AT_ONCE, passed_over)
            published = _publish(invocation, bus, events)
            if len(keys) < EVENTS_AT_ONCE or (events and not published):
                break
            passed_over += len(set(keys) - {each.key for each in published})
    now = invocation.clock.now()
    age = now - (outbox.oldest() or now)
    invocation.metrics.add(Metric.OLDEST_EVENT_SECONDS, max(0, round(age.total_seconds())))


def _publish(invocation: Invocation, bus: Bus, stored: Sequence[Unpublished]) -> list[Unpublished]:
    """Returns those that the bus accepted."""
    events = sorted({each.event.id: each.event for each in stored}.values(), key=lambda event: event.at)
    accepted: set[str] = set()
    for some in batched(events, EVENTS_AT_ONCE):
        accepted |= (taken := bus.put(some))
        invocation.metrics.add(Metric.EVENTS_PUBLISHED, len(taken))
        invocation.metrics.add(Metric.EVENTS_FAILED, len(some) - len(taken))
        if not taken:
            break
    # guard: keep-what-the-bus-refused
    published = [each for each in stored if each.event.id in accepted]
    invocation.db.outbox.remove(published)
    return published
