"""A dose is escalated when the rules say so and at no other time, and each escalation reaches the caregiver.

So does its all-clear.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from trials.patient.model.checks.doses import is_superseded
from trials.patient.model.diary import Diary
from trials.patient.model.owed import Due, dues, ring_times
from trials.patient.model.schedules import Dose
from trials.patient.model.story import MINUTE

_LONGEST = timedelta(hours=12)
_REVIEW = 5 * MINUTE
"""How long Daybell may take to notice that a push which waited has ended."""


class Window(NamedTuple):
    """When a dose may be escalated. It needn't be if something that stops it came within the window."""

    start: datetime
    end: datetime
    is_required: bool

    def __str__(self) -> str:
        return f"{self.start:%d %H:%M} to {self.end:%d %H:%M}"


def wrong_escalations(diary: Diary) -> Iterator[str]:
    owed = dues(diary.story)
    for dose in sorted({*owed} | {each.dose for each in diary.escalations}):
        times = [each.at for each in diary.escalations if each.dose == dose]
        own, reasons = owed.get(dose, []), {each.reason for each in diary.history if each.dose == dose}
        readings = list(_readings(diary, own, reasons))
        hidden = _readings(
            diary, [due for due in own if _may_hide_a_miss(diary, due)], {"paused", "too_late"}
        )
        windows = [window for reading in [*readings, *hidden] for window in reading]
        allowed = sorted(set(map(str, windows)))
        if _is_escalated_twice(diary, dose):
            yield f"{dose} was escalated {len(times)} times"
        for at in times:
            if not any(_wishes(diary, dose, at - timedelta.resolution, at, if_unsure=True)):
                yield f"{dose} was escalated at {at:%d %H:%M}, when it was answered or stopped"
            elif not any(each.start <= at <= each.end for each in windows):
                yield f"{dose} was escalated at {at:%d %H:%M}; allowed: {allowed}"
        if not times and readings and all(any(each.is_required for each in reading) for reading in readings):
            yield f"{dose} wasn't escalated; due: {allowed}"


def wrong_alerts(diaries: Sequence[Diary]) -> Iterator[str]:
    story, unexplained = diaries[0].story, list(diaries[0].alerts)
    escalations = [(each.at, diary, each.dose) for diary in diaries for each in diary.escalations]
    for minute in sorted({_minute(at) for at, *_ in escalations}):
        times = [at for at, *_ in escalations if _minute(at) == minute]
        together = [(diary, dose) for at, diary, dose in escalations if at in times]
        start, end = min(times), story.sent_by(max(times) + MINUTE)
        own = (at for at in unexplained if any(_may_alert(*each, start, end, at) for each in together))
        is_dropped = any(each.kind == "dropping pause" for each in story.troubles_during(start, end))
        is_owed = any(all(_wishes(*each, start, end, if_unsure=False)) for each in together)
        if alert := next(own, None):
            unexplained.remove(alert)
        elif is_owed and end < story.end and not is_dropped:
            yield f"the caregiver wasn't told of the escalation at {start:%d %H:%M}"
    yield from (f"the caregiver was alerted at {at:%d %H:%M}, with no escalation open" for at in unexplained)


def wrong_all_clears(diaries: Sequence[Diary]) -> Iterator[str]:
    """Each follows an alert of its own, at a time when all that was escalated in that minute is answered."""
    story, unexplained = diaries[0].story, list(diaries[0].all_clears)
    rounds: defaultdict[datetime, list[tuple[Diary, Dose]]] = defaultdict(list)
    for diary in diaries:
        for each in diary.escalations:
            rounds[_minute(each.at)].append((diary, each.dose))
    for minute, doses in sorted(rounds.items()):
        alerted_at = next((at for at in diaries[0].alerts if at >= minute), story.end)
        answered = partial(_are_answered, doses)
        steps = sorted(step.at for diary in diaries for step in diary.story.steps if step.at > alerted_at)
        first = next((at for at in steps if at <= minute + _LONGEST and answered(at)), None)
        if own := next(
            (at for at in unexplained if first and at >= first and answered(at, or_just_before=True)), None
        ):
            unexplained.remove(own)
        elif first and alerted_at < minute + MINUTE and (end := first + MINUTE) < story.end:
            stays_answered = all(answered(at) for at in steps if first <= at <= end)
            if stays_answered and not story.troubles_during(first, end):
                yield f"the alert of {minute:%d %H:%M} was answered at {first:%d %H:%M}, and got no all-clear"
    yield from (f"the all-clear at {at:%d %H:%M} follows no answered alert" for at in unexplained)


def _are_answered(doses: Sequence[tuple[Diary, Dose]], at: datetime, *, or_just_before: bool = False) -> bool:
    instants = (at, at - timedelta.resolution) if or_just_before else (at,)
    return any(all(diary.answer(dose, instant) for diary, dose in doses) for instant in instants)


def _may_alert(diary: Diary, dose: Dose, start: datetime, end: datetime, at: datetime) -> bool:
    """An undo brings back an alert that the answer had stopped."""
    undos = (undo for undo in diary.undos(dose) if start < undo < start + _LONGEST)
    is_in_time = start <= at <= end or any(undo <= at <= diary.story.sent_by(undo) for undo in undos)
    return is_in_time and any(_wishes(diary, dose, at - timedelta.resolution, at, if_unsure=True))


