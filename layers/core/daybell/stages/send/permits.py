"""Hands out permits to send, under the rate limit that all consumers share through the database."""

from datetime import datetime, timedelta

from daybell.domain.sending.rate_limit import Lane, Permit, Tick, lane
from daybell.domain.time.backoff import backoff, contended_attempts
from daybell.stages.invocation import Invocation
from daybell.stages.send.circuit_breaker import CircuitBreaker

_MAX_BOOKING_AHEAD = timedelta(seconds=1)
"""Ordinary groups book at most this far ahead, so an urgent group can always book the next tick after them."""

_POLL_OPEN_BREAKER_EVERY = timedelta(milliseconds=500)
_PAUSE_AFTER_THROTTLING = timedelta(milliseconds=500)


class Permits:
    def __init__(self, invocation: Invocation, breaker: CircuitBreaker) -> None:
        self._invocation = invocation
        self._clock = invocation.clock
        self._breaker = breaker
        settings = invocation.settings
        self._shared = lane("shared", settings.rate_limit - settings.reserved_rate)
        self._reserved = lane("reserved", settings.reserved_rate) if settings.reserved_rate else None

    def wait(self, wanted: int, *, urgent: bool, until: datetime) -> Permit | None:
        """Waits for a permit for up to `wanted` pushes. Returns None if there is none by `until`.

        It returns shortly before the permit's time, which leaves room to claim. While the circuit breaker is open,
        the only permit is for a probe.
        """
        while (now := self._clock.now()) <= until:
            switches = self._invocation.db.control.switches()
            if switches.breaker_open_until:
                if self._breaker.begin_probe(switches):
                    return Permit(self._clock.now(), 1, probe=True)
                self._clock.sleep_until(now + _POLL_OPEN_BREAKER_EVERY)
            elif permit := self._book(wanted, urgent, until):
                self._clock.sleep_until(permit.at - self._shared.lead)
                return permit
            else:
                self._clock.sleep_until(now + backoff(1, first=0.3, longest=1))
        return None

    def slow_down(self, pause: timedelta | None) -> None:
        """After a 429, stops new permits on the shared lane, by booking a full tick at the end of the pause.

        Permits that are already booked, and the reserved lane, still send. Each further 429 adds one tick.
        """
        until = self._clock.now() + (pause or _PAUSE_AFTER_THROTTLING)
        control = self._invocation.db.control
        for _ in contended_attempts(self._clock):
            last = control.last_tick(self._shared)
            end = max(until, last.closes + self._shared.interval) if last else until
            if control.replace_tick(
                self._shared, last, Tick(opens=end, closes=end, used=self._shared.pushes_per_tick)
            ):
                return

    def _book(self, wanted: int, urgent: bool, until: datetime) -> Permit | None:
        """A small urgent group takes the reserved lane if that is free now. Everything else takes the shared one."""
        now, reserved = self._clock.now(), self._reserved
        if (
            urgent
            and reserved
            and wanted <= reserved.pushes_per_tick
            and (permit := self._book_on(reserved, wanted, now))
        ):
            return permit
        return self._book_on(self._shared, wanted, until if urgent else min(until, now + _MAX_BOOKING_AHEAD))

    def _book_on(self, chosen: Lane, wanted: int, latest: datetime) -> Permit | None:
        control = self._invocation.db.control
        for _ in contended_attempts(self._clock):
            last, now = control.last_tick(chosen), self._clock.now()
            tick, permit = chosen.book(last, wanted, now)
            if permit.at > max(latest, now):
                break
            if control.replace_tick(chosen, last, tick):
                return permit
        return None
