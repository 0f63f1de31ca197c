"""Turns a user's own copy of a reminder into the default with its label, so that it goes on ringing as it did.

The copy's state and its slots stay, and so the messages and watches that are planned for it stay valid.
"""

from datetime import date, datetime
from enum import StrEnum
from typing import Any

from daybell.domain.catalog import Catalog
from daybell.domain.time.phased_schedule import Phase
from daybell.domain.time.schedule import Schedule
from daybell.domain.time.zones import to_wall
from daybell.domain.users.default import Default, Override, why_no_default
from daybell.domain.users.following import with_slots_followed
from daybell.domain.users.reminder import RECENT, Reminder, ReminderDefinition
from daybell.domain.users.tags import dates_of
from daybell.domain.users.user import User

_PLAIN_FIELDS = {
    name: field.alias or name
    for name, field in ReminderDefinition.model_fields.items()
    if name not in ("schedule", "data", "vars", "body")
}


class NotAdopted(StrEnum):
    UNREADABLE = "unreadable"
    NOT_A_DEFAULT = "not_a_default"
    """The copy has something that no default can have."""
    NO_ZONE = "no_zone"
    NO_TAG = "no_tag"


def has_copy(user: User, label: str) -> bool:
    return user.has_reminder(label) and label not in user.default_labels


def adopted(user: User, default: Default, catalog: Catalog, now: datetime) -> User | NotAdopted:
    """Takes a user who `has_copy`."""
    copy, tags = user.find(default.label), dates_of(user.tags)
    if copy is None:
        return NotAdopted.UNREADABLE
    if why_no_default(copy, catalog):
        return NotAdopted.NOT_A_DEFAULT
    if user.timezone is None:
        return NotAdopted.NO_ZONE
    if not default.applies_to(user.timezone, tags):
        return NotAdopted.NO_TAG

    today, theirs = to_wall(now, user.zone_of(copy)).date(), _comparable(default.reminder)
    differing = [name for name, value in _comparable(copy).items() if value != theirs[name]]
    if (agrees_from := _agrees_from(default, copy.schedule, today)) is None:
        differing.append("schedule")
    joins_on = max(filter(None, (agrees_from, default.first_date_for(tags))), default=date.min)
    bridge = None
    if joins_on > today - RECENT:
        bridge = Phase(schedule=copy.schedule, replaced_on=joins_on)
    override = Override(label=default.label, bridge=bridge)
    override = override.with_fields_of(copy, differing) if differing else override
    followed = default.reminder_for(user.timezone, tags, override)
    state, waiting = copy.state, [each.replaced_on for each in default.earlier if each.replaced_on > today]
    if waiting and state.reaches(waiting[0]):
        state = with_slots_followed(state, copy.schedule, followed.schedule, user.clock_zone(copy), now)
    return user.with_copy_replaced(followed.model_copy(update={"state": state}), override)


def _comparable(reminder: Reminder) -> dict[str, Any]:
    """Returns all but the schedule. Neither the order of keys nor an empty value makes a difference."""
    loose = {"data": reminder.parsed_data or {}, "vars": reminder.variables, "body": reminder.body or ""}
    return {alias: getattr(reminder, name) for name, alias in _PLAIN_FIELDS.items()} | loose


def _agrees_from(default: Default, schedule: Schedule, today: date) -> date | None:
    """Returns the date from which the default has this schedule, if it has it today or is waiting to get it."""
    began = date.min
    for phase in default.earlier:
        if phase.replaced_on > today and _are_alike(phase.schedule, schedule):
            return began
        began = phase.replaced_on
    return began if _are_alike(default.reminder.schedule, schedule) else None


def _are_alike(defaults: Schedule, own: Schedule) -> bool:
    return own == (defaults.with_rule_end(own.until_zone, None) if own.until_zone else defaults)
