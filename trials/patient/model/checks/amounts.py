"""Every push and every entry of the history shows the amount that held."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from trials.patient.model.diary import Answer, Diary, Listed
from trials.patient.model.owed import dues, ring_times
from trials.patient.model.schedules import Dose


def wrong_in_pushes(diary: Diary) -> Iterator[str]:
    for push in diary.pushes:
        if push.amount not in (held := _held(diary, push.dose, push.at - timedelta.resolution, push.at)):
            yield f"the {push.kind} for {push.dose} at {push.at:%d %H:%M} showed {push.amount}, not {held}"


def wrong_in_history(diary: Diary) -> Iterator[str]:
    wrong = {
        each.dose: f"at {at:%d %H:%M}, {each.dose} was listed as {each.state} with {each.amount}, not {allowed}"
        for at, _, listed in reversed(diary.readings)
        for each in listed
        if each.amount not in (allowed := _allowed(diary, each, at))
    }
    yield from wrong.values()


def _allowed(diary: Diary, listed: Listed, now: datetime) -> set[str | None]:
    dose = listed.dose
    if answer := diary.answer(dose, now):
        return {
            amount
            for each in _repeats(diary, answer, now)
            for amount in _last_shown(diary, dose, each.given)
            or {diary.story.situation(at).amount(dose) for at in (each.given, each.at)}
        }
    if listed.rang:
        return _last_shown(diary, dose, now)
    if listed.scheduled > now:
        return _held(diary, dose, now, now)
    # One that didn't ring was judged at some time between falling due and the end of its wait or of a trouble.
    owed = [each for each in dues(diary.story).get(dose, ()) if each.at <= now]
    times = [listed.scheduled, *(at for each in owed for at in ring_times(diary, each) if at >= each.at)]
    return _held(diary, dose, min(times), min(now, diary.story.sent_by(max(times)))) or {None}


def _repeats(diary: Diary, answer: Answer, now: datetime) -> list[Answer]:
    """The answer, and those before it that it only repeats."""
    return [
        each
        for each in diary.answers
        if (each.dose, each.state) == (answer.dose, answer.state)
        and each.at <= now
        and all(
            other.state == answer.state
            for other in diary.answers
            if other.dose == answer.dose and each.given < other.given <= answer.given
        )
    ]


def _last_shown(diary: Diary, dose: Dose, until: datetime) -> set[str | None]:
    shown = [push.amount for push in diary.pushes if push.dose == dose and push.at <= until]
    return set(shown[-1:])


def _held(diary: Diary, dose: Dose, start: datetime, end: datetime) -> set[str | None]:
    return {each.amount(dose) for each in diary.story.during(start, end)}
