"""When failures are a token's own fault, and when they are an outage."""

from pydantic import Field

from daybell.domain.record import Instant, Record
from daybell.domain.users.device import Device

FAILURES_TO_RETIRE = 3


class Failure(Record):
    message_id: str
    sent_at: Instant


class FailureCount(Record):
    fingerprint: str = Field(alias="_id")
    user_id: str
    device_id: str
    platform: str | None = None
    failures: tuple[Failure, ...]

    def should_retire(self, device: Device) -> bool:
        """A receipt can arrive after the phone has registered again; what was sent before that is void."""
        return sum(failure.sent_at >= device.last_seen_at for failure in self.failures) >= FAILURES_TO_RETIRE


def is_outage(failing: int, devices: int) -> bool:
    """Most of a platform's devices. One device alone is never an outage."""
    return failing >= 2 and failing * 2 > devices
