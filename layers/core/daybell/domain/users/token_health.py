"""Counts a token's failed pushes, and tells a token that should be retired from a platform's outage."""

from pydantic import Field

from daybell.domain.record import Instant, Record
from daybell.domain.users.device import Device

FAILURES_TO_RETIRE = 3


class Failure(Record):
    message_id: str
    sent_at: Instant


class FailureCount(Record):
    """The pushes to one token that have failed since the last one that was delivered."""

    fingerprint: str = Field(alias="_id")
    user_id: str
    device_id: str
    platform: str | None = None
    failures: tuple[Failure, ...]

    def should_retire(self, device: Device) -> bool:
        """Whether enough pushes have failed since the device last registered, which showed that it was alive."""
        failures = len({each.message_id for each in self.failures if each.sent_at >= device.last_seen_at})
        # guard: three-failures
        return failures >= FAILURES_TO_RETIRE


def is_outage(failing: int, devices: int) -> bool:
    """Whether more than half of a platform's devices are failing. One device alone is never an outage."""
    return failing >= 2 and failing * 2 > devices
