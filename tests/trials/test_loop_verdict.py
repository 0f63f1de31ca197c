"""The judge of a chaos run's follow-ups, escalations and events, on one patient's evidence with one thing spoiled."""

import random
from collections import Counter
from dataclasses import replace
from datetime import timedelta

import pytest

from tests.world import at
from trials.chaos.loop_verdict import LoopEvidence, judge_loop
from trials.patients import FOLLOW_UP, Answers, Patient, make_patients
from trials.population import Daily, Person, store
from trials.verdict.evidence import Arrival
from trials.verdict.keys import PushKey

PATIENT = Patient(
    Person(0, (Daily("dose", "safety", at("08:00"), follow_up=FOLLOW_UP),)), Person(1, ()), answers_at=None
)
OWN, CAREGIVERS = PATIENT.person.tokens[0], PATIENT.caregiver.tokens[0]


def push(time, kind, id_=None):
    return Arrival(
        PushKey(CAREGIVERS if kind in ("escalation", "all_clear") else OWN, "dose", id_ or time, kind),
        at(time),
    )


RING, FIRST, TOLD = push("08:00", "reminder"), push("08:05", "follow_up"), push("08:08", "escalation")
EVENT = {
    "id": "1",
    "type": "occurrence.unanswered",
    "userId": PATIENT.person.id,
    "at": "2027-01-15T08:08:00Z",
}
CHANGES = Counter([(EVENT["type"], EVENT["userId"])])
SOUND = LoopEvidence([PATIENT], at("09:00"), [RING, FIRST, TOLD], {}, CHANGES, [EVENT, EVENT], CHANGES)

ANSWERS, CLEAR = PATIENT._replace(answers_at=at("08:09")), push("08:09:01", "all_clear")
BY_THE_CAREGIVER = ANSWERS._replace(person=ANSWERS.person._replace(caregiver_answers=True))
ANSWERED = {"patients": [ANSWERS], "answered_at": {OWN: at("08:09")}}
RACED = {"patients": [PATIENT._replace(answers_at=at("08:07:56"))], "arrivals": [RING, FIRST, TOLD, CLEAR]}


@pytest.mark.parametrize(
    ("spoiled", "broken"),
    [
        ({}, []),
        (RACED | {"answered_at": {OWN: at("08:07:59")}}, []),
        (RACED | {"answered_at": {OWN: at("08:07:57")}}, ["after the answer"]),
        ({"arrivals": [RING, FIRST]}, ["not told"]),
        ({"arrivals": [RING, TOLD, push("08:09", "escalation")]}, ["twice"]),
        ({"arrivals": [RING, TOLD, *[FIRST] * 4]}, ["too often"]),
        ({"arrivals": [RING, TOLD, push("08:04:59", "follow_up")]}, ["early"]),
        ({"arrivals": [RING, push("08:07:59", "escalation")]}, ["early"]),
        (ANSWERED | {"arrivals": [RING, TOLD, CLEAR]}, []),
        (ANSWERED, ["no all-clear"]),
        (ANSWERED | {"still_watched": {PATIENT.person.id}}, []),
        (ANSWERED | {"patients": [BY_THE_CAREGIVER]}, []),
        (ANSWERED | {"patients": [BY_THE_CAREGIVER], "arrivals": [RING, TOLD, CLEAR]}, ["to its giver"]),
        (ANSWERED | {"arrivals": [RING, TOLD, CLEAR, push("08:10", "all_clear")]}, ["came twice"]),
        (ANSWERED | {"arrivals": [RING, TOLD, push("08:08:59", "all_clear")]}, ["before the answer"]),
        ({"events": []}, ["not escalated", "without an event"]),
        ({"events": [EVENT, EVENT | {"id": "2"}]}, ["twice", "without a stored change"]),
    ],
)
def test_each_broken_promise_is_found(spoiled, broken):
    found = [finding.what for finding in judge_loop(replace(SOUND, **spoiled)) if not finding.holds]

    assert len(found) == len(broken)
    assert all(words in what for words, what in zip(broken, found, strict=True))


def test_a_runs_patients_and_caregivers_answer_and_only_a_patients_answer_has_an_all_clear(world):
    patients = make_patients(
        random.Random(1), 2, world.clock.now() + timedelta(hours=1), timedelta(seconds=9), 0
    )
    store(world.services, [person for each in patients for person in (each.person, each.caregiver)])
    world.simulation.run_until(world.clock.now() + timedelta(minutes=70))
    answers = Answers(world.services)
    answers.stop()  # It then makes no second try.
    for each in patients:
        answers.make(each.person)
    world.simulation.run_until(world.clock.now() + timedelta(minutes=1))

    assert ([each.person.caregiver_answers for each in patients], len(answers.confirmed_at)) == (
        [True, False],
        2,
    )
    cleared = [push["to"] for push in world.pushes() if push["data"]["daybell"]["kind"] == "all_clear"]
    assert cleared == patients[1].caregiver.tokens
