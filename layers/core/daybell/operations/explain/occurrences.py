"""Groups a user's messages by occurrence, and says in plain sentences what happened to each."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import TEST_LABEL, Status
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.providers import ON_THE_DEVICE, ProviderName, is_direct
from daybell.domain.record import Instant, Record
from daybell.domain.time.zones import to_wall
from daybell.operations.explain.reasons import explain_reason
from daybell.operations.phrases import counted, duration
from daybell.views import MessageView

_NOTICEABLY_LATE = timedelta(minutes=1)

_RECEIPT_SENTENCES = {
    "ok": "Apple or Google took it for delivery.",
    "unknown": "No receipt ever came, so whether Apple or Google took it isn't known.",
    None: "The receipt from Apple or Google hasn't been fetched yet.",
}
_ABOUT_ALARMS = {
    Kind.ALARMS_CHANGED: "a silent push, asking the app to renew its alarms",
    Kind.ALARMS_STALE: "a warning that an alarm is stale",
}
_RANG_AS_AN_ALARM = (
    "The device held it as an alarm, so no push was sent. A phone doesn't report whether an alarm has rung."
)


class ExplainedMessage(Record):
    message: MessageView
    explanation: str


class ExplainedOccurrence(Record):
    """One time that a reminder was due, with the message for each of the user's devices."""

    title: str
    scheduled_at: Instant
    local_time: str
    devices: list[ExplainedMessage]


class UserTime(NamedTuple):
    """Formats instants in the user's time zone."""

    zone: str
    now: datetime

    def format(self, instant: datetime) -> str:
        """Returns, for example, "Fri 15 Jan 12:30". The year is added if it isn't the current one."""
        wall = to_wall(instant, self.zone)
        year = "" if wall.year == to_wall(self.now, self.zone).year else f" {wall.year}"
        return f"{wall:%a %d %b}{year} {wall:%H:%M}"


def explain_occurrences(messages: Sequence[MessageView], user_time: UserTime) -> list[ExplainedOccurrence]:
    """Returns the occurrences of these messages, newest first."""
    ordered = sorted(
        sorted(messages, key=lambda message: message.device_id), key=_occurrence_key, reverse=True
    )
    return [_explain_occurrence(list(group), user_time) for _, group in groupby(ordered, _occurrence_key)]


def _occurrence_key(message: MessageView) -> tuple[datetime, bool, str, str, Kind, list[str]]:
    """An all-clear follows its alert, even when both are due at one instant."""
    is_all_clear = message.kind is Kind.ALL_CLEAR
    return message.scheduled_at, is_all_clear, message.label, message.slot, message.kind, message.labels or []


def _explain_occurrence(messages: Sequence[MessageView], user_time: UserTime) -> ExplainedOccurrence:
    first = messages[0]
    return ExplainedOccurrence(
        title=_title(first, user_time.zone),
        scheduled_at=first.scheduled_at,
        local_time=user_time.format(first.scheduled_at),
        devices=[
            ExplainedMessage(message=m, explanation=" ".join(_sentences(m, user_time))) for m in messages
        ],
    )


def _title(message: MessageView, zone: str) -> str:
    """Returns the label, and notes the kind, a reminder that was put off, or one whose own zone shows another time."""
    title = "a test" if message.label == TEST_LABEL else message.label
    if message.kind in _ABOUT_ALARMS:
        return _ABOUT_ALARMS[message.kind]
    if message.labels:
        title += f" ({', '.join(message.labels)})"
    if message.snooze_of:
        return f"{title}, snoozed from {message.slot}"
    match message.kind:
        case Kind.FOLLOW_UP:
            return f"{title}, follow-up to {message.slot}"
        case Kind.ESCALATION:
            return f"as a caregiver, about someone's {message.slot} reminder"
        case Kind.ALL_CLEAR:
            return f"as a caregiver, the all-clear for someone's {message.slot} reminder"
        case Kind.NOTIFICATION:
            return f"the {'broadcast' if message.broadcast else 'notification'} {title}"
    there = to_wall(message.scheduled_at, message.timezone)
    if message.kind is Kind.REMINDER and f"{there:%H:%M}" != message.slot[:5]:
        return f"{title}, moved from {message.slot}"
    elsewhere = there != to_wall(message.scheduled_at, zone)
    return f"{title} ({there:%H:%M} in {message.timezone})" if elsewhere else title


def _sentences(message: MessageView, user_time: UserTime) -> Iterator[str]:
    yield from _outcome_sentences(message, user_time)
    if message.channel_blocked:
        yield "The device had reported this kind of notification as switched off, so it may not have been shown."
    if message.last_error and (message.attempts > 1 or message.status is not Status.SUCCESS):
        yield f"It was tried {counted(message.attempts, 'time')}. The last setback:"
        yield explain_reason(message.last_error)
    if message.opened_at:
        yield f"It was opened on {user_time.format(message.opened_at)}, so it did arrive."


def _outcome_sentences(message: MessageView, user_time: UserTime) -> list[str]:
    why, waited = _why(message), user_time.now - message.scheduled_at
    match message.status:
        case Status.PENDING if waited > _NOTICEABLY_LATE:
            return [f"Still waiting to be sent, {duration(waited)} after its time."]
        case Status.PENDING:
            return ["Waiting to be sent."]
        case Status.SENDING:
            return ["Being sent now."]
        case Status.SUCCESS if message.provider == ON_THE_DEVICE:
            return [_RANG_AS_AN_ALARM]
        case Status.SUCCESS if is_direct(message.provider):  # Apple and Google give no receipt.
            return [_accepted_sentence(message, user_time.zone)]
        case Status.SUCCESS:
            return [_accepted_sentence(message, user_time.zone), _RECEIPT_SENTENCES[message.receipt]]
        case Status.MISSED:
            return ["Not sent.", why]
    if message.reason == Reason.UNCONFIRMED:
        return [why]
    if message.receipt:
        return [_accepted_sentence(message, user_time.zone), "It wasn't delivered.", why]
    direct = message.provider if is_direct(message.provider) else None
    return [f"Not delivered by {direct.shown}." if direct else "Not delivered.", why]


def _why(message: MessageView) -> str:
    if message.kind in _ABOUT_ALARMS and message.reason == Reason.CANCELLED:
        return "It was no longer needed, as when the app has renewed its alarms by then."
    return explain_reason(message.reason or "")


def _accepted_sentence(message: MessageView, zone: str) -> str:
    sent_at = message.sent_at or message.scheduled_at
    late = sent_at - message.scheduled_at
    lateness = f", {duration(late)} late" if late > _NOTICEABLY_LATE else ""
    direct: dict[str, str] = {ProviderName.APNS: "Apple (APNs)", ProviderName.FCM: "Google (FCM)"}
    who = direct.get(message.provider or ProviderName.EXPO, "The push service")
    return f"{who} accepted it at {to_wall(sent_at, zone):%H:%M:%S}{lateness}."
