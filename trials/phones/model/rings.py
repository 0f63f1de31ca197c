"""When each dose is due, by the rules in docs/time.md and docs/regimens.md."""

from collections import defaultdict
from datetime import datetime
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from trials.phones.model.diary import Diary
from trials.phones.model.story import DAY, MINUTE, SECOND, START, Dose, Drug, Line, Step, Story, User

ON_TIME = 15 * SECOND
_AFTER_A_JUMP = 3 * MINUTE
"""A dose that a change puts into the past rings at once, or two minutes later."""


class Ring(NamedTuple):
    """One notification, which should come from `at` until `by`."""

    at: datetime
    by: datetime
    lines: frozenset[Line]

    @property
    def doses(self) -> set[Dose]:
        return {line.dose for line in self.lines}

    @property
    def is_jumped(self) -> bool:
        return self.by - self.at > ON_TIME


class Plan(NamedTuple):
    """The users' drugs and their zone, from an instant on."""

    at: datetime
    zone: ZoneInfo
    drugs: dict[tuple[User, str], Drug]

    def after(self, step: Step) -> "Plan | None":
        """Returns None if the step changes no plan."""
        drugs = dict(self.drugs)
        if step.drug and step.kind == "prescribe":
            drugs[step.user, step.drug.label] = step.drug
        elif step.drug:
            del drugs[step.user, step.drug.label]
        elif step.kind in ("erase", "erase elsewhere"):
            drugs = {key: drug for key, drug in drugs.items() if key[0] != step.user}
        elif not step.zone:
            return None
        return Plan(step.at, step.zone or self.zone, drugs)

    def slots(self, end: datetime) -> list[tuple[datetime, Line, str]]:
        """Each dose's instant, its line, and the name that it rings under, in order."""
        days = [START.date() + number * DAY for number in range(-1, (end - START).days + 5)]
        return sorted(
            (
                datetime.combine(day, slot, self.zone).astimezone(START.tzinfo),
                Line.of(user, label, day, slot, drug.milligrams),
                drug.group or label,
            )
            for (user, label), drug in self.drugs.items()
            for day in days
            for slot in drug.times
        )


def plans_of(story: Story) -> list[Plan]:
    plans = [Plan(START, story.zone, {})]
    for step in story.steps:
        if plan := plans[-1].after(step):
            plans.append(plan)
    return plans


class Rings:
    def __init__(self, diary: Diary) -> None:
        self._end = diary.story.end
        self._plans = plans_of(diary.story)
        self.answered: dict[Dose, datetime] = {}
        """When the server learned of each dose's first answer."""
        for press in diary.presses:
            for dose in press.doses if press.button == "done" else ():
                told = diary.told(press.device, press.at)
                self.answered[dose] = min(told, self.answered.get(dose, told))
        self.edits = [plan.at for plan in self._plans]
        self.changes = sorted({*self.edits, *self.answered.values()})
        self._known_after = cache(self._work_out)
        self.due = sorted(ring for ring in self.as_of(self._end) if ring.by < self._end)

    def as_of(self, instant: datetime) -> set[Ring]:
        """What has been due, and what would be if nothing changed after this instant."""
        return self._known_after(max(at for at in self.changes if at <= max(instant, START)))

    def versions(self, start: datetime, end: datetime) -> list[set[Ring]]:
        """Each list that a phone could have got in that time."""
        return [self.as_of(at) for at in (start, *self.changes) if start <= at <= max(start, end)]

    def _work_out(self, known: datetime) -> set[Ring]:
        plans = [plan for plan in self._plans if plan.at <= known]
        lines = defaultdict(set)
        past: set[Dose] = set()
        ahead: set[Dose] = set()
        for plan, until in zip(plans, [*(each.at for each in plans[1:]), self._end + 9 * DAY], strict=True):
            slots = [slot for slot in plan.slots(self._end) if slot[1].dose not in past]
            for instant, line, name in slots:
                if instant >= until or (instant < plan.at and line.dose not in ahead):
                    continue
                past.add(line.dose)
                at, by = (
                    (instant, instant + ON_TIME) if instant >= plan.at else (plan.at, plan.at + _AFTER_A_JUMP)
                )
                answered = self.answered.get(line.dose)
                if not (answered and answered <= known and answered < at):
                    lines[at, by, line.dose.user, name, line.slot].add(line)
            ahead = {line.dose for instant, line, _ in slots if instant >= until}
        return {Ring(at, by, frozenset(each)) for (at, by, *_), each in lines.items()}
