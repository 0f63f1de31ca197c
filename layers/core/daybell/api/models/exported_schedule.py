"""A schedule as an export has it: with its `progress`, which no other request may set."""

from itertools import pairwise

from daybell.api.models.schedule import ScheduleInput
from daybell.domain.errors import RefusedError
from daybell.domain.time.parsing import YEARS, parse_date, parse_time
from daybell.domain.time.progress import Course, Retiming
from daybell.domain.time.schedule import Schedule
from daybell.domain.time.schedule_checks import MAX_COURSE

_MAX_ITEMS = 1000
_MAX_STEP_MINUTES = 366 * 24 * 60
_MAX_NUMBER = 10_000_000


def with_its_progress(given: ScheduleInput) -> Schedule:
    schedule, progress = given.to_store(), given.progress
    if isinstance(progress, Course) and schedule.is_a_course and _is_a_possible_course(progress):
        first, last, *left_out = (
            _stored_name(name, schedule) for name in (progress.first, progress.last, *progress.left_out)
        )
        progress = Course(first=first, last=last, left_out=tuple(left_out), owed=progress.owed)
    elif progress and not (
        isinstance(progress, Retiming) and schedule.from_last_done and _is_in_order(progress)
    ):
        detail = "it doesn't fit the schedule; without it, the doses are counted from startAt"
        raise RefusedError("invalid_schedule", detail, "/schedule/progress")
    return schedule.with_progress(progress)


def _stored_name(name: str, schedule: Schedule) -> str:
    day, _, time = name.partition("/")
    return f"{day}/{schedule.slot_for(time)}"


def _is_a_possible_course(course: Course) -> bool:
    try:
        for name in (course.first, course.last, *course.left_out[:_MAX_ITEMS]):
            parse_date(name[:10]), parse_time(name[11:])
    except RefusedError:
        return False
    return len(course.left_out) <= _MAX_ITEMS and abs(course.owed) <= MAX_COURSE


def _is_in_order(retiming: Retiming) -> bool:
    legs = retiming.legs
    return (
        len(legs) <= _MAX_ITEMS
        and all(leg.start.year in YEARS for leg in legs)
        and all(leg.step_minutes <= _MAX_STEP_MINUTES and leg.number <= _MAX_NUMBER for leg in legs)
        and all(one.number < later.number and one.start < later.start for one, later in pairwise(legs))
    )
