"""Puts frames on the broker. A failure is never fatal, because the sweeper recovers whatever is overdue."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from daybell.domain.errors import ConfigError, UnavailableError
from daybell.domain.follow_ups.watch import Watch
from daybell.domain.messages.bursts import spread
from daybell.domain.messages.frame import Frame, FrameEntry, frames_of, watch_frames_of
from daybell.domain.messages.message import Message
from daybell.domain.messages.transitions import Transition
from daybell.domain.queues import Queue
from daybell.stages.invocation import Invocation
from daybell.telemetry import Metric, logger

FRAME_GRACE = timedelta(seconds=30)
"""How late a frame may be before the sweeper considers it lost.

With two minutes between sweeps, this leaves half a minute to send a push that is to be at most three minutes late.
"""

_SHORT_DELAY = FRAME_GRACE / 3
"""A frame that is delayed by no more than this comes well within its grace, so the sweeper needn't be told."""

_QUEUE_FOR_PROBES: Queue = "safety"


def enqueue(invocation: Invocation, messages: Sequence[Message]) -> None:
    """Enqueues frames for pending messages, each delayed until it is due.

    If the broker fails, the messages are marked as overdue, so that the very next sweep finds them.
    """
    now, on_shards = invocation.clock.now(), invocation.db.is_sharded
    entries = [(each.user_id, _entry(invocation, each, now, on_shards=on_shards)) for each in messages]
    on_time, delayed = spread(entries, invocation.settings.rate_limit)
    refused = {id_ for frame in _offer(invocation, frames_of([*on_time, *delayed])) for id_ in frame.ids}
    was_due = {entry.id: entry.due for _, entry in entries}
    long_delayed = (entry for entry in delayed if entry.due - was_due[entry.id] > _SHORT_DELAY)
    expect_frames(invocation, [entry for entry in long_delayed if entry.id not in refused])
    if overdue := [
        Transition(each, {"wake_at": now - FRAME_GRACE}) for each in messages if each.id in refused
    ]:
        with suppress(UnavailableError):  # The sweeper then finds them once they are overdue.
            invocation.db.messages.apply(overdue)


def enqueue_watches(invocation: Invocation, watches: Sequence[Watch]) -> None:
    """Their frames are urgent: a review is quick, uses none of the rate limit, and may be what tells a caregiver."""
    on_shards = invocation.db.is_sharded
    entries = (
        FrameEntry(w.id, w.queue, w.wake_at, urgent=True, user_id=w.user_id if on_shards else None)
        for w in watches
        if w.queue and w.wake_at
    )
    enqueue_frames(invocation, watch_frames_of(entries))


def expect_frames(invocation: Invocation, entries: Sequence[FrameEntry]) -> None:
    """Tells the sweeper that these messages have frames that are due later than the messages are."""
    with suppress(UnavailableError):  # At worst they get a second frame.
        invocation.db.messages.wake_later(entries)


def enqueue_probe(invocation: Invocation, provider: str, due: datetime) -> None:
    enqueue_frames(invocation, [Frame(queue=_QUEUE_FOR_PROBES, due=due, urgent=True, probe=provider)])


def enqueue_frames(invocation: Invocation, frames: Sequence[Frame]) -> bool:
    """Returns whether they were all taken."""
    return not _offer(invocation, frames)


def _offer(invocation: Invocation, frames: Sequence[Frame]) -> Sequence[Frame]:
    """Returns the frames that the broker may not have stored."""
    if invocation.divert:
        frames = invocation.divert(frames)
    if not frames:
        return ()
    if not invocation.broker_failed.is_set():
        try:
            invocation.broker.enqueue(frames)
        except (UnavailableError, ConfigError) as error:  # The broker's secret may be malformed.
            invocation.broker_failed.set()
            logger.warning("frames weren't enqueued; the sweeper will", cause=str(error))
        else:
            return ()
    invocation.metrics.add(Metric.ENQUEUE_FAILURES)
    return frames


def _entry(invocation: Invocation, message: Message, now: datetime, *, on_shards: bool) -> FrameEntry:
    """It names the user only on a sharded cluster, where that says which shard has the message."""
    urgent = message.category_in(invocation.catalog).urgent
    due, user_id = max(message.wake_at or message.due_at, now), message.user_id if on_shards else None
    return FrameEntry(message.id, message.queue, due, urgent, message.late_after, user_id=user_id)
