"""The sweeper's pass. MongoDB knows every open message, so nothing depends on the broker keeping a frame."""

from collections.abc import Iterator
from datetime import datetime

from daybell.domain.messages import transitions
from daybell.domain.messages.message import Message, Reason, Status
from daybell.domain.messages.transitions import Transition
from daybell.domain.users.user import RECENT
from daybell.stages.commit import GRACE, commit, readable
from daybell.stages.invocation import Invocation
from daybell.telemetry import Metric

_MESSAGES_PER_PAGE = 1000


def sweep(invocation: Invocation) -> None:
    started = invocation.clock.now()
    for page in _overdue(invocation, Status.SENDING, started):
        commit(invocation, [_abandoned(invocation, message) for message in page])
    invocation.metrics.add(Metric.OVERDUE, 0)
    for page in _overdue(invocation, Status.PENDING, started - GRACE):
        invocation.metrics.add(Metric.OVERDUE, len(page))
        commit(invocation, [_rung_or_closed(message, invocation.clock.now()) for message in page])
        if invocation.metrics.total(Metric.ENQUEUE_FAILURES):
            return
    invocation.db.control.note("sweeper", invocation.clock.now())


def _overdue(invocation: Invocation, status: Status, before: datetime) -> Iterator[list[Message]]:
    """Pages of messages whose user still exists. The others were left behind by an erasure, and are deleted."""
    while invocation.has_time() and (
        page := invocation.db.messages.overdue(status, before, _MESSAGES_PER_PAGE)
    ):
        messages = readable(invocation, page)
        existing = invocation.db.users.existing({message.user_id for message in messages})
        invocation.db.messages.delete([message for message in messages if message.user_id not in existing])
        yield [message for message in messages if message.user_id in existing]


def _abandoned(invocation: Invocation, message: Message) -> Transition:
    """Its worker is dead, and may have died after Expo took the push."""
    resend = invocation.catalog.category(message.category).resend_unconfirmed
    return transitions.unconfirmed(message, invocation.clock.now(), resend=resend)


def _rung_or_closed(message: Message, now: datetime) -> Transition:
    """Closes only what no zone and no late limit could still save, for when no consumer is left to."""
    if now - message.scheduled_at > RECENT:
        return transitions.missed(message, Reason.TOO_LATE)
    return transitions.requeued(message, now)
