"""A user's settings, as they apply to one of their reminders or to another push."""

from dataclasses import dataclass
from datetime import date, datetime

from daybell.domain.catalog import Catalog
from daybell.domain.time.pause import Pause
from daybell.domain.time.quiet_hours import QuietHours
from daybell.domain.time.schedule import due_slot
from daybell.domain.users.content import Content
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.user import EVERYTHING_OFF, User


@dataclass(frozen=True, slots=True)
class Preferences:
    user: User
    catalog: Catalog

    def wants(self, content: Content) -> bool:
        """Whether the user, the category and, if there is one, the reminder are all switched on."""
        return (not isinstance(content, Reminder) or content.enabled) and self.user.wants(content.category)

    def pauses(self, content: Content) -> list[tuple[Pause, str]]:
        """Returns the pauses that apply, each with the zone of its dates."""
        found: list[tuple[Pause, str]] = []
        if isinstance(content, Reminder) and content.pause is not None:
            found += [(pause, self.user.clock_zone(content)) for pause in content.pauses]
        if self.user.pause is not None:
            applying = (
                each for each in self.user.pauses if each.include_urgent or not self.is_urgent(content)
            )
            found += [(pause, self.users_zone(content)) for pause in applying]
        return found

    def is_on_pause(self, content: Content, day: date, slot: str) -> bool:
        return any(
            pause.covers(self._date_in(zone, content, day, slot)) for pause, zone in self.pauses(content)
        )

    def _date_in(self, zone: str, content: Content, day: date, slot: str) -> date:
        """Returns the date that a slot belongs to in the zone of a pause."""
        if not isinstance(content, Reminder) or (own_zone := self.user.zone_of(content)) == zone:
            return day
        return content.schedule.date_at(due_slot(day, slot, own_zone).instant, zone)

    def is_switched_off_by_the_app_alone(self, reminder: Reminder) -> bool:
        """Whether it is locked, and would ring but for the app's changes of `enabled` and `categories`."""
        if not (reminder.locked and reminder.enabled):
            return False
        off = self.user.switched_off & {EVERYTHING_OFF, reminder.category}
        return bool(off) and off.issubset(self.user.switched_off_by_app or ())

    def is_quiet(self, content: Content, instant: datetime) -> bool:
        hours = self.quiet_hours(content)
        return bool(hours and hours.contain(instant, self.users_zone(content)))

    def after_quiet_hours(self, content: Content, instant: datetime) -> datetime:
        """Returns the instant itself if it is outside them."""
        hours, zone = self.quiet_hours(content), self.users_zone(content)
        return hours.end(instant, zone) if hours and hours.contain(instant, zone) else instant

    def users_zone(self, content: Content) -> str:
        """Returns the zone of quiet hours and of the user's pause. A reminder's serves only if the user has none."""
        return self.user.timezone or (
            self.user.clock_zone(content) if isinstance(content, Reminder) else "UTC"
        )

    def expires_at(self, content: Content, scheduled_at: datetime, now: datetime) -> datetime:
        """Returns when a push should no longer be shown: at its late limit, or when quiet hours begin."""
        limit = scheduled_at + content.late_limit
        hours = self.quiet_hours(content)
        return min(limit, hours.next_start(now, self.users_zone(content))) if hours else limit

    def daily_cap(self, content: Content) -> int | None:
        """Returns the cap that applies to its category, if any does."""
        return None if self.is_urgent(content) else self.user.daily_cap

    def quiet_hours(self, content: Content) -> QuietHours | None:
        # guard: safety-ignores-quiet-hours
        if self.is_urgent(content):
            return None
        return None if content.ignore_quiet_hours else self.user.quiet_hours

    def is_urgent(self, content: Content) -> bool:
        return self.catalog.category(content.category).urgent
