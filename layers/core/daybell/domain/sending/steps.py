"""When an occurrence's follow-ups and its escalation are due."""

from datetime import datetime, timedelta
from functools import cached_property

from daybell.domain.messages.planning import planned_ringings
from daybell.domain.messages.watch import LONGEST_WATCH, Watch
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.slot_edits import slot_name

_LATEST_SNOOZED_ESCALATION = timedelta(hours=12)
_INSTANT = timedelta(milliseconds=1)


class Steps:
    """They follow from the watch and from the reminder as it is now. There are none until the first push has ended."""

    def __init__(self, watch: Watch, reminder: Reminder, zone: str) -> None:
        self._watch, self._reminder, self._zone = watch, reminder, zone

    def follow_up_at(self, now: datetime) -> datetime | None:
        """Returns the one follow-up that may go out now: the latest that is due."""
        due = [instant for instant in self._follow_ups if instant <= now]
        return due[-1] if due and now < self._follow_ups_end else None

    def follow_up_after(self, now: datetime) -> datetime | None:
        return next((instant for instant in self._follow_ups if instant > now), None)

    def escalation(self) -> datetime | None:
        """Returns None also if it has been escalated, or was answered at that instant."""
        watch, reminder = self._watch, self._reminder
        if watch.escalation or not (watch.counts_from and reminder.escalate_after_minutes):
            return None
        after = timedelta(minutes=reminder.escalate_after_minutes)
        due = watch.counts_from + after
        if watch.snoozed_until:
            due = max(due, min(watch.snoozed_until + after, watch.scheduled_at + _LATEST_SNOOZED_ESCALATION))
        has_passed = due < (reminder.escalates_since or due) or (watch.spared_at and due <= watch.spared_at)
        return None if has_passed else due

    @cached_property
    def _follow_ups(self) -> list[datetime]:
        watch, follow_up = self._watch, self._reminder.follow_up
        if not (watch.counts_from and follow_up):
            return []
        start, step = watch.snoozed_until or watch.counts_from, timedelta(minutes=follow_up.every_minutes)
        instants = (start + number * step for number in range(1, follow_up.times + 1))
        since = self._reminder.follows_up_since or start
        return [instant for instant in instants if since <= instant < self._follow_ups_end]

    @cached_property
    def _follow_ups_end(self) -> datetime:
        """The reminder's next occurrence. After an edit or a flight, this one may lie ahead again, and isn't that."""
        watch, reminder = self._watch, self._reminder
        own = reminder.names_of(watch.local_date, watch.full_slot)
        later = (
            ringing.instant
            for ringing in planned_ringings(reminder, self._zone, watch.scheduled_at + _INSTANT)
            if slot_name(ringing.local_date, ringing.slot, reminder.schedule.offset) not in own
        )
        end = watch.scheduled_at + LONGEST_WATCH
        return min(next(later, end), end)
