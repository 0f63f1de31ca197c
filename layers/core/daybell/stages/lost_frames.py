"""Recovers the messages and watches whose frames haven't come, whether they were lost or the broker is down.

A queue hands out its frames in order, so a frame counts as lost only once the queue's consumers have moved on to later
ones, or have gone quiet. What is due then bypasses the broker, in the order of its rank.
"""

from collections.abc import Iterator
from contextlib import nullcontext, suppress
from datetime import datetime, timedelta

from daybell.adapters.mongo.messages import DueBy, StillWaiting
from daybell.domain.errors import UnreadablePausesError
from daybell.domain.messages import transitions
from daybell.domain.messages.frame import GROUP_SIZE
from daybell.domain.messages.message import Message, Status
from daybell.domain.messages.priority import EXPIRING_WITHIN
from daybell.domain.messages.transitions import Transition
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.queues import QUEUES
from daybell.domain.users.reminder import RECENT
from daybell.settings import CONSUMER_BATCH_SIZE, SWEEPER_EVERY
from daybell.stages.bypass import Bypass
from daybell.stages.commit import commit
from daybell.stages.enqueue import FRAME_GRACE
from daybell.stages.invocation import Invocation
from daybell.stages.overdue import MESSAGES_PER_PAGE, of_existing_users
from daybell.stages.review import review_overdue
from daybell.telemetry import Metric

_DUE_MESSAGES_PER_PAGE = CONSUMER_BATCH_SIZE * GROUP_SIZE

_OVERTAKEN_BY = timedelta(minutes=1)
"""A backlog's frames come only roughly in order. One is lost if the consumers are this far past it."""

_SENDING_TIME_PER_SWEEP = 2 * SWEEPER_EVERY
"""A sweep hands over what the providers can take in this time. That leaves room for pushes that are unwanted."""


class LostFrames:
    def __init__(self, invocation: Invocation) -> None:
        self._invocation = invocation
        self._now = invocation.clock.now()
        self._before = self._now - FRAME_GRACE
        backlogs = {} if invocation.broker_failed.is_set() else invocation.db.backlogs.oldest_due(self._now)
        self._quiet_queues = [queue for queue in QUEUES if queue not in backlogs]
        self._bypass = Bypass(invocation, self._quiet_queues)
        self._urgent = invocation.catalog.urgent_names
        self._still_waiting = StillWaiting(
            {queue: oldest - _OVERTAKEN_BY for queue, oldest in backlogs.items()},
            self._urgent,
            last_chance=self._now + 2 * SWEEPER_EVERY,
        )

    def recover(self) -> None:
        """Urgent messages come first, then follow-ups and escalations, then the messages that are about to expire.

        Broadcasts come last, and get what the others have left of the sweep's time and of the consumers' capacity.
        """
        if next(self._pages(1), None) is None:
            self._review_watches()
            return
        self._hand_over(DueBy(self._now, categories=self._urgent))
        self._review_watches()
        self._hand_over(DueBy(self._now, late_by=self._now + EXPIRING_WITHIN))
        for of_broadcasts in (False, True):
            self._hand_over(DueBy(self._now), of_broadcasts=of_broadcasts)
            self._enqueue_future_messages(of_broadcasts=of_broadcasts)

    def _hand_over(self, due: DueBy, *, of_broadcasts: bool = False) -> None:
        with self._bypass.in_use() as invocation:
            self._requeue(invocation, self._pages(_DUE_MESSAGES_PER_PAGE, due, of_broadcasts=of_broadcasts))

    def _enqueue_future_messages(self, *, of_broadcasts: bool) -> None:
        """They are overdue because their enqueue failed. While the broker is down, they stay so until they are due."""
        self._requeue(self._invocation, self._pages(MESSAGES_PER_PAGE, of_broadcasts=of_broadcasts))

    def _review_watches(self) -> None:
        """The sweeper reviews them itself, so an occurrence is escalated even if no consumer can run."""
        are_lost = self._invocation.db.watches.has_overdue(self._before, self._quiet_queues)
        way = self._bypass.in_use() if are_lost else nullcontext(self._invocation)
        with way as invocation, suppress(UnreadablePausesError):
            # guard: sweep-lost-watches
            review_overdue(invocation, framed=True)

    def _requeue(self, invocation: Invocation, pages: Iterator[list[Message]]) -> None:
        pages = of_existing_users(invocation, pages)
        # guard: sweep-lost-frames
        while self._can_go_on(invocation) and (page := next(pages, None)) is not None:
            now = invocation.clock.now()
            won = commit(invocation, [_after_lost_frame(message, now) for message in page])
            invocation.metrics.add(Metric.OVERDUE, len(won))

    def _can_go_on(self, invocation: Invocation) -> bool:
        """Whether frames have somewhere to go, and the consumers don't already have all that they can send."""
        can_bypass = invocation.divert is not None and self._bypass.is_available
        capacity = invocation.settings.total_rate_limit * _SENDING_TIME_PER_SWEEP.total_seconds()
        return (can_bypass or not invocation.broker_failed.is_set()) and self._bypass.messages < capacity

    def _pages(
        self, size: int, only: DueBy | None = None, *, of_broadcasts: bool | None = None
    ) -> Iterator[list[Message]]:
        return self._invocation.db.messages.overdue(
            Status.PENDING, self._before, size, self._still_waiting, only, of_broadcasts=of_broadcasts
        )


def _after_lost_frame(message: Message, now: datetime) -> Transition:
    """Gives it a new frame, for a consumer to decide.

    The sweeper itself ends it only when it is too late in every zone and under every late limit. That happens
    when no consumer has run for days.
    """
    if now - message.scheduled_at > RECENT:
        return transitions.missed(message, Reason.TOO_LATE)
    return transitions.requeued(message, now)
