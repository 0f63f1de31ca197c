"""Lays a course's `count` doses on its slots, and lays those that are left anew when its times are edited."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import islice, takewhile

from daybell.domain.errors import RefusedError
from daybell.domain.occurrences.answers import AnswerState
from daybell.domain.occurrences.ids import DatedSlot, parse_dated_slot
from daybell.domain.occurrences.reminder_state import ReminderState
from daybell.domain.occurrences.rescheduling import EditContext, rescheduled
from daybell.domain.time.parsing import LAST_DATE
from daybell.domain.time.progress import Course
from daybell.domain.time.schedule import DAY, Schedule
from daybell.domain.time.zones import MAX_DATES_APART, to_instant

_NEAR = MAX_DATES_APART * DAY
"""A flight can put a slot ahead again that is this far in the past, and one that has rung this far ahead."""
_NO_END = f"{LAST_DATE}/35:59"


@lru_cache(maxsize=64)
def new_course(schedule: Schedule, zone: str) -> Course:
    slots = _slots(schedule.with_progress(None), zone, _start_of(schedule, zone))
    if not (doses := [name for name, _ in islice(slots, schedule.count)]):
        detail = "no time falls at or after startAt, as endDate, rrule or dateTimes ends before it"
        raise RefusedError("never_rings", detail, "/schedule/startAt")
    return Course(first=str(doses[0]), last=str(doses[-1]), owed=(schedule.count or 0) - len(doses))


def continued(
    state: ReminderState, before: Schedule, after: Schedule, context: EditContext, *, was_deleted: bool
) -> tuple[Schedule, ReminderState]:
    """Takes two courses with one `startAt`. The doses that were due keep their part of `count`.

    Rosa has had 4 of 21, and changes from three a day to two. The other 17 fall on the next slots that will ring.
    """
    old, (now, _, pushes) = _course_of(before), context
    to_come = set() if was_deleted else _doses_to_come(state, before, context)
    left = len(to_come) + old.owed + (after.count or 0) - (before.count or 0)
    first = _first_slot(before, after, context)
    endless = after.with_progress(Course(first=first, last=_NO_END, left_out=old.left_out))
    state = rescheduled(state, None if was_deleted else before, endless, context)

    def is_dose(name: DatedSlot) -> bool:
        """Whether it stands for a dose that has been counted."""
        was_due = name not in to_come and before.has_slot(name.local_date, name.slot)
        return was_due or _is_used(name, state, context)

    def will_ring(name: DatedSlot, instant: datetime) -> bool:
        edits = state.slot_edits
        was_to_come = was_deleted or not to_come.isdisjoint(edits.names_of(name))
        is_ahead = (
            instant >= now or name in pushes.waiting or (edits.overtaken.get(name) == now and was_to_come)
        )
        return is_ahead and not _is_too_soon(name, instant, state)

    return after.with_progress(_laid(endless, left, old, context, is_dose, will_ring)), state


def interrupted(state: ReminderState, schedule: Schedule, context: EditContext) -> Schedule:
    """Returns a deleted course as it is remembered: it ends now, and owes the doses that were still to come."""
    old, to_come = _course_of(schedule), _doses_to_come(state, schedule, context)
    if parse_dated_slot(old.first) in to_come:  # No dose has been due.
        old = old.model_copy(update={"last": old.first, "left_out": (old.first,)})
    ended = _laid(
        schedule, 0, old, context, is_dose=lambda name: name not in to_come, will_ring=lambda *_: False
    )
    return schedule.with_progress(ended.model_copy(update={"owed": len(to_come) + old.owed}))


def _laid(
    schedule: Schedule,
    left: int,
    old: Course,
    context: EditContext,
    is_dose: Callable[[DatedSlot], bool],
    will_ring: Callable[[DatedSlot, datetime], bool],
) -> Course:
    """Gives the doses that are `left` to the first slots that will ring. Recent doses keep their slots."""
    now, first, others = context.now, _course_of(schedule).first, []
    last = min(old.last, str(DatedSlot((now - _NEAR).date() - _NEAR, "00:00")))
    for name, instant in _slots(schedule, context.zone, now - 2 * _NEAR - DAY):
        if left <= 0 and instant > now + _NEAR:
            break
        if is_dose(name):
            last = str(name)
        elif left > 0 and will_ring(name, instant):
            last, left = str(name), left - 1
        elif instant > now - _NEAR:
            others.append(str(name))
    recent = (name for name in old.left_out if name >= str((now - 2 * _NEAR).date()))
    left_out = sorted(name for name in {*recent, *others} if name <= last)
    return Course(first=first, last=last, left_out=tuple(left_out), owed=left)


def _doses_to_come(state: ReminderState, schedule: Schedule, context: EditContext) -> set[DatedSlot]:
    return {
        name
        for name, instant in _slots(schedule, context.zone, context.now - _NEAR)
        if (instant > context.now or name in context.pushes.waiting) and not _is_used(name, state, context)
    }


def _is_used(name: DatedSlot, state: ReminderState, context: EditContext) -> bool:
    rang = any(each in context.pushes.rang_at for each in state.slot_edits.names_of(name))
    return rang or state.is_answered(name)


def _is_too_soon(name: DatedSlot, instant: datetime, state: ReminderState) -> bool:
    """Whether the edit added it less than half a step after a dose, so that it won't ring."""
    if not (spacing := state.slot_edits.spacing) or name not in spacing.added:
        return False
    answers = ((state.answer_to(dose), rang_at) for dose, rang_at in spacing.rang_at.items())
    times = (
        (answer and answer.answered_at) or rang_at
        for answer, rang_at in answers
        if not (answer and answer.state is AnswerState.SKIPPED)
    )
    return any(abs(instant - at) < spacing.half_a_step for at in times)


def _first_slot(before: Schedule, after: Schedule, context: EditContext) -> str:
    """Returns the first of the new slots that comes after those which the course didn't have.

    Until its first dose is due, that is also at or after `startAt`. Later, that dose may move to before it.
    """
    first, zone = parse_dated_slot(_course_of(before).first), context.zone
    began = first.due_in(zone).instant
    earlier = takewhile(lambda each: each[0] < first, _slots(before.with_progress(None), zone, began - DAY))
    previous = max((instant + timedelta.resolution for _, instant in earlier), default=None)
    has_begun = began <= context.now or first in context.pushes.rang_at
    start = (
        (previous or began - DAY / 2) if has_begun else max(filter(None, (previous, _start_of(after, zone))))
    )
    new, _ = next(_slots(after.with_progress(None), zone, start), (first, None))
    return str(min(first, new) if has_begun else new)


def _start_of(schedule: Schedule, zone: str) -> datetime:
    """Without an offset, as a default's, `startAt` is a wall time."""
    start = datetime.fromisoformat(schedule.start_at or "")
    return start if start.tzinfo else to_instant(start, zone)


def _course_of(schedule: Schedule) -> Course:
    assert schedule.course, "a stored course has its progress"
    return schedule.course


def _slots(schedule: Schedule, zone: str, start: datetime) -> Iterator[tuple[DatedSlot, datetime]]:
    return ((DatedSlot(day, slot), instant) for instant, day, slot in schedule.due_slots(zone, start))
