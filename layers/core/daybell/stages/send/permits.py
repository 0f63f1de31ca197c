"""Hands out permits to send to Expo, under the rate limit that all consumers share through the database.

Ticks are in the database's time. Two consumers whose own clocks differ by 100 ms would crowd seven ticks into a second.
"""

from contextlib import suppress
from datetime import datetime, timedelta

from daybell.adapters.mongo.documents import new_revision
from daybell.domain.errors import UnavailableError
from daybell.domain.limits.rate_limit import MARGIN, Lane, NextInLine, Permit, RateLimit, Tick
from daybell.domain.messages.priority import Priority, Rank
from daybell.domain.time.backoff import backoff, contended_attempts
from daybell.stages.invocation import Invocation

MAX_BOOKING_AHEAD = timedelta(milliseconds=500)
"""Only urgent groups book further ahead than this, so none of them waits longer for what others have booked."""

_BROADCAST_BOOKING_AHEAD = MAX_BOOKING_AHEAD / 2
"""Any other group can book a tick this much sooner than a broadcast can, and tries more often than that.

So a reminder that waits for room gets it first, and needs no write to say that it is waiting.
"""

TIME_TO_BOOK_AGAIN = timedelta(milliseconds=400)
"""How long a consumer stays next in line after its permit. If it falls behind, the others use the rate."""

_TOLERATED_LATENESS = MARGIN / 2
"""The other half is for the request's way to Expo."""

_SHARE_THAT_CROWDS = 0.01
"""Of a second's pushes. A smaller request fits in the reserved rate, if that is unused, however late it is."""


class Permits:
    def __init__(self, invocation: Invocation, limit: RateLimit) -> None:
        self._invocation = invocation
        self._clock = invocation.clock
        self._shared, self._reserved = limit
        self._holder = new_revision()

    def take(self, wanted: int, priority: Priority, *, until: datetime, more: bool = False) -> Permit | None:
        """Books a permit for up to `wanted` pushes, and returns shortly before its time, which leaves room to claim.

        If none can be had yet, it returns None after a short wait. `more` says that further pushes of the same rank
        follow these.
        """
        offset = self._invocation.clock_offset()
        if permit := self._book(wanted, priority, until + offset, offset, more=more):
            self._clock.sleep_until(permit.at - offset - self._shared.lead)
            return permit._replace(at=permit.at - offset)
        self._clock.sleep_until(self._clock.now() + backoff(1, first=0.2, longest=1))
        return None

    def wait_for(self, permit: Permit) -> None:
        """Sleeps until the permit's time. If a large request is late, the next ticks move, or it would crowd them."""
        self._clock.sleep_until(permit.at)
        is_small = permit.size < self._shared.per_second * _SHARE_THAT_CROWDS
        if permit.tick is None or is_small:
            return
        ticks = self._invocation.db.ticks
        with suppress(UnavailableError):  # The pushes are claimed, and a 429 loses none.
            offset = self._invocation.clock_offset()
            if self._clock.now() + offset <= permit.tick.closes + _TOLERATED_LATENESS:
                return
            for _ in contended_attempts(self._clock):
                began = self._clock.now()
                if (last := ticks.last(self._shared)) is None:
                    return
                now = self._clock.now()
                leaves = now + (now - began)  # The write holds it up for about as long as the read did.
                moved = self._shared.after_late_request(last, permit.tick, leaves + offset)
                if moved == last or ticks.replace(self._shared, last, moved):
                    return

    def slow_down(self, pause: timedelta | None) -> None:
        """After a 429, holds back new permits on the shared lane. Booked ones, and the reserved lane, still send."""
        ticks, now = self._invocation.db.ticks, self._invocation.database_time()
        for _ in contended_attempts(self._clock):
            last = ticks.last(self._shared)
            if ticks.replace(self._shared, last, self._shared.after_throttling(last, pause, now)):
                return

    def _book(
        self, wanted: int, priority: Priority, until: datetime, offset: timedelta, *, more: bool
    ) -> Permit | None:
        """A small urgent group takes the reserved lane if that is free now. Everything else takes the shared one."""
        reserved, is_urgent = self._reserved, priority.rank is Rank.URGENT
        if is_urgent and reserved and (permit := self._book_for_now(reserved, wanted, offset)):
            return permit
        ticks = self._invocation.db.ticks
        for _ in contended_attempts(self._clock):
            last, now = ticks.last(self._shared), self._clock.now() + offset
            suspended = last.next_in_line if last else None
            if suspended and suspended.is_ahead_of(self._holder, priority, now):
                return None
            tick, permit = self._shared.book(last, wanted, now)
            if last and permit.at > latest_booking(priority, now, until):
                if priority.rank < Rank.ORDINARY:  # It is next, once the lane has room.
                    ticks.replace(self._shared, last, self._kept(last, priority, now + TIME_TO_BOOK_AGAIN))
                return None
            if stays_next_in_line(priority, has_more=more or permit.size < wanted):
                tick = self._kept(tick, priority, permit.at + TIME_TO_BOOK_AGAIN)
            elif suspended and suspended.holder == self._holder:
                tick = self._kept(tick, priority, now)
            if ticks.replace(self._shared, last, tick):
                return permit
        return None

    def _book_for_now(self, lane: Lane, wanted: int, offset: timedelta) -> Permit | None:
        if wanted > lane.pushes_per_tick:
            return None
        ticks = self._invocation.db.ticks
        last, now = ticks.last(lane), self._clock.now() + offset
        tick, permit = lane.book(last, wanted, now)
        is_booked = permit.at <= now and ticks.replace(lane, last, tick)
        return permit._replace(tick=None) if is_booked else None

    def _kept(self, tick: Tick, priority: Priority, until: datetime) -> Tick:
        return tick.model_copy(update={"next_in_line": NextInLine.of(self._holder, priority, until)})


def stays_next_in_line(priority: Priority, *, has_more: bool) -> bool:
    """The place is stored with the booking, and holds back only later priorities.

    So an ordinary group's place stops broadcasts while its consumer reads the next group, and stops no other queue.
    """
    return has_more and priority.rank is not Rank.BROADCAST


def latest_booking(priority: Priority, now: datetime, until: datetime) -> datetime:
    """Returns the latest instant that a group may book. A permit for now is always taken."""
    ahead = _BROADCAST_BOOKING_AHEAD if priority.rank is Rank.BROADCAST else MAX_BOOKING_AHEAD
    return max(now, until if priority.rank is Rank.URGENT else min(until, now + ahead))
