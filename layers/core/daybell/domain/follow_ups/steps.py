"""When an occurrence's follow-ups and its escalation are due."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property

from daybell.domain.follow_ups.watch import LONGEST_WATCH, Watch
from daybell.domain.rules.doses import Dose, later_slots
from daybell.domain.rules.preferences import Preferences
from daybell.domain.rules.ring_times import (
    first_chance,
    half_the_gap_before,
    is_disturbed,
    is_passed_over,
    keeps_doses_apart,
)
from daybell.domain.time.schedule import DueSlot
from daybell.domain.users.reminder import Reminder

_PUT_OFF_AT_MOST = timedelta(hours=12)
"""No snooze or undo puts an escalation further after its occurrence."""
_INSTANT = timedelta(milliseconds=1)


class Steps:
    """They follow from the watch and from the reminder as it is now. There are none until the first push has ended."""

    def __init__(self, watch: Watch, reminder: Reminder, preferences: Preferences, now: datetime) -> None:
        self._watch, self._reminder, self._preferences, self._now = watch, reminder, preferences, now
        self._zone = preferences.user.zone_of(reminder)

    def latest_follow_up(self) -> datetime | None:
        """Returns the one follow-up that may go out now: the latest that is due."""
        due = [instant for instant in self._follow_ups if instant <= self._now]
        return due[-1] if due and self._now < self.follow_ups_end else None

    def next_follow_up(self) -> datetime | None:
        return next((instant for instant in self._follow_ups if instant > self._now), None)

    def escalation(self) -> datetime | None:
        """Returns None also if it has been escalated, or was answered at that instant. An undo may revive either."""
        watch, reminder = self._watch, self._reminder
        if not (due := self._escalation):
            return None
        is_spared = watch.spared_at and min(due, watch.snoozed_until or watch.spared_at) <= watch.spared_at
        is_too_late_to_revive = watch.spared_at and watch.snoozed_at and watch.snoozed_at > due
        is_over = is_too_late_to_revive or self._now > watch.scheduled_at + LONGEST_WATCH
        return None if is_spared or is_over or due < (reminder.state.escalates_since or due) else due

    def reviving_undo(self) -> datetime | None:
        """Returns the instant of an undo that came after the escalation's time, which then counts from the undo.

        That time has passed once the watch was spared, even if an edit has made the wait longer since.
        """
        watch, due = self._watch, self._escalation
        undone_at = self._reminder.state.undone_at(watch.occurrence.dated_slot)
        if not (undone_at and due) or undone_at == watch.undone_at:
            return None
        passed_at = min(due, watch.spared_at or due)
        return undone_at if passed_at <= undone_at <= watch.scheduled_at + _PUT_OFF_AT_MOST else None

    @cached_property
    def _escalation(self) -> datetime | None:
        watch, minutes = self._watch, self._reminder.escalate_after_minutes
        if (watch.escalation and not watch.escalation.may_repeat) or not (watch.counts_from and minutes):
            return None
        after = timedelta(minutes=minutes)
        due = min(filter(None, (watch.counts_from + after, watch.escalate_by)))
        if anew := max(filter(None, (watch.snoozed_until, watch.undone_at)), default=None):
            return max(due, min(anew + after, watch.scheduled_at + _PUT_OFF_AT_MOST))
        return due

    @cached_property
    def _follow_ups(self) -> list[datetime]:
        watch, follow_up = self._watch, self._reminder.follow_up
        if not (watch.counts_from and follow_up):
            return []
        start, step = watch.snoozed_until or watch.counts_from, timedelta(minutes=follow_up.every_minutes)
        instants = (start + number * step for number in range(1, follow_up.times + 1))
        since = self._reminder.state.follows_up_since or start
        wanted = (instant for instant in instants if instant >= since or instant == watch.followed_up_at)
        return [instant for instant in wanted if instant < self.follow_ups_end]

    @cached_property
    def follow_ups_end(self) -> datetime:
        """The reminder's next occurrence. After an edit or a flight, this one or an earlier may lie ahead again."""
        watch = self._watch
        if watch.follow_ups_end and watch.follow_ups_end <= self._now:
            return watch.follow_ups_end
        end = watch.scheduled_at + LONGEST_WATCH
        return min(next(self._later_rings(), end), end)

    def _later_rings(self) -> Iterator[datetime]:
        """Only the first is exact: after a change of zone, it may be held until half a gap after this one."""
        watch, reminder, preferences, zone = self._watch, self._reminder, self._preferences, self._zone
        own = Dose(watch.occurrence.dated_slot, watch.scheduled_at)
        if keeps_doses_apart(reminder, preferences, self._now) and is_disturbed(reminder, own, zone):
            for name, _ in later_slots(reminder, own.name, zone):
                if not is_passed_over(reminder, name, preferences):
                    held_until = (watch.counts_from or own.due_at) + half_the_gap_before(
                        reminder.schedule, name
                    )
                    yield max(first_chance(reminder, name, preferences), held_until)
            return
        for due_slot in reminder.planned_slots(zone, watch.scheduled_at + _INSTANT):
            if self._is_a_later_occurrence(due_slot):
                yield due_slot.instant

    def _is_a_later_occurrence(self, due_slot: DueSlot) -> bool:
        """Names in one offset sort by time. Those in another say nothing of the order."""
        own, reminder = self._watch.occurrence.dated_slot, self._reminder
        names = reminder.state.slot_edits.names_of(reminder.name_of(due_slot.local_date, due_slot.slot))
        return all(name > own for name in names if name.offset == own.offset)
