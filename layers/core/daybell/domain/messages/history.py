"""What has already happened to a user's recent occurrences."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime

from daybell.domain.catalog import Catalog
from daybell.domain.messages.message import Message
from daybell.domain.users.reminder import Reminder


class History:
    def __init__(self, messages: Iterable[Message] = ()) -> None:
        self._by_occurrence: defaultdict[str, list[Message]] = defaultdict(list)
        self._rung: defaultdict[date, list[Message]] = defaultdict(list)
        for message in messages:
            self._by_occurrence[message.occurrence].append(message)
            if message.has_rung and message.is_scheduled:
                self._rung[message.local_date].append(message)

    def is_over(self, occurrence: str) -> bool:
        messages = self._by_occurrence.get(occurrence, [])
        return any(message.has_rung for message in messages) or self.ended_unrung(occurrence)

    def ended_unrung(self, occurrence: str) -> bool:
        messages = self._by_occurrence.get(occurrence, [])
        return bool(messages) and not any(message.is_open or message.has_rung for message in messages)

    def rang_before(self, occurrence: str, instant: datetime) -> bool:
        messages = self._by_occurrence.get(occurrence, [])
        return any(message.has_rung and message.scheduled_at < instant for message in messages)

    def rang_at_another_time(self, reminder: Reminder, day: date, slot: str) -> bool:
        """Rung slots that `times` no longer has count against its earliest unrung ones."""
        rung = {message.slot for message in self._rung.get(day, []) if message.label == reminder.label}
        if not rung or not reminder.schedule.times:
            return False
        slots = reminder.schedule.slots_on(day)
        unrung = [candidate for candidate in slots if candidate not in rung]
        return slot in unrung[: len(rung.difference(slots))]

    def counted_on(self, day: date, catalog: Catalog) -> set[str]:
        return {m.occurrence for m in self._rung.get(day, []) if not catalog.category(m.category).urgent}
