"""Predicts when a user's reminders will ring if nothing changes, for `next` and the forecast.

The prediction assumes an active device and no pause by an operator. `notSending` reports those. It also assumes
that the user answers and taps nothing, so a reminder with `backOff` backs off.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from functools import partial
from itertools import groupby, islice
from typing import NamedTuple

from daybell.domain.messages.recent_messages import RecentMessages
from daybell.domain.occurrences.ids import DatedSlot, OccurrenceId
from daybell.domain.occurrences.outcome import OccurrenceOutcome
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.rules.back_off import Projection
from daybell.domain.rules.cap_places import CapPlaces
from daybell.domain.rules.day_slots import ReminderSlots
from daybell.domain.rules.preferences import Preferences
from daybell.domain.rules.ring_times import RingTimes
from daybell.domain.rules.will_ring import Candidate, Circumstances, first_reason_not_to_ring
from daybell.domain.time.schedule import DAY, DueSlot
from daybell.domain.users.reminder import Reminder

_MAX_SILENT_DATES = 60
"""The search gives up on a reminder once quiet hours or the cap have silenced this many of its dates."""

_Audible = Mapping[ReminderSlots, Sequence[str]]
"""The slots of one date that are outside quiet hours, for each reminder."""


class _Admitted(NamedTuple):
    """The occurrences that get a date's places under the cap."""

    occurrences: set[OccurrenceId]
    slots_by_label: dict[str, list[str]]
    is_full: bool


class _Competitor(NamedTuple):
    reminder: Reminder
    due_slot: DueSlot
    occurrence: OccurrenceId


