"""Answers questions about a user's scheduled messages: what has rung, and what has ended without ringing.

A message has rung if the phone may have shown it, which includes one that is being sent or is unconfirmed.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime

from daybell.domain.catalog import Catalog
from daybell.domain.messages.message import MessageSummary
from daybell.domain.users.reminder import Reminder


class History:
    def __init__(self, messages: Iterable[MessageSummary] = ()) -> None:
        self._by_occurrence: defaultdict[str, list[MessageSummary]] = defaultdict(list)
        self._rung: defaultdict[date, defaultdict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        """The occurrences, by date and category."""
        self._rung_slots: defaultdict[tuple[date, str], set[str]] = defaultdict(set)
        """By date and label."""
        for message in messages:
            self._by_occurrence[occurrence := message.occurrence].append(message)
            if message.has_rung:
                self._rung[message.local_date][message.category].add(occurrence)
                self._rung_slots[message.local_date, message.label].add(message.slot)
        self.ended_without_ringing = {
            occurrence
            for occurrence, own in self._by_occurrence.items()
            if not any(message.is_open or message.has_rung for message in own)
        }

    def is_over(self, occurrence: str) -> bool:
        """Whether the occurrence has rung, or has ended without ringing."""
        messages = self._by_occurrence.get(occurrence, [])
        return any(message.has_rung for message in messages) or occurrence in self.ended_without_ringing

    def rang_before(self, occurrence: str, instant: datetime) -> bool:
        messages = self._by_occurrence.get(occurrence, [])
        return any(message.has_rung and message.scheduled_at < instant for message in messages)

    def replaces_a_slot_that_rang(self, reminder: Reminder, day: date, slot: str) -> bool:
        """Whether this slot replaced one that has already rung today.

        If 08:00 has rung and is then edited to 21:00, 21:00 doesn't ring until tomorrow. Each slot that rang
        and was removed cancels one slot that hasn't rung, the earliest first.
        """
        rung = self._rung_slots.get((day, reminder.label))
        if not rung or not reminder.schedule.times:
            return False
        slots = reminder.schedule.slots_on(day)
        unrung = [candidate for candidate in slots if candidate not in rung]
        return slot in unrung[: len(rung.difference(slots))]

    def counted_on(self, day: date, catalog: Catalog) -> set[str]:
        """Returns the occurrences that have rung on a date and count towards the daily cap."""
        counted = (own for name, own in self._rung.get(day, {}).items() if not catalog.category(name).urgent)
        return set[str]().union(*counted)
