"""An occurrence's place in its schedule: a number that grows by one from each slot to the next."""

from bisect import bisect_left
from collections import Counter
from datetime import date
from functools import lru_cache
from itertools import takewhile

from daybell.domain.time.day_rules import DayRule
from daybell.domain.time.phased_schedule import PhasedSchedule
from daybell.domain.time.schedule import DAY, Schedule

_ORIGIN = date(2026, 1, 5)
"""A Monday. Places count from here, so that an early `startDate` costs nothing. Earlier ones are negative."""

_WEEK = [_ORIGIN + weekday * DAY for weekday in range(7)]


def place_in(schedule: Schedule, day: date, slot: str) -> int:
    """A slot that the schedule doesn't have, as after an edit, gets the place of the next one."""
    if isinstance(schedule, PhasedSchedule):
        schedule = schedule.earlier_on(day) or schedule
    if schedule.course:
        schedule = schedule.with_progress(None)
    if schedule.date_times:
        return _place_among_dated_times(schedule, day, slot)
    return _slots_before(schedule, day) + bisect_left(schedule.slots_on(day), slot)


def _place_among_dated_times(schedule: Schedule, day: date, slot: str) -> int:
    """Corrects the place in the regular times by what each earlier date of `dateTimes` adds or takes away."""
    regular = schedule.model_copy(update={"date_times": None})
    changed = {each + later * DAY for each in schedule.date_times or () for later in (0, 1)}
    added = sum(len(schedule.slots_on(each)) - len(regular.slots_on(each)) for each in changed if each < day)
    return _slots_before(regular, day) + added + bisect_left(schedule.slots_on(day), slot)


def _slots_before(schedule: Schedule, day: date) -> int:
    if interval := schedule.interval():
        return interval.number_before(day)
    if schedule.at:  # An app may set a one-off again each day, under one label.
        return (day - _ORIGIN).days
    first, last = schedule.span()
    rule = schedule.day_rule(first, last)
    dates = _dates_by_weekday(rule, max(first, min(day, _ORIGIN)), max(day, _ORIGIN))
    own, past_midnight = schedule.slots_if_it_runs(day)
    if schedule.weekday_times:
        slots = sum(
            number * len(schedule.slots_if_it_runs(_WEEK[weekday])[0]) for weekday, number in dates.items()
        )
    else:
        slots = dates.total() * (len(own) + len(past_midnight))
    # The end of yesterday's window lies on this date, and not before it.
    carried = len(past_midnight) if past_midnight and day > first and rule.includes(day - DAY) else 0
    return (slots if day >= _ORIGIN else -slots) - carried


@lru_cache(maxsize=4096)
def _dates_by_weekday(rule: DayRule, start: date, end: date) -> Counter[int]:
    """Counts the rule's dates from `start` to before `end`. Schedules that differ only in times share the result."""
    return Counter(map(date.weekday, takewhile(end.__gt__, rule.dates_from(start))))
