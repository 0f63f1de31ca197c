"""Works out which messages and watches a user should have, from their cursor to half an hour ahead."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from daybell.domain.catalog import Catalog
from daybell.domain.follow_ups.watch import Watch, first_step, queue_for_watches, rules_of, watch_id
from daybell.domain.messages.broadcast_requests import requests_to_plan
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Message, message_id
from daybell.domain.messages.notification_request import NotificationRequest
from daybell.domain.messages.recent_messages import RecentMessages
from daybell.domain.occurrences.ids import DatedSlot, OccurrenceId
from daybell.domain.rules.preferences import Preferences
from daybell.domain.rules.ring_times import RingTimes, first_chance
from daybell.domain.time.schedule import DueSlot
from daybell.domain.time.zones import TZDATA_VERSION, to_wall
from daybell.domain.users.device import Device
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.user import User

LOOK_AHEAD = timedelta(minutes=30)
LOOK_BACK = timedelta(hours=24)

PLANNING_RULES = f"{TZDATA_VERSION}/3"
"""The zone rules, and a number for what is planned. A cursor that was computed under others isn't trusted.

Raise the number to have every user planned again.
"""


class Plan(NamedTuple):
    user: User
    messages: list[Message]
    watches: list[Watch]
    cursor: datetime | None
    """The user's new cursor: the first instant beyond this plan at which something rings."""
    made_at: datetime
    looks_back: bool
    """Whether it begins in the past, as after a write. Otherwise it goes on from where the last plan ended."""
    is_complete: bool = True
    """False if a reminder or a device was set aside, and so is left out."""

    @property
    def size(self) -> int:
        return len(self.messages) + len(self.watches)

    @property
    def may_outdate_alarms(self) -> bool:
        """A plan that looks back follows a write. After a flight, each ring can also move the dose after it."""
        user, now = self.user, self.made_at
        return user.has_alarms(now) and (self.looks_back or user.may_have_held_doses(now))


def plan_start(user: User, now: datetime, label: str = "") -> datetime:
    """Returns where the plan begins. After a write, it begins later for a label that the write didn't change."""
    # The cursor says nothing about a reminder that the last plan left out.
    is_trusted = user.tzdata == PLANNING_RULES and not user.set_aside_at
    cursor = user.kept_cursors.get(label, user.cursor) if user.kept_cursors else user.cursor
    start = min(filter(None, (cursor, user.shared.first_change_after(user.planned_version))), default=None)
    return max(now - LOOK_BACK, start) if start and is_trusted else now - LOOK_BACK


def unplanned_from(user: User) -> datetime | None:
    """Returns where the last complete plan ended. After an outage, that can be further back than a plan looks."""
    return user.planned_at + LOOK_AHEAD + timedelta.resolution if user.planned_at else user.cursor


def plan_user(
    user: User,
    devices: Sequence[Device],
    catalog: Catalog,
    now: datetime,
    notifications: Sequence[NotificationRequest] = (),
    recent: RecentMessages | None = None,
) -> Plan:
    """Returns a message for each occurrence, notification or broadcast and each active device, and the watches.

    Preferences are ignored here. They are applied at send time, so that a skipped message records the reason.
    With the `recent` messages, a dose that is held is planned for a device that has registered during the hold.
    """
    start, end, preferences = plan_start(user, now), now + LOOK_AHEAD, Preferences(user, catalog)
    messages: list[Message] = []
    watches: list[Watch] = []
    beyond_plan = []
    for reminder in user.reminders:
        zone = user.zone_of(reminder)
        held = RingTimes(reminder, preferences, recent, now).delayed if recent else {}
        own_start = plan_start(user, now, reminder.label) if user.kept_cursors else start
        first = reminder.reaching_overtaken(zone, own_start)
        for name in held:
            first = min(first, name.due_in(zone).instant)
        for due_slot in reminder.planned_slots(zone, first):
            if due_slot.instant > end:
                beyond_plan.append(due_slot.instant)
                break
            own = list(_messages_for(preferences, reminder, due_slot, devices, held, now))
            messages += own
            if reminder.is_watched or not own:
                watches.append(_watch_for(user, reminder, due_slot, catalog, now, has_messages=bool(own)))
    for request in (*notifications, *requests_to_plan(user, start, end)):
        if request.plan_at > end:
            beyond_plan.append(request.plan_at)
        elif request.plan_at >= start:
            messages += _messages_of_notification(user, request, devices, catalog, now)
    return Plan(user, messages, watches, min(beyond_plan, default=None), now, start < now)


