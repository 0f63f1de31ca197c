"""Formats the entries of a simulation's timeline, one line each, in the local time of the entry's user."""

from datetime import datetime

from rich.text import Text

from daybell.cli.common import printable
from daybell.domain.messages.kinds import Kind
from daybell.domain.providers import ProviderName
from daybell.domain.time.zones import load_zone
from daybell.local.simulate.timeline import (
    Armed,
    PhoneChanged,
    Published,
    Pushed,
    Rang,
    Response,
    Retired,
    Shown,
    TimelineEntry,
    Uninstalled,
    Unsent,
    Woken,
)
from daybell.operations.explain.reasons import explain_reason
from daybell.operations.phrases import counted

_NOTES = {Kind.SNOOZE: ", snoozed,", Kind.FOLLOW_UP: ", follow-up,", Kind.ALL_CLEAR: ", all-clear,"}
_OFFLINE = ", which is offline"


def line(entry: TimelineEntry, user_width: int) -> Text:
    kind, style, words = _kind_style_and_words(entry)
    local = _local(entry.at, entry)
    offset = f"{local:%z}"
    return Text.assemble(
        f"{local:%a %Y-%m-%d %H:%M} ",
        (f"{offset[:3]}:{offset[3:5]}  ", "dim"),
        f"{printable(entry.user_id or '-'):{user_width}}  ",
        (f"{kind:8} ", style),
        printable(words),
    )


def _kind_style_and_words(entry: TimelineEntry) -> tuple[str, str, str]:  # noqa: C901
    match entry:
        case Response():
            style = "dim" if entry.status < 400 else "red"
            return f"step {entry.step}", style, _with_note(entry.note, _request_and_status(entry))
        case Uninstalled():
            return f"step {entry.step}", "dim", _with_note(entry.note, f"app removed from {entry.device_id}")
        case PhoneChanged():
            return f"step {entry.step}", "dim", _with_note(entry.note, _state(entry))
        case Armed():
            return "armed", "dim", _armed(entry)
        case Woken():
            return "silent", "dim", f"{entry.kind} to {entry.device_id}{_OFFLINE * entry.offline}"
        case Rang():
            return "alarm", "green", f"{_occurrence(entry, 'on')}: {_text(entry)}"
        case Pushed():
            return "push", "green", f"{_occurrence(entry)}{_delivery(entry)}: {_text(entry)}"
        case Unsent():
            return entry.type, "yellow", f"{_occurrence(entry)}: {_reason(entry.reason)}"
        case Retired():
            return "retired", "red", f"{entry.device_id} gets no more pushes ({entry.reason})"
        case Published():
            return "event", "cyan", _event(entry)


def _state(phone: PhoneChanged) -> str:
    return f"{phone.device_id} is {'online' if phone.online else 'offline'}{', with alarms' * phone.alarms}"


def _armed(armed: Armed) -> str:
    until = f", until {_local(armed.until, armed):%a %H:%M}" if armed.until else ""
    return f"{armed.device_id} holds {counted(armed.count, 'alarm')}{until}"


def _local(instant: datetime, entry: TimelineEntry) -> datetime:
    return instant.astimezone(load_zone(entry.timezone or "UTC"))


def _event(published: Published) -> str:
    event, parts = published.event, ("type", "label", "slot", "deviceId", "reason", "caregiverId")
    words = [str(event[part]) for part in parts if part in event]
    if isinstance(fields := event.get("fields"), list):
        words.append(f"({', '.join(fields)})")
    return " ".join([*words, f"by {event['answeredBy']}"] if "answeredBy" in event else words)


def _request_and_status(response: Response) -> str:
    path = response.path.removeprefix(f"/v1/users/{response.user_id}") or response.path
    problem = f" {response.body['detail']}" if response.status >= 400 else ""
    return f"{response.method} {path} -> {response.status}{problem}"


def _with_note(note: str | None, words: str) -> str:
    return f"{note} ({words})" if note else words


def _occurrence(entry: Shown | Unsent, preposition: str = "to") -> str:
    note = ", snoozed," if entry.snooze_of else _NOTES.get(entry.kind, "")
    members = f" ({', '.join(entry.labels)})" if entry.labels else ""
    return f"{entry.label} {entry.slot}{members}{note} {preposition} {entry.device_id}"


def _text(push: Shown) -> str:
    """Shows the title, and also the body if doses or a group's members are in it."""
    lines = (push.body or "").splitlines() if push.labels or push.has_dose else []
    return " | ".join(filter(None, [push.title, *lines]))


def _delivery(push: Pushed) -> str:
    provider = "" if push.provider is ProviderName.EXPO else f" by {push.provider}"
    return provider + (", on a blocked channel" if push.channel_blocked else "") + _OFFLINE * push.offline


def _reason(reason: str) -> str:
    return f"{explain_reason(reason)} ({reason})"