class Upcoming:
    def __init__(self, preferences: Preferences, recent: RecentMessages, now: datetime) -> None:
        self.preferences = preferences
        self._start = max(now, preferences.user.send_from or now)
        self._present = Circumstances(preferences, recent, projected_back_off=self._is_backed_off)
        self._with_cap = replace(
            self._present, projected_occurrences=lambda day: self._admitted_on(day).occurrences
        )
        self._without_cap = replace(self._present, projected_occurrences=lambda day: set())
        self._slots = {
            r.label: ReminderSlots(r, preferences, self._start) for r in preferences.user.reminders
        }
        self._capped = [s for s in self._slots.values() if preferences.daily_cap(s.reminder) is not None]
        self._ring_times = {
            r.label: RingTimes(r, preferences, recent, now) for r in preferences.user.reminders
        }
        self._places = CapPlaces(preferences.user)
        self._has_groups = any(slots.reminder.group for slots in self._capped)
        self._regular = [each for each in self._capped if each.reminder.label not in recent.rung_dates]
        """Those that can't back off."""
        self._admitted: dict[tuple[date, bool], _Admitted] = {}
        self._projections: dict[str, Projection] = {}

    def next(self, reminder: Reminder, count: int = 5) -> list[datetime]:
        return [found.instant for found in islice(self.due_slots(reminder), count)]

    def due_slots(self, reminder: Reminder, until: datetime | None = None) -> Iterator[DueSlot]:
        """Yields the slots of one of the user's reminders that will be sent, in order."""
        if not self.preferences.wants(reminder):
            return
        slots = self._slots[reminder.label]
        chosen = self._dates_that_ring(slots, until.date() + DAY if until else date.max)
        coming = reminder.schedule.due_slots_of(chosen, slots.zone, self._start)
        if delayed := self._ring_times[reminder.label].delayed:
            punctual = (
                each for each in coming if reminder.name_of(each.local_date, each.slot) not in delayed
            )
            coming = heapq.merge(self._delayed_slots(reminder), punctual)
        for found in coming:
            if until and found.instant >= until:
                return
            if self._rings(reminder, found):
                yield found

    def as_it_rings(self, reminder: Reminder, found: DueSlot) -> DueSlot:
        """Gives a slot the instant at which it rings, which is later if it was jumped or is held."""
        if not reminder.state.reconsidered_at:
            return found
        name = reminder.name_of(found.local_date, found.slot)
        return found._replace(instant=self._ring_times[reminder.label].of(name))

    def comes_round_again(self, reminder: Reminder, name: DatedSlot, outcome: OccurrenceOutcome) -> bool:
        return self._ring_times[reminder.label].comes_round_again(name, outcome.reason, outcome.scheduled_at)

    def why_silent(self, reminder: Reminder, found: DueSlot) -> Reason | None:
        """Returns why one slot won't be sent. One that is already due has no place under the cap to lose."""
        circumstances = self._with_cap if found.instant >= self._start else self._without_cap
        return first_reason_not_to_ring(Candidate(reminder, found, found.instant), circumstances)

    def _dates_that_ring(self, slots: ReminderSlots, last: date) -> Iterator[tuple[date, Sequence[str]]]:
        """Yields each with the slots that may ring on it. One that is done or backed off doesn't count as silent."""
        reminder, silent_dates = slots.reminder, 0
        for day in slots.dates():
            if day > last or silent_dates > _MAX_SILENT_DATES:
                return
            if self._is_backed_off(reminder, day):
                continue
            possible = self._possible_on(slots, day)
            if any(self._rings(reminder, slots.due_slot(day, slot)) for slot in possible):
                yield day, possible
            elif any(not reminder.is_answered(day, slot) for slot in slots.on(day).due):
                silent_dates += 1

    def _possible_on(self, slots: ReminderSlots, day: date) -> Sequence[str]:
        """Returns the slots that neither quiet hours nor a full cap rule out."""
        audible, cap = slots.on(day).audible, self.preferences.daily_cap(slots.reminder)
        if not audible or cap is None:
            return audible
        if self._loses_in_any_case(slots, day):
            return []
        admitted = self._admitted_on(day)
        return admitted.slots_by_label.get(slots.reminder.label, []) if admitted.is_full else audible

    def _loses_in_any_case(self, slots: ReminderSlots, day: date) -> bool:
        """Whether the reminders that can't back off fill the date's cap without this one.

        That spares working out which of the others are backed off, which depends on every earlier date.
        """
        if slots not in self._regular or slots.reminder.group or (day, False) in self._admitted:
            return False
        admitted = self._admitted_on(day, regular_only=len(self._regular) < len(self._capped))
        return admitted.is_full and slots.reminder.label not in admitted.slots_by_label

    def _is_backed_off(self, reminder: Reminder, day: date) -> bool:
        """It is False for a reminder whose dates weren't read."""
        if (rung := self._present.recent.rung_dates.get(reminder.label)) is None:
            return False
        if reminder.label not in self._projections:
            slots, late = self._slots[reminder.label], self._late_slots(reminder)
            dates = heapq.merge(sorted(each.local_date for each in late), slots.dates())
            self._projections[reminder.label] = Projection(
                reminder,
                rung,
                (each for each, _ in groupby(dates)),
                partial(self._first_push_on, slots, late),
            )
        return self._projections[reminder.label].is_backed_off(day)

    def _late_slots(self, reminder: Reminder) -> list[DueSlot]:
        """Returns those that are still to ring although their time may have passed: delayed, or waiting to be sent."""
        waiting = (
            DueSlot(each.scheduled_at, each.local_date, each.slot)
            for messages in self._present.recent.of_label(reminder.label).values()
            for each in messages
            if each.is_open and self._start - reminder.late_limit <= each.scheduled_at < self._start
        )
        return [*waiting, *self._delayed_slots(reminder)]

    def _delayed_slots(self, reminder: Reminder) -> list[DueSlot]:
        delayed = self._ring_times[reminder.label].delayed
        return sorted(DueSlot(at, day, slot) for (day, slot, _), at in delayed.items() if at >= self._start)

    def _first_push_on(self, slots: ReminderSlots, late: Sequence[DueSlot], day: date) -> datetime | None:
        punctual = (slots.due_slot(day, slot) for slot in self._possible_on(slots, day))
        coming = heapq.merge(sorted(each for each in late if each.local_date == day), punctual)
        return next((each.instant for each in coming if self._rings(slots.reminder, each)), None)

    def _rings(self, reminder: Reminder, found: DueSlot, circumstances: Circumstances | None = None) -> bool:
        """After a flight west, a slot that has already rung can lie in the future again."""
        if self._ring_times[reminder.label].is_over(
            DatedSlot(found.local_date, found.slot, reminder.schedule.offset)
        ):
            return False
        candidate = Candidate(reminder, found, found.instant)
        return first_reason_not_to_ring(candidate, circumstances or self._with_cap) is None

    def _admitted_on(self, day: date, *, regular_only: bool = False) -> _Admitted:
        """Gives a date's places to the occurrences that are counted, and then to the earliest that would ring."""
        if (day, regular_only) not in self._admitted:
            counted, cap = self._present.counted_occurrences(day), self.preferences.user.daily_cap or 0
            among = {each: each.on(day).audible for each in (self._regular if regular_only else self._capped)}
            if len(counted) + sum(map(len, among.values())) < cap:
                among = {}  # It can't fill up, so it doesn't matter which would ring.
            winners = list(self._winners(day, among, counted))
            still_due = (
                [each for each in self._competing(day, among) if each.occurrence in counted]
                if counted
                else []
            )
            slots_by_label = defaultdict(list)
            for each in winners + still_due:
                slots_by_label[each.reminder.label].append(each.due_slot.slot)
            admitted = counted | {each.occurrence for each in winners}
            is_full = len(self._places.of_all(admitted)) >= cap
            self._admitted[day, regular_only] = _Admitted(admitted, slots_by_label, is_full)
        return self._admitted[day, regular_only]

    def _winners(self, day: date, among: _Audible, counted: set[OccurrenceId]) -> Iterator[_Competitor]:
        """Once all places are taken, only the other members of a group that has one can join."""
        cap, taken = self.preferences.user.daily_cap or 0, set(self._places.of_all(counted))
        for each in self._competing(day, among):
            place = self._places.of(each.occurrence)
            if len(taken) >= cap and not self._has_groups:
                return
            has_room = each.occurrence not in counted and (place in taken or len(taken) < cap)
            if has_room and self._rings(each.reminder, each.due_slot, self._without_cap):
                taken.add(place)
                yield each

    def _competing(self, day: date, among: _Audible) -> Iterator[_Competitor]:
        """Yields the occurrences that may want one of a date's places, the earliest first."""
        awake = (slots for slots in among if not self._is_backed_off(slots.reminder, day))
        each_reminders = (_competitors(slots, day, among[slots]) for slots in awake)
        return heapq.merge(*each_reminders, key=lambda each: (each.due_slot.instant, each.occurrence.key()))


def _competitors(slots: ReminderSlots, day: date, chosen: Sequence[str]) -> Iterator[_Competitor]:
    for slot in chosen:
        yield _Competitor(slots.reminder, slots.due_slot(day, slot), slots.reminder.occurrence(day, slot))
