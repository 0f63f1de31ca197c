"""Everything that is stored about a user, as JSON."""

from typing import Any

from pydantic_core import to_jsonable_python

from daybell.accounts.messages import read_page
from daybell.accounts.users import read_user
from daybell.domain.record import Record
from daybell.stages.invocation import Invocation

_MESSAGES_PER_PAGE = 4000
"""At under 1.5 KB each, they fit the 6 MB that Lambda allows for a response."""


def export_user(invocation: Invocation, user_id: str, cursor: str | None) -> dict[str, Any]:
    """Every page has the user, reminders, devices and failure counts. `cursor` pages through the messages."""
    db, user = invocation.db, read_user(invocation, user_id)
    messages, next_cursor = read_page(invocation, user_id, {}, cursor, _MESSAGES_PER_PAGE)
    reminders = [
        _to_json(reminder)
        | {"data": reminder.parsed_data, "vars": reminder.variables or None, "done": reminder.all_marks}
        for reminder in user.reminders
    ]
    if user.unreadable_labels:
        reminders += db.users.unreadable_reminders(user_id)
    return {
        "user": _to_json(user, "userId", exclude={"reminders"}) | {"vars": user.variables},
        "reminders": reminders,
        "devices": [_to_json(device) for device in db.devices.of_user(user_id)],
        "counters": [_to_json(count, "fingerprint") for count in db.failure_counts.of_user(user_id)],
        "messages": [_to_json(message) for message in messages],
        "cursor": next_cursor,
    }


def _to_json(record: Record, id_name: str = "id", exclude: set[str] | None = None) -> dict[str, Any]:
    # A field that a later release has added can hold any of MongoDB's types.
    stored = to_jsonable_python(record.model_dump(exclude=exclude), bytes_mode="base64", fallback=str)
    return {id_name if name == "_id" else name: value for name, value in stored.items()}
