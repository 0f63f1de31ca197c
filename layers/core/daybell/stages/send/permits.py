"""The gate in front of Expo that all consumers share: the rate limit, and the hold during an outage."""

from datetime import datetime, timedelta

from daybell.adapters.push.expo import CONNECT_TIMEOUT_SECONDS
from daybell.domain.sending.rate_limit import Lane, Permit, Tick, lane
from daybell.domain.sending.switches import Switches
from daybell.domain.time.backoff import backoff, contended_attempts
from daybell.stages.invocation import Invocation

_BOOK_AHEAD = timedelta(seconds=1)
"""How far ahead ordinary pushes may book. Urgent ones have no such limit, which puts them first."""

_LOOK_AGAIN = timedelta(milliseconds=500)
_AFTER_THROTTLE = timedelta(milliseconds=500)


class Gate:
    def __init__(self, invocation: Invocation) -> None:
        self._invocation = invocation
        self._clock = invocation.clock
        settings = invocation.settings
        self._shared = lane("shared", settings.rate_limit - settings.reserved_rate)
        self._reserved = lane("reserved", settings.reserved_rate) if settings.reserved_rate else None
        self._probing: Switches | None = None

    def wait(self, wanted: int, *, urgent: bool, until: datetime) -> Permit | None:
        """Returns shortly before a permit's time, for up to `wanted` pushes. None if there is none by `until`."""
        while (now := self._clock.now()) <= until:
            switches = self._invocation.db.control.switches()
            permit = self._probe(switches) if switches.hold_until else self._book(wanted, urgent, until)
            if permit:
                self._clock.sleep_until(permit.at - self._shared.lead)
                return permit
            self._clock.sleep_until(
                now + (_LOOK_AGAIN if switches.hold_until else backoff(1, first=0.3, longest=1))
            )
        return None

    def is_held(self) -> bool:
        return self._invocation.db.control.switches().hold_until is not None

    def hold(self) -> None:
        """Starts a hold. If there is one, the requests that were in flight don't lengthen it."""
        self._invocation.db.control.move_hold(None, self._clock.now() + _hold_for(0), 0)

    def end_probe(self, *, recovered: bool | None) -> None:
        """None if the probe found nothing to send, so that the next consumer may try at once."""
        probing, self._probing = self._probing, None
        if probing:
            failed = probing.failed_probes + (recovered is False)
            until = self._clock.now() + (timedelta() if recovered is None else _hold_for(failed))
            self._invocation.db.control.move_hold(
                probing.hold_until, *((None, 0) if recovered else (until, failed))
            )

    def slow_down(self, pause: timedelta | None) -> None:
        """Expo has throttled us: everyone pauses, and each further 429 leaves one more tick empty."""
        until = self._clock.now() + (pause or _AFTER_THROTTLE)
        control = self._invocation.db.control
        for _ in contended_attempts(self._clock):
            last = control.last_tick(self._shared)
            empty = max(until, last.closes + self._shared.interval) if last else until
            if control.replace_tick(
                self._shared, last, Tick(opens=empty, closes=empty, used=self._shared.permits)
            ):
                return

    def _probe(self, switches: Switches) -> Permit | None:
        now = self._clock.now()
        if switches.hold_until and now < switches.hold_until:
            return None
        lease = now + timedelta(
            seconds=self._invocation.settings.expo_timeout_seconds + 2 * CONNECT_TIMEOUT_SECONDS
        )
        if not self._invocation.db.control.move_hold(switches.hold_until, lease, switches.failed_probes):
            return None
        self._probing = switches.model_copy(update={"hold_until": lease})
        return Permit(now, 1, probe=True)

    def _book(self, wanted: int, urgent: bool, until: datetime) -> Permit | None:
        now, reserved = self._clock.now(), self._reserved
        if urgent and reserved and wanted <= reserved.permits and (permit := self._on(reserved, wanted, now)):
            return permit
        return self._on(self._shared, wanted, until if urgent else min(until, now + _BOOK_AHEAD))

    def _on(self, chosen: Lane, wanted: int, latest: datetime) -> Permit | None:
        control = self._invocation.db.control
        for _ in contended_attempts(self._clock):
            last, now = control.last_tick(chosen), self._clock.now()
            tick, permit = chosen.book(last, wanted, now)
            if permit.at > max(latest, now):
                break
            if control.replace_tick(chosen, last, tick):
                return permit
        return None


def _hold_for(failed_probes: int) -> timedelta:
    """Each probe may lose a push, so a two-minute outage gets about eight."""
    return backoff(failed_probes + 1, first=2, longest=30)
