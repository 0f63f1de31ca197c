"""Shares the end of a peak among a queue's consumers.

The broker gives the last batch to one consumer, which would send its 5,000 pushes while the others had nothing to do.
So a consumer notes when it has finished a large batch. If it gets no other, the queue is empty, and those that are
still busy put a share of their unread messages back on it. Nothing is claimed any sooner, so no more can be lost.
"""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from daybell.domain.errors import UnavailableError
from daybell.domain.limits.rate_limit import Permit
from daybell.domain.messages.frame import GROUP_SIZE, FrameEntry, frames_of
from daybell.domain.queues import partitions_of
from daybell.settings import CONSUMER_CONCURRENCY
from daybell.stages.enqueue import enqueue_frames
from daybell.stages.invocation import Invocation
from daybell.stages.send.waiting_line import WaitingLine

_LARGE_BATCH = 8 * GROUP_SIZE

_LOOK_EVERY = timedelta(milliseconds=250)

_TIME_TO_GET_A_BATCH = timedelta(milliseconds=100)

_FREE_FOR = timedelta(seconds=5)
"""An older note is from an earlier peak, or from a process that Lambda has ended."""

_A_WAIT_FOR_THE_RATE = timedelta(milliseconds=50)


class Tail:
    """It does nothing for a small batch, or while the broker is bypassed. A failure leaves the work where it is."""

    def __init__(self, invocation: Invocation, line: WaitingLine, entries: Sequence[FrameEntry]) -> None:
        self._invocation, self._line = invocation, line
        self._queue = entries[0].queue if len(entries) >= _LARGE_BATCH and not invocation.divert else None
        self._looked_at = invocation.clock.now()
        self._helpers = 0
        """How many free consumers it has handed a share to."""
        if self._queue:
            with suppress(UnavailableError):
                invocation.db.free_consumers.remove(self._queue, invocation.process_id)

    def hand_out_if_others_are_free(self, permit: Permit) -> None:
        """Takes the latest permit. If that has to wait for the rate limit, more consumers would send no faster."""
        invocation, now = self._invocation, self._invocation.clock.now()
        if not self._queue or self._line.unread_count < _LARGE_BATCH or now - self._looked_at < _LOOK_EVERY:
            return
        if permit.at - now > _A_WAIT_FOR_THE_RATE:
            return
        self._looked_at = now
        consumers = CONSUMER_CONCURRENCY * len(partitions_of(self._queue, invocation.settings.partitions))
        with suppress(UnavailableError):
            at = invocation.database_time()
            free = invocation.db.free_consumers.count(self._queue, at - _FREE_FOR, at - _TIME_TO_GET_A_BATCH)
            if (free := min(free, consumers - 1)) > self._helpers:
                self._hand_out((free - self._helpers) / (consumers - self._helpers))
                self._helpers = free

    def end(self) -> None:
        invocation = self._invocation
        if self._queue and not self._line:
            with suppress(UnavailableError):
                invocation.db.free_consumers.add(
                    self._queue, invocation.process_id, invocation.database_time()
                )

    def _hand_out(self, share: float) -> None:
        """The frames keep their instants, so the sweeper sees the same backlog as before."""
        entries = self._line.take_last(int(self._line.unread_count * share / GROUP_SIZE) * GROUP_SIZE)
        if not enqueue_frames(self._invocation, frames_of(entries)):
            self._line.put_last(entries)
