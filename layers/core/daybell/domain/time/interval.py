"""Doses by elapsed time. They are wall times in one fixed offset, which no clock change or flight moves."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import cache
from operator import attrgetter
from typing import NamedTuple

from daybell.domain.time.parsing import LAST_DATE, slot_after
from daybell.domain.time.progress import Leg

_DAY, _MINUTE = timedelta(days=1), timedelta(minutes=1)
_NUMBER, _START = attrgetter("number"), attrgetter("start")


class Interval(NamedTuple):
    legs: tuple[Leg, ...]
    """One, unless a Done has re-timed it."""
    limit: int | None
    """How many doses there are. None for no end."""
    day_start: timedelta

    def slots_on(self, day: date) -> list[str]:
        number, end, slots = self.number_before(day), self.number_before(day + _DAY), []
        while number < end:
            position = bisect_right(self.legs, number, key=_NUMBER)
            in_this_leg, wall = self._within(position, end) - number, self.wall_of(number)
            minute = (wall - datetime.combine(day, time.min)) // _MINUTE
            own = _all_slots()[minute :: self.legs[position - 1].step_minutes][:in_this_leg]
            slots += [f"{slot}:{wall.second:02}" for slot in own] if wall.second else own
            number += in_this_leg
        return slots

    def dates_from(self, start: date) -> Iterator[date]:
        while (number := self.number_before(start)) != self.limit:
            if (day := (self.wall_of(number) - self.day_start).date()) > LAST_DATE:
                return
            yield day
            start = day + _DAY

    def number_before(self, day: date) -> int:
        return self.number_at(datetime.combine(day, time.min) + self.day_start)

    def number_at(self, wall: datetime) -> int:
        """Returns the number of the first dose at or after a wall time, or the limit if there is none."""
        position = max(1, bisect_left(self.legs, wall, key=_START))
        leg = self.legs[position - 1]
        number = self._within(
            position, leg.number + max(0, -((leg.start - wall) // (leg.step_minutes * _MINUTE)))
        )
        return min(number, self.limit or number)

    def wall_of(self, number: int) -> datetime:
        leg = self.legs[max(1, bisect_right(self.legs, number, key=_NUMBER)) - 1]
        return leg.start + (number - leg.number) * leg.step_minutes * _MINUTE

    def _within(self, position: int, number: int) -> int:
        """Limits a dose's number to that with which the leg at this position begins."""
        return min(number, self.legs[position].number) if position < len(self.legs) else number


@cache
def _all_slots() -> list[str]:
    """A date that starts at noon ends at 36:00."""
    return list(map(slot_after, range(36 * 60)))
