"""What a user wants of an occurrence. Sending and `next` both ask here, so they can't disagree."""

from dataclasses import dataclass
from datetime import date, datetime

from daybell.domain.catalog import Catalog
from daybell.domain.messages.history import History
from daybell.domain.messages.message import Reason
from daybell.domain.time.quiet_hours import QuietHours
from daybell.domain.time.schedule import Ringing
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.user import User


@dataclass(frozen=True, slots=True)
class Preferences:
    user: User
    history: History
    catalog: Catalog

    def objection(self, reminder: Reminder, ringing: Ringing) -> Reason | None:
        if not self.wants(reminder):
            return Reason.OPTED_OUT
        if reminder.is_done(ringing.local_date, ringing.slot):
            return Reason.ALREADY_DONE
        if self.user.send_from and ringing.instant < self.user.send_from:
            return Reason.BEFORE_SEND_FROM
        return None

    def wants(self, reminder: Reminder) -> bool:
        return reminder.enabled and self.user.wants(reminder.category)

    def is_quiet(self, reminder: Reminder, instant: datetime) -> bool:
        hours = self._quiet_hours(reminder)
        return bool(hours and hours.contain(instant, self._home_zone(reminder)))

    def expiry(self, reminder: Reminder, instant: datetime, now: datetime) -> datetime:
        """When a push stops being welcome: at the late limit, or as quiet hours begin."""
        limit = instant + reminder.late_limit
        hours = self._quiet_hours(reminder)
        return min(limit, hours.next_start(now, self._home_zone(reminder))) if hours else limit

    def cap(self, reminder: Reminder) -> int | None:
        return None if self._is_urgent(reminder) else self.user.daily_cap

    def counted_on(self, day: date) -> set[str]:
        """What uses up the cap. An occurrence that was let through but never rang gives its place back."""
        admitted = {key for key in self.user.ledger.counted_on(day) if not self.history.ended_unrung(key)}
        return admitted | self.history.counted_on(day, self.catalog)

    def _quiet_hours(self, reminder: Reminder) -> QuietHours | None:
        return None if reminder.ignore_quiet_hours or self._is_urgent(reminder) else self.user.quiet_hours

    def _home_zone(self, reminder: Reminder) -> str:
        """Night is where the user is, even for a reminder that is pinned elsewhere."""
        return self.user.timezone or self.user.zone_of(reminder)

    def _is_urgent(self, reminder: Reminder) -> bool:
        return self.catalog.category(reminder.category).urgent
