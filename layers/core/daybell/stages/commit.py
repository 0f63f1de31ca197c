"""Storing a transition, counting it and ringing for it belong together."""

from collections.abc import Sequence
from datetime import timedelta

from daybell.adapters.mongo.documents import QueryResult
from daybell.domain.errors import UnavailableError
from daybell.domain.messages.frame import Frame, frames_of
from daybell.domain.messages.message import Message, Status
from daybell.domain.messages.transitions import Transition
from daybell.stages.invocation import Invocation
from daybell.telemetry import Metric, logger

GRACE = timedelta(minutes=1)
"""How late a frame may be before the sweeper takes it for lost."""


def commit(invocation: Invocation, transitions: Sequence[Transition]) -> None:
    """Applies transitions. Those that leave a message pending get a frame."""
    invocation.db.messages.apply(transitions)
    for before, fields in transitions:
        if (status := fields.get("status")) in (Status.SUCCESS, Status.FAILED, Status.MISSED):
            invocation.metrics.add(
                Metric.MESSAGES, category=fields.get("category", before.category), status=status
            )
            if reason := fields.get("reason"):
                invocation.metrics.add(Metric.UNSENT, reason=reason)
    enqueue(
        invocation,
        [t.after for t in transitions if t.fields.get("status", t.before.status) == Status.PENDING],
    )


def enqueue(invocation: Invocation, messages: Sequence[Message]) -> None:
    """If the broker fails, the messages are marked overdue, so that the very next sweep rings for them."""
    now = invocation.clock.now()
    if not enqueue_frames(
        invocation, frames_of((message.queue, max(message.due_at, now), message.id) for message in messages)
    ):
        invocation.db.messages.apply([Transition(message, {"wake_at": now - GRACE}) for message in messages])


def enqueue_frames(invocation: Invocation, frames: Sequence[Frame]) -> bool:
    """After one failure an invocation leaves the broker alone: each try could cost it a timeout."""
    if not frames:
        return True
    if not invocation.metrics.total(Metric.ENQUEUE_FAILURES):
        try:
            invocation.broker.enqueue(frames)
        except UnavailableError as error:
            logger.warning("frames weren't enqueued; the sweeper will", cause=str(error))
        else:
            return True
    invocation.metrics.add(Metric.ENQUEUE_FAILURES)
    return False


def readable(invocation: Invocation, read: QueryResult[Message]) -> list[Message]:
    """Closes the messages that couldn't be read, and returns their neighbours."""
    if read.unreadable_ids:
        invocation.db.messages.set_aside(read.unreadable_ids)
        count_set_aside(invocation, "message", len(read.unreadable_ids))
    return read.records


def count_set_aside(invocation: Invocation, kind: str, count: int = 1) -> None:
    if count:
        invocation.metrics.add(Metric.SET_ASIDE, count)
        logger.warning("set aside as unreadable", kind=kind, count=count)
