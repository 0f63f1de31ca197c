"""Moves the coming doses of an interval with `fromLastDone`. Each keeps its number, so `count` goes on counting."""

from datetime import datetime, timedelta
from itertools import filterfalse

from daybell.domain.occurrences.ids import DatedSlot
from daybell.domain.occurrences.reminder_state import ReminderState
from daybell.domain.occurrences.rescheduling import slots_of
from daybell.domain.time.interval import Interval
from daybell.domain.time.progress import Leg, Retiming
from daybell.domain.time.schedule import DAY, Schedule
from daybell.domain.time.zones import to_instant, to_wall

_MAX_LEGS = 100
_SECOND = timedelta(seconds=1)
_REMEMBERED_FOR = 4 * DAY
"""Older doses can no longer ring or be followed up, and the history has them."""


class Doses:
    """Those of one interval, by number."""

    def __init__(self, schedule: Schedule) -> None:
        interval = schedule.interval()
        assert interval, "only an interval has numbered doses"
        self.schedule, self._zone = schedule, f"GMT{schedule.offset}"
        self._interval: Interval = interval
        self.step = timedelta(minutes=schedule.interval_minutes or 0)

    def first_after(self, instant: datetime) -> int:
        return self._interval.number_at(to_wall(instant, self._zone) + timedelta.resolution)

    def has(self, number: int) -> bool:
        return self._interval.legs[0].number <= number < (self._interval.limit or number + 1)

    def instant(self, number: int) -> datetime:
        return to_instant(self._interval.wall_of(number), self._zone)

    def step_after(self, number: int) -> datetime:
        """When the next is due if this one isn't taken. One that rang at once counts from when it was due."""
        late_by = next((leg.late_by_seconds for leg in self._interval.legs if leg.number == number), None)
        return self.instant(number) - timedelta(seconds=late_by or 0) + self.step

    def falls_at(self, number: int, instant: datetime) -> bool:
        return self.instant(number) == _to_the_second(instant)

    def name(self, number: int) -> DatedSlot:
        wall, schedule = self._interval.wall_of(number), self.schedule
        slot = schedule.slot_for(wall.time().isoformat("seconds" if wall.second else "minutes"))
        return DatedSlot((wall - schedule.day_start).date(), slot, schedule.offset)

    def moved(self, number: int, instant: datetime, step: timedelta, now: datetime) -> Retiming:
        """Puts a dose at an instant, and the later ones at steps from it. It stays after the dose before it.

        A dose whose instant is past rings now. The next then keeps its time, if that is over half a step away.
        """
        if number and instant <= self.instant(number - 1):
            instant = self.instant(number - 1) + step
        starts = [instant] if instant >= now else [now, instant + step]
        starts = starts if starts[-1] - starts[0] > step / 2 else starts[:1]
        minutes, legs = step // timedelta(minutes=1), self._interval.legs
        new = [
            Leg(number=number + later, start=_to_the_second(to_wall(start, self._zone)), step_minutes=minutes)
            for later, start in enumerate(starts)
        ]
        if len(new) > 1:
            new[0] = new[0].model_copy(
                update={"late_by_seconds": (new[0].start + step - new[1].start) // _SECOND}
            )
        oldest = max(0, min(number - 1, self.first_after(now - _REMEMBERED_FOR)))
        forgotten = max(0, sum(leg.number <= oldest for leg in legs) - 1)
        return Retiming(legs=(*(leg for leg in legs[forgotten:] if leg.number < number), *new)[-_MAX_LEGS:])


def with_new_step(before: Schedule, after: Schedule, now: datetime) -> Schedule:
    """Takes two with one `startAt`. The next dose is one new step after what the old one counted from."""
    old, step = Doses(before), timedelta(minutes=after.interval_minutes or 0)
    if step == old.step:
        return after.with_progress(before.progress)
    if not ((number := old.first_after(now)) or before.progress):
        return after
    return after.with_progress(old.moved(number, old.instant(number) - old.step + step, step, now))


def with_doses_followed(
    state: ReminderState, old: Doses, new: Doses, first: int, now: datetime
) -> ReminderState:
    """Links each moved dose to its old slot if that is answered, or is the next and so may be ringing just now.

    A date's answer is given to the slots that the date had, so that it covers no dose that moves onto the date.
    """
    since = min(old.name(first), new.name(first)).local_date
    dates = [day for day in state.stored_marks if day >= since]
    state = state.with_edited_marks(
        {day: state.spelled_out(day, slots_of(old.schedule, day)) for day in dates}
    )
    ahead = (name for day in dates for name in slots_of(old.schedule, day) if state.is_answered(name))
    numbers = {old.first_after(name.due_in("UTC").instant) - 1 for name in ahead}
    recently = (now - _REMEMBERED_FOR).date()
    links = {name: earlier for name, earlier in state.slot_edits.moved.items() if name.local_date >= recently}
    moving = {
        number: (*links.pop(old.name(number), ()), old.name(number))
        for number in {first, *numbers}
        if number >= first
    }
    links |= {
        new.name(number): tuple(dict.fromkeys((names[0], *names[-2:]))) for number, names in moving.items()
    }

    def is_scheduled(name: DatedSlot) -> bool:
        return name.offset == new.schedule.offset and new.schedule.has_slot(name.local_date, name.slot)

    links = {
        name: gone
        for name, earlier in links.items()
        if is_scheduled(name) and (gone := tuple(filterfalse(is_scheduled, earlier)))
    }
    edits = state.slot_edits.model_copy(update={"moved": links, "spacing": None})
    return state.model_copy(update={"edits": edits}).reconsidered(now)


def _to_the_second(time: datetime) -> datetime:
    """Rounds up, so that no dose is early."""
    return (time + timedelta(microseconds=999_999)).replace(microsecond=0)
