"""The judge of a chaos run's alarms, on the evidence of a small run, and on that evidence with one thing spoiled."""

import random
from dataclasses import replace
from datetime import timedelta

import pytest

from daybell.local.aws.bus import LocalBus
from tests.world import World, at
from trials.chaos.alarms import Phones, judge_alarms
from trials.chaos.loop_verdict import LoopEvidence, judge_loop, stored_changes
from trials.patients import make_patients, with_alarms
from trials.population import store
from trials.traffic import Traffic
from trials.verdict.checks import judge
from trials.verdict.evidence import Arrival, Journal, gather
from trials.verdict.keys import PushKey

PATIENTS = [
    each._replace(answers_at=None)
    for each in with_alarms(make_patients(random.Random(1), 7, at("00:05"), timedelta(seconds=50), 0))
]
WITHOUT_FOLLOW_UPS, PLAIN, EDITED, _, HELD, _, TOO_LATE_TO_ARM = PATIENTS


@pytest.fixture(scope="module")
def run(mongo, database_name):
    with World(mongo.uri, database=database_name, bus=LocalBus()) as world:
        store(world.services, [person for each in PATIENTS for person in (each.person, each.caregiver)])
        phones = Phones(world.services)
        phones.stop()  # It then makes no second try.
        for each in phones.add(PATIENTS):
            world.run_until("00:06" if each is TOO_LATE_TO_ARM else "00:02")
            phones.make(each.person)
        world.run_until("00:40")
        traffic = Traffic([each.person for each in PATIENTS], set(), set(), set(), [])
        evidence = gather(world.services, Journal({"expo": world.sandbox}), traffic, {}, at("00:40"))
        events, changes = (
            [each.detail() for each in world.services.bus.events_since(0)],
            stored_changes(world.services.db),
        )
    arrivals = [*evidence.arrivals, *evidence.steps]
    loop = LoopEvidence(PATIENTS, at("00:40"), arrivals, {}, changes, events, changes, armed=phones.settled())
    return replace(evidence, spared=phones.spared()), loop


def broken(findings):
    return [finding.what for finding in findings if not finding.holds]


def without(arrivals, patient, kind):
    return [each for each in arrivals if (each.key.token, each.key.kind) != (patient.person.tokens[0], kind)]


def adding(patient, kind, time):
    push = Arrival(PushKey(patient.person.tokens[0], "dose", "another", kind), at(time))
    return lambda loop: replace(loop, arrivals=[*loop.arrivals, push])


def losing(patient, kind):
    return lambda loop: replace(loop, arrivals=without(loop.arrivals, patient, kind))


def test_a_sound_run_holds_and_has_each_case(run):
    evidence, loop = run

    assert broken([*judge(evidence), *judge_loop(loop), *judge_alarms(loop)]) == []
    assert [finding.found for finding in judge_alarms(loop) if finding.allowed is None] == [2, 2, 1]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (adding(HELD, "reminder", "00:06"), ["pushed as well"]),
        (losing(WITHOUT_FOLLOW_UPS, "follow_up"), ["not followed up"]),
        (adding(WITHOUT_FOLLOW_UPS, "follow_up", "00:14"), ["too often", "early"]),
        (losing(EDITED, "alarms_stale"), ["no warning"]),
        (adding(EDITED, "alarms_stale", "00:20"), ["repeated"]),
        (adding(HELD, "alarms_stale", "00:03"), ["needless"]),
        (
            lambda loop: replace(loop, events=[e for e in loop.events if e["type"] != "device.alarms_stale"]),
            ["without an event", "no event"],
        ),
        (lambda loop: replace(loop, armed=()), ["No alarm held"]),
    ],
)
def test_each_broken_promise_is_found(run, spoil, words):
    loop = spoil(run[1])

    found = broken([*judge_loop(loop), *judge_alarms(loop)])

    assert len(found) == len(words)
    assert all(each in what for each, what in zip(words, found, strict=True))


@pytest.mark.parametrize("patient", [PLAIN, EDITED, TOO_LATE_TO_ARM])
def test_only_an_alarm_that_holds_excuses_a_missing_push(run, patient):
    evidence = replace(run[0], arrivals=without(run[0].arrivals, patient, "reminder"))

    assert {"Safety pushes lost", "Messages that misreport"} <= set(broken(judge(evidence)))
