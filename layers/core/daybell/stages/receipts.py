"""The receipt checker's pass: learns what became of each push, and retires dead tokens."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from daybell.adapters.push.expo import RECEIPTS_A_REQUEST
from daybell.domain.messages import transitions
from daybell.domain.messages.message import Message
from daybell.domain.messages.transitions import Transition
from daybell.domain.sending.push_results import CREDENTIAL_ERRORS, PushError, RequestFailure, Trouble
from daybell.domain.sending.token_failures import countable
from daybell.domain.users.device import Retirement
from daybell.domain.users.token_health import FailureCount, is_outage
from daybell.stages.commit import readable, record
from daybell.stages.invocation import Run
from daybell.telemetry import Metric, logger

_KEPT_BY_EXPO = timedelta(hours=24)


def check_receipts(run: Run) -> None:
    started = run.clock.now()
    run.tally.add(Metric.TOKENS_RETIRED, 0)
    while run.has_time(timedelta(seconds=40)) and (
        page := run.db.messages.to_check(started, RECEIPTS_A_REQUEST)
    ):
        messages = sorted(readable(run, page), key=_sent_at)
        answer = run.expo.receipts([message.ticket for message in messages if message.ticket])
        if isinstance(answer, RequestFailure):
            run.tally.add(Metric.EXPO_ERRORS, kind=answer.trouble)
            logger.warning("receipts couldn't be fetched", kind=answer.trouble)
            return _settle(run, messages, {})
        _settle(run, messages, answer)
    return None


def _settle(run: Run, messages: Sequence[Message], receipts: Mapping[str, PushError | None]) -> None:
    """Tokens first: if the run dies in between, the next one weighs the same messages to the same effect."""
    changes = [_checked(run, message, receipts) for message in messages]
    closed = [change.after for change in changes if change.fields["check_at"] is None]
    _weigh(run, [message for message in closed if message.receipt != "unknown"])
    record(run, changes)
    for message in closed:
        if message.receipt:
            run.tally.add(Metric.RECEIPTS, result=message.receipt)
        if message.receipt and message.reason in CREDENTIAL_ERRORS:
            run.tally.add(Metric.EXPO_ERRORS, kind=Trouble.CREDENTIALS)


def _checked(run: Run, message: Message, receipts: Mapping[str, PushError | None]) -> Transition:
    if message.ticket is None:  # its error came in the ticket
        return Transition(message, {"check_at": None})
    if message.ticket in receipts:
        if error := receipts[message.ticket]:
            return transitions.failed(message, error).also(receipt="error", check_at=None)
        return Transition(message, {"receipt": "ok", "check_at": None})
    now, sent_at = run.clock.now(), _sent_at(message)
    if now >= sent_at + _KEPT_BY_EXPO:
        return Transition(message, {"receipt": "unknown", "check_at": None})
    again = now + max((now - sent_at) / 2, timedelta(seconds=1))  # a missing receipt proves nothing
    return Transition(message, {"check_at": min(again, sent_at + _KEPT_BY_EXPO)})


def _weigh(run: Run, judged: Sequence[Message]) -> None:
    dead = [message for message in judged if message.reason == PushError.DEVICE_NOT_REGISTERED]
    _retire(run, dead, Retirement.DEVICE_NOT_REGISTERED)
    run.db.counters.reset({message.fingerprint for message in judged if message.receipt == "ok"})
    if failures := countable(judged):
        latest = {message.fingerprint: message for message in failures}
        condemned = _condemned(run, run.db.counters.add(failures))
        _retire(run, [latest[count.fingerprint] for count in condemned], Retirement.REPEATED_FAILURES)


def _condemned(run: Run, counts: Sequence[FailureCount]) -> list[FailureCount]:
    devices = run.db.tokens.get_many((count.user_id, count.device_id) for count in counts).records
    live = {device.fingerprint: device for device in devices if device.active}
    run.db.counters.reset([count.fingerprint for count in counts if count.fingerprint not in live])
    condemned = [c for c in counts if c.fingerprint in live and c.condemns(live[c.fingerprint])]
    outages = {platform for platform in {count.platform for count in condemned} if _is_failing(run, platform)}
    return [count for count in condemned if count.platform not in outages]


def _is_failing(run: Run, platform: str | None) -> bool:
    """Sees an outage among devices that ring at different hours, and so never share a page."""
    failing = run.db.counters.count_failing(platform)
    return bool(failing) and is_outage(failing, run.db.tokens.count_active(platform, limit=2 * failing))


def _retire(run: Run, messages: Sequence[Message], reason: Retirement) -> None:
    run.tally.add(Metric.TOKENS_RETIRED, run.db.tokens.retire_after(messages, reason, run.clock.now()))
    run.db.counters.reset({message.fingerprint for message in messages})


def _sent_at(message: Message) -> datetime:
    return message.sent_at or message.scheduled_at
