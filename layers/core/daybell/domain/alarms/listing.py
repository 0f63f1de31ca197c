"""Lists the alarms that a device should hold.

`Upcoming` says what will ring, as it does for `next`, and each push is composed and grouped as the consumer does it.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta
from itertools import groupby, takewhile, tee
from typing import NamedTuple

from daybell.domain.alarms.alarm import Alarm, alarm_of, alarm_time, alarm_time_of_a_dose
from daybell.domain.alarms.caution import with_caution
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Message, MessageSummary, message_id
from daybell.domain.messages.recent_messages import RecentMessages
from daybell.domain.planning import message_for
from daybell.domain.rules.preferences import Preferences
from daybell.domain.rules.upcoming import Upcoming
from daybell.domain.sending.decision import push_for_an_alarm, why_it_cannot_ring
from daybell.domain.sending.grouping import Gathering, gathering_of, joined
from daybell.domain.sending.notification import Push
from daybell.domain.time.schedule import DueSlot
from daybell.domain.users.armed import Armed
from daybell.domain.users.device import Device
from daybell.domain.users.reminder import Reminder

HORIZON = timedelta(hours=72)
MAX_ALARMS = 48


class _Dose(NamedTuple):
    at: datetime
    """When its alarm rings."""
    reminder: Reminder
    due: DueSlot

    @property
    def shared_with_its_group(self) -> tuple[str, date, str]:
        return self.reminder.group or self.reminder.label, self.due.local_date, self.due.slot


class Alarms:
    def __init__(
        self,
        preferences: Preferences,
        recent: RecentMessages,
        snoozes: Sequence[Message],
        now: datetime,
        *,
        all_discreet: bool,
    ) -> None:
        """`snoozes` are the user's pending ones, on any device."""
        self._preferences, self._recent, self._snoozes, self._now = preferences, recent, snoozes, now
        self._upcoming = Upcoming(preferences, recent, now)
        self._all_discreet = all_discreet
        self._urgent = [each for each in preferences.user.reminders if preferences.is_urgent(each)]
        self._doses: Iterator[_Dose] = heapq.merge(
            *map(self._doses_of, self._urgent), key=lambda each: each.at
        )

    def on(self, device: Device) -> Iterator[Alarm]:
        """Yields them soonest first, however many there are."""
        return self._composed(device, self._doses_until(self._now + HORIZON))

    def in_place_of(self, armed: Armed, device: Device) -> dict[str, Alarm]:
        """Returns, by id, what is now to ring for the armed alarms, at their instants.

        It composes no other dose. A user can have 7,200 in three days, on each of ten devices.
        """
        coming, user_id = armed.coming(self._now), self._preferences.user.id
        ids, instants = {each.id for each in coming}, {each.at for each in coming}
        doses = list(self._doses_until(max(instants, default=self._now)))

        def is_armed(dose: _Dose) -> bool:
            occurrence = dose.reminder.occurrence(dose.due.local_date, dose.due.slot)
            return message_id(user_id, device.device_id, occurrence) in ids

        wanted = {each.shared_with_its_group for each in doses if each.at in instants and is_armed(each)}
        found = self._composed(device, (each for each in doses if each.shared_with_its_group in wanted))
        return {each.id: each for each in found if each.at in instants}

    def _doses_of(self, reminder: Reminder) -> Iterator[_Dose]:
        for due in self._upcoming.due_slots(reminder, self._now + HORIZON + timedelta(minutes=1)):
            yield _Dose(alarm_time_of_a_dose(due.instant, due.slot), reminder, due)

    def _doses_until(self, last: datetime) -> Iterator[_Dose]:
        """Each is worked out when it is first needed, and once for all of the user's devices."""
        self._doses, own = tee(self._doses)
        return takewhile(lambda each: each.at <= last, own)

    def _composed(self, device: Device, doses: Iterable[_Dose]) -> Iterator[Alarm]:
        """Yields the alarms of these doses, and of the device's snoozes."""
        planned = (
            message_for(self._preferences, each.reminder, each.due, device.device_id, self._now)
            for each in doses
        )
        earlier: defaultdict[Gathering | None, list[MessageSummary]] = defaultdict(list)
        for at, together in groupby(
            heapq.merge(self._snoozes_on(device), planned, key=alarm_time), alarm_time
        ):
            gathered: defaultdict[Gathering | None, list[Message]] = defaultdict(list)
            for message in together:
                gathered[gathering_of(message, self._preferences.user)].append(message)
            for gathering, own in gathered.items():
                if self._now < at <= self._now + HORIZON:
                    yield from self._as_alarms(own, gathering, earlier[gathering], device)
                earlier[gathering] += own

    def _snoozes_on(self, device: Device) -> list[Message]:
        categories = {each.label: each.category for each in self._urgent}
        return [
            each.model_copy(update={"category": categories[each.label]})
            for each in sorted(self._snoozes, key=alarm_time)
            if each.device_id == device.device_id
            and each.label in categories
            and not why_it_cannot_ring(each, self._preferences, has_device=True)
        ]

    def _as_alarms(
        self,
        messages: Sequence[Message],
        gathering: Gathering | None,
        earlier: Sequence[MessageSummary],
        device: Device,
    ) -> Iterator[Alarm]:
        preferences, all_discreet = self._preferences, self._all_discreet
        pushes: list[Push] = [
            push_for_an_alarm(each, preferences, device, all_discreet=all_discreet) for each in messages
        ]
        if gathering:
            pushes = joined(gathering, pushes, [*earlier, *self._rung(gathering)], {})
        for push in pushes:
            alarm = alarm_of(with_caution(push, preferences, self._now, all_discreet=all_discreet))
            yield alarm._replace(steps=self._steps_from_last_done(push))

    def _steps_from_last_done(self, push: Push) -> dict[str, int]:
        labels = (each.message.label for each in push.parts if each.message.kind is Kind.REMINDER)
        schedules = ((label, self._preferences.user.reminder(label).schedule) for label in labels)
        return {label: own.interval_minutes or 0 for label, own in schedules if own.from_last_done}

    def _rung(self, gathering: Gathering) -> Iterator[MessageSummary]:
        """Yields the members' messages that have rung, or are about to. A member that comes later rings apart."""
        for member in self._preferences.user.groups[gathering.group]:
            name = member.name_of(gathering.local_date, gathering.slot)
            for each in self._recent.of_label(member.label).get(name, ()):
                if each.category == gathering.category and (each.has_rung or self._is_due(member, each)):
                    yield each

    def _is_due(self, reminder: Reminder, message: MessageSummary) -> bool:
        due = self._upcoming.as_it_rings(
            reminder, DueSlot(message.scheduled_at, message.local_date, message.slot)
        )
        return message.is_open and due.instant <= self._now and not self._upcoming.why_silent(reminder, due)
