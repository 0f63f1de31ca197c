"""Answers questions about a user's scheduled messages: what has rung, and what has ended without ringing.

A message has rung if the phone may have shown it, which includes one that is being sent or is unconfirmed.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime

from daybell.domain.catalog import Catalog
from daybell.domain.messages.message import MessageSummary, Status
from daybell.domain.occurrences.ids import DatedSlot, OccurrenceId
from daybell.domain.occurrences.rescheduling import Pushes
from daybell.domain.users.reminder import Reminder


def first_rang_at(messages: Iterable[MessageSummary]) -> datetime | None:
    return min((each.sent_at or each.scheduled_at for each in messages if each.has_rung), default=None)


class RecentMessages:
    def __init__(self, messages: Iterable[MessageSummary] = ()) -> None:
        self._by_occurrence: defaultdict[OccurrenceId, list[MessageSummary]] = defaultdict(list)
        self._of_label: defaultdict[str, dict[DatedSlot, list[MessageSummary]]] = defaultdict(dict)
        self._rung: defaultdict[date, defaultdict[str, set[OccurrenceId]]] = defaultdict(
            lambda: defaultdict(set)
        )
        """The occurrences, by date and category."""
        for message in messages:
            self._by_occurrence[occurrence := message.occurrence].append(message)
            self._of_label[message.label][occurrence.dated_slot] = self._by_occurrence[occurrence]
            if message.has_rung:
                self._rung[message.local_date][message.category].add(occurrence)
        self.rung_dates: dict[str, Mapping[date, datetime]] = {}
        """By label, for the reminders that can back off: each date that rang, with the instant of its first push."""
        self.worked_out: dict[str, object] = {}
        """By label: what a rule has worked out from these messages, for the next decision to reuse."""
        self.ended_without_ringing = {
            occurrence
            for occurrence, own in self._by_occurrence.items()
            if not any(message.is_open or message.has_rung for message in own)
        }

    def has_rung(self, occurrence: OccurrenceId) -> bool:
        return any(message.has_rung for message in self._by_occurrence.get(occurrence, ()))

    def is_over(self, occurrence: OccurrenceId) -> bool:
        return self.has_rung(occurrence) or occurrence in self.ended_without_ringing

    def of_label(self, label: str) -> Mapping[DatedSlot, Sequence[MessageSummary]]:
        return self._of_label.get(label, {})

    def rang_before(self, occurrence: OccurrenceId, instant: datetime) -> bool:
        messages = self._by_occurrence.get(occurrence, ())
        return any(message.has_rung and message.scheduled_at < instant for message in messages)

    def was_accepted_before(self, occurrence: OccurrenceId, instant: datetime) -> bool:
        messages = self._by_occurrence.get(occurrence, ())
        return any(each.status is Status.SUCCESS and each.scheduled_at < instant for each in messages)

    def replaces_a_slot_that_rang(self, reminder: Reminder, day: date, slot: str) -> bool:
        """If 08:00 has rung and is then edited to 21:00, 21:00 doesn't ring until tomorrow."""
        replaced = reminder.replaced_by(day, slot)
        return any(self.has_rung(name.of(reminder.label)) for name in replaced) if replaced else False

    def pushes_of(self, label: str) -> Pushes:
        own = self.of_label(label)
        rang_at = {name: at for name, messages in own.items() if (at := first_rang_at(messages))}
        return Pushes(rang_at, {name for name in own.keys() - rang_at if any(m.is_open for m in own[name])})

    def counted_on(self, day: date, catalog: Catalog) -> set[OccurrenceId]:
        """Returns the occurrences that have rung on a date and count towards the daily cap."""
        counted = (own for name, own in self._rung.get(day, {}).items() if not catalog.category(name).urgent)
        return set[OccurrenceId]().union(*counted)
