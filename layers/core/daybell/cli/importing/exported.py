"""Reads what Daybell itself wrote: a line of `daybell export`, or the answer of `GET /export`.

Its values are taken as they are. In another system's file, the title NULL or the id 1E+5 would be a sign of damage.
"""

import json
from contextlib import suppress
from typing import Any

from daybell.cli.importing.fields import Values
from daybell.cli.importing.row import Row, SharedItem
from daybell.domain.occurrences.reminder_state import ReminderState
from daybell.domain.users.shared import SharedKind
from daybell.views import EXPORT_FORMAT

_ONE_USERS_EXPORT = {"user", "reminders", "devices", "counters", "messages"}
_BOOKKEEPING = {
    "user": {
        "revision",
        "rescheduledAt",
        "ledger",
        "imported",
        "cursor",
        "plannedAt",
        "tzdata",
        "deletedReminders",
        "unfiledAnswers",
        "notifiesUntil",
        "backdatedPauses",
    },
    "devices": {"userId", "fingerprint", "nativeFingerprint", "activeSince", "project"},
    "reminders": {field.alias or name for name, field in ReminderState.model_fields.items()},
}
"""What `GET /export` shows of Daybell's own records, and an import makes anew."""


def read_exported(line: int, text: str) -> Row | None:
    """Returns None for any other document."""
    if EXPORT_FORMAT not in text and '"counters"' not in text:
        return None
    with suppress(ValueError, RecursionError):
        match document := json.loads(text):
            case {"user": dict(user)} if document.keys() >= _ONE_USERS_EXPORT:
                lists = {"devices": document["devices"], "reminders": _own(document["reminders"])}
                flat = {"format": EXPORT_FORMAT} | user | lists
                return _row(line, json.dumps(flat, ensure_ascii=False), flat)
            case {"format": marker, "shared": kind} if marker == EXPORT_FORMAT:
                if kind not in list(SharedKind):
                    return Row(line, [text], error=f"shared: must be one of {', '.join(SharedKind)}")
                item = SharedItem(SharedKind(kind), document.get("name"), document.get("body"))
                return Row(line, [text], is_exported=True, shared=item)
            case {"format": marker} if marker == EXPORT_FORMAT:
                return _with_history(line, document) if "history" in document else _row(line, text, document)
    return None


def history_line(heading: dict[str, Any], day: Any) -> str:
    """Returns a line that brings one day of a user's history, for the rejected rows."""
    others = {name: value for name, value in heading.items() if name != "userId"}
    history = others | {"days": [] if day is None else [day]}
    return json.dumps(
        {"format": EXPORT_FORMAT, "userId": heading["userId"], "history": history}, ensure_ascii=False
    )


def _with_history(line: int, document: dict[str, Any]) -> Row:
    history = document["history"]
    if not (isinstance(history, dict) and isinstance(history.get("days", []), list)):
        text = json.dumps(document, ensure_ascii=False)
        return Row(line, [text], error="history: must be an object with a list of days")
    del document["history"]
    row = _row(line, json.dumps(document, ensure_ascii=False), document)
    row.history = history
    return row


def _own(reminders: Any) -> Any:
    """Leaves out the defaults. The user's `defaults` say what they have made of those."""
    if not isinstance(reminders, list):
        return reminders
    return [each for each in reminders if not (isinstance(each, dict) and each.get("source") == "default")]


def _row(line: int, text: str, document: dict[str, Any]) -> Row:
    row = Row(line, [text], is_exported=True)
    user_id, devices, reminders, defaults, _ = (
        document.pop(name, None) for name in ("userId", "devices", "reminders", "defaults", "format")
    )
    if not isinstance(user_id, str):
        row.error = "userId: missing"
        return row
    if isinstance(pause := document.get("pause"), dict) and not any(pause.values()):
        document["pause"] = [pause]  # It has no dates, and as an object a PATCH would take it for no pause.
    row.user_id, row.user = user_id, _values(document, "user")
    for name, items, parsed in (
        ("devices", devices or [], row.devices),
        ("reminders", reminders or [], row.reminders),
        ("defaults", defaults or [], row.reminders),
    ):
        if isinstance(items, list) and all(isinstance(item, dict) for item in items):
            parsed += [_values(item, name) for item in items]
        else:
            row.error = f"{name}: must be a list of objects"
    return row


def _values(members: dict[str, Any], part: str) -> Values:
    given = members | {"source": "default"} if part == "defaults" else members
    return {
        (name,): value
        for name, value in given.items()
        if value is not None and name not in _BOOKKEEPING.get(part, ())
    }
