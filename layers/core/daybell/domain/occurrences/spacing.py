"""Notes what an edit adds to an interval, or to a schedule whose doses are days apart.

Pairing can't see that Monday's weekly dose and the Tuesday that replaces it are one. So such a slot is only noted here,
and `doses.py` decides when it is due whether a dose was taken too shortly before.
"""

from collections.abc import Mapping
from datetime import datetime, timedelta
from itertools import islice, pairwise

from daybell.domain.occurrences.ids import DatedSlot
from daybell.domain.occurrences.slot_edits import Spacing
from daybell.domain.time.schedule import DAY, Schedule, wall_time

_DAYS_APART = 2 * DAY
_DATES_COMPARED = 8
"""Enough for a whole week of weekdays."""
_SLOTS_NOTED = 2
"""The third is over a step after the edit."""


def step_of(schedule: Schedule, now: datetime) -> timedelta | None:
    """Returns an interval's step, or the least time between doses if that is two days or more."""
    if schedule.interval_minutes:
        return timedelta(minutes=schedule.interval_minutes)
    # One date that is moved doesn't change the step, but dates alone are all that a rota has.
    endless = schedule.model_copy(update={"end_date": None, "progress": None, "date_times": None})
    endless = endless if next(endless.dates_from(now.date()), None) else schedule.with_progress(None)
    dates = islice(endless.dates_from(now.date() - DAY), _DATES_COMPARED)
    walls = (wall_time(day, slot) for day in dates for slot in endless.slots_on(day)[:2])
    step = min((later - earlier for earlier, later in pairwise(walls)), default=timedelta())
    return step if step >= _DAYS_APART else None


def spacing_after(
    old: Spacing | None,
    schedules: tuple[Schedule | None, Schedule],
    rang_at: Mapping[DatedSlot, datetime],
    zone: str,
    start: datetime,
) -> Spacing | None:
    """Takes the schedules before and after an edit, and the instant from which the new one's slots may ring."""
    before, after = schedules
    if not (step := step_of(after, start)):
        return None
    first = islice(after.due_slots(after.fixed_zone or zone, start), _SLOTS_NOTED)
    names = {DatedSlot(each.local_date, each.slot, after.offset): each.instant for each in first}
    earlier = old.added if old else ()
    # Another time on the same date is the same dose, unless the schedule had one on most dates.
    by_date = before if before and not (before.offset or after.offset) and step_of(before, start) else None
    added = tuple(
        name
        for name, at in names.items()
        if any(each == name or (by_date and each.local_date == name.local_date) for each in earlier)
        or not (by_date.slots_on(name.local_date) if by_date else _rings_at(before, at, zone))
    )
    rung = sorted({**(old.rang_at if old else {}), **rang_at}.items(), key=lambda item: item[1])
    minutes = step // timedelta(minutes=1)
    return Spacing(added=added, step_minutes=minutes, rang_at=dict(rung[-1:])) if added else None


def _rings_at(schedule: Schedule | None, instant: datetime, zone: str) -> bool:
    found = schedule and next(schedule.due_slots(schedule.fixed_zone or zone, instant), None)
    return bool(found and found.instant == instant)
