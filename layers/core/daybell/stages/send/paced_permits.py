"""Hands out permits to send to APNs or FCM. Pushes take their turns as in `permits.py`, but without ticks."""

from datetime import datetime, timedelta

from daybell.adapters.mongo.documents import new_revision
from daybell.domain.limits.rate_limit import PAUSE_AFTER_THROTTLING, NextInLine, Pace, Permit
from daybell.domain.messages.priority import Priority, Rank
from daybell.domain.time.backoff import backoff
from daybell.stages.invocation import Invocation
from daybell.stages.send.permits import (
    MAX_BOOKING_AHEAD,
    TIME_TO_BOOK_AGAIN,
    latest_booking,
    stays_next_in_line,
)


class PacedPermits:
    """It has the methods of `Permits`."""

    def __init__(self, invocation: Invocation, pace: Pace) -> None:
        self._invocation = invocation
        self._clock = invocation.clock
        self._pace = pace
        self._holder = new_revision()

    def take(self, wanted: int, priority: Priority, *, until: datetime, more: bool = False) -> Permit | None:
        paces, offset = self._invocation.db.paces, self._invocation.clock_offset()
        now, size = self._clock.now() + offset, min(wanted, self._pace.largest_permit)
        latest = latest_booking(priority, now, until + offset)
        turn = NextInLine.of(self._holder, priority, now + MAX_BOOKING_AHEAD + TIME_TO_BOOK_AGAIN)
        keep = stays_next_in_line(priority, has_more=more or size < wanted)
        if at := paces.book(self._pace, size, now, latest, turn, keep=keep):
            self._clock.sleep_until(at - offset - self._pace.lead)
            return Permit(at - offset, size)
        if priority.rank < Rank.ORDINARY:
            paces.go_next(self._pace, turn, now)
        self._clock.sleep_until(self._clock.now() + backoff(1, first=0.2, longest=1))
        return None

    def wait_for(self, permit: Permit) -> None:
        self._clock.sleep_until(permit.at)

    def slow_down(self, pause: timedelta | None) -> None:
        until = self._invocation.database_time() + (pause or PAUSE_AFTER_THROTTLING)
        self._invocation.db.paces.pause(self._pace, until)
