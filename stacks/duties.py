"""The nine functions, and what each may reach. Both stacks are built from this table."""

from datetime import timedelta
from typing import NamedTuple

from daybell.domain.queues import QUEUES
from daybell.settings import TIMEOUTS

_ONE_VCPU_MB = 1769
"""Lambda sells processor time by memory. Python can't use more than this buys, and needs far less of the RAM."""


class Duty(NamedTuple):
    name: str
    code: str
    """Its folder in functions/."""
    memory_mb: int
    enqueues: bool = False
    calls_expo: bool = False
    queue: str | None = None

    @property
    def timeout(self) -> timedelta:
        return TIMEOUTS[self.code]


API = Duty("api", "api", 1024, enqueues=True, calls_expo=True)
CREATOR = Duty("creator", "creator", _ONE_VCPU_MB, enqueues=True)
RECEIPTS = Duty("receipts", "receipts", 1024, calls_expo=True)
SWEEPER = Duty("sweeper", "sweeper", 1024, enqueues=True)
CONSUMERS = tuple(
    Duty(f"consumer-{queue}", "consumer", _ONE_VCPU_MB, enqueues=True, calls_expo=True, queue=queue)
    for queue in QUEUES
)
DUTIES = (API, CREATOR, RECEIPTS, SWEEPER, *CONSUMERS)
