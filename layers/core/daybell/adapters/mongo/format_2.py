"""Upgrades a document of format 1 or 1.1 to format 2. The models know only format 2.

Each function runs whenever a document is read, and returns one of format 2 as it is. The sweeper stores the results.
A query sees the stored document, so no field that a query uses has changed its name or meaning. Watches and
frames are the same in both formats.

Damage never raises here. A part that can't be upgraded stays as it is, and is then found to be unreadable.
"""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from daybell.adapters.mongo.documents import Collection, Document

RETIRED_USER_FIELDS = ("reminderAdditions", "unfiledAnswers")

RETIRED_INDEXES = (("NotificationMessage", "by_date"), ("NotificationWatch", "by_date"))
"""By collection and name. `by_occurrence` and `by_label` begin with the same fields, and serve their queries."""

_DAMAGE = (AttributeError, KeyError, TypeError, ValueError, PydanticSerializationError)
_STATE_FIELDS = ("since", "followsUpSince", "escalatesSince", "edits")
_NOT_CONTENT = {"label", "schedule", "since", "done", "enabled"}
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)


def upgrade_message(message: Document) -> Document:
    """`test` becomes `kind`. `serial` stays only where it counts snoozes."""
    if "test" not in message:
        return message
    new = {name: value for name, value in message.items() if name != "test"}
    kind = new.setdefault(
        "kind", "test" if message["test"] else "snooze" if message.get("serial") else "reminder"
    )
    if kind not in ("reminder", "snooze"):
        serial = new.pop("serial", None)
        new |= {} if kind == "follow_up" else {"nonce": serial}
    if message.get("attempts"):
        new.setdefault("provider", "expo")
    if message.get("snoozeOf"):
        new.setdefault("presses", [message["snoozeOf"]])
    return new


def upgrade_notification(request: Document) -> Document:
    """Its content was a reminder with a schedule in 1970."""
    if "serial" not in request:
        return request
    new = {name: value for name, value in request.items() if name != "serial"}
    if not (isinstance(content := request.get("content"), dict) and "label" in content):
        return new  # A write has replaced all else.
    return new | {
        "label": content.get("label"),
        "nonce": request.get("serial"),
        "content": {name: value for name, value in content.items() if name not in _NOT_CONTENT},
    }


def upgrade_device(device: Document) -> Document:
    """Retires an iPhone that has only a token from FCM. Only the sweeper calls this, and no push goes there before."""
    match device:
        case {"active": True, "platform": "ios", "native": {"provider": "fcm"}, "lastSeenAt": seen}:
            if "token" not in device:
                return device | {"active": False, "retiredAt": seen, "retiredReason": "unusable_token"}
    return device


def upgrade_day_log(log: Document) -> Document:
    """Has the reports count it. Only the sweeper calls this: adherence works out a log that has no tallies."""
    if "localDate" not in log or log.get("linked"):
        return log
    is_linked = False
    with suppress(*_DAMAGE):
        replaced = (name for each in log["outcomes"].values() for name in each.get("replaces", ()))
        is_linked = any(not name.startswith(log["localDate"]) for name in replaced)
    if is_linked:  # Even if it has been counted, as that was without the dates beside it.
        return {"changes": 1} | log | {"linked": True}
    return log if "tallies" in log else {"changes": 1} | log


def upgrade_user(user: Document) -> Document:
    """A reminder gets back its additions, and has its state apart. Unfiled answers become its marks."""
    user = _without_turns(user)
    reminders, deleted = user.get("reminders", []), user.get("deletedReminders", [])
    if not (isinstance(reminders, list) and isinstance(deleted, list)):
        return user
    if user.keys().isdisjoint(RETIRED_USER_FIELDS) and not any(map(_lacks_state, reminders + deleted)):
        return user

    additions = user.get("reminderAdditions")
    reminders = [
        _with_state(_with_addition(each, additions, reminders)) if _lacks_state(each) else each
        for each in reminders
    ]
    deleted = [_with_state(each, since="at") if _lacks_state(each) else each for each in deleted]
    try:
        for day in user.get("unfiledAnswers", ()):
            _add_unfiled(day, reminders, deleted)
    except _DAMAGE:
        return user
    new = {name: value for name, value in user.items() if name not in RETIRED_USER_FIELDS}
    return new | {"reminders": reminders} | ({"deletedReminders": deleted} if deleted else {})