def _is_escalated_twice(diary: Diary, dose: Dose) -> bool:
    """A dose that was missed and then moved is listed under both slots, and each has its own escalation."""
    own, rang = [each for each in diary.escalations if each.dose == dose], diary.rang(dose)
    for first, second in pairwise(own):
        if all(
            any(first.at <= at <= second.at for at in each) for each in (diary.all_clears, diary.undos(dose))
        ):
            own.remove(second)  # An undo after the all-clear allows one more.
            break
    return len({each.slot for each in own}) < len(own) or sum(bool(rang and rang < e.at) for e in own) > 1


def _may_hide_a_miss(diary: Diary, due: Due) -> bool:
    """Whether a backdated pause, or a flight after a trouble, may have replaced the reason why a dose didn't ring."""
    story = diary.story
    is_troubled = any(story.troubles_during(at, at) for at in ring_times(diary, due))
    has_flown = any(each.cause == "flight" and each.at > due.at for each in story.situations)
    return story.may_be_backdated(due.dose) or (is_troubled and has_flown)


def _readings(diary: Diary, owed: list[Due], reasons: set[str | None]) -> Iterator[list[Window]]:
    """Yields the windows for each instant that the escalation may count from."""
    if not owed:
        return
    story, dose = diary.story, owed[0].dose
    if rang := diary.rang(dose):
        yield list(_windows(diary, owed, _minute(rang) + story.escalate_after))
    for due in owed:
        for start in ring_times(diary, due, with_second_chances=True):
            first, limit = _minute(start) + story.escalate_after, start + story.late_limit
            troubles = story.troubles_during(max(start, due.at), limit)
            if rang and not (troubles and limit < rang):
                continue  # Only a dose that was missed can be escalated before a change makes it ring.
            is_dropped = any(
                e.kind == "dropping pause" and e.start < max(start, due.at) < e.end for e in troubles
            )
            resumes = [each.end for each in troubles if each.kind == "pause" and not is_dropped]
            if "paused" in reasons or (rang and resumes):
                yield [window for at in resumes for window in _windows(diary, [due], at, max(at, first))]
            if rang or reasons & {"too_late", "already_done"} or diary.answer(dose, story.end):
                yield list(_windows(diary, [due], first, limit if troubles else None))


def _windows(
    diary: Diary, owed: list[Due], at: datetime, waits_until: datetime | None = None
) -> Iterator[Window]:
    """Follows the escalation from its first time through snoozes and undos."""
    story, dose = diary.story, owed[0].dose
    # A dose that was put off has several instants that its 12 hours could count from.
    earliest_end = min(due.instant for due in owed) + _LONGEST
    latest_end = max(owed[-1].at, diary.rang(dose) or owed[-1].at, at - story.escalate_after) + _LONGEST
    moves = [(each.at, each.until) for each in diary.snoozes if each.dose == dose]
    moves += [(undo, undo) for undo in diary.undos(dose)]
    for moved, counts_from in [*sorted(moves), (story.end, story.end)]:
        end = story.sent_by(max(at, waits_until or at) + MINUTE) + (_REVIEW if waits_until else timedelta())
        is_undo = counts_from == moved
        if at < moved:
            is_dropped = any(each.kind == "dropping pause" for each in story.troubles_during(at, end))
            is_sure = end < moved and at <= earliest_end and not is_dropped
            is_required = is_sure and all(_wishes(diary, dose, at, end, if_unsure=False))
            if at <= latest_end:
                yield Window(min(at, earliest_end) if not is_sure else at, end, is_required)
            else:  # A snooze or an undo puts it off to the end of the 12 hours at most.
                yield Window(earliest_end, story.sent_by(latest_end), is_required=False)
        if at < moved or not is_undo:
            at = _minute(counts_from) + story.escalate_after
    yield from _after_stops(diary, dose, latest_end)


def _after_stops(diary: Diary, dose: Dose, latest: datetime) -> Iterator[Window]:
    """The rules leave open whether the undo of a later dose brings back an escalation that it had stopped."""
    for later in {each.dose for each in diary.answers if each.dose > dose}:
        for undo in diary.undos(later):
            if undo < latest:
                yield Window(undo, diary.story.sent_by(undo + diary.story.escalate_after), is_required=False)


def _wishes(diary: Diary, dose: Dose, start: datetime, end: datetime, *, if_unsure: bool) -> Iterator[bool]:
    moments = [start, end, *(step.at for step in diary.story.steps if start < step.at < end)]
    return (_is_wanted(diary, dose, at, if_unsure=if_unsure) for at in moments)


def _is_wanted(diary: Diary, dose: Dose, at: datetime, *, if_unsure: bool) -> bool:
    situation = diary.story.situation(at)
    if diary.answer(dose, at) or situation.is_deleted or is_superseded(diary, dose, at):
        return False
    if dose not in situation.slots:
        return if_unsure and not situation.schedule.knows_partners
    if situation.is_paused(dose):
        # After a flight, an interval's dose can lie on another date than the one on which it rang.
        return if_unsure and not situation.schedule.knows_partners
    return True


def _minute(at: datetime) -> datetime:
    return at.replace(second=0, microsecond=0)
