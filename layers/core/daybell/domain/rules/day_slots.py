"""A reminder's slots date by date, and which of them have a chance to ring.

This spares a look into the future most of its questions. It never says that a slot will ring, and it rules out only
slots that `reasons_not_to_ring` refuses.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from daybell.domain.rules.preferences import Preferences
from daybell.domain.time.parsing import FIRST_DATE, LAST_DATE
from daybell.domain.time.schedule import DAY, DueSlot, due_slot
from daybell.domain.time.zones import MAX_DATES_APART, steady_difference
from daybell.domain.users.reminder import Reminder

_BETWEEN_ZONES = MAX_DATES_APART * DAY


class DaySlots(NamedTuple):
    """A date's slots, in the order of their instants."""

    due: Sequence[str] = ()
    """Those that are still ahead. A date that is marked as done, or is well inside a pause, has none."""
    audible: Sequence[str] = ()
    """Those of them that are outside quiet hours. A reminder that is switched off has none."""


class ReminderSlots:
    def __init__(self, reminder: Reminder, preferences: Preferences, start: datetime) -> None:
        self.reminder = reminder
        self.zone = preferences.user.zone_of(reminder)
        self._preferences = preferences
        self._start = start
        self._last_date_begun = start.date() + DAY
        self._quiet_hours_zone = preferences.users_zone(reminder)
        self._on_steady_dates: dict[tuple[timedelta, tuple[str, ...]], DaySlots] = {}
        self._inside_pauses = [
            ((pause.from_ or FIRST_DATE) + _BETWEEN_ZONES, (pause.until or LAST_DATE) - _BETWEEN_ZONES)
            for pause, _ in preferences.pauses(reminder)
        ]

    def dates(self) -> Iterator[date]:
        """Yields the dates that have slots, and leaps over a pause however long it is."""
        dates = self.reminder.schedule.dates(self.zone, self._start)
        while day := next(dates, None):
            if last := self._last_paused_date(day):
                dates = self.reminder.schedule.dates_from(last + DAY)
            else:
                yield day

    def on(self, day: date) -> DaySlots:
        marks = self.reminder.state.marks_on(day)
        is_over = (marks.whole_date and not marks.is_mixed) or self._last_paused_date(day)
        if is_over or not (slots := self.reminder.schedule.slots_on(day)):
            return DaySlots()
        whole = self._whole_date(day, slots)
        if day > self._last_date_begun:
            return whole
        return DaySlots(self._from_start(day, whole.due), self._from_start(day, whole.audible))

    def due_slot(self, day: date, slot: str) -> DueSlot:
        return due_slot(day, slot, self.zone)

    def _last_paused_date(self, day: date) -> date | None:
        for first, last in self._inside_pauses:
            if first <= day <= last:
                return last
        return None

    def _whole_date(self, day: date, slots: list[str]) -> DaySlots:
        """The same slots are quiet on all dates on which the two zones' clocks are the same time apart.

        A date with a clock change is worked out by itself. When clocks jump from 02:00 to 03:00, 02:30 rings at
        03:30, which is after 03:15 and outside quiet hours that end at 03:00.
        """
        difference = steady_difference(day, self.zone, self._quiet_hours_zone)
        if slots[-1] >= "24" and difference != steady_difference(
            day + DAY, self.zone, self._quiet_hours_zone
        ):
            difference = None
        if difference is None:
            due_slots = sorted(self.due_slot(day, slot) for slot in slots)
            wanted = due_slots if self._preferences.wants(self.reminder) else ()
            audible = [
                found.slot for found in wanted if not self._preferences.is_quiet(self.reminder, found.instant)
            ]
            return DaySlots([found.slot for found in due_slots], audible)
        key = difference, tuple(slots)
        if key not in self._on_steady_dates:
            hours = self._preferences.quiet_hours(self.reminder)
            audible = hours.leave_out(slots, difference) if hours else slots
            self._on_steady_dates[key] = DaySlots(
                slots, audible if self._preferences.wants(self.reminder) else ()
            )
        return self._on_steady_dates[key]

    def _from_start(self, day: date, slots: Sequence[str]) -> Sequence[str]:
        return slots[bisect_left(slots, self._start, key=lambda slot: self.due_slot(day, slot).instant) :]
