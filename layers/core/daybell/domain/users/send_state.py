"""What consumers keep for each user between pushes: the count under their daily cap.

Two of a user's reminders can be due at one instant on different queues, so two consumers may change this at
once. Each stores its change before it sends, guarded by the revision that it read. The loser decides again.
"""

from datetime import date
from functools import lru_cache
from typing import Self

from pydantic import Field

from daybell.domain.occurrences.ids import OccurrenceId
from daybell.domain.record import Record
from daybell.domain.time.schedule import DAY


class SendState(Record):
    revision: str | None = Field(None, alias="stamp")
    """Separate from the user's revision, so that a push never conflicts with an edit."""
    counted_occurrences: tuple[str, ...] = Field((), alias="counted")
    """The keys of recent occurrences that were admitted under the daily cap. A key begins with its local date."""

    def counted_on(self, day: date) -> set[OccurrenceId]:
        return set(_occurrences_on(str(day), self.counted_occurrences))

    def with_counted(self, occurrence: OccurrenceId) -> Self:
        """Adds an occurrence to the daily count, and drops the entries from more than two days before it."""
        if (key := occurrence.key()) in self.counted_occurrences:
            return self
        oldest = str(occurrence.local_date - 2 * DAY)
        recent = (each for each in self.counted_occurrences if each >= oldest)
        return self.model_copy(update={"counted_occurrences": (*recent, key)})


_occurrence_of = lru_cache(maxsize=8192)(OccurrenceId.from_key)


@lru_cache(maxsize=16)
def _occurrences_on(day: str, keys: tuple[str, ...]) -> frozenset[OccurrenceId]:
    """A date can have 4,800 keys, and each of a burst's 500 pushes asks. Parsing them for each would take seconds."""
    return frozenset(_occurrence_of(key) for key in keys if key.startswith(day))
