"""Adds up, by minute, the pushes that users will get in 24 hours."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import product
from typing import NamedTuple

from daybell.domain.alarms.ringing import FOLLOW_UP_AFTER, follows_up_within
from daybell.domain.catalog import Catalog
from daybell.domain.messages.broadcast_requests import BroadcastRequest
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import message_id
from daybell.domain.messages.notification_request import NotificationRequest
from daybell.domain.messages.recent_messages import RecentMessages
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.providers import ProviderName
from daybell.domain.rules.preferences import Preferences
from daybell.domain.rules.will_ring import Candidate, Circumstances, first_reason_not_to_ring
from daybell.domain.time.schedule import DueSlot
from daybell.domain.time.zones import to_wall
from daybell.domain.users.content import Content
from daybell.domain.users.device import Device
from daybell.operations.forecast.predict_lateness import MINUTE, Lane, Load
from daybell.operations.forecast.rings import Ring, one_for_each_push
from daybell.operations.forecast.unanswered import IfUnanswered, if_unanswered

SPAN = timedelta(hours=24)

_LoadKey = tuple[datetime, Lane, int]
"""A load's minute, its lane, and its late limit in minutes."""


class Recipient(NamedTuple):
    """An active device that some provider can reach."""

    provider: ProviderName
    muted_categories: Collection[str]
    device_id: str
    armed: Collection[str]
    """The ids of the messages that it holds as alarms, unless those are stale."""

    def holds(self, ring: Ring, user_id: str) -> bool:
        occurrence = ring.reminder.occurrence(ring.due.local_date, ring.due.slot)
        return message_id(user_id, self.device_id, occurrence) in self.armed


def recipients_by_user(
    devices: Iterable[Device], direct: Collection[ProviderName], *, with_alarms: bool
) -> defaultdict[str, list[Recipient]]:
    recipients = defaultdict(list)
    for device in devices:
        if providers := device.providers(direct):
            alarms = device.alarms.alarms if with_alarms and device.alarms else ()
            armed = {id_ for each in alarms if not each.is_stale for id_ in each.message_ids}
            recipients[device.user_id].append(
                Recipient(providers[0], device.muted_categories or (), device.device_id, armed)
            )
    return recipients


@dataclass
class Counts:
    pushes: defaultdict[_LoadKey, Counter[ProviderName]] = field(default_factory=lambda: defaultdict(Counter))
    if_unanswered: IfUnanswered = field(default_factory=IfUnanswered)
    phone_alarms: int = 0

    def loads(self) -> list[Load]:
        return [
            Load(
                minute=minute,
                urgent=lane.urgent,
                broadcast=lane.broadcast,
                late_limit_minutes=limit,
                pushes=pushes.total(),
                direct={name: count for name, count in pushes.items() if name is not ProviderName.EXPO},
            )
            for (minute, lane, limit), pushes in sorted(self.pushes.items())
        ]

    def add_loads(self, loads: Iterable[Load]) -> None:
        for load in loads:
            self.pushes[load.minute, load.lane, load.late_limit_minutes].update(load.by_provider())

    def add_rings(
        self, rings: Sequence[Ring], preferences: Preferences, devices: Sequence[Recipient]
    ) -> None:
        """Takes one user's, each reminder's together and in order."""
        by_category = {each.reminder.category: each.reminder for each in rings}
        providers = {
            name: providers_for(each, devices, preferences.catalog) for name, each in by_category.items()
        }
        armed = self._add_alarms(rings, preferences.user.id, devices)
        for ring in one_for_each_push(rings):
            reminder, due = ring
            lane, pushed = Lane(urgent=preferences.is_urgent(reminder)), providers[reminder.category]
            if holders := armed.get(ring.first_push):
                others = [each for each in devices if each.device_id not in holders]
                pushed = providers_for(reminder, others, preferences.catalog)
            self._add(due.instant, lane, reminder.late_limit, pushed)
        if any(each.reminder.is_watched for each in rings):
            reached = {name: len(own) for name, own in providers.items()}
            self.if_unanswered = self.if_unanswered.plus(if_unanswered(rings, preferences, reached))

    def add_notification(
        self, request: NotificationRequest, preferences: Preferences, devices: Sequence[Recipient]
    ) -> Reason | None:
        """Returns any reason why it won't ring. One that is planned late has less of its late limit left."""
        zone, due = preferences.user.timezone or "UTC", request.scheduled_at
        content, wall = request.content, to_wall(due, zone)
        due = preferences.after_quiet_hours(content, due)
        send_at = max(due, request.plan_at)
        candidate = Candidate(content, DueSlot(due, wall.date(), f"{wall:%H:%M}"), send_at, Kind.NOTIFICATION)
        if reason := first_reason_not_to_ring(candidate, Circumstances(preferences, RecentMessages())):
            return reason
        is_broadcast = isinstance(request, BroadcastRequest)
        lane = Lane(broadcast=True) if is_broadcast else Lane(urgent=preferences.is_urgent(content))
        providers = providers_for(content, devices, preferences.catalog)
        self._add(send_at, lane, due + content.late_limit - send_at, providers)
        return None

    def _add_alarms(
        self, rings: Sequence[Ring], user_id: str, devices: Sequence[Recipient]
    ) -> dict[Hashable, set[str]]:
        """Counts the alarms, and the follow-ups that they add. Returns the ids of the devices that hold each push."""
        armed: defaultdict[Hashable, set[str]] = defaultdict(set)
        followed_up = set()
        for ring, device in product(rings, (each for each in devices if each.armed)):
            if device.holds(ring, user_id):
                armed[ring.first_push].add(device.device_id)
                if not follows_up_within(ring.reminder, FOLLOW_UP_AFTER):
                    followed_up.add((ring.first_push, device.device_id))
        self.phone_alarms += sum(map(len, armed.values()))
        if followed_up:
            self.if_unanswered = self.if_unanswered.plus(IfUnanswered(follow_ups=len(followed_up)))
        return armed

    def _add(
        self, at: datetime, lane: Lane, late_limit: timedelta, providers: Sequence[ProviderName]
    ) -> None:
        key = (at.replace(second=0, microsecond=0), lane, max(1, round(late_limit / MINUTE)))
        for provider in providers:
            self.pushes[key][provider] += 1


def providers_for(content: Content, devices: Sequence[Recipient], catalog: Catalog) -> list[ProviderName]:
    """Returns one for each push. A device that has muted the category gets none, unless that is urgent."""
    name, urgent = catalog.name_in_use(content.category), catalog.category(content.category).urgent
    return [device.provider for device in devices if urgent or name not in device.muted_categories]
