"""Puts frames on the broker. A failure is never fatal, because the sweeper enqueues whatever is overdue."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from daybell.domain.errors import UnavailableError
from daybell.domain.messages.frame import Entry, Frame, frames_of
from daybell.domain.messages.message import Message
from daybell.domain.messages.transitions import Transition
from daybell.stages.invocation import Invocation
from daybell.telemetry import Metric, logger

FRAME_GRACE = timedelta(minutes=1)
"""How late a frame may be before the sweeper considers it lost."""


def enqueue(invocation: Invocation, messages: Sequence[Message]) -> None:
    """Enqueues frames for pending messages, each delayed until it is due.

    If the broker fails, the messages are marked as overdue, so that the very next sweep enqueues them.
    """
    now = invocation.clock.now()
    frames = frames_of(Entry(message.id, message.queue, max(message.due_at, now)) for message in messages)
    if not enqueue_frames(invocation, frames):
        overdue = [Transition(message, {"wake_at": now - FRAME_GRACE}) for message in messages]
        with suppress(UnavailableError):  # The sweeper then finds them a minute after they are due.
            invocation.db.messages.apply(overdue)


def enqueue_frames(invocation: Invocation, frames: Sequence[Frame]) -> bool:
    """Returns whether the broker stored them all."""
    if not frames:
        return True
    if not invocation.broker_failed.is_set():
        try:
            invocation.broker.enqueue(frames)
        except UnavailableError as error:
            invocation.broker_failed.set()
            logger.warning("frames weren't enqueued; the sweeper will", cause=str(error))
        else:
            return True
    invocation.metrics.add(Metric.ENQUEUE_FAILURES)
    return False
