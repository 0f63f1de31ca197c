"""A frame is what the broker holds: a list of message ids, and the instant at which to look at them.

It carries no content and no decision, so a frame that is stale, early or delivered twice does no harm. What it says
of urgency and late limits only sets the order in which messages are read.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, StringConstraints

from daybell.domain.batching import batched
from daybell.domain.messages.priority import Priority, Rank, priority
from daybell.domain.queues import BROADCAST_QUEUE, QUEUES, Partitions, Queue, partitions_of
from daybell.domain.record import Instant, Record

GROUP_SIZE = 100
"""Expo's limit for a request, and so the size of a frame and of a bulk write."""

SWEEPER_PING = "0"
"""The nonce of the sweeper's pings, which are only counted."""

HEAD_START = timedelta(milliseconds=500)
"""ActiveMQ fires a frame up to this late. So a reminder's frame asks for that much less, and waits in the consumer."""

_SOON = timedelta(seconds=20)
"""Enough for a retry, a first resend, the next look at a circuit breaker, or the rest of a burst."""

_Id = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{1,64}$")]


class FrameEntry(NamedTuple):
    """One message's part of a frame."""

    id: str
    queue: Queue
    due: datetime
    urgent: bool = False
    late_after: datetime | None = None
    waiting_since: datetime | None = None
    user_id: str | None = None

    def priority(self, now: datetime) -> Priority:
        return priority(self.late_after, now, urgent=self.urgent, broadcast=self.queue == BROADCAST_QUEUE)


class Frame(Record):
    version: Literal[1] = Field(1, alias="v")
    queue: Queue
    due: Instant
    ids: tuple[_Id, ...] = Field((), max_length=GROUP_SIZE)
    watches: tuple[_Id, ...] = Field((), max_length=GROUP_SIZE)
    """The ids of watches to review. Such a frame names no message."""
    users: tuple[str, ...] = Field((), max_length=GROUP_SIZE)
    """On a sharded cluster: whose each message or watch is, which says what shard to ask. Without it, all are."""
    urgent: bool = False
    late_after: Instant | None = None
    """When the first of its messages passes its late limit."""
    waiting_since: Instant | None = None
    """If it was put back during an outage: when the oldest of its messages was first due."""
    bounced: bool = False
    """Set when a consumer puts back a frame that came early. If it comes early again, it is dropped."""
    ping: _Id | None = None
    """`SWEEPER_PING`, or a nonce from `daybell doctor`. For the doctor, the consumer records when it arrived."""
    partition: str | None = None
    """The partition that a ping is for. Any other frame may go to any partition of its queue."""
    probe: str | None = None
    """The provider whose next probe is due. With this frame, probes go on when no push is waiting."""

    def priority(self, now: datetime) -> Priority:
        """A ping keeps its rank on the queue of broadcasts, so that it overtakes them."""
        broadcast = self.queue == BROADCAST_QUEUE and not self.ping
        return priority(self.late_after, now, urgent=self.urgent, broadcast=broadcast)

    @property
    def rank(self) -> Rank:
        return self.priority(self.due).rank

    @property
    def has_head_start(self) -> bool:
        """Whether it names messages that are due on a whole second, as every scheduled one is.

        Such frames are due together or at least a second apart, so one that waits never holds up an earlier one.
        A retry has no head start: it isn't worth a consumer's idle time.
        """
        return bool(self.ids) and not (self.due.microsecond or self.waiting_since)

    @property
    def fires_at(self) -> datetime:
        """The instant to ask the broker for."""
        return self.due - HEAD_START if self.has_head_start else self.due

    @property
    def names_work(self) -> bool:
        return bool(self.ids or self.watches)

    def is_due_soon(self, now: datetime) -> bool:
        """Whether it names work that a consumer should wait for, if the broker can't be counted on."""
        return self.names_work and self.due <= now + _SOON

    def entries(self) -> list[FrameEntry]:
        shared = (self.queue, self.due, self.urgent, self.late_after, self.waiting_since)
        return [FrameEntry(id_, *shared, user_id) for id_, user_id in self.with_users(self.ids)]

    def with_users(self, ids: tuple[str, ...]) -> Iterable[tuple[str, str | None]]:
        """Takes its `ids` or its `watches`."""
        return zip(ids, self.users if len(self.users) == len(ids) else [None] * len(ids), strict=True)


def frames_of(entries: Iterable[FrameEntry]) -> list[Frame]:
    """Packs entries into few frames, the earliest first. A frame has one instant, one queue and one rank."""
    alike: defaultdict[tuple[datetime, Rank, Queue], list[FrameEntry]] = defaultdict(list)
    for entry in entries:
        alike[entry.due, entry.priority(entry.due).rank, entry.queue].append(entry)
    return [
        _frame(group)
        for key in sorted(alike)
        for group in batched(sorted(alike[key], key=lambda entry: entry.late_after or entry.due), GROUP_SIZE)
    ]


def watch_frames_of(entries: Iterable[FrameEntry]) -> list[Frame]:
    return [frame.model_copy(update={"ids": (), "watches": frame.ids}) for frame in frames_of(entries)]


def next_turn(frames: Sequence[Frame], now: datetime) -> tuple[list[Frame], list[Frame]]:
    """Splits a batch into the frames to handle next and the rest, which include those that came early.

    Messages that are due go next, unless an early frame outranks them: it would wait until they were all sent.
    A probe may hang, so it goes with the last.
    """
    work = [frame for frame in frames if frame.names_work]
    if not (early := [frame for frame in work if frame.due > now]):
        return list(frames), []
    best = min(frame.priority(now) for frame in early)
    later = [frame for frame in work if frame.due > now or (frame.ids and frame.priority(now) > best)]
    if len(later) == len(work):
        return next_turn(frames, min(frame.due for frame in early))
    later += [frame for frame in frames if frame.probe and not frame.names_work]
    return [frame for frame in frames if frame not in later], later


def ping_frames(nonce: str, due: datetime, partitions: Partitions, *, urgent: bool = False) -> list[Frame]:
    """Returns a ping for every partition of every queue."""
    return [
        Frame(queue=queue, partition=partition, due=due, ping=nonce, urgent=urgent)
        for queue in QUEUES
        for partition in partitions_of(queue, partitions)
    ]


def _frame(group: list[FrameEntry]) -> Frame:
    first, users = group[0], tuple(entry.user_id for entry in group if entry.user_id)
    return Frame(
        queue=first.queue,
        due=first.due,
        ids=tuple(entry.id for entry in group),
        users=users if len(users) == len(group) else (),
        urgent=first.urgent,
        late_after=first.late_after,
        waiting_since=min((entry.waiting_since for entry in group if entry.waiting_since), default=None),
    )
