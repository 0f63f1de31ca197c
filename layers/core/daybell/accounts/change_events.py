"""The events that tell the backend what the app has changed. Each function takes the user before and after an edit."""

import json
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import Any

from daybell.domain.messages.events import Event, EventType
from daybell.domain.users.user import User
from daybell.views import user_view

Changes = Callable[[User, User, datetime], Iterator[Event]]

_NOT_SETTINGS = {"user_id", "etag", "today_date", "locale_chosen", "not_sending"}


def of_settings(before: User, after: User, now: datetime) -> Iterator[Event]:
    old, new = (user_view(each, [], now).model_dump(exclude=_NOT_SETTINGS) for each in (before, after))
    if fields := _differing(old, new):
        yield Event(type=EventType.USER_CHANGED, at=now, user_id=after.id, fields=fields)


def of_a_login(before: User, after: User, now: datetime) -> Iterator[Event]:
    """The zone and the language that a new user's first device reports are no change."""
    if before.revision:
        yield from of_settings(before, after, now)


def of_reminder(label: str, before: User, after: User, now: datetime) -> Iterator[Event]:
    """Also reports a finished one-off that was deleted to make room."""
    if fields := _differing(_fields_of(before, label), _fields_of(after, label)) if after.find(label) else ():
        yield Event(type=EventType.REMINDER_CHANGED, at=now, user_id=after.id, label=label, fields=fields)
    for each in sorted({label, *(reminder.label for reminder in before.own_reminders)}):
        if before.has_reminder(each) and not after.has_reminder(each):
            yield Event(type=EventType.REMINDER_DELETED, at=now, user_id=after.id, label=each)


def of_links(before: User, after: User, now: datetime) -> Iterator[Event]:
    for link in before.caregivers or ():
        if not after.caregiver(link.caregiver_id):
            yield Event(type=EventType.UNLINKED, at=now, user_id=after.id, caregiver_id=link.caregiver_id)


def _fields_of(user: User, label: str) -> dict[str, Any]:
    """Leaves out those that have their default."""
    reminder = user.find(label)
    return json.loads(reminder.canonical_json(exclude=["label"])) if reminder else {}


def _differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(sorted(name for name in {*old, *new} if old.get(name) != new.get(name)))
