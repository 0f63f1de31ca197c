"""Updates a message's category, zone, instant and late limit, which may have changed since it was planned."""

from datetime import datetime

from daybell.domain.messages.kinds import RULES, Kind
from daybell.domain.messages.message import Message
from daybell.domain.messages.recent_messages import RecentMessages
from daybell.domain.rules.back_off import can_back_off
from daybell.domain.rules.preferences import Preferences
from daybell.domain.rules.ring_times import RingTimes, first_chance, is_passed_over
from daybell.domain.sending.origins import Origin
from daybell.domain.time.schedule import due_slot
from daybell.domain.time.zones import to_wall
from daybell.domain.users.content import Content
from daybell.domain.users.reminder import Reminder


def refreshed(
    message: Message,
    content: Content,
    preferences: Preferences,
    recent: RecentMessages,
    origin: Origin,
    now: datetime,
) -> Message:
    """Only a scheduled message moves with the zone. A snooze keeps the instant that the user asked for."""
    user, zone = preferences.user, message.timezone
    due = origin.request.scheduled_at if origin.request else message.scheduled_at
    instant, backs_off = None, False
    # guard: snooze-keeps-its-instant
    if message.kind is Kind.REMINDER and isinstance(content, Reminder):
        zone = user.zone_of(content)
        due, instant = _of_a_dose(message, content, preferences, recent, now)
        backs_off = can_back_off(content, preferences)
    if (
        message.put_off_until
    ):  # If what put it off has gone, its late limit counts from now and not from long ago.
        due = max(due, min(message.put_off_until, now))
    if RULES[message.kind].outwaits_quiet_hours and due <= now:
        instant = _after_quiet_hours(content, due, preferences, now)
    instant = max(due, instant or due)
    fields = {
        "category": content.category,
        "timezone": user.timezone or "UTC" if RULES[message.kind].is_for_a_caregiver else zone,
        # guard: zone-at-send-time
        "scheduled_at": instant,
        "late_after": instant + content.late_limit,
        "put_off_until": instant if instant > due else message.put_off_until,
        "can_back_off": backs_off or None,
    }
    if (
        message.is_of_a_broadcast and origin.request
    ):  # Its id stays when it or the user moves, and these are for show.
        wall = to_wall(origin.request.scheduled_at, zone := user.timezone or "UTC")
        fields |= {"timezone": zone, "local_date": wall.date(), "slot": f"{wall:%H:%M}"}
    return message if fields.items() <= vars(message).items() else message.model_copy(update=fields)


def _of_a_dose(
    message: Message, reminder: Reminder, preferences: Preferences, recent: RecentMessages, now: datetime
) -> tuple[datetime, datetime | None]:
    """Returns its first chance to ring and, once that has come, any later instant that it is held until."""
    if not reminder.state.reconsidered_at:
        return due_slot(message.local_date, message.slot, preferences.user.zone_of(reminder)).instant, None
    name = message.occurrence.dated_slot
    due = first_chance(reminder, name, preferences)
    # guard: keep-doses-apart
    if due <= now and not (
        recent.has_rung(message.occurrence) or is_passed_over(reminder, name, preferences)
    ):
        return due, RingTimes.shared(reminder, preferences, recent, now).delayed.get(name)
    return due, None


def _after_quiet_hours(content: Content, due: datetime, preferences: Preferences, now: datetime) -> datetime:
    """They may also begin while it waits for a provider."""
    due = preferences.after_quiet_hours(content, due)
    if due <= now <= due + content.late_limit and preferences.is_quiet(content, now):
        return preferences.after_quiet_hours(content, now)
    return due
