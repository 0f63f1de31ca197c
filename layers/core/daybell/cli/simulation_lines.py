"""Formats the entries of a simulation's timeline, one line each, in the local time of the entry's user."""

from rich.text import Text

from daybell.cli.common import printable
from daybell.domain.messages.kinds import Kind
from daybell.domain.providers import ProviderName
from daybell.domain.time.zones import load_zone
from daybell.local.simulate.timeline import (
    Published,
    Pushed,
    Response,
    Retired,
    TimelineEntry,
    Uninstalled,
    Unsent,
)
from daybell.operations.explain.reasons import explain_reason

_NOTES = {Kind.FOLLOW_UP: ", follow-up,", Kind.ALL_CLEAR: ", all-clear,"}


def line(entry: TimelineEntry, user_width: int) -> Text:
    kind, style, words = _kind_style_and_words(entry)
    local = entry.at.astimezone(load_zone(entry.timezone or "UTC"))
    offset = f"{local:%z}"
    return Text.assemble(
        f"{local:%a %Y-%m-%d %H:%M} ",
        (f"{offset[:3]}:{offset[3:5]}  ", "dim"),
        f"{printable(entry.user_id or '-'):{user_width}}  ",
        (f"{kind:8} ", style),
        printable(words),
    )


def _kind_style_and_words(entry: TimelineEntry) -> tuple[str, str, str]:
    match entry:
        case Response():
            style = "dim" if entry.status < 400 else "red"
            return f"step {entry.step}", style, _with_note(entry.note, _request_and_status(entry))
        case Uninstalled():
            return f"step {entry.step}", "dim", _with_note(entry.note, f"app removed from {entry.device_id}")
        case Pushed():
            return "push", "green", f"{_occurrence(entry)}{_delivery(entry)}: {_text(entry)}"
        case Unsent():
            return entry.type, "yellow", f"{_occurrence(entry)}: {_reason(entry.reason)}"
        case Retired():
            return "retired", "red", f"{entry.device_id} gets no more pushes ({entry.reason})"
        case Published():
            return "event", "cyan", _event(entry)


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


def _occurrence(entry: Pushed | Unsent) -> str:
    note = ", snoozed," if entry.snooze_of else _NOTES.get(entry.kind, "")
    members = f" ({', '.join(entry.labels)})" if entry.labels else ""
    return f"{entry.label} {entry.slot}{members}{note} to {entry.device_id}"


def _text(push: Pushed) -> str:
    """Shows the title, and also the body if doses or a group's members are in it."""
    lines = (push.body or "").splitlines() if push.labels or push.has_dose else []
    return " | ".join(filter(None, [push.title, *lines]))


def _delivery(push: Pushed) -> str:
    provider = "" if push.provider is ProviderName.EXPO else f" by {push.provider}"
    return provider + (", on a blocked channel" if push.channel_blocked else "")


def _reason(reason: str) -> str:
    return f"{explain_reason(reason)} ({reason})"
