"""How far another system's history of one reminder reaches, and how much of it an import has gone through."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import Self

from daybell.domain.record import Instant, LocalDate, Record
from daybell.domain.time.schedule import DAY


class ImportedSpan(Record):
    first: Instant
    last: Instant
    """When the first and the last dose with an imported answer were due."""
    counted: tuple[LocalDate, LocalDate] | None = None
    """The first and the last of the dates whose unanswered occurrences are all in the day logs."""

    def reaching(self, first: datetime, last: datetime) -> Self:
        return self.model_copy(update={"first": min(first, self.first), "last": max(last, self.last)})

    def has_counted(self, day: date) -> bool:
        return bool(self.counted and self.counted[0] <= day <= self.counted[1])

    def having_counted(self, first: date, last: date) -> Self:
        """Takes dates next to those that are counted already."""
        if last < first:
            return self
        low, high = self.counted or (first, last)
        return self.model_copy(update={"counted": (min(first, low), max(last, high))})

    def dates_to_count(self, first: date, last: date, size: int) -> Iterator[tuple[date, date]]:
        """Yields spans of at most `size` dates, outwards from those that are counted."""
        low, high = self.counted or (first, first - DAY)
        for end in range((low - first).days, 0, -size):
            yield first + max(end - size, 0) * DAY, first + (end - 1) * DAY
        for start in range(max((high - first).days + 1, 0), (last - first).days + 1, size):
            yield first + start * DAY, min(first + (start + size - 1) * DAY, last)
