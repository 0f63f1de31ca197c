"""Works out which messages a user should have, from their cursor to half an hour ahead."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import takewhile
from typing import NamedTuple

from daybell.domain.catalog import Catalog
from daybell.domain.messages.message import Kind, Message, message_id, occurrence_key
from daybell.domain.time.schedule import Ringing
from daybell.domain.time.zones import TZDATA_VERSION
from daybell.domain.users.device import Device
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.slot_edits import slot_name
from daybell.domain.users.user import User

LOOK_AHEAD = timedelta(minutes=30)
LOOK_BACK = timedelta(hours=24)

PLANNING_RULES = f"{TZDATA_VERSION}/2"
"""The zone rules, and a number for the kinds of schedule. A cursor that was computed under others isn't trusted.

Raise the number with each new kind, because an earlier release moves the cursor past a schedule that it can't see.
"""


class Plan(NamedTuple):
    user: User
    messages: list[Message]
    cursor: datetime | None
    """The user's new cursor: the first instant beyond this plan at which something rings."""
    is_complete: bool = True
    """False if a reminder or a device was left out because it can't be read."""


def plan_user(user: User, devices: Sequence[Device], catalog: Catalog, now: datetime) -> Plan:
    """Returns a message for each occurrence and active device.

    Preferences are ignored here. They are applied at send time, so that a skipped message records the reason.
    """
    if not devices:
        return Plan(user, [], None)
    start = now - LOOK_BACK
    # The cursor says nothing about a reminder that the last plan left out.
    if user.cursor and user.tzdata == PLANNING_RULES and not user.set_aside_at:
        start = max(start, user.cursor)
    messages: list[Message] = []
    beyond_plan = []
    for reminder in user.reminders:
        for ringing in _ringings(reminder, user.zone_of(reminder), start):
            if ringing.instant > now + LOOK_AHEAD:
                beyond_plan.append(ringing.instant)
                break
            messages += _messages_for(user, reminder, ringing, devices, catalog, now)
    return Plan(user, messages, min(beyond_plan, default=None))


def _ringings(reminder: Reminder, zone: str, start: datetime) -> Iterator[Ringing]:
    """Yields the ringings from `start` on. Before the schedule last changed, only those that the change left alone."""
    if start < reminder.since and reminder.edits and (untouched := reminder.edits.untouched):
        earlier = takewhile(
            lambda each: each.instant < reminder.since, reminder.schedule.ringings(zone, start)
        )
        yield from (
            each
            for each in earlier
            if slot_name(each.local_date, each.slot, reminder.schedule.offset) in untouched
        )
    # guard: nothing-before-the-schedule
    first = max(start, reminder.since)
    yield from reminder.schedule.ringings(zone, first)


def _messages_for(
    user: User,
    reminder: Reminder,
    ringing: Ringing,
    devices: Sequence[Device],
    catalog: Catalog,
    now: datetime,
) -> Iterator[Message]:
    # guard: no-zone-in-the-id
    occurrence = occurrence_key(reminder.label, ringing.local_date, ringing.slot + reminder.schedule.offset)
    for device in devices:
        # guard: nothing-before-the-device
        if ringing.instant < device.active_since:
            continue
        yield Message(
            id=message_id(user.id, device.device_id, occurrence),
            user_id=user.id,
            device_id=device.device_id,
            label=reminder.label,
            local_date=ringing.local_date,
            slot=ringing.slot,
            offset=reminder.schedule.offset or None,
            kind=Kind.REMINDER,
            category=reminder.category,
            queue=catalog.category(reminder.category).queue,
            timezone=user.zone_of(reminder),
            scheduled_at=ringing.instant,
            late_after=ringing.instant + reminder.late_limit,
            wake_at=max(ringing.instant, now),
        )
