"""A frame is a doorbell: it names messages to look at, and decides nothing."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from daybell.domain.batching import batched
from daybell.domain.queues import Queue
from daybell.domain.record import Instant, Record

GROUP_SIZE = 100
"""Expo's limit for a request, and so the size of a frame and of a bulk write."""

_Id = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{1,64}$")]


class Frame(Record):
    v: Literal[1] = 1
    queue: Queue
    due: Instant
    ids: tuple[_Id, ...] = Field((), max_length=GROUP_SIZE)
    bounced: bool = False
    """It has arrived early once already."""
    ping: _Id | None = None
    """From `daybell doctor`, which waits to hear when this arrived."""


def frames_of(entries: Iterable[tuple[Queue, datetime, str]]) -> list[Frame]:
    """As few frames as hold these (queue, due, message id) entries, the earliest first."""
    ids: defaultdict[tuple[datetime, Queue], list[str]] = defaultdict(list)
    for queue, due, message_id in entries:
        ids[due, queue].append(message_id)
    return [
        Frame(queue=queue, due=due, ids=tuple(group))
        for due, queue in sorted(ids)
        for group in batched(ids[due, queue], GROUP_SIZE)
    ]
