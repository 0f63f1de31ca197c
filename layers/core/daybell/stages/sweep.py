"""The sweeper's pass. MongoDB knows every open message, so nothing depends on the broker keeping a frame."""

from collections.abc import Iterator
from datetime import datetime

from daybell.domain.messages import transitions
from daybell.domain.messages.message import Message, Reason, Status
from daybell.domain.messages.transitions import Transition
from daybell.domain.users.user import RECENT
from daybell.stages.commit import GRACE, readable, record
from daybell.stages.invocation import Run
from daybell.telemetry import Metric

_MESSAGES_A_PAGE = 1000


def sweep(run: Run) -> None:
    started = run.clock.now()
    for page in _overdue(run, Status.SENDING, started):
        record(run, [_abandoned(run, message) for message in page])
    run.tally.add(Metric.OVERDUE, 0)
    for page in _overdue(run, Status.PENDING, started - GRACE):
        run.tally.add(Metric.OVERDUE, len(page))
        record(run, [_rung_or_closed(message, run.clock.now()) for message in page])
        if run.tally.total(Metric.ENQUEUE_FAILURES):
            return
    run.db.control.note("sweeper", run.clock.now())


def _overdue(run: Run, status: Status, before: datetime) -> Iterator[list[Message]]:
    """Pages of messages whose user still exists. The others were left behind by an erasure, and are deleted."""
    while run.has_time() and (page := run.db.messages.overdue(status, before, _MESSAGES_A_PAGE)):
        messages = readable(run, page)
        existing = run.db.users.existing({message.user_id for message in messages})
        run.db.messages.delete([message for message in messages if message.user_id not in existing])
        yield [message for message in messages if message.user_id in existing]


def _abandoned(run: Run, message: Message) -> Transition:
    """Its worker is dead, and may have died after Expo took the push."""
    resend = run.catalog.category(message.category).resend_unconfirmed
    return transitions.unconfirmed(message, run.clock.now(), resend=resend)


def _rung_or_closed(message: Message, now: datetime) -> Transition:
    """Closes only what no zone and no late limit could still save, for when no consumer is left to."""
    if now - message.scheduled_at > RECENT:
        return transitions.missed(message, Reason.TOO_LATE)
    return transitions.rung_again(message, now)
