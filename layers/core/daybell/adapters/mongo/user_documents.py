"""Converts between a User and its document.

A user's reminders are one array, which every edit writes whole. A reminder that can't be read must survive that.
"""

import json
from collections.abc import Iterable
from typing import Any

from bson import json_util
from pydantic import ValidationError

from daybell.adapters.mongo.damage import QueryResult, read_all, read_one
from daybell.adapters.mongo.documents import Document, to_document
from daybell.adapters.mongo.format_2 import RETIRED_USER_FIELDS, upgrade_user
from daybell.adapters.mongo.shared import SharedStore
from daybell.domain.errors import CorruptError
from daybell.domain.users.following import with_defaults, without_defaults
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.shared import NOTHING_SHARED, Shared
from daybell.domain.users.user import NO_LABEL, User

_NOT_EDITABLE = {
    "id",
    "unreadable_labels",
    "send_state",
    "cursor",
    "kept_cursors",
    "planned_at",
    "planned_version",
    "shared",
    "default_labels",
    "tzdata",
    "set_aside_at",
    "notifies_until",
    "alarms_until",
    "erased_at",
}
_EDITABLE = [field.alias or name for name, field in User.model_fields.items() if name not in _NOT_EDITABLE]


def read_users(documents: Iterable[Document], shared: SharedStore) -> QueryResult[User]:
    """Reads users with their defaults. Those are read second, so they are never older than a user's states."""
    documents = list(documents)
    latest = shared.get() if documents else NOTHING_SHARED
    return read_all("user", lambda document: with_defaults(parse_user(document), latest), documents)


class UserAsRead:
    """A user's document, or the lack of one. Whoever uses it chooses how recent the defaults must be."""

    def __init__(self, document: Document | None, shared: SharedStore) -> None:
        self._document, self._shared = document, shared
        self.stored = read_one("user", parse_user, document)
        """Without their defaults."""

    def with_latest_defaults(self) -> User | None:
        return self.stored and self._with(self.stored, self._shared.get())

    def with_known_defaults(self) -> User | None:
        """Spares a query. The defaults may be out of date, but are no older than the user's last write or plan.

        That is safe for planning and for a write, since each records the version that it read.
        """
        if not (user := self.stored):
            return None
        return self._with(user, self._shared.at_least(max(user.defaults_version, user.planned_version)))

    def with_defaults_for(self, label: str) -> User | None:
        """Takes the latest only if the label may be a default's."""
        is_own = self.stored and self.stored.has_reminder(label)
        return self.with_known_defaults() if is_own else self.with_latest_defaults()

    def _with(self, user: User, shared: Shared) -> User | None:
        """A damaged override shows only here, when it is applied."""
        return read_one("user", lambda _: with_defaults(user, shared), self._document)


def user_document(user: User) -> Document:
    return to_document(without_defaults(user))


def parse_user(document: Document) -> User:
    """Reads a user as stored. A reminder that can't be read is left out, and named in `unreadable_labels`."""
    document = upgrade_user(document)
    if not document.keys().isdisjoint(RETIRED_USER_FIELDS):
        raise CorruptError("a stored user can't be upgraded")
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


def editable_fields(user: User, stored: Document | None) -> Document:
    """Returns the fields that an edit writes, with None for those to remove.

    If the user has unreadable reminders, pass the document as it is now. They may have been repaired meanwhile.
    """
    document = user_document(user)
    if stored:
        document["reminders"] = [
            *document["reminders"],
            *(
                entry
                for entry in upgrade_user(stored)["reminders"]
                if _label(entry) in user.unreadable_labels
                and not (user.find(_label(entry)) and _parse_reminder(entry, stored.get("timezone")))
            ),
        ]
    return {name: document.get(name) for name in (*_EDITABLE, *RETIRED_USER_FIELDS)}


def unreadable_reminders_as_json(stored: Document) -> list[dict[str, Any]]:
    return [
        {"label": _label(entry), "unreadable": json.loads(json_util.dumps(entry))}
        for entry in upgrade_user(stored).get("reminders", ())
        if not _parse_reminder(entry, stored.get("timezone"))
    ]


def _parse_reminder(entry: Any, users_zone: str | None) -> Reminder | None:
    try:
        reminder = Reminder.model_validate(entry)
    except ValidationError:
        return None
    return reminder if reminder.timezone or users_zone else None


def _label(entry: Any) -> str:
    label = entry.get("label") if isinstance(entry, dict) else None
    return label if isinstance(label, str) else NO_LABEL
