"""What the patient and the caregiver did and saw while a drug's story was played."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from trials.patient.model.schedules import Dose, FromLastDone
from trials.patient.model.story import State, Story


class Push(NamedTuple):
    at: datetime
    dose: Dose
    slot: str
    kind: str
    device: str
    message_id: str
    amount: str | None = None
    group: str | None = None
    """The group under whose name it came."""


class Answer(NamedTuple):
    at: datetime
    given: datetime
    dose: Dose
    slot: str
    state: State | None
    """None for an undo."""
    group: str | None = None
    """The group by whose name it was given."""


class Snooze(NamedTuple):
    at: datetime
    dose: Dose
    until: datetime


class Escalation(NamedTuple):
    at: datetime
    dose: Dose
    slot: str = ""


class Listed(NamedTuple):
    """An item of `GET /occurrences`."""

    dose: Dose
    scheduled: datetime
    state: str
    rang: bool
    reason: str | None
    amount: str | None = None


class Forecast(NamedTuple):
    """What the API said at a step."""

    at: datetime
    next: list[datetime]
    listed: list[Listed]

    @property
    def doses(self) -> frozenset[Dose]:
        return frozenset(each.dose for each in self.listed if not each.dose.is_extra)


@dataclass
class Diary:
    story: Story
    pushes: list[Push] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    snoozes: list[Snooze] = field(default_factory=list)
    escalations: list[Escalation] = field(default_factory=list)
    alerts: list[datetime] = field(default_factory=list)
    """When the caregiver's phone rang with an alert."""
    forecasts: list[Forecast] = field(default_factory=list)
    history: list[Listed] = field(default_factory=list)
    """`GET /occurrences` at the story's end."""
    before_answers: list[Forecast] = field(default_factory=list)
    all_clears: list[datetime] = field(default_factory=list)

    def as_listed(self) -> "Diary":
        """Gives each situation the doses that the API listed in it. An answer may begin one, by `fromLastDone`."""
        story, situations = self.story, {each.at: each for each in self.story.situations}
        if isinstance(story.situations[0].schedule, FromLastDone):
            for at in {each.at for each in self.answers}:
                situations[at] = replace(story.situation(at), at=at, cause="answer")
        for forecast in self.forecasts:
            if each := situations.get(forecast.at):
                situations[each.at] = replace(each, schedule=each.schedule.as_listed(forecast.doses))
        return replace(
            self, story=replace(story, situations=tuple(situations[at] for at in sorted(situations)))
        )

    def around_answers(self) -> list[tuple[Answer, Forecast, Forecast]]:
        """Each answer and undo, with what the API said just before it and just after."""
        before, after = ({each.at: each for each in said} for said in (self.before_answers, self.forecasts))
        return [(each, before[each.at], after[each.at]) for each in self.answers if each.at in before]

    @property
    def rings(self) -> list[Push]:
        """The first pushes on the phone, without snoozes and follow-ups."""
        return [push for push in self.pushes if push.kind == "reminder" and push.device == "phone"]

    @property
    def readings(self) -> list[Forecast]:
        """What the API listed after each step, and at the end."""
        return [*self.forecasts, Forecast(self.story.end, [], self.history)]

    def rang(self, dose: Dose) -> datetime | None:
        return next((push.at for push in self.rings if push.dose == dose), None)

    def answer(self, dose: Dose, at: datetime) -> Answer | None:
        """The answer that counts at that instant: of those that have arrived, the one given last.

        An undo by a group's name reverses only an answer by that name.
        """
        arrived = [each for each in self.answers if each.dose == dose and each.at <= at]
        last = None
        for each in sorted(arrived, key=lambda each: (each.given, each.at)):
            if each.state or not last or each.group in (None, last.group):
                last = each
        return last if last and last.state else None

    def counting_answers(self, at: datetime) -> list[Answer]:
        return [each for each in self.answers if each == self.answer(each.dose, at)]

    def taken(self, dose: Dose, at: datetime) -> datetime | None:
        """When the dose was taken, as far as Daybell knows at that instant."""
        answer = self.answer(dose, at)
        return answer.given if answer and answer.state == "done" else None

    def rang_or_taken(self, dose: Dose, at: datetime) -> datetime | None:
        """Whichever is later, as far as Daybell knows at that instant."""
        return max(
            (each for each in (self.rang(dose), self.taken(dose, at)) if each and each <= at), default=None
        )

    def undos(self, dose: Dose) -> list[datetime]:
        """When each undo arrived that took an answer away."""
        arrivals = [each.at for each in self.answers if each.dose == dose]
        pairs = pairwise(arrivals)
        return [at for before, at in pairs if self.answer(dose, before) and not self.answer(dose, at)]

    def listed(self, dose: Dose) -> Listed | None:
        """A dose that was missed and then moved is listed under both slots. This is the later, or the one that rang."""
        own = (each for each in self.history if each.dose == dose)
        return max(own, key=lambda each: (each.rang, each.scheduled), default=None)
