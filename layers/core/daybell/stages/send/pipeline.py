"""The consumer's pass: from the frames of one invocation to pushes.

This thread reads and decides ahead and waits for permits, while a few others claim, call Expo and record.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import timedelta

from pydantic import ValidationError

from daybell.domain.errors import UnavailableError
from daybell.domain.messages.frame import GROUP_SIZE, Frame, frames_of
from daybell.domain.queues import Queue
from daybell.stages.commit import count_set_aside, enqueue_frames, readable
from daybell.stages.invocation import Invocation
from daybell.stages.send.decide import Ready, review
from daybell.stages.send.deliver import Delivery, time_to_deliver
from daybell.stages.send.permits import Gate
from daybell.telemetry import Metric, logger

_WORTH_WAITING = timedelta(seconds=1)
"""A frame this early is down to clocks that differ, and is waited for."""

_WHILE_DATABASE_IS_DOWN = timedelta(seconds=5)
_TIME_TO_CLAIM = timedelta(seconds=5)


def send(invocation: Invocation, bodies: Iterable[bytes]) -> None:
    frames = _on_time(invocation, _parsed(invocation, bodies))
    queues = {message_id: frame.queue for frame in frames for message_id in frame.ids}
    try:
        for frame in frames:
            if frame.ping:
                invocation.db.control.note(f"ping/{frame.queue}", invocation.clock.now(), frame.ping)
        invocation.clock.sleep_until(
            max((frame.due for frame in frames if frame.ids), default=invocation.clock.now())
        )
        _hand_back(
            invocation, {id_: queues[id_] for id_ in _Pipeline(invocation, queues).drain()}, timedelta()
        )
    except UnavailableError as error:
        # Failing would have Lambda replay the batch for six seconds and then give it up as a dead letter.
        logger.warning("the database can't be reached; the frames go back", cause=str(error))
        invocation.metrics.add(Metric.DATABASE_FAILURES)
        _hand_back(invocation, queues, _WHILE_DATABASE_IS_DOWN)


def _parsed(invocation: Invocation, bodies: Iterable[bytes]) -> list[Frame]:
    frames = []
    for body in bodies:
        try:
            frames.append(Frame.model_validate_json(body))
        except ValidationError:
            count_set_aside(invocation, "frame")
    return frames


def _on_time(invocation: Invocation, frames: list[Frame]) -> list[Frame]:
    """Puts early frames back, once: with the broker's scheduler off they would go round for ever.

    The sweeper then rings for their messages when they are overdue.
    """
    latest = invocation.clock.now() + _WORTH_WAITING
    early = [frame for frame in frames if frame.due > latest and frame.ids]
    if early:
        invocation.metrics.add(Metric.EARLY_FRAMES, len(early))
        enqueue_frames(
            invocation, [frame.model_copy(update={"bounced": True}) for frame in early if not frame.bounced]
        )
    return [frame for frame in frames if frame.due <= latest or not frame.ids]


def _hand_back(invocation: Invocation, queues: dict[str, Queue], delay: timedelta) -> None:
    if queues:
        due = invocation.clock.now() + delay
        invocation.metrics.add(Metric.HANDED_BACK, len(queues))
        enqueue_frames(
            invocation, frames_of((queue, due, message_id) for message_id, queue in queues.items())
        )


class _Pipeline:
    def __init__(self, invocation: Invocation, ids: Iterable[str]) -> None:
        self._invocation = invocation
        self._gate = Gate(invocation)
        self._last_start = invocation.deadline - time_to_deliver(invocation) - _TIME_TO_CLAIM
        self._unread = deque(ids)
        self._ready: deque[Ready] = deque()
        self._in_flight: set[Future[Sequence[Ready]]] = set()

    def drain(self) -> list[str]:
        """Returns the ids that there was no time for."""
        limit = self._invocation.settings.requests_in_flight
        with ThreadPoolExecutor(limit) as pool:
            while self._unread or self._ready or self._in_flight:
                self._collect(leaving=limit - 1)
                self._read_ahead()
                if self._ready and self._start_next(pool):
                    continue
                if self._unread or self._ready:
                    break
                self._collect(leaving=0)
        self._collect(leaving=0)
        return [*(item.stored.id for item in self._ready), *self._unread]

    def _read_ahead(self) -> None:
        """Only what will really be sent waits for a permit, so skipped messages use none of the rate."""
        invocation = self._invocation
        while self._unread and len(self._ready) < GROUP_SIZE and invocation.clock.now() <= self._last_start:
            ids = [self._unread.popleft() for _ in range(min(GROUP_SIZE, len(self._unread)))]
            self._ready += review(invocation, readable(invocation, invocation.db.messages.pending(ids)))

    def _start_next(self, pool: ThreadPoolExecutor) -> bool:
        wanted, urgent = min(len(self._ready), GROUP_SIZE), self._ready[0].push.category.urgent
        if (permit := self._gate.wait(wanted, urgent=urgent, until=self._last_start)) is None:
            return False
        group = [self._ready.popleft() for _ in range(permit.size)]
        self._in_flight.add(pool.submit(Delivery(self._invocation, self._gate, permit).deliver, group))
        if permit.probe:
            self._collect(leaving=0)
        return True

    def _collect(self, leaving: int) -> None:
        while len(self._in_flight) > leaving:
            done, self._in_flight = wait(self._in_flight, return_when=FIRST_COMPLETED)
            for delivery in done:
                self._ready.extendleft(reversed(delivery.result()))
