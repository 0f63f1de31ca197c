"""A dose whose stale alarm may have rung could be taken twice. So whatever rings for it next says to check the app."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from daybell.domain.messages.kinds import RULES, Kind
from daybell.domain.messages.message import Message, message_id
from daybell.domain.occurrences.ids import DatedSlot
from daybell.domain.rules.preferences import Preferences
from daybell.domain.rules.ring_times import half_the_gap_before
from daybell.domain.sending.notification import Push
from daybell.domain.sending.text import text_of_a_warning
from daybell.domain.users.armed import ArmedAlarm
from daybell.domain.users.device import Device
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.user import User


def with_caution(
    push: Push, preferences: Preferences, by: datetime, others: Iterable[Device] = (), *, all_discreet: bool
) -> Push:
    """Counts the alarms that were due by this instant. The line comes first, where a lock screen shows it.

    `others` are the user's other devices. An alarm leaves them out, or its revision would change when theirs ring.
    """
    own = push.device
    rung = [_Rung(own, own.alarms.past(by), preferences.user)] if own.alarms else []
    for other in others:
        if other.alarms and other.device_id != own.device_id:
            rung.append(
                _Rung(other, [each for each in other.alarms.past(by) if each.is_stale], preferences.user)
            )
    if not any(each.has_the_dose_of(part.message) for each in rung for part in push.parts):
        return push
    text = push.notification.text
    warning = text_of_a_warning(preferences, push.device, all_discreet=all_discreet)
    body = "\n".join(filter(None, (warning.body or warning.title, text.body)))
    return push._replace(notification=push.notification._replace(text=text._replace(body=body)))


class _Rung:
    """A device's alarms whose time has come."""

    def __init__(self, device: Device, alarms: Sequence[ArmedAlarm], user: User) -> None:
        self._device_id = device.device_id
        self._user, self._stale = user, [each for each in alarms if each.is_stale]
        self._ids = {id_ for each in alarms for id_ in each.message_ids}
        self._stale_ids = {id_ for each in self._stale for id_ in each.message_ids}

    def has_the_dose_of(self, message: Message) -> bool:
        """A snooze or a follow-up always comes after its dose's alarm, so for those that alarm must be stale."""
        reminder = self._ids and RULES[message.kind].is_of_a_reminder and self._user.find(message.label)
        if not reminder:
            return False
        name = message.occurrence.dated_slot
        names = reminder.state.slot_edits.names_of(name)
        of_the_dose = {message_id(self._user.id, self._device_id, each.of(message.label)) for each in names}
        that_count = self._ids if message.kind is Kind.REMINDER else self._stale_ids
        return message.id in self._ids or bool(of_the_dose & that_count) or self._has_one_near(reminder, name)

    def _has_one_near(self, reminder: Reminder, name: DatedSlot) -> bool:
        """Not every slot is linked to the one that it replaces, as after a reminder is deleted and made again."""
        if not (instants := [each.at for each in self._stale if reminder.label in (each.labels or ())]):
            return False
        due = name.due_in(self._user.clock_zone(reminder)).instant
        return min(abs(due - at) for at in instants) <= half_the_gap_before(reminder.schedule, name)
