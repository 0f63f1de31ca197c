"""Every dose rings once, is answered, or is listed with a reason that is true and allowed."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise

from trials.patient.model.diary import Diary, Push
from trials.patient.model.owed import Due, dues, is_next_nearer, ring_times
from trials.patient.model.schedules import Dose
from trials.patient.model.story import MINUTE

UNLISTED = "unlisted"


def lost(diary: Diary) -> Iterator[str]:
    story = diary.story
    for dose, owed in dues(story).items():
        due = owed[-1]
        listed, answer, rang = diary.listed(dose), diary.answer(dose, story.end), diary.rang(dose)
        times = ring_times(diary, due)
        if answer and (listed is None or listed.state != answer.state):
            yield f"{dose} was {answer.state}, and is listed as {listed}"
        elif rang and (listed is None or not listed.rang):
            yield f"{dose} rang, and is listed as {listed}"
        elif rang and all(_is_late(diary, each, rang) for each in owed):
            yield f"{dose} rang late, at {rang:%d %H:%M}"
        elif due.is_certain and not (rang or answer) and times[-1] + story.late_limit < story.end:
            reasons = {each.reason for each in diary.history if each.dose == dose} or {UNLISTED}
            if (allowed := set(_allowed_reasons(diary, due, times))) or due.instant < due.at:
                # A dose that fell due twice may keep the reason of the first time, also if it is only jumped again.
                allowed.update(
                    *(_allowed_reasons(diary, each, ring_times(diary, each)) for each in owed[:-1])
                )
            if allowed and any(is_next_nearer(story, dose, each) for each in story.during(due.at, story.end)):
                allowed.add("passed_over")  # It was missed for another reason, and then jumped.
            if not reasons & allowed:
                yield f"{dose} never rang, with the reason {reasons}; allowed: {sorted(allowed)}"


def unwanted(diary: Diary) -> Iterator[str]:
    story, owed = diary.story, dues(diary.story)
    firsts = Counter((push.dose, push.device) for push in diary.pushes if push.kind == "reminder")
    yield from (f"{dose} rang {n} times on the {device}" for (dose, device), n in firsts.items() if n > 1)
    for dose in sorted({dose for dose, _ in firsts}):
        yield from (f"{dose} missed the {each}" for each in story.devices if (dose, each) not in firsts)
    for push in diary.pushes:
        # A push at the very instant of a step may have come before it or after it.
        fault = _fault_of(diary, push, push.at - timedelta.resolution) and _fault_of(diary, push, push.at)
        if fault := fault if push.dose in owed else "although the dose was never due":
            yield f"the {push.kind} for {push.dose} at {push.at:%d %H:%M} came {fault}"


def is_superseded(diary: Diary, dose: Dose, at: datetime) -> bool:
    """Whether a later dose is both due and done."""
    slots = diary.story.situation(at).slots.values()
    return any(slot.dose > dose and slot.instant <= at and diary.taken(slot.dose, at) for slot in slots)


def _fault_of(diary: Diary, push: Push, at: datetime) -> str | None:
    story, is_first = diary.story, push.kind == "reminder"
    situation = story.situation(at)
    slot = situation.slots.get(push.dose)
    faults = {
        "after its answer": diary.answer(push.dose, at),
        "after the dose was stopped": not slot
        and (situation.schedule.knows_partners or situation.is_deleted),
        "after a later dose was taken": not is_first and is_superseded(diary, push.dose, at),
        "before its time": is_first and (not slot or at < slot.instant),
        "in a pause": (is_first or situation.schedule.knows_partners) and situation.is_paused(push.dose),
        "too soon after the dose that it replaces": is_first and _is_resting(diary, push.dose, at),
        "in an operator's pause": any(e.start < at < e.end and "pause" in e.kind for e in story.troubles),
    }
    return next((fault for fault, applies in faults.items() if applies), None)


def _is_late(diary: Diary, due: Due, rang: datetime) -> bool:
    """An answer or an undo may end a dose's wait, or bring the dose back."""
    chances = [*ring_times(diary, due, with_second_chances=True), *(each.at for each in diary.answers)]
    return not any(at <= rang + MINUTE <= diary.story.sent_by(at) + MINUTE for at in chances)


def _allowed_reasons(diary: Diary, due: Due, times: list[datetime]) -> Iterator[str]:
    story, dose = diary.story, due.dose
    situations, later = story.during(due.at, story.sent_by(times[-1])), story.during(due.at, story.end)
    if any(dose in each.slots and each.slots[dose].instant > each.at > due.at for each in later):
        situations = later  # It lay ahead again, and was removed before its time.
    if any(dose not in each.slots for each in situations):
        yield UNLISTED
    if any(dose in each.slots and each.slots[dose].instant < story.situations[0].at for each in later):
        yield UNLISTED  # A flight put it back before the reminder was set.
    if any(each.is_paused(dose) for each in situations) or story.may_be_backdated(dose):
        yield "on_pause"
    if any(is_next_nearer(story, dose, each) for each in situations):
        yield "passed_over"
        starts = [story.situations[0], *(new for old, new in pairwise(story.situations) if old.is_deleted)]
        if any(dose in each.slots and each.slots[dose].instant < each.at < due.at for each in starts):
            yield UNLISTED  # Only a flight west had made it due.
    for first in ring_times(diary, due, with_second_chances=True):
        yield from _reasons_from(diary, due, first)


def _reasons_from(diary: Diary, due: Due, start: datetime) -> Iterator[str]:
    """The reasons that are true if the dose's late limit counts from `start`."""
    story, dose, limit = diary.story, due.dose, start + diary.story.late_limit
    if _is_resting(diary, dose, max(start, due.at), at_most=True):
        yield UNLISTED
    if diary.answer(dose, limit) or diary.answer(dose, max(limit, story.sent_by(start))):
        yield "already_done"
    for first in (max(start, due.at), *(undo for undo in diary.undos(dose) if start < undo < limit)):
        for trouble in story.troubles_during(first, first) if first <= limit else ():
            if trouble.kind == "dropping pause" or story.sent_by(first) > limit:
                yield "paused" if "pause" in trouble.kind else "too_late"


def _is_resting(diary: Diary, dose: Dose, at: datetime, *, at_most: bool = False) -> bool:
    """Whether an edit added the dose less than half a step after another was taken or, if unanswered, rang.

    With `at_most`, a ring counts even if its dose was answered, because the two doses may be partners.
    """
    story = diary.story
    rest = story.situation(at).schedule.rest
    if all(dose in each.slots for each in story.situations if each.at <= at and not each.is_deleted):
        return False
    added = max(each.at for each in story.situations if each.at <= at and dose not in each.slots)
    if next((each.cause for each in story.situations if each.at > added), None) == "answer":
        return False  # `fromLastDone` timed it, which has a check of its own.
    before = story.situation(at).before(dose) if dose in story.situation(at).slots else None
    if before and not at_most and before.dose not in story.situation(added).slots:
        return False  # It is the second that the edit added, and a late intake mustn't cost it.
    for other in {each.dose for each in diary.rings} | {each.dose for each in diary.answers}:
        rang = diary.rang(other) if at_most or not diary.answer(other, at) else None
        is_old = any(other in each.slots for each in story.situations if each.at <= added)
        for last in (diary.taken(other, at), rang):
            if other != dose and is_old and last and timedelta() <= at - last < rest:
                return True
    return False
