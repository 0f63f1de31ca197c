"""What happened to a user's messages, in sentences that support can pass on."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from daybell.api.models.views import MessageView
from daybell.domain.messages.message import TEST_LABEL, Reason, Status
from daybell.domain.record import Instant, Record
from daybell.domain.time.zones import to_wall
from daybell.operations.explain.reasons import explain_reason
from daybell.operations.phrases import counted, duration

_NOTICEABLY_LATE = timedelta(minutes=1)

_RECEIPTS = {
    "ok": "Apple or Google took it for delivery.",
    "unknown": "No receipt ever came, so whether Apple or Google took it isn't known.",
    None: "The receipt from Apple or Google hasn't been fetched yet.",
}


class Told(Record):
    message: MessageView
    explanation: str


class Occurrence(Record):
    title: str
    scheduled_at: Instant
    local_time: str
    devices: list[Told]


class Viewpoint(NamedTuple):
    """Where and when the story is told."""

    zone: str
    now: datetime

    def local(self, instant: datetime) -> str:
        wall = to_wall(instant, self.zone)
        year = "" if wall.year == to_wall(self.now, self.zone).year else f" {wall.year}"
        return f"{wall:%a %d %b}{year} {wall:%H:%M}"


def occurrences(messages: Sequence[MessageView], view: Viewpoint) -> list[Occurrence]:
    """Newest first."""
    ordered = sorted(sorted(messages, key=lambda message: message.device_id), key=_occurrence, reverse=True)
    return [_told(list(group), view) for _, group in groupby(ordered, _occurrence)]


def _occurrence(message: MessageView) -> tuple[datetime, str, str, bool]:
    return message.scheduled_at, message.label, message.slot, bool(message.snooze_of)


def _told(messages: Sequence[MessageView], view: Viewpoint) -> Occurrence:
    first = messages[0]
    return Occurrence(
        title=_title(first, view.zone),
        scheduled_at=first.scheduled_at,
        local_time=view.local(first.scheduled_at),
        devices=[Told(message=m, explanation=" ".join(_sentences(m, view))) for m in messages],
    )


def _title(message: MessageView, zone: str) -> str:
    title = "a test" if message.label == TEST_LABEL else message.label
    if message.snooze_of:
        return f"{title}, snoozed from {message.slot}"
    there = to_wall(message.scheduled_at, message.timezone)
    elsewhere = there != to_wall(message.scheduled_at, zone)
    return f"{title} ({there:%H:%M} in {message.timezone})" if elsewhere else title


def _sentences(message: MessageView, view: Viewpoint) -> Iterator[str]:
    yield from _outcome(message, view)
    if message.last_error and (message.attempts > 1 or message.status is not Status.SUCCESS):
        yield f"It was tried {counted(message.attempts, 'time')}. The last setback:"
        yield explain_reason(message.last_error)
    if message.opened_at:
        yield f"It was opened on {view.local(message.opened_at)}, so it did arrive."


def _outcome(message: MessageView, view: Viewpoint) -> list[str]:
    why, waited = explain_reason(message.reason or ""), view.now - message.scheduled_at
    match message.status:
        case Status.PENDING if waited > _NOTICEABLY_LATE:
            return [f"Still waiting to be sent, {duration(waited)} after its time."]
        case Status.PENDING:
            return ["Waiting to be sent."]
        case Status.SENDING:
            return ["Being sent now."]
        case Status.SUCCESS:
            return [_sent(message, view.zone), _RECEIPTS[message.receipt]]
        case Status.MISSED:
            return ["Not sent.", why]
    if message.reason == Reason.UNCONFIRMED:
        return [why]
    if message.receipt:
        return [_sent(message, view.zone), "It wasn't delivered.", why]
    return ["Not delivered.", why]


def _sent(message: MessageView, zone: str) -> str:
    sent_at = message.sent_at or message.scheduled_at
    late = sent_at - message.scheduled_at
    lateness = f", {duration(late)} late" if late > _NOTICEABLY_LATE else ""
    return f"The push service accepted it at {to_wall(sent_at, zone):%H:%M:%S}{lateness}."
