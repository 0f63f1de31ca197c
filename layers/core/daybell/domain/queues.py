"""The broker's queues. Each category is assigned to one in daybell.toml, and broadcasts have their own.

Lambda gives one of the broker's queues five invocations at a time. For more, a queue is spread over partitions, each
of which is a queue to the broker and to Lambda. Messages and frames name only the queue, so the number can change.
"""

from collections.abc import Mapping
from typing import Annotated, Final, Literal, get_args

from pydantic import Field

CategoryQueue = Literal["meal", "mood", "activity", "safety", "reminder"]
CATEGORY_QUEUES: tuple[CategoryQueue, ...] = get_args(CategoryQueue)

Queue = Literal[CategoryQueue, "broadcast"]
QUEUES: tuple[Queue, ...] = get_args(Queue)

BROADCAST_QUEUE: Final = "broadcast"
"""On a category's queue, each consumer would hold thousands of a broadcast's pushes while a reminder's frame waited."""

MAX_PARTITIONS = 10
Partitions = Mapping[Queue, Annotated[int, Field(ge=1, le=MAX_PARTITIONS)]]
"""How many each queue has. One that isn't named has one."""


def partitions_of(queue: Queue, partitions: Partitions) -> list[str]:
    """Returns their names at the broker: meal, meal-2, meal-3 and so on."""
    return [queue, *(f"{queue}-{number + 1}" for number in range(1, partitions.get(queue, 1)))]


def all_partitions(partitions: Partitions) -> list[str]:
    return [name for queue in QUEUES for name in partitions_of(queue, partitions)]
