"""A course has exactly `count` doses, from its start on and with none left out, whatever happens to it."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from trials.patient.model.diary import Diary, Forecast
from trials.patient.model.owed import dues
from trials.patient.model.schedules import Course, Dose, FromLastDone
from trials.patient.model.story import Story


def miscounted(diary: Diary) -> Iterator[str]:
    story, course = diary.story, diary.story.situations[0].schedule
    if not isinstance(course, Course | FromLastDone) or course.count is None:
        return
    if len(rung := {each.dose for each in diary.rings}) > course.count:
        yield f"{len(rung)} doses rang in a course of {course.count}"
    for forecast in diary.readings:
        if story.situation(forecast.at).is_deleted:
            continue
        said = (
            f"at {forecast.at:%d %H:%M}, the course of {course.count} had {sorted(map(str, forecast.doses))}"
        )
        if (
            not course.count - _missed_while_deleted(story, forecast.at)
            <= len(forecast.doses)
            <= course.count
        ):
            yield said
            return
        if isinstance(course, Course) and (wrong := _misplaced(story, course, forecast)):
            yield f"{said}, which is wrong about {wrong}"
            return


def _uncounted(story: Story) -> Story:
    """The story as if the reminder had no count, wasn't re-timed, and was never deleted."""
    situations = tuple(
        replace(each, is_deleted=False, schedule=replace(each.schedule, listed=None))
        for each in story.situations
        if isinstance(each.schedule, Course | FromLastDone)
    )
    return replace(story, situations=situations)


def _missed_while_deleted(story: Story, now: datetime) -> int:
    """The rules leave open whether such doses use up the count."""
    planned = [(due.dose, due.at) for each in dues(_uncounted(story)).values() for due in each]
    listed = [(slot.dose, slot.instant) for each in story.situations for slot in each.slots.values()]
    return max(
        len({dose for dose, at in doses if at <= now and story.situation(at).is_deleted})
        for doses in (planned, listed)
    )


def _misplaced(story: Story, course: Course, forecast: Forecast) -> Dose | None:
    """A dose that lies ahead and is left out before the last, or that is listed and was never after the start."""
    situations = _uncounted(story).during(story.situations[0].at, forecast.at)
    for dose in sorted(forecast.doses):
        if not any(dose in each.slots and each.slots[dose].instant >= course.start for each in situations):
            return dose
    # A course keeps its doses through a flight, so one to the west adds none before the first.
    has_flown = any(each.cause == "flight" for each in situations)
    for dose, slot in situations[-1].slots.items():
        is_ahead = slot.instant > forecast.at and slot.instant >= course.start
        is_inside = any(each < dose for each in forecast.doses) or not has_flown
        is_pushed_out = not any(each.dose > dose and each.state == "upcoming" for each in forecast.listed)
        if is_ahead and is_inside and not is_pushed_out and dose not in forecast.doses:
            return dose
    return None
