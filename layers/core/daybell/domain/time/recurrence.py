"""The dates of an RFC 5545 recurrence rule, such as FREQ=MONTHLY;BYDAY=1TH.

python-dateutil expands the rule, but only for one month or year at a time. Left to itself it would walk from the
rule's start, however long ago, and search until the year 9999 for a date that never comes.
"""

from collections.abc import Iterator
from datetime import MAXYEAR, date, datetime, time
from functools import lru_cache
from itertools import groupby, islice
from typing import Any, NamedTuple

from daybell.domain.errors import RefusedError
from daybell.domain.time.rule_text import Rule, parse_rule

YEARS_SEARCHED = 40
"""A rule must have its first date, and the last of its COUNT, this soon after its start."""

_ONE_PERIOD_ONLY = 12 * MAXYEAR
"""An INTERVAL that puts the second month or year beyond the calendar, where dateutil stops."""


class Recurrence(NamedTuple):
    """Ignores COUNT and UNTIL, which `last_date` turns into a date once, when the schedule is written."""

    text: str
    first: date
    last: date

    def includes(self, day: date) -> bool:
        return day in _in_year(self.text, self.first, day.year)

    def dates_from(self, start: date) -> Iterator[date]:
        for year in range(start.year, self.last.year + 1):
            yield from (day for day in _in_year(self.text, self.first, year) if start <= day <= self.last)


def last_date(text: str, first: date, end: date) -> date | None:
    """Returns the date at which COUNT or UNTIL ends a rule, if either does. Refuses one that never rings by `end`."""
    rule, horizon = parse_rule(text), date(first.year + YEARS_SEARCHED, 12, 31)
    last = min(end, horizon, rule.until or end)
    dates = list(islice(Recurrence(text, first, last).dates_from(first), rule.count or 1))
    if not dates:
        when = f"in the {YEARS_SEARCHED} years after startDate" if last == horizon else "before it ends"
        raise RefusedError("never_rings", f"the rule has no date {when}", "/schedule/rrule")
    if rule.count and len(dates) < rule.count and last == horizon:
        detail = f"COUNT isn't reached within {YEARS_SEARCHED} years; use UNTIL, or leave it out"
        raise RefusedError("invalid_rrule", detail, "/schedule/rrule")
    return dates[-1] if rule.count else rule.until


@lru_cache(maxsize=1024)
def _in_year(text: str, first: date, year: int) -> tuple[date, ...]:
    rule = parse_rule(text)
    parts = _with_defaults(rule, first)
    if rule.frequency == "YEARLY":
        periods = [] if (year - first.year) % rule.interval else [date(year, 1, 1)]
    elif rule.frequency == "MONTHLY":
        since_first = (year - first.year) * 12 - first.month
        months = parts.get("bymonth") or range(1, 13)
        periods = [date(year, month, 1) for month in months if (since_first + month) % rule.interval == 0]
    else:
        return tuple(day for day in _by_day_or_week(rule, parts, first, year) if day.year == year)
    return tuple(day for begins in periods for day in _expand(rule.frequency, begins, parts))


def _by_day_or_week(rule: Rule, parts: dict[str, Any], first: date, year: int) -> Iterator[date]:
    """Expands the whole year, and keeps the days or weeks that INTERVAL reaches."""
    length, positions = 7 if rule.frequency == "WEEKLY" else 1, parts.pop("bysetpos", None)
    origin = first.toordinal() - (first.weekday() - parts["wkst"]) % length
    periods = [("YEARLY", date(year, 1, 1))]
    if positions and length > 1:  # A week can lie in two years.
        periods = [("MONTHLY", date(year - 1, 12, 1)), *periods, ("MONTHLY", date(year + 1, 1, 1))]
    candidates = (day for period in periods for day in _expand(*period, parts))
    for period, days in groupby(candidates, lambda day: (day.toordinal() - origin) // length):
        if period % rule.interval == 0:
            yield from _at_positions(list(days), positions)


def _at_positions(days: list[date], positions: tuple[int, ...] | None) -> Iterator[date]:
    return (
        day
        for at, day in enumerate(days)
        if not positions or at + 1 in positions or at - len(days) in positions
    )


def _with_defaults(rule: Rule, first: date) -> dict[str, Any]:
    """A rule that chooses no days takes them from its start: FREQ=MONTHLY from the 5th rings on each 5th."""
    parts = dict(rule.parts)
    if parts.keys() & {"byweekday", "bymonthday", "byyearday", "byweekno"}:
        return parts
    defaults: dict[str, dict[str, Any]] = {
        "DAILY": {"byweekday": [(weekday, None) for weekday in range(7)]},
        "WEEKLY": {"byweekday": [(first.weekday(), None)]},
        "MONTHLY": {"bymonthday": [first.day]},
        "YEARLY": {"bymonthday": [first.day], "bymonth": [first.month]},
    }
    return defaults[rule.frequency] | parts


def _expand(frequency: str, begins: date, parts: dict[str, Any]) -> Iterator[date]:
    from dateutil import rrule  # Imported late, so that a cold start without such a rule doesn't pay for it.

    weekdays = [rrule.weekday(*each) for each in parts.get("byweekday", ())]
    period = rrule.rrule(
        rrule.YEARLY if frequency == "YEARLY" else rrule.MONTHLY,
        dtstart=datetime.combine(begins, time.min),
        interval=_ONE_PERIOD_ONLY,
        **parts | {"byweekday": weekdays or None},
    )
    return (found.date() for found in period)
