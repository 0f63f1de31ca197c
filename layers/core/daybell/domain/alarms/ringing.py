"""What is stored when an alarm rings in place of a push."""

from datetime import datetime, timedelta

from daybell.domain.alarms.alarm import Alarm, alarm_of, alarm_time
from daybell.domain.alarms.caution import with_caution
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Message
from daybell.domain.rules.preferences import Preferences
from daybell.domain.sending.notification import Push
from daybell.domain.users.reminder import Reminder

FOLLOW_UP_AFTER = timedelta(minutes=10)
"""A phone can lose an alarm, and can't tell anybody that one rang."""

_AS_IN_THE_ALARM = {"user_id", "label", "local_date", "slot", "offset", "category", "queue", "timezone"}


def held_alarm(push: Push, preferences: Preferences, *, all_discreet: bool) -> Alarm | None:
    """Returns the alarm for this push, if its device has armed exactly that."""
    before = alarm_time(push.message) - timedelta.resolution
    alarm = alarm_of(with_caution(push, preferences, before, all_discreet=all_discreet))
    armed = push.device.alarms.alarms if push.device.alarms else ()
    if any((each.id, each.revision) == (alarm.id, alarm.revision) for each in armed):
        return alarm
    return None


def follows_up_within(reminder: Reminder, span: timedelta) -> bool:
    return bool(reminder.follow_up and timedelta(minutes=reminder.follow_up.every_minutes) <= span)


def follow_up_of(message: Message, reminder: Reminder, now: datetime) -> Message | None:
    """Returns one for this device alone, unless the reminder's own follow-up comes as soon. It has no watch."""
    rang_at = alarm_time(message)
    due = rang_at + FOLLOW_UP_AFTER
    if follows_up_within(reminder, max(due, now) - rang_at):
        return None
    return Message(
        **message.model_dump(by_alias=False, include=_AS_IN_THE_ALARM),
        id="",
        device_id="",
        kind=Kind.FOLLOW_UP,
        collapse_id=message.id,
        scheduled_at=due,
        late_after=due + reminder.late_limit,
        wake_at=max(due, now),
    ).on_device(message.device_id)
