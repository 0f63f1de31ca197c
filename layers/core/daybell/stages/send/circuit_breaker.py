"""The circuit breaker in front of Expo, which all consumers share through the database.

A request that gets no clear answer opens it. While it is open nothing is sent, except that one consumer at a time
sends one push as a probe. A probe that is answered closes it.
"""

from datetime import timedelta

from daybell.adapters.push.expo import CONNECT_TIMEOUT_SECONDS
from daybell.domain.sending.switches import Switches
from daybell.domain.time.backoff import backoff
from daybell.stages.invocation import Invocation


class CircuitBreaker:
    def __init__(self, invocation: Invocation) -> None:
        self._invocation = invocation
        self._clock = invocation.clock
        self._switches_during_probe: Switches | None = None

    def is_open(self) -> bool:
        return self._invocation.db.control.switches().breaker_open_until is not None

    def open(self) -> None:
        """Does nothing if it is open, so requests that were already in flight don't put off the first probe."""
        self._invocation.db.control.set_breaker(
            None, self._clock.now() + _wait_before_probe(0), failed_probes=0
        )

    def begin_probe(self, switches: Switches) -> bool:
        """Returns whether this consumer may probe now. If so, the others are kept waiting until `end_probe`."""
        now, seen = self._clock.now(), switches.breaker_open_until
        if seen and now < seen:
            return False
        # If this consumer dies, another may probe once the request must have ended.
        until = now + timedelta(
            seconds=self._invocation.settings.expo_timeout_seconds + 2 * CONNECT_TIMEOUT_SECONDS
        )
        if not self._invocation.db.control.set_breaker(seen, until, failed_probes=switches.failed_probes):
            return False
        self._switches_during_probe = switches.model_copy(update={"breaker_open_until": until})
        return True

    def end_probe(self, *, expo_is_up: bool | None) -> None:
        """Closes the breaker, or sets the time of the next probe.

        `expo_is_up` is None if no request was made. Another probe may then start at once.
        """
        switches, self._switches_during_probe = self._switches_during_probe, None
        if switches is None:
            return
        control, seen, failed = (
            self._invocation.db.control,
            switches.breaker_open_until,
            switches.failed_probes,
        )
        if expo_is_up:
            control.set_breaker(seen, None, failed_probes=0)
        elif expo_is_up is None:
            control.set_breaker(seen, self._clock.now(), failed_probes=failed)
        else:
            control.set_breaker(
                seen, self._clock.now() + _wait_before_probe(failed + 1), failed_probes=failed + 1
            )


def _wait_before_probe(failed_probes: int) -> timedelta:
    """The wait grows, because each probe may lose a push. An outage of two minutes gets about eight probes."""
    return backoff(failed_probes + 1, first=2, longest=30)
