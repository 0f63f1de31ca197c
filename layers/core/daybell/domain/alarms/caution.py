"""A dose whose stale alarm may have rung could be taken twice. So whatever rings for it next says to check the app."""

from collections.abc import Sequence
from datetime import datetime

from daybell.domain.messages.kinds import RULES, Kind
from daybell.domain.messages.message import Message, message_id
from daybell.domain.rules.preferences import Preferences
from daybell.domain.sending.notification import Push
from daybell.domain.sending.text import text_of_a_warning
from daybell.domain.users.armed import ArmedAlarm
from daybell.domain.users.user import User


def with_caution(push: Push, preferences: Preferences, by: datetime, *, all_discreet: bool) -> Push:
    """Counts the alarms that were due by this instant. The line comes first, where a lock screen shows it."""
    past = push.device.alarms.past(by) if push.device.alarms else ()
    if not (past and any(_may_have_rung(each.message, past, preferences.user) for each in push.parts)):
        return push
    text, warning = (
        push.notification.text,
        text_of_a_warning(preferences, push.device, all_discreet=all_discreet),
    )
    body = "\n".join(filter(None, (warning.body or warning.title, text.body)))
    return push._replace(notification=push.notification._replace(text=text._replace(body=body)))


def _may_have_rung(message: Message, past: Sequence[ArmedAlarm], user: User) -> bool:
    """A snooze or a follow-up is expected to come after its dose's alarm, so for those that alarm must be stale."""
    if not (RULES[message.kind].is_of_a_reminder and (reminder := user.find(message.label))):
        return False
    names = reminder.state.slot_edits.names_of(message.occurrence.dated_slot)
    of_the_dose = {message_id(user.id, message.device_id, name.of(message.label)) for name in names}
    for alarm in past:
        ids = {alarm.id, *(alarm.rider_ids or ())}
        if message.id in ids or (ids & of_the_dose and (alarm.is_stale or message.kind is Kind.REMINDER)):
            return True
    return False
