"""The chaos run's judge, on the evidence of a real small run, and on that evidence with one thing spoiled."""

import random
from dataclasses import replace
from datetime import timedelta

import pytest

from benchmarks.chaos.faults import in_flight_and_probes
from benchmarks.chaos.traffic import make_traffic
from benchmarks.chaos.verdict import gather, judge
from benchmarks.population import store
from daybell.local.sandbox import Answered, Fault
from tests.sandbox_faults import every_fault_fires
from tests.world import World, at


@pytest.fixture(scope="module")
def evidence(mongo, database_name):
    with World(mongo.uri, database=database_name) as world, every_fault_fires(world.sandbox):
        traffic = make_traffic(random.Random(1), 30, at("00:10"), timedelta(seconds=6))
        traffic.set_token_faults(world.sandbox)
        store(world.services, traffic.people)
        world.run_until("00:45")
        return gather(world.services.db, traffic, world.sandbox.accepted, {})


def broken(evidence, excused=0):
    return [finding.what for finding in judge(evidence, excused) if not finding.holds]


def ordinary(evidence):
    return next(each for each in evidence.accepted if each.delivered and each.push["categoryId"] != "safety")


def test_a_run_that_kept_its_promises_passes(evidence):
    assert len(evidence.accepted) > 50
    assert broken(evidence) == []


def test_a_duplicate_is_found(evidence):
    doubled = replace(evidence, accepted=[*evidence.accepted, ordinary(evidence)])
    assert broken(doubled) == ["Duplicates outside safety"]


def test_an_early_push_is_found(evidence):
    first, *rest = evidence.accepted
    assert broken(replace(evidence, accepted=[replace(first, at=at("00:09:59")), *rest])) == ["Early"]


def test_a_push_after_an_opt_out_is_found(evidence):
    opted_out = {ordinary(evidence).push["to"]: at("00:05")}
    assert broken(replace(evidence, opted_out_at=opted_out)) == ["Sent after opt-out"]


def test_a_lost_push_is_excused_only_by_a_fault_and_never_if_it_is_recorded_as_sent(evidence):
    lost = replace(evidence, accepted=[each for each in evidence.accepted if each is not ordinary(evidence)])
    assert broken(lost) == ["Unsent", "Messages that misreport"]
    assert broken(lost, excused=1) == ["Messages that misreport"]


def test_an_open_or_missing_message_is_found(evidence):
    first, _, *rest = evidence.messages
    spoiled = replace(evidence, messages=[first.model_copy(update={"status": "sending"}), *rest])
    assert broken(spoiled) == ["Occurrences with no message", "Messages left open"]


def test_tokens_on_the_wrong_side_are_found(evidence):
    flipped = [device.model_copy(update={"active": not device.active}) for device in evidence.devices]
    assert broken(replace(evidence, devices=flipped)) == ["Live tokens retired", "Dead tokens kept"]


def test_a_full_request_in_the_middle_of_an_outage_is_not_excused():
    requests = [("09:00:00", 100), ("09:00:01", 40), ("09:00:04", 1), ("09:00:09", 100)]
    failed = [Answered(at(time), "send", size, 503, Fault.ERROR_503) for time, size in requests]
    assert in_flight_and_probes(failed) == 141
