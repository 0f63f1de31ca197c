"""What a press is about, and which drugs it covers if it goes by a group's name."""

from collections.abc import Mapping
from datetime import timedelta
from typing import NamedTuple

from trials.patient.model.diary import Diary
from trials.patient.model.schedules import EXTRA_SECOND, Dose, FromLastDone
from trials.patient.model.story import Press


class Target(NamedTuple):
    dose: Dose
    slot: str
    group: str | None = None


def target_of(diary: Diary, press: Press) -> Target | None:
    """What was on the screen at the press."""
    situation = diary.story.situation(press.given)
    if press.target == "last answered":
        return next((Target(each.dose, each.slot, each.group) for each in reversed(diary.answers)), None)
    if press.target == "extra":
        local = press.given.astimezone(situation.zone)
        name = f"{local:%H:%M}{EXTRA_SECOND}"
        return Target(Dose.extra(local.date(), name), name)
    if press.target == "next" and (
        situation.schedule.knows_partners or isinstance(situation.schedule, FromLastDone)
    ):
        listed = diary.as_listed().story.situation(press.given)
        for slot in listed.slots.values() if listed.at <= press.given else ():
            if timedelta() < slot.instant - press.given < timedelta(hours=4):
                # Who was in a group at an offline press, before any push, is left open by the rules.
                return Target(slot.dose, slot.name, situation.group if press.given == press.at else None)
    rings = (each for each in reversed(diary.rings) if each.at < press.given)
    return next((Target(each.dose, each.slot, each.group) for each in rings), None)


def covered(drugs: Mapping[str, Diary], press: Press, target: Target) -> list[tuple[Diary, Dose]]:
    """The doses that an answer, an undo or a snooze reaches."""
    if not target.group:
        return [(drugs[press.label], target.dose)]
    diaries = drugs.values()
    named = (target.group, target.dose.day, target.slot)
    pushed = [
        (diary, push.dose)
        for diary in diaries
        for push in diary.pushes
        if (push.group, push.dose.day, push.slot) == named and push.at <= press.given
    ]
    due = [
        (diary, slot.dose)
        for diary in diaries
        for situation in [diary.as_listed().story.situation(press.at)]
        for slot in situation.slots.values()
        if (situation.group, slot.dose.day, slot.name) == named and not situation.is_paused(slot.dose)
    ]
    if press.button == "undo":
        reached = [
            (diary, each.dose)
            for diary in diaries
            for each in diary.answers
            if (each.group, each.dose.day, each.slot) == named
        ]
    else:
        reached = [(diary, dose) for diary, dose in pushed or due if not diary.answer(dose, press.at)]
    by_label = {diary.story.label: (diary, dose) for diary, dose in reached}
    return [each for label, each in by_label.items() if label not in (press.excepted or ())]
