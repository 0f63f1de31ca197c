"""Adds up, by minute, the pushes that users will get in 24 hours."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from daybell.domain.catalog import Catalog
from daybell.domain.messages.history import History
from daybell.domain.messages.message import Kind
from daybell.domain.messages.notification_request import NotificationRequest
from daybell.domain.sending.preferences import Preferences
from daybell.domain.sending.upcoming import Upcoming
from daybell.domain.sending.will_ring import Candidate, Circumstances, first_reason_not_to_ring
from daybell.domain.time.schedule import Ringing
from daybell.domain.time.zones import to_wall
from daybell.domain.users.reminder import Reminder
from daybell.operations.forecast.unanswered import IfUnanswered, if_unanswered

SPAN = timedelta(hours=24)

_LoadKey = tuple[datetime, bool, int]
"""A load's minute, whether it is urgent, and its late limit in minutes."""


@dataclass
class Counts:
    loads: Counter[_LoadKey] = field(default_factory=Counter)
    if_unanswered: IfUnanswered = field(default_factory=IfUnanswered)

    def add_reminders(
        self, preferences: Preferences, history: History, devices: int, start: datetime
    ) -> None:
        upcoming = Upcoming(preferences, history, start)
        for reminder in preferences.user.reminders:
            instants = [ringing.instant for ringing in upcoming.ringings(reminder, start + SPAN)]
            self.add_pushes(reminder, instants, preferences.catalog, devices)
            if reminder.is_watched:
                self.if_unanswered = self.if_unanswered.plus(
                    if_unanswered(reminder, instants, preferences, devices)
                )

    def add_notification(self, request: NotificationRequest, preferences: Preferences, devices: int) -> None:
        zone, due = preferences.user.timezone or "UTC", request.scheduled_at
        content, wall = request.content.model_copy(update={"timezone": zone}), to_wall(due, zone)
        candidate = Candidate(content, Ringing(due, wall.date(), f"{wall:%H:%M}"), due, Kind.NOTIFICATION)
        if not first_reason_not_to_ring(candidate, Circumstances(preferences, History())):
            self.add_pushes(content, [due], preferences.catalog, devices)

    def add_pushes(
        self, reminder: Reminder, instants: list[datetime], catalog: Catalog, devices: int
    ) -> None:
        urgent = catalog.category(reminder.category).urgent
        for instant in instants if devices else ():
            self.loads[instant.replace(second=0, microsecond=0), urgent, reminder.late_limit_minutes] += (
                devices
            )
