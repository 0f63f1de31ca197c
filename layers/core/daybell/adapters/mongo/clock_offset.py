"""Measures how far MongoDB's clock is ahead of this process's, so that all consumers can keep one time."""

from collections.abc import Callable
from datetime import datetime, timedelta

from daybell.domain.time.clock import Clock

_KEPT_FOR = timedelta(seconds=10)
_SAMPLES = 3
_MILLISECOND = timedelta(milliseconds=1)


class ClockOffset:
    def __init__(self, clock: Clock, server_time: Callable[[], datetime]) -> None:
        self._clock = clock
        self._server_time = server_time
        self._offset = timedelta()
        self._measured_at: datetime | None = None

    def __call__(self) -> timedelta:
        """It trusts the quickest of a few round trips, and is wrong by at most half of that."""
        now = self._clock.now()
        if self._measured_at is None or abs(now - self._measured_at) > _KEPT_FOR:
            _, self._offset = min(self._sample() for _ in range(_SAMPLES))
            self._measured_at = now
        return self._offset

    def _sample(self) -> tuple[timedelta, timedelta]:
        asked, theirs, answered = self._clock.now(), self._server_time(), self._clock.now()
        round_trip = answered - asked
        return round_trip, (theirs - asked - round_trip / 2) // _MILLISECOND * _MILLISECOND
