"""What happens to a patient, and to Daybell meanwhile."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from trials.patient.model.amounts import Amounts
from trials.patient.model.schedules import Dose, Interval, Schedule, Slot

MINUTE = timedelta(minutes=1)
State = Literal["done", "skipped"]


class Pause(NamedTuple):
    first: date | None
    last: date | None

    def covers(self, day: date) -> bool:
        return (self.first or day) <= day <= (self.last or day)

    def body(self) -> dict[str, str]:
        return {name: str(day) for name, day in zip(("from", "until"), self, strict=True) if day}


@dataclass(frozen=True)
class Situation:
    """The patient's zone and one drug's reminder from `at` until the next situation."""

    at: datetime
    cause: Literal["start", "flight", "edit", "deletion", "pause", "stay", "amounts", "group", "answer"]
    zone: ZoneInfo
    schedule: Schedule
    is_deleted: bool = False
    pauses: tuple[Pause, ...] = ()
    stays: tuple[Pause, ...] = ()
    """The patient's own pauses, which include medication."""
    amounts: Amounts | None = None
    group: str | None = None

    @cached_property
    def slots(self) -> dict[Dose, Slot]:
        """In order of time, and far enough around `at` to hold both neighbours of a weekly dose."""
        days = [] if self.is_deleted else [self.at.date() + timedelta(days=n) for n in range(-9, 14)]
        return {slot.dose: slot for day in days for slot in self.schedule.slots(day, self.zone)}

    @property
    def today(self) -> date:
        return self.at.astimezone(self.zone).date()

    def day(self, dose: Dose) -> date:
        """The date by the patient's clock, which an interval's own date needn't be."""
        if isinstance(self.schedule, Interval):
            return self.schedule.slot(dose).instant.astimezone(self.zone).date()
        return dose.day

    def pauses_over(self, dose: Dose) -> list[Pause]:
        return [each for each in self.pauses + self.stays if each.covers(self.day(dose))]

    def is_paused(self, dose: Dose) -> bool:
        return bool(self.pauses_over(dose))

    def amount(self, dose: Dose) -> str | None:
        return self.amounts.of(dose) if self.amounts else None

    def before(self, dose: Dose) -> Slot | None:
        return max((slot for slot in self.slots.values() if slot < self.slots[dose]), default=None)

    def after(self, dose: Dose) -> Slot | None:
        return min((slot for slot in self.slots.values() if slot > self.slots[dose]), default=None)


class Press(NamedTuple):
    """A button that the patient pressed at `given`, and that reaches Daybell at `at`."""

    at: datetime
    given: datetime
    button: Literal["done", "skipped", "undo", "snooze"]
    target: Literal["last rung", "last answered", "next", "extra"]
    label: str
    minutes: int = 0
    excepted: tuple[str, ...] | None = None
    """The drugs that an answer by the group's name leaves out. None for an answer by the drug's own label."""


class Trouble(NamedTuple):
    """An outage or an operator's pause, which all the patients of a ward share."""

    start: datetime
    end: datetime
    kind: Literal["provider", "creator", "consumer", "pause", "dropping pause"]


@dataclass(frozen=True)
class Story:
    """The story of one drug. A patient's drugs share the name, devices, flights, stays, presses and troubles."""

    name: str
    label: str
    devices: tuple[str, ...]
    late_limit: timedelta
    escalate_after: timedelta
    follows_up: bool
    situations: tuple[Situation, ...]
    presses: tuple[Press, ...]
    troubles: tuple[Trouble, ...]
    end: datetime

    @property
    def steps(self) -> list[Situation | Press]:
        steps: list[Situation | Press] = [*self.situations, *self.presses]
        return sorted(steps, key=lambda step: step.at)

    def situation(self, at: datetime) -> Situation:
        return next((each for each in reversed(self.situations) if each.at <= at), self.situations[0])

    def during(self, start: datetime, end: datetime) -> list[Situation]:
        return [self.situation(start), *(each for each in self.situations if start < each.at <= end)]

    def may_be_backdated(self, dose: Dose) -> bool:
        """Whether a pause with a first date ever covered a date that the dose had in one of the story's zones."""
        days = {each.day(dose) for each in self.situations}
        pauses = {pause for each in self.situations for pause in each.pauses + each.stays if pause.first}
        return any(pause.covers(day) for pause in pauses for day in days)

    def is_quiet(self, start: datetime, end: datetime) -> bool:
        """Whether the story lasts from `start` to `end` with no step and no trouble."""
        has_step = any(start <= step.at <= end for step in self.steps)
        return end < self.end and not has_step and not self.troubles_during(start, end)

    def troubles_during(self, start: datetime, end: datetime) -> list[Trouble]:
        return [
            each for each in self.troubles if each.start <= end and start <= each.end + _RECOVERY[each.kind]
        ]

    def sent_by(self, due: datetime) -> datetime:
        """The latest instant at which something that is due may go out, given the troubles."""
        latest = due + MINUTE / 4
        for trouble in self.troubles_during(due, latest):
            latest = max(latest, trouble.end + _RECOVERY[trouble.kind])
        return latest


_RECOVERY = {
    "provider": MINUTE,
    "creator": 6 * MINUTE,  # it runs every five minutes
    "consumer": MINUTE,
    "pause": MINUTE,
    "dropping pause": MINUTE,
}