def _messages_for(
    preferences: Preferences,
    reminder: Reminder,
    due_slot: DueSlot,
    devices: Sequence[Device],
    held: Mapping[DatedSlot, datetime],
    now: datetime,
) -> Iterator[Message]:
    """They are planned for the first chance to ring. Holding a dose is left to the consumer."""
    instant, reconsidered_at = due_slot.instant, None
    devices_by = instant
    if reminder.state.reconsidered_at:
        name = DatedSlot(due_slot.local_date, due_slot.slot, reminder.schedule.offset)
        instant, reconsidered_at = (
            first_chance(reminder, name, preferences),
            reminder.reconsidered_at(name, now),
        )
        due_slot = due_slot._replace(instant=instant)
        if preferences.is_urgent(reminder):  # The phone that reports a new zone may itself be new.
            devices_by = max(
                instant, reminder.state.slot_edits.overtaken.get(name, instant), held.get(name, instant)
            )
    for device in devices:
        # guard: nothing-before-the-device
        if devices_by < device.active_since:
            continue
        yield message_for(preferences, reminder, due_slot, device.device_id, now, reconsidered_at)


def message_for(
    preferences: Preferences,
    reminder: Reminder,
    due_slot: DueSlot,
    device_id: str,
    now: datetime,
    reconsidered_at: datetime | None = None,
) -> Message:
    user, instant = preferences.user, due_slot.instant
    occurrence = reminder.occurrence(due_slot.local_date, due_slot.slot)
    return _unaddressed(
        occurrence,
        category=reminder.category,
        queue=preferences.catalog.category(reminder.category).queue,
        timezone=user.zone_of(reminder),
        scheduled_at=instant,
        late_after=instant + reminder.late_limit,
        wake_at=max(instant, now),
        reconsidered_at=reconsidered_at,
        of_a_default=reminder.label in user.default_labels or None,
    ).changed(
        # guard: no-zone-in-the-id
        id=message_id(user.id, device_id, occurrence),
        user_id=user.id,
        device_id=device_id,
    )


@lru_cache(maxsize=1024)
def _unaddressed(occurrence: OccurrenceId, **fields: Any) -> Message:
    """Users who are due together mostly share all but the ids, and a copy costs less than a new message."""
    return Message(
        id="",
        user_id="",
        device_id="",
        label=occurrence.label,
        local_date=occurrence.local_date,
        slot=occurrence.slot,
        offset=occurrence.offset or None,
        kind=Kind.REMINDER,
        snooze_count=0,
        **fields,
    )


def _watch_for(
    user: User, reminder: Reminder, due_slot: DueSlot, catalog: Catalog, now: datetime, *, has_messages: bool
) -> Watch:
    """Messages record whether the occurrence was wanted. Without any, the watch has to look when it is due."""
    occurrence = reminder.occurrence(due_slot.local_date, due_slot.slot)
    return Watch(
        id=watch_id(user.id, occurrence),
        user_id=user.id,
        label=reminder.label,
        local_date=due_slot.local_date,
        slot=due_slot.slot,
        offset=occurrence.offset or None,
        scheduled_at=due_slot.instant,
        wake_at=max(due_slot.instant + first_step(reminder) if has_messages else due_slot.instant, now),
        queue=queue_for_watches(reminder, catalog),
        rules=rules_of(reminder, user.zone_of(reminder)),
    )


def _messages_of_notification(
    user: User, request: NotificationRequest, devices: Sequence[Device], catalog: Catalog, now: datetime
) -> Iterator[Message]:
    zone, content = user.timezone or "UTC", request.content
    wall = to_wall(request.scheduled_at, zone)
    for device in devices:
        if request.plan_at >= device.active_since:
            yield Message(
                # guard: no-zone-in-a-broadcasts-id
                id=request.message_id(device.device_id),
                user_id=user.id,
                device_id=device.device_id,
                label=request.label,
                local_date=wall.date(),
                slot=f"{wall:%H:%M}",
                nonce=request.nonce,
                kind=Kind.NOTIFICATION,
                category=content.category,
                queue=request.queue_in(catalog),
                timezone=zone,
                scheduled_at=request.scheduled_at,
                late_after=request.scheduled_at + content.late_limit,
                wake_at=max(request.scheduled_at, now),
                reconsidered_at=request.reconsidered_at,
            )
