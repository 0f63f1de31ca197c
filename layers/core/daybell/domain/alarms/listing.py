"""Lists the alarms that a device should hold.

`Upcoming` says what will ring, as it does for `next`, and each push is composed and grouped as the consumer does it.
"""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import groupby

from daybell.domain.alarms.alarm import Alarm, alarm_of, alarm_time
from daybell.domain.alarms.caution import with_caution
from daybell.domain.messages.message import Message, MessageSummary
from daybell.domain.messages.recent_messages import RecentMessages
from daybell.domain.planning import message_for
from daybell.domain.rules.preferences import Preferences
from daybell.domain.rules.upcoming import Upcoming
from daybell.domain.sending.decision import push_for_an_alarm, why_it_cannot_ring
from daybell.domain.sending.grouping import Gathering, gathering_of, joined
from daybell.domain.sending.notification import Push
from daybell.domain.time.schedule import DueSlot
from daybell.domain.users.device import Device
from daybell.domain.users.reminder import Reminder

HORIZON = timedelta(hours=72)
MAX_ALARMS = 48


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

    def on(self, device: Device, only_at: Collection[datetime] | None = None) -> Iterator[Alarm]:
        """Yields them soonest first, however many there are. `only_at` spares composing those of other instants."""
        until = self._now + HORIZON if only_at is None else max(only_at, default=self._now)
        urgent = [each for each in self._preferences.user.reminders if self._preferences.is_urgent(each)]
        messages = heapq.merge(
            self._snoozes_on(device, urgent),
            *(self._messages_of(each, device, until) for each in urgent),
            key=alarm_time,
        )
        earlier: defaultdict[Gathering | None, list[MessageSummary]] = defaultdict(list)
        for at, together in groupby(messages, alarm_time):
            if at > until:
                return
            gathered: defaultdict[Gathering | None, list[Message]] = defaultdict(list)
            for message in together:
                gathered[gathering_of(message, self._preferences.user)].append(message)
            for gathering, own in gathered.items():
                if at > self._now and (only_at is None or at in only_at):
                    yield from self._as_alarms(own, gathering, earlier[gathering], device)
                earlier[gathering] += own

    def _messages_of(self, reminder: Reminder, device: Device, until: datetime) -> Iterator[Message]:
        for due in self._upcoming.due_slots(reminder, until + timedelta(minutes=1)):
            yield message_for(self._preferences, reminder, due, device.device_id, self._now)

    def _snoozes_on(self, device: Device, reminders: Sequence[Reminder]) -> list[Message]:
        categories = {each.label: each.category for each in reminders}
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
            yield alarm_of(with_caution(push, preferences, self._now, all_discreet=all_discreet))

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
