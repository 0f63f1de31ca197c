"""Turns the frames of one invocation into watches to review and messages to send, and puts back what is left."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from pydantic import ValidationError

from daybell.domain.errors import UnavailableError, UnreadablePausesError
from daybell.domain.messages.frame import HEAD_START, SWEEPER_PING, Frame, FrameEntry, frames_of, next_turn
from daybell.stages.enqueue import enqueue_frames, enqueue_probe, expect_frames
from daybell.stages.invocation import Invocation
from daybell.stages.publish import publishing_meanwhile
from daybell.stages.review import review_named
from daybell.stages.send.circuit_breaker import CircuitBreaker
from daybell.stages.send.own_frames import OwnFrames
from daybell.stages.send.pipeline import Pipeline
from daybell.telemetry import Metric, logger

_CLOCK_SKEW = timedelta(seconds=1)
"""A frame that fires at most this early is put down to the broker's clock, and the consumer waits for it."""

_DELAY_WHILE_DATABASE_IS_DOWN = timedelta(seconds=5)


def consume(invocation: Invocation, bodies: Iterable[bytes]) -> None:
    """Handles a batch from the broker."""
    frames = _without_early_frames(invocation, _parse(invocation, bodies))
    while frames:
        turn, frames = next_turn(frames, invocation.clock.now())
        _handle(invocation, turn)


def consume_bypassed(invocation: Invocation, bodies: Iterable[bytes]) -> None:
    """Handles a batch from the sweeper, and then its retries and follow-ups, which would otherwise wait a sweep."""
    own = OwnFrames(invocation)
    own.hold(_parse(invocation, bodies))
    for frames in own.batches():
        if not _handle(replace(invocation, divert=own.hold), frames):
            break
    enqueue_frames(invocation, own.left)


def _handle(invocation: Invocation, frames: Sequence[Frame]) -> bool:
    """Returns False if time ran out."""
    clock, had_time = invocation.clock, True
    entries = [entry for frame in frames for entry in frame.entries()]
    try:
        for frame in frames:
            if frame.ping and frame.ping != SWEEPER_PING:
                invocation.db.last_times.note(
                    f"ping/{frame.partition or frame.queue}", clock.now(), frame.ping
                )
        _wait_until_due(invocation, frames)
        with publishing_meanwhile(invocation):
            review_named(
                invocation, dict(pair for frame in frames for pair in frame.with_users(frame.watches))
            )
            unfinished, outage_until = Pipeline(invocation, entries).run()
        if outage_until:
            _put_back(invocation, unfinished, outage_until)
        else:
            had_time = not unfinished
            _hand_over(invocation, unfinished)
        _count_pings(invocation, frames)
    except UnavailableError as error:
        # If we raised, Lambda would replay the batch for six seconds and then move it to the dead letters.
        due = _after_database_failure(invocation, error)
        _put_back(invocation, entries, due)
        others = (frame for frame in frames if frame.watches or frame.probe)
        enqueue_frames(invocation, [frame.model_copy(update={"due": due}) for frame in others])
    except UnreadablePausesError as error:
        # The messages stay pending, and every sweep enqueues them again.
        invocation.db.damage.report_pauses(error)
    else:  # Last, so that a probe that hangs doesn't hold up another provider's pushes.
        _probe(invocation, frames)
    return had_time


def _wait_until_due(invocation: Invocation, frames: Sequence[Frame]) -> None:
    """No message is read before it is due, so a change in the last moment counts.

    A frame with a head start must be due by the database's clock too, or a consumer whose own is fast would send
    early. That adds at most the head start, however wrong the database's clock is.
    """
    clock = invocation.clock
    started = max((frame.due for frame in frames if frame.has_head_start), default=None)
    if started and clock.now() < started + HEAD_START:
        clock.sleep_until(started + min(-invocation.clock_offset(), HEAD_START))
    clock.sleep_until(max((frame.due for frame in frames if not frame.ping), default=clock.now()))


def _count_pings(invocation: Invocation, frames: Sequence[Frame]) -> None:
    """A ping counts only if the consumer can reach the database, since it can send nothing without it."""
    if pinged := [frame.partition or frame.queue for frame in frames if frame.ping == SWEEPER_PING]:
        with suppress(UnavailableError):
            invocation.db.ping()
            for partition in pinged:
                invocation.metrics.add(Metric.PINGS, queue=partition)


def _probe(invocation: Invocation, frames: Sequence[Frame]) -> None:
    for name, provider in invocation.providers.items():
        if any(frame.probe == name for frame in frames):
            try:
                CircuitBreaker(invocation, provider).probe_if_due()
            except UnavailableError as error:
                enqueue_probe(invocation, name, _after_database_failure(invocation, error))


def _after_database_failure(invocation: Invocation, error: UnavailableError) -> datetime:
    """Reports it, and returns when to try again."""
    logger.warning("the database can't be reached; the frames go back", cause=str(error))
    invocation.metrics.add(Metric.DATABASE_FAILURES)
    return invocation.clock.now() + _DELAY_WHILE_DATABASE_IS_DOWN


def _parse(invocation: Invocation, bodies: Iterable[bytes]) -> list[Frame]:
    frames = []
    for body in bodies:
        try:
            frames.append(Frame.model_validate_json(body))
        except ValidationError:
            invocation.db.damage.report("frame")
    return frames


def _without_early_frames(invocation: Invocation, frames: list[Frame]) -> list[Frame]:
    """Enqueues early frames again, and returns the others.

    A frame that comes early a second time is dropped, or it would go round for ever on a broker whose scheduler
    is off. The sweeper recovers its messages once they are overdue.
    """
    latest = invocation.clock.now() + _CLOCK_SKEW
    early = [frame for frame in frames if frame.fires_at > latest and not frame.ping]
    if early:
        invocation.metrics.add(Metric.EARLY_FRAMES, len(early))
        bounced = [frame.model_copy(update={"bounced": True}) for frame in early if not frame.bounced]
        enqueue_frames(invocation, bounced)
    return [frame for frame in frames if frame.fires_at <= latest or frame.ping]


def _put_back(invocation: Invocation, entries: Sequence[FrameEntry], due: datetime) -> None:
    """Enqueues messages for after an outage. They may go round many times, so nothing is written to the database."""
    _enqueue_again(invocation, [e._replace(due=due, waiting_since=e.waiting_since or e.due) for e in entries])


def _hand_over(invocation: Invocation, entries: Sequence[FrameEntry]) -> None:
    """Enqueues the messages that there was no time for, and tells the sweeper that their frames are new.

    While the broker is bypassed they stay overdue, so that the next sweep takes them.
    """
    now = invocation.clock.now()
    entries = [entry._replace(due=now, waiting_since=None) for entry in entries]
    if _enqueue_again(invocation, entries) and not invocation.divert:
        expect_frames(invocation, entries)


def _enqueue_again(invocation: Invocation, entries: Sequence[FrameEntry]) -> bool:
    if entries:
        invocation.metrics.add(Metric.HANDED_BACK, len(entries))
    return enqueue_frames(invocation, frames_of(entries))
