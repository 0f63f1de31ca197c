"""A frame is what the broker holds: a list of message ids, and the instant at which to look at them.

It carries no content and no decision, so a frame that is stale, early or delivered twice does no harm.
"""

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
    version: Literal[1] = Field(1, alias="v")
    queue: Queue
    due: Instant
    ids: tuple[_Id, ...] = Field((), max_length=GROUP_SIZE)
    bounced: bool = False
    """Set when a consumer puts back a frame that came early. If it comes early again, it is dropped."""
    ping: _Id | None = None
    """A nonce from `daybell doctor`. The consumer records when it arrived."""


def frames_of(entries: Iterable[tuple[Queue, datetime, str]]) -> list[Frame]:
    """Packs (queue, due, message id) entries into as few frames as possible, the earliest first."""
    ids: defaultdict[tuple[datetime, Queue], list[str]] = defaultdict(list)
    for queue, due, message_id in entries:
        ids[due, queue].append(message_id)
    return [
        Frame(queue=queue, due=due, ids=tuple(group))
        for due, queue in sorted(ids)
        for group in batched(ids[due, queue], GROUP_SIZE)
    ]
