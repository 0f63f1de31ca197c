"""Everything that is stored about a user, as JSON."""

from collections.abc import Sequence
from typing import Any

from daybell.accounts import messages
from daybell.accounts.users import read_user
from daybell.domain.occurrences.answers import AnswerState
from daybell.domain.record import Record
from daybell.domain.users.erasure import history_start
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.tags import dates_of
from daybell.domain.users.user import User
from daybell.exported import touched_defaults, with_public_slots
from daybell.stages.finish_erasures import without_erased_caregivers
from daybell.stages.invocation import Invocation
from daybell.views import FULL_PAGE_BYTES, bytes_in_a_response

_PER_READ = {"messages": 500, "notifications": 20, "watches": 500, "dayLogs": 20, "devices": 50}
"""This many of a list take about 1 MB at their largest."""

_WITH_SLOTS = {"messages", "watches", "dayLogs", "ledger", "deletedReminders"}

CURSOR_PATTERN = (
    rf"{messages.CURSOR_PATTERN}|^(notifications|watches|dayLogs):[0-9A-Za-z._/-]{{0,80}}$"
    r"|^devices:([0-9a-f]{2}){0,128}$"
)

_NOT_WITH_THE_USER = {
    "reminders": True,
    "overrides": True,
    "default_states": True,
    "defaults_version": True,
    "planned_version": True,
    "recount": True,
    "deleted_reminders": {"__all__": {"state": {"stored_marks"}}},
    "caregivers": {"__all__": {"after_erasure"}},
    "answerers": {"__all__": {"after_erasure"}},
}
"""Marks would fill a page. The day logs have their answers, and each reminder has its `done` and `skipped`."""

_Json = dict[str, Any]


def export_user(invocation: Invocation, user_id: str, cursor: str | None) -> _Json:
    """Every page has the user, reminders, listed devices and failure counts. `cursor` pages through the rest."""
    db, [user] = invocation.db, without_erased_caregivers(invocation, [read_user(invocation, user_id)])
    reminders = [
        _reminder(each) | ({"source": "default"} if each.label in user.default_labels else {})
        for each in user.reminders
    ]
    if user.unreadable_labels:
        reminders += db.users.unreadable_reminders(user_id)
    page: _Json = {name: [] for name in _PER_READ} | {
        "user": _user(user),
        "reminders": reminders,
        "devices": [_to_json(device) for device in db.devices.of_user(user_id)],
        "counters": [_to_json(count, "fingerprint") for count in db.failure_counts.of_user(user_id)],
    }
    return page | {"cursor": _fill(invocation, user, page, cursor or "")}


def _fill(invocation: Invocation, user: User, page: _Json, cursor: str) -> str | None:
    """Adds to the page's long lists until it is full, and returns the next cursor.

    A cursor names a list and a place in it. One for the messages is only the place.
    """
    name, _, after = cursor.rpartition(":")
    names, size, listed = list(_PER_READ), bytes_in_a_response(page), list(page["devices"])
    remaining = names[names.index(name or "messages") :]
    while True:
        items, next_place = _read(invocation, user, remaining[0], after)
        items = [item for item in items if item not in listed]
        items = with_public_slots(items) if remaining[0] in _WITH_SLOTS else items
        page[remaining[0]] += items
        size += bytes_in_a_response(items)
        after, remaining = next_place or "", remaining if next_place else remaining[1:]
        if not remaining:
            return None
        if items and size >= FULL_PAGE_BYTES:
            return after if remaining[0] == "messages" else f"{remaining[0]}:{after}"


def _read(invocation: Invocation, user: User, name: str, after: str) -> tuple[list[_Json], str | None]:
    """Returns part of a list, and the place to go on from unless that was all.

    A short part needn't be the last, as it leaves out what can't be read.
    """
    db, limit = invocation.db, _PER_READ[name]
    if name == "messages":
        found, place = messages.read_page(invocation, user.id, {}, after or None, limit, with_riders=True)
        return [_to_json(message, exclude={"watch_id", "joined_watch_ids"}) for message in found], place
    records: Sequence[tuple[str, Record]]
    if name == "notifications":
        records = [(each.label, each) for each in db.notifications.page(user.id, after, limit)]
    elif name == "watches":
        watches = db.watches.page(user.id, history_start(user.erased_at), after, limit)
        records = [(f"{each.local_date}/{each.label}", each) for each in watches]
    elif name == "dayLogs":
        logs = db.day_logs.page(user.id, after, limit)
        records = [(f"{each.local_date}/{each.label}", each) for each in logs]
    else:
        devices = db.devices.page(user.id, bytes.fromhex(after).decode(errors="replace"), limit)
        records = [(each.device_id.encode().hex(), each) for each in devices]
    return [_to_json(record) for _, record in records], max((place for place, _ in records), default=None)


def _user(user: User) -> _Json:
    """It has `todayVars` also after their date, for as long as they are stored."""
    today, stored = user.today_vars, _to_json(user, "userId", exclude=_NOT_WITH_THE_USER)
    stored |= {name: with_public_slots(stored[name]) for name in _WITH_SLOTS & stored.keys()}
    return stored | {
        "vars": user.variables,
        "tags": {name: str(began) for name, began in dates_of(user.tags).items()},
        "defaults": touched_defaults(user),
        "todayVars": today.variables if today else {},
        "todayDate": today and str(today.local_date),
    }


def _reminder(reminder: Reminder) -> _Json:
    state: _Json = with_public_slots(_to_json(reminder.state, exclude={"stored_marks"}))
    return (
        _to_json(reminder, exclude={"state"})
        | state
        | {
            "schedule": with_public_slots(_to_json(reminder.schedule)),
            "data": reminder.parsed_data,
            "vars": reminder.variables or None,
            "done": reminder.shown_marks(AnswerState.DONE),
            "skipped": reminder.shown_marks(AnswerState.SKIPPED),
        }
    )


def _to_json(record: Record, id_name: str = "id", exclude: Any = None) -> _Json:
    stored = record.model_dump(mode="json", exclude=exclude)
    return {id_name if name == "_id" else name: value for name, value in stored.items()}
