"""The rules that choose a schedule's dates. The one for RFC 5545 is in recurrence.py."""

import calendar
from collections.abc import Hashable, Iterator
from datetime import date
from functools import lru_cache
from itertools import count
from typing import NamedTuple, Protocol

from daybell.domain.time.parsing import WEEKDAYS


class DayRule(Hashable, Protocol):
    def includes(self, day: date) -> bool: ...

    def dates_from(self, start: date) -> Iterator[date]:
        """Yields the dates that it includes from `start` on, without trying each one between them."""


class OnWeekdays(NamedTuple):
    names: tuple[str, ...]

    def includes(self, day: date) -> bool:
        return WEEKDAYS[day.weekday()] in self.names

    def dates_from(self, start: date) -> Iterator[date]:
        ahead = sorted({(WEEKDAYS.index(name) - start.weekday()) % 7 for name in self.names})
        return (date.fromordinal(week + days) for week in count(start.toordinal(), 7) for days in ahead)


class OnMonthDays(NamedTuple):
    """A day that a month doesn't have stands for its last."""

    days: tuple[int, ...]

    def includes(self, day: date) -> bool:
        return day in _in_month(self.days, day.year, day.month)

    def dates_from(self, start: date) -> Iterator[date]:
        for months in count(start.year * 12 + start.month - 1):
            yield from (day for day in _in_month(self.days, months // 12, months % 12 + 1) if day >= start)


class EveryMonths(NamedTuple):
    """The day of `first` in every `step`th month, or that month's last day."""

    first: date
    step: int

    def includes(self, day: date) -> bool:
        return next(self.dates_from(day)) == day

    def dates_from(self, start: date) -> Iterator[date]:
        earliest, first = (day.year * 12 + day.month - 1 for day in (start, self.first))
        for months in count(earliest + (first - earliest) % self.step, self.step):
            (day,) = _in_month((self.first.day,), months // 12, months % 12 + 1)
            if day >= start:
                yield day


class InCycle(NamedTuple):
    """The first `days_on` of every `length` dates, counted from `first`. Every third date is 1 of every 3."""

    first: date
    days_on: int
    length: int

    def includes(self, day: date) -> bool:
        return (day - self.first).days % self.length < self.days_on

    def dates_from(self, start: date) -> Iterator[date]:
        earliest = start.toordinal()
        for begins in count(earliest - (start - self.first).days % self.length, self.length):
            yield from map(date.fromordinal, range(max(begins, earliest), begins + self.days_on))


@lru_cache(maxsize=1024)
def _in_month(month_days: tuple[int, ...], year: int, month: int) -> tuple[date, ...]:
    length = calendar.monthrange(year, month)[1]
    return tuple(sorted({date(year, month, min(wanted, length)) for wanted in month_days}))
