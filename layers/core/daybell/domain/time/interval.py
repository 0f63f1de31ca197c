"""Doses by elapsed time. They are wall times in one fixed offset, which no clock change or flight moves."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import NamedTuple

from daybell.domain.time.parsing import LAST_DATE, slot_at

_DAY = timedelta(days=1)


class Interval(NamedTuple):
    start: datetime
    """The wall time of the first."""
    step: timedelta
    limit: int | None
    """How many there are. None for no end."""

    def slots_on(self, day: date) -> list[str]:
        first, end = self.number_before(day), self.number_before(day + _DAY)
        wall, step = self._wall(first), self.step // timedelta(minutes=1)
        slots = _minutes_of_a_day()[wall.hour * 60 + wall.minute :: step][: end - first]
        return [f"{slot}:{wall.second:02}" for slot in slots] if wall.second else slots

    def dates_from(self, start: date) -> Iterator[date]:
        while (number := self.number_before(start)) != self.limit:
            if (day := self._wall(number).date()) > LAST_DATE:
                return
            yield day
            start = day + _DAY

    def number_before(self, day: date) -> int:
        number = max(0, -((self.start - datetime.combine(day, time.min)) // self.step))
        return min(number, self.limit or number)

    def _wall(self, number: int) -> datetime:
        return self.start + number * self.step


@cache
def _minutes_of_a_day() -> list[str]:
    return list(map(slot_at, range(24 * 60)))
