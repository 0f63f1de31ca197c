"""When failures are a token's own fault, and when they are an outage."""

from collections import defaultdict
from collections.abc import Sequence

from pydantic import Field

from daybell.domain.answers import TOKEN_ERRORS
from daybell.domain.device import Device
from daybell.domain.message import Message
from daybell.domain.record import Instant, Record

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

    def condemns(self, device: Device) -> bool:
        """A receipt can arrive after the phone has registered again; what was sent before that is void."""
        return sum(failure.sent_at >= device.last_seen_at for failure in self.failures) >= FAILURES_TO_RETIRE


def is_outage(failing: int, devices: int) -> bool:
    """Most of a platform's devices. One device alone is never an outage."""
    return failing >= 2 and failing * 2 > devices


def countable(judged: Sequence[Message]) -> list[Message]:
    """Of messages in the order sent, the failures that no later `ok` receipt or outage excuses."""
    devices: defaultdict[str | None, set[str | None]] = defaultdict(set)
    failing: defaultdict[str | None, set[str | None]] = defaultdict(set)
    since_ok: defaultdict[str | None, list[Message]] = defaultdict(list)
    for message in judged:
        devices[message.platform].add(message.fingerprint)
        if message.receipt == "ok":
            since_ok.pop(message.fingerprint, None)
        elif message.reason in TOKEN_ERRORS:
            failing[message.platform].add(message.fingerprint)
            since_ok[message.fingerprint].append(message)
    return [
        message
        for messages in since_ok.values()
        for message in messages
        if not is_outage(len(failing[message.platform]), len(devices[message.platform]))
    ]