def with_locale_sources(users: Iterable[Document], devices: Collection) -> list[Document]:
    """Adds `localeChosen`. A locale counts as chosen unless one of the user's devices reports it.

    It asks the database only if a user lacks that field.
    """
    users = list(users)
    unsettled = [each["_id"] for each in users if each.get("locale") and "localeChosen" not in each]
    if not unsettled:
        return users
    reported: dict[Any, list[Any]] = {id_: [] for id_ in unsettled}
    for device in devices.find({"userId": {"$in": unsettled}}, ["userId", "locale"]):
        reported[device["userId"]].append(device.get("locale"))
    return [
        each | {"localeChosen": each["locale"] not in reported[each["_id"]]}
        if each["_id"] in reported
        else each
        for each in users
    ]


def _without_turns(user: Document) -> Document:
    """The send state held each template's last wordings."""
    if not (isinstance(ledger := user.get("ledger"), dict) and "turns" in ledger):
        return user
    return user | {"ledger": {name: value for name, value in ledger.items() if name != "turns"}}


def _lacks_state(entry: Any) -> bool:
    return isinstance(entry, dict) and "state" not in entry


def _with_addition(entry: Document, additions: Any, entries: list[Any]) -> Document:
    """Format 1.1 kept a reminder's newer fields apart. They belong to it only while `label` and `since` match.

    If one of the two is damaged, the other decides.
    """
    label, since = entry.get("label"), entry.get("since")
    labels = [each.get("label") for each in entries if isinstance(each, dict)]
    for each in additions if isinstance(additions, list) else ():
        if not isinstance(each, dict):
            continue
        same_label, same_since = each.get("label") == label, each.get("since") == since
        if same_label and (same_since or not isinstance(since, datetime)):
            return entry | each
        if same_since and not isinstance(label, str) and each.get("label") not in labels:
            return entry | each
    return entry


def _with_state(entry: Document, since: str = "since") -> Document:
    with suppress(*_DAMAGE):
        state = {name: entry[name] for name in _STATE_FIELDS if name in entry}
        state |= {"since": entry[since], "marks": _marks(entry.get("done", []), entry.get("skipped", []))}
        moved = {*_STATE_FIELDS, since, "done", "skipped"}
        return {name: value for name, value in entry.items() if name not in moved} | {"state": state}
    return entry


def _marks(done: list[str], skipped: list[str]) -> Document:
    """They were only names, such as `2027-01-15/08:00`. Their version is 0, so the day log's answer has the times."""
    marks: Document = {}
    for name in done:
        day, _, slot = name.partition("/")
        if not _DATE.fullmatch(day):
            continue  # It silenced nothing.
        own, answer = marks.setdefault(day, {"slots": {}}), {"state": "done"}
        answer |= {"state": "skipped"} if name in skipped else {}
        if slot:
            own["slots"][slot] = answer
        else:
            own["wholeDate"] = answer
    return {day: to_json(own).decode() for day, own in marks.items()}


def _add_unfiled(day: Document, reminders: list[Any], deleted: list[Any]) -> None:
    """Replaces the entry that has the day's label with a copy that has these answers as the date's marks."""
    label, local_date = day["label"], day["localDate"]

    def has_label(entry: Any) -> bool:
        return isinstance(entry, dict) and entry.get("label") == label and "state" in entry

    entries = reminders if any(map(has_label, reminders)) else deleted
    if not any(map(has_label, entries)):
        entries.append({"label": label, "state": {"since": _LONG_AGO, "marks": {}}})
    position = next(position for position, entry in enumerate(entries) if has_label(entry))
    state = entries[position]["state"]

    mark = {"version": day["version"], "slots": day["slots"]}
    if whole := day.get("wholeDate"):
        named = json.loads(state["marks"].get(local_date, "null"))
        if named is None or "wholeDate" in named:
            mark["wholeDate"] = whole
        else:  # An undo or an edit had marked the date's slots one by one.
            mark["slots"] = dict.fromkeys(named.get("slots", ()), whole) | mark["slots"]
    entries[position] = entries[position] | {
        "state": state | {"marks": state["marks"] | {local_date: to_json(mark).decode()}}
    }
