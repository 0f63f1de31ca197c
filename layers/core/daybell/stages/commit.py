"""Storing a transition, counting it and ringing for it belong together."""

from collections.abc import Sequence
from datetime import timedelta

from daybell.adapters.mongo.documents import Read
from daybell.domain.errors import UnavailableError
from daybell.domain.messages.frame import Frame, frames_of
from daybell.domain.messages.message import Message, Status
from daybell.domain.messages.transitions import Transition
from daybell.stages.invocation import Run
from daybell.telemetry import Metric, logger

GRACE = timedelta(minutes=1)
"""How late a frame may be before the sweeper takes it for lost."""


def record(run: Run, transitions: Sequence[Transition]) -> None:
    """Applies transitions. Those that leave a message pending get a frame."""
    run.db.messages.apply(transitions)
    for before, fields in transitions:
        if (status := fields.get("status")) in (Status.SUCCESS, Status.FAILED, Status.MISSED):
            run.tally.add(Metric.MESSAGES, category=fields.get("category", before.category), status=status)
            if reason := fields.get("reason"):
                run.tally.add(Metric.UNSENT, reason=reason)
    enqueue(run, [t.after for t in transitions if t.fields.get("status", t.before.status) == Status.PENDING])


def enqueue(run: Run, messages: Sequence[Message]) -> None:
    """If the broker fails, the messages are marked overdue, so that the very next sweep rings for them."""
    now = run.clock.now()
    if not ring(
        run, frames_of((message.queue, max(message.due_at, now), message.id) for message in messages)
    ):
        run.db.messages.apply([Transition(message, {"wake_at": now - GRACE}) for message in messages])


def ring(run: Run, frames: Sequence[Frame]) -> bool:
    """After one failure an invocation leaves the broker alone: each try could cost it a timeout."""
    if not frames:
        return True
    if not run.tally.total(Metric.ENQUEUE_FAILURES):
        try:
            run.broker.enqueue(frames)
        except UnavailableError as error:
            logger.warning("frames weren't enqueued; the sweeper will", cause=str(error))
        else:
            return True
    run.tally.add(Metric.ENQUEUE_FAILURES)
    return False


def readable(run: Run, read: Read[Message]) -> list[Message]:
    """Closes the messages that couldn't be read, and returns their neighbours."""
    if read.corrupt:
        run.db.messages.set_aside(read.corrupt)
        count_set_aside(run, "message", len(read.corrupt))
    return read.records


def count_set_aside(run: Run, kind: str, count: int = 1) -> None:
    if count:
        run.tally.add(Metric.SET_ASIDE, count)
        logger.warning("set aside as unreadable", kind=kind, count=count)
