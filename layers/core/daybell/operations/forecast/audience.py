"""Counts whom one default, broadcast or template reaches, why it leaves out the others, and its pushes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from enum import StrEnum

from daybell.domain.messages.broadcast_requests import BroadcastRequest, request_of
from daybell.domain.messages.notification_request import NotificationRequest
from daybell.domain.messages.recent_messages import RecentMessages
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.rules.preferences import Preferences
from daybell.domain.rules.upcoming import Upcoming
from daybell.domain.time.schedule import DAY
from daybell.domain.time.zones import LAST_ZONE, to_instant
from daybell.domain.users.adoption import has_copy
from daybell.domain.users.broadcast import Broadcast
from daybell.domain.users.content import Content
from daybell.domain.users.default import Default
from daybell.domain.users.following import with_defaults, without_defaults
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.shared import Shared
from daybell.domain.users.tags import dates_of
from daybell.domain.users.user import User
from daybell.operations.forecast.counts import Counts, Recipient, providers_for
from daybell.operations.forecast.rings import Ring

_LEAD = timedelta(hours=1)
"""A peak this much earlier may still be draining."""
_ALL_ZONES = timedelta(hours=26)
SPAN_AROUND_AN_ITEM = _LEAD + _ALL_ZONES + DAY
"""The span in which other pushes are counted: a day of a default, or a night of quiet hours, in every zone."""


class Reach(StrEnum):
    """What becomes of an item for one user, unless a `Reason` stops its push."""

    REACHED = "reached"
    NO_TAG = "no_tag"
    NO_ZONE = "no_zone"
    OWN_REMINDER = "own_reminder"
    REMOVED = "removed"
    PASSED = "passed"
    AS_NEEDED = "as_needed"
    OWN_GROUP = "own_group"
    NOT_USED = "not_used"


@dataclass
class Audience:
    shared: Shared
    """As it would be stored."""
    item: Default | Broadcast | str
    """A template is given by its name."""
    now: datetime
    users: Counter[Reach | Reason] = field(default_factory=Counter)
    overridden: Counter[str] = field(default_factory=Counter)
    counts: Counts = field(default_factory=Counts)
    """Of a reminder, each user's first 24 hours."""

    @property
    def start(self) -> datetime:
        """When the span begins in which other pushes can delay the item's."""
        first = self.item.timing.first_at if isinstance(self.item, Broadcast) else None
        if isinstance(self.item, Default):
            reminder = self.item.reminder
            zone = reminder.schedule.fixed_zone or reminder.timezone or LAST_ZONE
            due = next(reminder.schedule.due_slots(zone, self._schedule_begins(zone)), None)
            first = due.instant - _ALL_ZONES if due else None
        return max(self.now, first - _LEAD) if first else self.now

    def with_draft(self, user: User) -> User:
        return user if user.shared is self.shared else with_defaults(without_defaults(user), self.shared)

    def includes(self, pushed: Reminder | NotificationRequest, preferences: Preferences) -> bool:
        if isinstance(self.item, Default):
            is_a_default = isinstance(pushed, Reminder) and pushed.label in preferences.user.default_labels
            return is_a_default and pushed.label == self.item.label
        if isinstance(self.item, Broadcast):
            return isinstance(pushed, BroadcastRequest) and pushed.label == self.item.id
        content = pushed if isinstance(pushed, Reminder) else pushed.content
        discreet = preferences.catalog.category(content.category).discreet
        return self.item == (discreet if preferences.user.discreet else content.template)

    def others_among(self, rings: Sequence[Ring], preferences: Preferences) -> list[Ring]:
        """Leaves out the item's pushes. A group's push is the item's if any of its members is."""
        own = {each.first_push for each in rings if self.includes(each.reminder, preferences)}
        return [each for each in rings if each.first_push not in own]

    def add(
        self,
        preferences: Preferences,
        recent: RecentMessages,
        devices: Sequence[Recipient],
        notifications: Sequence[NotificationRequest],
    ) -> None:
        user = preferences.user
        if isinstance(self.item, Default) and (override := user.override_of(self.item.label)):
            self.overridden.update(override.sent if self.item.label in user.default_labels else ())
        rings: list[Ring] = []
        results: list[Reach | Reason] = []
        for reminder in (each for each in user.reminders if self.includes(each, preferences)):
            own, why_none = self._first_day_of(reminder, preferences, recent)
            rings += own
            results.append(why_none or _by_devices(reminder, preferences, devices))
        self.counts.add_rings(rings, preferences, devices)
        results += [
            self._add_request(each, preferences, devices)
            for each in (*notifications, *self._broadcasts_of(user))
            if self._may_be_unsent(each, preferences) and self.includes(each, preferences)
        ]
        best = Reach.REACHED if Reach.REACHED in results else next(iter(results), None)
        self.users[best or self._why_not_theirs(user)] += 1

    def _may_be_unsent(self, request: NotificationRequest, preferences: Preferences) -> bool:
        """A broadcast that is due counts until its late limit, since its push may not have left yet."""
        if not isinstance(request, BroadcastRequest):
            return request.plan_at >= self.now
        due = preferences.after_quiet_hours(request.content, request.scheduled_at)
        return due + request.content.late_limit >= self.now

    def _broadcasts_of(self, user: User) -> list[BroadcastRequest]:
        if isinstance(self.item, Broadcast):
            ids = [self.item.id]
        else:
            ids = [each.id for each in self.shared.broadcasts if each.content.template == self.item]
        return [request for id_ in ids if (request := request_of(user, id_))]

    def _first_day_of(
        self, reminder: Reminder, preferences: Preferences, recent: RecentMessages
    ) -> tuple[list[Ring], Reach | Reason | None]:
        """Returns its rings, or why there are none."""
        zone = preferences.user.zone_of(reminder)
        coming = reminder.schedule.due_slots(zone, self._schedule_begins(zone))
        unanswered = (each for each in coming if not reminder.is_answered(each.local_date, each.slot))
        if (first := next(unanswered, None)) is None:
            return [], Reach.AS_NEEDED if reminder.schedule.as_needed else Reach.PASSED
        upcoming = Upcoming(preferences, recent, first.instant)
        rings = [Ring(reminder, each) for each in upcoming.due_slots(reminder, first.instant + DAY)]
        return rings, None if rings else upcoming.why_silent(reminder, first) or Reach.PASSED

    def _add_request(
        self, request: NotificationRequest, preferences: Preferences, devices: Sequence[Recipient]
    ) -> Reach | Reason:
        request = request.model_copy(update={"plan_at": max(request.plan_at, self.now)})
        reason = self.counts.add_notification(request, preferences, devices)
        return reason or _by_devices(request.content, preferences, devices)

    def _schedule_begins(self, zone: str) -> datetime:
        """A default's new schedule is previewed from the date on which it applies."""
        first_date = self.item.schedule_from if isinstance(self.item, Default) else None
        return (
            max(self.now, to_instant(datetime.combine(first_date, time()), zone)) if first_date else self.now
        )

    def _why_not_theirs(self, user: User) -> Reach:
        item, tags = self.item, dates_of(user.tags)
        if isinstance(item, str):
            return Reach.NOT_USED
        if (tag := item.tag if isinstance(item, Default) else item.timing.tag) and tag not in tags:
            return Reach.NO_TAG
        if isinstance(item, Default):
            if has_copy(user, item.label):
                return Reach.OWN_REMINDER
            if item.label in user.groups:
                return Reach.OWN_GROUP
            return Reach.REMOVED if user.timezone else Reach.NO_ZONE
        if not (user.timezone or item.timing.at):
            return Reach.NO_ZONE
        return Reach.PASSED if item.timing.due_for(user.timezone, tags) else Reach.NO_TAG


def _by_devices(content: Content, preferences: Preferences, devices: Sequence[Recipient]) -> Reach | Reason:
    if providers_for(content, devices, preferences.catalog):
        return Reach.REACHED
    return Reason.MUTED if devices else Reason.NO_DEVICE
