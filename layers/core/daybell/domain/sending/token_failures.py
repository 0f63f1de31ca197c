"""Which failed pushes count against their token."""

from collections import defaultdict
from collections.abc import Sequence

from daybell.domain.messages.message import Message
from daybell.domain.sending.push_results import TOKEN_ERRORS
from daybell.domain.users.token_health import is_outage


def failures_to_count(judged: Sequence[Message]) -> list[Message]:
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
