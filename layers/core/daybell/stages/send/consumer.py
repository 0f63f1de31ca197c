"""Turns the frames of one invocation into message ids for the pipeline, and puts back what it can't finish."""

from collections.abc import Iterable, Mapping
from datetime import timedelta

from pydantic import ValidationError

from daybell.domain.errors import UnavailableError, UnreadableSwitchesError
from daybell.domain.messages.frame import Entry, Frame, frames_of
from daybell.domain.queues import Queue
from daybell.stages.enqueue import enqueue_frames
from daybell.stages.invocation import Invocation
from daybell.stages.send.pipeline import Pipeline
from daybell.stages.unreadable import report_unreadable, report_unreadable_switches
from daybell.telemetry import Metric, logger

_CLOCK_SKEW = timedelta(seconds=1)
"""A frame that is at most this early is put down to the broker's clock, and the consumer waits for it."""

_DELAY_WHILE_DATABASE_IS_DOWN = timedelta(seconds=5)


def consume(invocation: Invocation, bodies: Iterable[bytes]) -> None:
    clock = invocation.clock
    frames = _without_early_frames(invocation, _parse(invocation, bodies))
    queues = {message_id: frame.queue for frame in frames for message_id in frame.ids}
    try:
        for frame in frames:
            if frame.ping:
                invocation.db.control.note(f"ping/{frame.queue}", clock.now(), frame.ping)
        clock.sleep_until(max((frame.due for frame in frames if frame.ids), default=clock.now()))
        unfinished = Pipeline(invocation, queues).run()
        _hand_back(invocation, {message_id: queues[message_id] for message_id in unfinished}, timedelta())
    except UnavailableError as error:
        # If we raised, Lambda would replay the batch for six seconds and then move it to the dead letters.
        logger.warning("the database can't be reached; the frames go back", cause=str(error))
        invocation.metrics.add(Metric.DATABASE_FAILURES)
        _hand_back(invocation, queues, _DELAY_WHILE_DATABASE_IS_DOWN)
    except UnreadableSwitchesError as error:
        # The messages stay pending, and every sweep enqueues them again.
        report_unreadable_switches(invocation, error)


def _parse(invocation: Invocation, bodies: Iterable[bytes]) -> list[Frame]:
    frames = []
    for body in bodies:
        try:
            frames.append(Frame.model_validate_json(body))
        except ValidationError:
            report_unreadable(invocation, "frame")
    return frames


def _without_early_frames(invocation: Invocation, frames: list[Frame]) -> list[Frame]:
    """Enqueues early frames again, and returns the others.

    A frame that comes early a second time is dropped, or it would go round for ever on a broker whose scheduler
    is off. The sweeper enqueues its messages once they are overdue.
    """
    latest = invocation.clock.now() + _CLOCK_SKEW
    early = [frame for frame in frames if frame.due > latest and frame.ids]
    if early:
        invocation.metrics.add(Metric.EARLY_FRAMES, len(early))
        bounced = [frame.model_copy(update={"bounced": True}) for frame in early if not frame.bounced]
        enqueue_frames(invocation, bounced)
    return [frame for frame in frames if frame.due <= latest or not frame.ids]


def _hand_back(invocation: Invocation, queues: Mapping[str, Queue], delay: timedelta) -> None:
    """Enqueues message ids for another invocation. `queues` has each id's queue."""
    if queues:
        due = invocation.clock.now() + delay
        invocation.metrics.add(Metric.HANDED_BACK, len(queues))
        enqueue_frames(
            invocation, frames_of(Entry(message_id, queue, due) for message_id, queue in queues.items())
        )
