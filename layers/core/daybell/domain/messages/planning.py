"""Which messages a user should have, from the cursor to the horizon."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from daybell.domain.catalog import Catalog
from daybell.domain.messages.message import Message, message_id, occurrence_key
from daybell.domain.time.schedule import Ringing
from daybell.domain.time.zones import TZDATA_VERSION
from daybell.domain.users.device import Device
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.user import User

LOOK_AHEAD = timedelta(minutes=30)
LOOK_BACK = timedelta(hours=24)


class Plan(NamedTuple):
    user: User
    messages: list[Message]
    cursor: datetime | None
    """The first instant past the horizon at which something rings."""


def plan_user(user: User, devices: Sequence[Device], catalog: Catalog, now: datetime) -> Plan:
    """Preferences play no part: they decide at send time, where a skipped message can say why."""
    if not devices:
        return Plan(user, [], None)
    start = now - LOOK_BACK
    if user.cursor and user.tzdata == TZDATA_VERSION:
        start = max(start, user.cursor)
    messages, later = [], []
    for reminder in user.reminders:
        for ringing in reminder.schedule.ringings(user.zone_of(reminder), max(start, reminder.since)):
            if ringing.instant > now + LOOK_AHEAD:
                later.append(ringing.instant)
                break
            messages += [
                _message(user, reminder, ringing, device, catalog, now)
                for device in devices
                if device.active_since <= ringing.instant
            ]
    return Plan(user, messages, min(later, default=None))


def _message(
    user: User, reminder: Reminder, ringing: Ringing, device: Device, catalog: Catalog, now: datetime
) -> Message:
    return Message(
        id=message_id(
            user.id, device.device_id, occurrence_key(reminder.label, ringing.local_date, ringing.slot)
        ),
        user_id=user.id,
        device_id=device.device_id,
        label=reminder.label,
        local_date=ringing.local_date,
        slot=ringing.slot,
        category=reminder.category,
        queue=catalog.category(reminder.category).queue,
        timezone=user.zone_of(reminder),
        scheduled_at=ringing.instant,
        wake_at=max(ringing.instant, now),
    )
