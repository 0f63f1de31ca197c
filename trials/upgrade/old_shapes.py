"""Finds the documents that are still stored as a release wrote them. It doesn't use the migration's own queries."""

from typing import Any

from trials.upgrade.kinds import Db

_PRESENT, _ABSENT = {"$exists": True}, {"$exists": False}

OLD_SHAPES: dict[str, list[dict[str, Any]]] = {
    "NotificationUser": [
        {"reminderAdditions": _PRESENT},
        {"unfiledAnswers": _PRESENT},
        {"ledger.turns": _PRESENT},
        {"locale": _PRESENT, "localeChosen": _ABSENT},
        *({f"reminders.{name}": _PRESENT} for name in ("since", "done")),
        *({f"deletedReminders.{name}": _PRESENT} for name in ("edits", "done", "skipped")),
    ],
    "NotificationMessage": [
        {"test": _PRESENT},
        {"kind": _ABSENT},
        {"kind": {"$in": ["test", "notification"]}, "nonce": _ABSENT},
        {"kind": {"$nin": ["reminder", "snooze"]}, "serial": {"$gt": 0}},
    ],
    "NotificationRequest": [{"content.schedule": _PRESENT}, {"serial": _PRESENT}],
    "NotificationLog": [
        {"localDate": _PRESENT, "changes": _ABSENT, "tallies": _ABSENT, "shownLater": _ABSENT}
    ],
}


def count_old_shapes(db: Db) -> dict[str, int]:
    """Returns the count for each collection that has any."""
    counts = {name: db[name].count_documents({"$or": queries}) for name, queries in OLD_SHAPES.items()}
    return {name: count for name, count in counts.items() if count}


def stored_version(db: Db) -> int:
    return int((db["NotificationControl"].find_one({"_id": "schema"}) or {}).get("version", 0))


def left_to_migrate(db: Db) -> list[str]:
    """Describes what shows that the migration to format 2 is unfinished."""
    left = [f"{count:,} in {name} have an old shape" for name, count in count_old_shapes(db).items()]
    return left + ([] if stored_version(db) == 2 else [f"the version is {stored_version(db)}"])
