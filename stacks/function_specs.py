"""The ten Lambda functions: the code, memory and access that each needs. Both stacks are built from this table."""

from datetime import timedelta
from typing import NamedTuple

from daybell.domain.queues import QUEUES, Partitions, Queue, partitions_of
from daybell.settings import TIMEOUTS

_ONE_VCPU_MB = 1769
"""The memory size at which Lambda gives a function one whole vCPU.

It is chosen for speed, not for the memory. More wouldn't help, because Python uses only one core.
"""


class FunctionSpec(NamedTuple):
    name: str
    code: str
    """The function's folder in functions/."""
    memory_mb: int
    enqueues: bool = False
    calls_expo: bool = False
    calls_direct_providers: bool = False
    publishes: bool = True
    """Whether it stores changes that have events."""
    queue: Queue | None = None
    """The queue that it consumes, if it is a consumer."""

    @property
    def timeout(self) -> timedelta:
        return TIMEOUTS[self.code]

    def copies(self, partitions: Partitions) -> dict[str, "FunctionSpec"]:
        """Returns a copy of a consumer for each partition of its queue but the first, by the partition's name.

        AWS doesn't say that one function can have two event source mappings from one broker.
        """
        others = partitions_of(self.queue, partitions)[1:] if self.queue else []
        return {name: self._replace(name=CONSUMER_PREFIX + name) for name in others}


API = FunctionSpec("api", "api", 1024, enqueues=True, calls_expo=True, calls_direct_providers=True)
CREATOR = FunctionSpec("creator", "creator", _ONE_VCPU_MB, enqueues=True, publishes=False)
RECEIPTS = FunctionSpec("receipts", "receipts", 1024, enqueues=True, calls_expo=True)
SWEEPER = FunctionSpec("sweeper", "sweeper", 1024, enqueues=True)
CONSUMER_PREFIX = "consumer-"
CONSUMERS = tuple(
    FunctionSpec(
        CONSUMER_PREFIX + queue,
        "consumer",
        _ONE_VCPU_MB,
        enqueues=True,
        calls_expo=True,
        calls_direct_providers=True,
        queue=queue,
    )
    for queue in QUEUES
)
ALL_FUNCTIONS = (API, CREATOR, RECEIPTS, SWEEPER, *CONSUMERS)
