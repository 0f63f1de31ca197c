"""Stores what reminders have gained since the first release where that release can't damage it.

aa3c4bb erases any field of a reminder that it doesn't know. It would ring a cycle on its days off, and an interval
would make the whole user unreadable to it. So the array `reminders` holds only what it understands, and the rest is
in the user's `reminderAdditions`, which it leaves alone. A schedule that it can't follow is stored there too, behind
a stand-in that never rings.
"""

from typing import Any

from daybell.adapters.mongo.documents import Document

FIELD = "reminderAdditions"

_OF_A_REMINDER = (
    "vars",
    "pause",
    "edits",
    "skipped",
    "followUp",
    "followsUpSince",
    "escalateAfterMinutes",
    "escalatesSince",
)
_OF_A_SCHEDULE = {"weekdayTimes", "cycle", "rrule", "intervalMinutes"}
_STAND_IN = {"at": "1970-01-01T00:00"}
_KEY = ("label", "since")
"""An addition belongs to the reminder only while both match. If aa3c4bb replaces the schedule, `since` changes."""


def split(user: Document, stored: Document) -> Document:
    """Returns a user's document as it is stored. `stored` is the one that it replaces, or is empty."""
    entries, additions, before = [], [], _by_label(stored)
    for entry in user["reminders"]:
        # An entry that can't be read may have such fields in the array itself, and is left as it is.
        if (own := _addition(entry, before)) and (
            entry["label"] in before or entry not in stored.get("reminders", ())
        ):
            additions.append(own | {name: entry.get(name) for name in _KEY})
            stand_in = {"schedule": _STAND_IN} if "schedule" in own else {}
            entry = {name: value for name, value in entry.items() if name not in own} | stand_in
        entries.append(entry)
    return user | {"reminders": entries} | ({FIELD: additions} if additions else {})


def join(stored: Document) -> Document:
    """Returns a stored user with each addition back in its reminder."""
    if FIELD not in stored or not isinstance(stored.get("reminders"), list):
        return stored
    additions = _by_label(stored)
    return stored | {"reminders": [_joined(entry, additions) for entry in stored["reminders"]]}


def label_of(entry: Any) -> str | None:
    """Returns None for an entry that is too damaged to have a label."""
    label = entry.get("label") if isinstance(entry, dict) else None
    return label if isinstance(label, str) else None


def _joined(entry: Any, additions: dict[str, Document]) -> Any:
    if label_of(entry) is None:
        return entry
    addition = additions.get(entry["label"])
    return entry | addition if addition and addition.get("since") == entry.get("since") else entry


def _addition(entry: Any, before: dict[str, Document]) -> Document:
    """Returns an entry's additions. A field that a later release has stored among them stays there."""
    if label_of(entry) is None:
        return {}
    names = {*_OF_A_REMINDER, *before.get(entry["label"], ())} - {*_KEY, "schedule"}
    if isinstance(schedule := entry.get("schedule"), dict) and schedule.keys() & _OF_A_SCHEDULE:
        names.add("schedule")
    return {name: value for name, value in entry.items() if name in names}


def _by_label(stored: Document) -> dict[str, Document]:
    additions = stored.get(FIELD)
    return {
        each["label"]: each
        for each in (additions if isinstance(additions, list) else ())
        if label_of(each) is not None
    }
