"""Works a provider's circuit breaker, which all consumers share through the database.

An outage spends no messages: what tests the provider is a probe, a push to a token that nobody owns. Each probe that
fails enqueues a frame for the next, so they go on when nothing is due. The states are in `domain/limits/`.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from daybell.adapters.push.provider import Provider
from daybell.domain.errors import UnavailableError
from daybell.domain.limits.circuit_breaker import CLOSED, Breaker
from daybell.domain.time.clock import Clock
from daybell.stages.enqueue import enqueue_probe
from daybell.stages.invocation import Invocation
from daybell.telemetry import logger

_PATIENCE = timedelta(seconds=3)
"""For this long after the breaker has opened, consumers wait for it instead of putting their frames back."""

_POLL_EVERY = timedelta(milliseconds=100)

_SEEN_CLOSED_FOR = timedelta(milliseconds=400)

_ANSWER_HOLDS_FOR = timedelta(seconds=2)
"""How recent an answered probe must be for a resend."""


class CircuitBreaker:
    def __init__(self, invocation: Invocation, provider: Provider) -> None:
        self._invocation = invocation
        self._clock = invocation.clock
        self._provider = provider
        self._answered_at: datetime | None = None
        self._seen_closed_at: datetime | None = None
        self._watchers: list[threading.Timer] = []

    def is_open(self) -> bool:
        return self._read().is_open(self._clock.now())

    def seems_open(self) -> bool:
        """Spares the read if it was closed a moment ago. A worker still asks `is_open` before it claims."""
        seen = self._seen_closed_at
        return not (seen and self._clock.now() - seen < _SEEN_CLOSED_FOR) and self.is_open()

    def look(self, *, early: bool) -> Breaker:
        """Returns its state. If it is open and a probe is due, that comes first."""
        breaker, now = self._read(), self._clock.now()
        if not (breaker.is_open(now) and breaker.is_probe_due(now, early=early)):
            return breaker
        self.probe_if_due(early=early)
        return self._read()

    def hold(self, pause: timedelta | None) -> None:
        """Opens it, because the provider has asked for a pause."""
        self._open(self._clock.now(), pause)

    def note_failure(self) -> None:
        """Call `probe_if_due` next, once the failed request's results are safe."""
        self._change(lambda breaker: breaker.after_failed_request(self._clock.now()))

    def probe_if_due(self, *, early: bool = False) -> None:
        """Probes, unless the breaker is closed, the last probe was too recent, or another consumer is at it."""
        now = self._clock.now()
        until = now + self._provider.longest_request
        if not self._invocation.has_time(self._provider.longest_request + _PATIENCE):
            enqueue_probe(self._invocation, self._provider.name, now)
        elif self._change(lambda b: b.probing(now, until) if b.is_probe_due(now, early=early) else b):
            self._probe()

    def allows_resends(self) -> bool:
        """A push has only two resends, so each needs a probe that was answered just now. This makes one if need be."""
        is_recent = self._answered_at and self._clock.now() - self._answered_at <= _ANSWER_HOLDS_FOR
        return bool(is_recent) or self._probe()

    @contextmanager
    def watching_request(self) -> Iterator[None]:
        """Probes if the request is slow. Without that, a provider that hangs would be fed until the first timeout."""
        watcher = threading.Timer(self._invocation.settings.slow_request_seconds, self._doubt)
        self._watchers.append(watcher)
        watcher.start()
        try:
            yield
        finally:
            watcher.cancel()

    def wait_for_probes(self) -> None:
        while self._watchers:
            self._watchers.pop().join()

    def _doubt(self) -> None:
        with suppress(UnavailableError):
            if self._change(lambda breaker: breaker.doubted(self._clock.now())):
                self.probe_if_due()

    def _probe(self) -> bool:
        metrics, name, began = self._invocation.metrics, self._provider.name, self._clock.now()
        failure = self._provider.probe()
        metrics.add_probe(name, "failed" if failure else "answered")
        if failure is None:
            self._answered_at = self._clock.now()
            self._change(lambda _: CLOSED)
            return True
        self._answered_at = None
        metrics.add_provider_error(name, failure.error)
        logger.warning("a probe failed, so sending is held", provider=name, kind=failure.error)
        self._open(began, failure.retry_after)
        return False

    def _open(self, tried_at: datetime, pause: timedelta | None) -> None:
        if breaker := self._change(lambda b: b.after_failed_probe(tried_at, self._clock.now(), pause)):
            enqueue_probe(self._invocation, self._provider.name, breaker.next_probe_at)

    def _read(self) -> Breaker:
        breaker = self._invocation.db.breakers.get(self._provider.name)
        self._seen_closed_at = None if breaker.opens_at else self._clock.now()
        return breaker

    def _change(self, change: Callable[[Breaker], Breaker]) -> Breaker | None:
        self._seen_closed_at = None
        return self._invocation.db.breakers.change(self._provider.name, change)


def wait_until_one_closes(
    breakers: Sequence[CircuitBreaker], clock: Clock, insist_until: datetime | None
) -> datetime | None:
    """Returns None once one of them is closed. If this looks like an outage, returns when to look again.

    Until `insist_until`, it stays and probes every second.
    """
    while True:
        began = clock.now()
        insists, states = insist_until is not None and began < insist_until, []
        for breaker in breakers:
            states.append(breaker.look(early=insists))
            if not states[-1].is_open(clock.now()):
                return None
        if not insists and all(state.is_open(clock.now() - _PATIENCE) for state in states):
            return min(state.look_again_at(clock.now()) for state in states)
        clock.sleep_until(began + _POLL_EVERY)
