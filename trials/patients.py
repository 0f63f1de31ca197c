"""Users whose dose is followed up and escalated, each with a caregiver.

Half of the doses are answered, a quarter of those by the caregiver. Some are armed as alarms on the phone.
"""

import random
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from daybell.domain.time.zones import to_wall
from daybell.domain.users.reminder import FollowUp
from daybell.local.aws import gateway
from trials.population import Daily, Person
from trials.timed_requests import TimedRequests

LABEL = "dose"
FOLLOW_UP = FollowUp(every_minutes=5, times=2)
ESCALATE_AFTER = timedelta(minutes=8)
ALARMS_FOLLOW_UP_AFTER = timedelta(minutes=10)

_STEPS = (timedelta(minutes=5), ESCALATE_AFTER, timedelta(minutes=10))


class Patient(NamedTuple):
    person: Person
    caregiver: Person
    answers_at: datetime | None
    arms: bool = False
    """Their phone arms its alarms once, shortly before the dose, and never syncs again."""
    is_edited: bool = False
    """The backend then changes the dose."""

    @property
    def due(self) -> datetime:
        return self.person.reminders[0].instant


def make_patients(
    rng: random.Random, count: int, start: datetime, span: timedelta, first_number: int
) -> list[Patient]:
    """Most answers are aimed at the instant of a follow-up or the escalation, so that they race its claim."""
    patients = []
    for number in range(first_number, first_number + 2 * count, 2):
        due = start + timedelta(seconds=rng.randrange(span.seconds))
        due += timedelta(seconds=due.second == 0)  # The API would read its slot, 09:30:00, as another: 09:30.
        caregiver = Person(number + 1, ())
        dose = Daily(LABEL, "safety", due, follow_up=FOLLOW_UP, escalate_after=ESCALATE_AFTER)
        answers_at = due + rng.choice([*_STEPS, rng.random() * _STEPS[-1]]) + timedelta(seconds=rng.random())
        person = Person(number, (dose,), caregiver_id=caregiver.id, caregiver_answers=number % 8 == 0)
        patients.append(Patient(person, caregiver, answers_at if rng.random() < 0.5 else None))
    return patients


def with_alarms(patients: Sequence[Patient]) -> list[Patient]:
    """Half of them arm. Of those, a third are edited, and a third have no follow-up but the alarm's."""
    changed = []
    for number, patient in enumerate(patients):
        person, turn = patient.person, number % 6
        if turn == 0:
            person = person._replace(reminders=(person.reminders[0]._replace(follow_up=None),))
        changed.append(patient._replace(person=person, arms=turn % 2 == 0, is_edited=turn == 2))
    return changed


class Answers(TimedRequests):
    def _request(self, person: Person) -> int:
        wall = to_wall(person.reminders[0].instant, person.zone)
        path, user = f"/reminders/{LABEL}/done/{wall:%Y-%m-%d/%H:%M:%S}", person.id
        if person.caregiver_id and person.caregiver_answers:
            path, user = f"/patients/{person.id}{path}", person.caregiver_id
        return gateway.call(self._services, "PUT", f"/v1/me{path}", user=user).status
