"""An answer reaches just the doses that it is for, and no Done adds a ring, except as `fromLastDone` re-times one."""

from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise

from trials.patient.model.diary import Answer, Diary, Forecast
from trials.patient.model.schedules import Dose, FromLastDone


def wrongly_answered(diary: Diary) -> Iterator[str]:
    for forecast in diary.readings:
        listed = {each.dose: each.state for each in forecast.listed if each.state in ("done", "skipped")}
        given = {each.dose: each.state for each in diary.counting_answers(forecast.at)}
        if wrong := {dose for dose, _ in listed.items() ^ given.items()}:
            dose = min(wrong)
            yield f"at {forecast.at:%d %H:%M}, {dose} was listed as {listed.get(dose)}, not {given.get(dose)}"
            return


def added_rings(diary: Diary) -> Iterator[str]:
    story = diary.story
    for answer, before, after in diary.around_answers():
        if answer.state != "done":
            continue
        schedule = story.situation(answer.at).schedule
        until = min((step.at for step in story.steps if step.at > answer.at), default=story.end)
        rung = {each.dose for each in diary.rings if answer.at < each.at < until}
        expected = {
            each.dose for each in before.listed if each.state in ("upcoming", "unanswered") and not each.rang
        }
        added = (_to_come(after) | (set() if story.troubles_during(answer.at, until) else rung)) - expected
        if isinstance(schedule, FromLastDone):
            added = {dose for dose in added if not _is_in_step(schedule, dose, _taken(answer))}
        if added:
            yield f"Done for {answer.dose} at {answer.at:%d %H:%M} added a ring for {min(added)}"


def wrongly_timed(diary: Diary) -> Iterator[str]:
    """Judges the next dose after each answer or undo for which the rules leave no doubt."""
    for answer, before, after in diary.around_answers():
        schedule = diary.story.situation(answer.at).schedule
        if isinstance(schedule, FromLastDone) and (ahead := _ahead(schedule, after)):
            expected = _expected(diary, schedule, answer, before)
            if expected and expected > answer.at and ahead[0] != expected:
                what = f"{answer.state or 'undo'} for {answer.dose} at {answer.at:%d %H:%M}"
                yield f"after {what}, the next dose was at {ahead[0]:%d %H:%M}, not {expected:%d %H:%M}"
            if close := [(one, other) for one, other in pairwise(ahead) if other - one < schedule.step / 2]:
                yield f"at {answer.at:%d %H:%M}, doses lay ahead at {close[0][0]:%H:%M} and {close[0][1]:%H:%M}"


def _expected(diary: Diary, schedule: FromLastDone, answer: Answer, before: Forecast) -> datetime | None:
    now, dose = answer.at, answer.dose
    instant = _taken(answer) if dose.is_extra else schedule.slot(dose).instant
    unchanged = next(iter(_ahead(schedule, before, exclude=dose)), None)
    later = [each for each in before.listed if each.dose != dose and each.scheduled > instant]
    if instant < schedule.start or any(each.dose.is_extra or each.state == "skipped" for each in later):
        return None
    if any(each.rang or each.state == "done" for each in later):
        return unchanged if not dose.is_extra else None
    if any(each.scheduled <= now for each in later):
        return None  # A later dose fell due without ringing.
    intakes = [each for each in diary.counting_answers(now) if each.state == "done"]
    if answer in intakes:
        return _taken(answer) + schedule.step if answer.given == max(each.given for each in intakes) else None
    own = [(each, said) for each, said, _ in diary.around_answers() if each.dose == dose and each.at < now]
    if not own:
        return unchanged if answer.state == "skipped" else None
    done, before_done = own[-1]
    is_undisturbed = not any(done.at < each.at < now for each in diary.story.situations)
    if len(own) == 1 and done.state == "done" and answer.state is None and is_undisturbed:
        return next(iter(_ahead(schedule, before_done)), None)
    return None


def _ahead(schedule: FromLastDone, forecast: Forecast, exclude: Dose | None = None) -> list[datetime]:
    """When the unanswered doses that lie ahead are due."""
    unanswered = (each.dose for each in forecast.listed if each.state not in ("done", "skipped"))
    instants = (schedule.slot(dose).instant for dose in unanswered if dose != exclude)
    return sorted(at for at in instants if at > forecast.at)


def _to_come(forecast: Forecast) -> set[Dose]:
    return {each.dose for each in forecast.listed if each.state == "upcoming" and not each.reason}


def _taken(answer: Answer) -> datetime:
    return answer.given.replace(second=0)


def _is_in_step(schedule: FromLastDone, dose: Dose, taken: datetime) -> bool:
    since = schedule.slot(dose).instant - taken
    return since >= schedule.step and not since % schedule.step
