"""Converts between a User and its document, without damaging what this release doesn't understand.

A user's reminders are one array, which every edit writes whole. Two things in it must survive that: a reminder
that can't be read, and a field that a later release has added.
"""

import json
from typing import Any

from bson import json_util
from pydantic import ValidationError

from daybell.adapters.mongo import additions
from daybell.adapters.mongo.documents import Document, to_document, unknown_fields
from daybell.domain.time.pause import Pause
from daybell.domain.time.quiet_hours import QuietHours
from daybell.domain.time.schedule import Schedule
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.user import NO_LABEL, User

_NOT_EDITABLE = {
    "id",
    "unreadable_labels",
    "send_state",
    "cursor",
    "tzdata",
    "set_aside_at",
    "notifies_until",
}


def parse_user(document: Document) -> User:
    """Reads a user. A reminder that can't be read is left out, and named in `unreadable_labels`."""
    document = additions.join(document)
    try:
        return User.model_validate(document)
    except ValidationError:
        if not isinstance(entries := document.get("reminders"), list):
            raise
    user = User.model_validate(document | {"reminders": []})
    reminders = [_parse_reminder(entry, user.timezone) for entry in entries]
    unreadable = [_label(entry) for entry, reminder in zip(entries, reminders, strict=True) if not reminder]
    return user.model_copy(
        update={"reminders": tuple(filter(None, reminders)), "unreadable_labels": tuple(unreadable)}
    )


def new_document(user: User) -> Document:
    return additions.split(to_document(user), {})


def editable_fields(user: User, stored: Document) -> Document:
    """Returns the fields that an edit writes, with None for those to remove. `stored` is the document before it."""
    document = to_document(user)
    readable, unreadable = _split_reminders(stored)
    document["reminders"] = [
        *(_keeping_unknown(reminder, readable.get(reminder["label"])) for reminder in document["reminders"]),
        *(entry for entry in unreadable if _label(entry) in user.unreadable_labels),
        # One that has been repaired since the user was read.
        *(
            entry
            for label, entry in readable.items()
            if label in user.unreadable_labels and not user.find(label)
        ),
    ]
    for name, kind in (("quietHours", QuietHours), ("pause", Pause)):
        if name in document:
            document[name] |= unknown_fields(kind, stored.get(name) or {})
    document = additions.split(document, stored)
    names = (field.alias or name for name, field in User.model_fields.items() if name not in _NOT_EDITABLE)
    return {name: document.get(name) for name in (*names, additions.FIELD)}


def unreadable_reminders_as_json(stored: Document) -> list[dict[str, Any]]:
    _, entries = _split_reminders(stored)
    return [{"label": _label(entry), "unreadable": json.loads(json_util.dumps(entry))} for entry in entries]


def _keeping_unknown(reminder: Document, stored: Document | None) -> Document:
    if stored is None:
        return reminder
    schedule = reminder["schedule"] | unknown_fields(Schedule, stored["schedule"])
    return reminder | unknown_fields(Reminder, stored) | {"schedule": schedule}


def _split_reminders(stored: Document) -> tuple[dict[str, Document], list[Any]]:
    """Returns the entries that can be read, by label, and the others."""
    readable, unreadable = {}, []
    for entry in additions.join(stored).get("reminders", ()):
        if reminder := _parse_reminder(entry, stored.get("timezone")):
            readable[reminder.label] = entry
        else:
            unreadable.append(entry)
    return readable, unreadable


def _parse_reminder(entry: Any, users_zone: str | None) -> Reminder | None:
    try:
        reminder = Reminder.model_validate(entry)
    except ValidationError:
        return None
    return reminder if reminder.timezone or users_zone else None


def _label(entry: Any) -> str:
    label = additions.label_of(entry)
    return NO_LABEL if label is None else label
