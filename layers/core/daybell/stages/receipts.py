"""The receipt checker's pass: learns what became of each push, and retires dead tokens."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from daybell.adapters.push.expo import RECEIPTS_PER_REQUEST
from daybell.domain.messages import transitions
from daybell.domain.messages.message import Message
from daybell.domain.messages.transitions import Transition
from daybell.domain.sending.push_results import CREDENTIAL_ERRORS, PushError, RequestError, RequestFailure
from daybell.domain.sending.token_failures import failures_to_count
from daybell.domain.users.device import Retirement
from daybell.domain.users.token_health import FailureCount, is_outage
from daybell.stages.commit import commit, readable
from daybell.stages.invocation import Invocation
from daybell.telemetry import Metric, logger

_KEPT_BY_EXPO = timedelta(hours=24)


def check_receipts(invocation: Invocation) -> None:
    started = invocation.clock.now()
    invocation.metrics.add(Metric.TOKENS_RETIRED, 0)
    while invocation.has_time(timedelta(seconds=40)) and (
        page := invocation.db.messages.to_check(started, RECEIPTS_PER_REQUEST)
    ):
        messages = sorted(readable(invocation, page), key=_sent_at)
        answer = invocation.expo.receipts([message.ticket for message in messages if message.ticket])
        if isinstance(answer, RequestFailure):
            invocation.metrics.add(Metric.EXPO_ERRORS, kind=answer.error)
            logger.warning("receipts couldn't be fetched", kind=answer.error)
            return _settle(invocation, messages, {})
        _settle(invocation, messages, answer)
    return None


def _settle(
    invocation: Invocation, messages: Sequence[Message], receipts: Mapping[str, PushError | None]
) -> None:
    """Tokens first: if the run dies in between, the next one weighs the same messages to the same effect."""
    changes = [_checked(invocation, message, receipts) for message in messages]
    closed = [change.after for change in changes if change.fields["check_at"] is None]
    _weigh(invocation, [message for message in closed if message.receipt != "unknown"])
    commit(invocation, changes)
    for message in closed:
        if message.receipt:
            invocation.metrics.add(Metric.RECEIPTS, result=message.receipt)
        if message.receipt and message.reason in CREDENTIAL_ERRORS:
            invocation.metrics.add(Metric.EXPO_ERRORS, kind=RequestError.CREDENTIALS)


def _checked(
    invocation: Invocation, message: Message, receipts: Mapping[str, PushError | None]
) -> Transition:
    if message.ticket is None:  # its error came in the ticket
        return Transition(message, {"check_at": None})
    if message.ticket in receipts:
        if error := receipts[message.ticket]:
            return transitions.failed(message, error).also(receipt="error", check_at=None)
        return Transition(message, {"receipt": "ok", "check_at": None})
    now, sent_at = invocation.clock.now(), _sent_at(message)
    if now >= sent_at + _KEPT_BY_EXPO:
        return Transition(message, {"receipt": "unknown", "check_at": None})
    again = now + max((now - sent_at) / 2, timedelta(seconds=1))  # a missing receipt proves nothing
    return Transition(message, {"check_at": min(again, sent_at + _KEPT_BY_EXPO)})


def _weigh(invocation: Invocation, judged: Sequence[Message]) -> None:
    dead = [message for message in judged if message.reason == PushError.DEVICE_NOT_REGISTERED]
    _retire(invocation, dead, Retirement.DEVICE_NOT_REGISTERED)
    invocation.db.failure_counts.reset({message.fingerprint for message in judged if message.receipt == "ok"})
    if failures := failures_to_count(judged):
        latest = {message.fingerprint: message for message in failures}
        condemned = _condemned(invocation, invocation.db.failure_counts.add(failures))
        _retire(invocation, [latest[count.fingerprint] for count in condemned], Retirement.REPEATED_FAILURES)


def _condemned(invocation: Invocation, counts: Sequence[FailureCount]) -> list[FailureCount]:
    devices = invocation.db.devices.get_many((count.user_id, count.device_id) for count in counts).records
    live = {device.fingerprint: device for device in devices if device.active}
    invocation.db.failure_counts.reset(
        [count.fingerprint for count in counts if count.fingerprint not in live]
    )
    condemned = [c for c in counts if c.fingerprint in live and c.should_retire(live[c.fingerprint])]
    outages = {
        platform for platform in {count.platform for count in condemned} if _is_failing(invocation, platform)
    }
    return [count for count in condemned if count.platform not in outages]


def _is_failing(invocation: Invocation, platform: str | None) -> bool:
    """Sees an outage among devices that ring at different hours, and so never share a page."""
    failing = invocation.db.failure_counts.count_failing(platform)
    return bool(failing) and is_outage(
        failing, invocation.db.devices.count_active(platform, limit=2 * failing)
    )


def _retire(invocation: Invocation, messages: Sequence[Message], reason: Retirement) -> None:
    invocation.metrics.add(
        Metric.TOKENS_RETIRED, invocation.db.devices.retire_after(messages, reason, invocation.clock.now())
    )
    invocation.db.failure_counts.reset({message.fingerprint for message in messages})


def _sent_at(message: Message) -> datetime:
    return message.sent_at or message.scheduled_at
