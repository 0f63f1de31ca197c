"""The machine can't require a fault to fire, since a random story may never reach it. These show that each can."""

import pytest

from tests.machine import scenarios
from tests.machine.faults import NO_FAULT, Failure, Fault
from tests.machine.loop_rig import LoopRig, new_world
from tests.machine.places import LOOP_NUMBERED_CALLS, LOOP_PLACES, NUMBERED_CALLS, Place

SCENARIOS = {
    "api": scenarios.login,
    "consumer": scenarios.consumer,
    "creator": scenarios.creator,
    "sweeper": scenarios.sweeper,
    "receipts": scenarios.receipts,
}


@pytest.fixture
def rig(mongo, database_name):
    with scenarios.rig_with_one_reminder(mongo.uri, database_name) as rig:
        yield rig


@pytest.mark.parametrize(
    "place", [place for place in Place if place not in LOOP_PLACES], ids=lambda place: place.name
)
def test_a_fault_fires_at_each_place(rig, place):
    scenario = scenarios.erasure if place is Place.API_ERASES_MESSAGES else SCENARIOS[place.function]

    scenario(rig, Fault(place, failure=Failure.CRASH_BEFORE))

    [injector] = rig.injectors
    assert injector.fired, f"Update {place} in places.py. The calls were {injector.calls}"


@pytest.mark.parametrize("place", LOOP_PLACES, ids=lambda place: place.name)
def test_a_fault_fires_at_each_place_of_the_loop(mongo, database_name, place):
    with new_world(mongo.uri, database_name) as world:
        rig, fault = LoopRig(world), Fault(place, failure=Failure.CRASH_BEFORE)
        rig.run_until_next_step()
        with rig.bus_down():
            if place.function == "consumer":
                rig.consume(fault)
            else:
                rig.answer("done", fault if place.function == "api" else NO_FAULT)
        if place.function == "sweeper":
            rig.invoke("sweeper", fault)
    assert rig.injectors[0].fired, f"Update {place} in places.py. The calls were {rig.injectors[0].calls}"


@pytest.mark.parametrize("function", NUMBERED_CALLS)
def test_the_numbered_calls_cover_a_whole_invocation(rig, function):
    SCENARIOS[function](rig, Fault(at=0))

    assert 0 < len(rig.injectors[0].calls) <= NUMBERED_CALLS[function]


def test_the_numbered_calls_cover_each_invocation_of_the_loop(mongo, database_name):
    with new_world(mongo.uri, database_name) as world:
        rig, only_listing = LoopRig(world), Fault(at=0)
        rig.run_until_next_step()
        rig.consume(only_listing)
        rig.snooze(1, only_listing)
        rig.answer("done", only_listing)
        rig.edit("08:15", 5, only_listing)
        rig.fly("Africa/Lagos", only_listing)
    review, *requests = (len(injector.calls) for injector in rig.injectors)

    assert 0 < review <= LOOP_NUMBERED_CALLS["consumer"]
    assert 0 < max(requests) <= LOOP_NUMBERED_CALLS["api"]


@pytest.mark.parametrize(
    "place", [Place.CONSUMER_SENDS, Place.RECEIPTS_ASKS_EXPO], ids=lambda place: place.name
)
@pytest.mark.parametrize(("failure", "status"), [(Failure.ERROR_BEFORE, 503), (Failure.ERROR_AFTER, 504)])
def test_an_error_at_a_call_to_expo_spoils_that_request(rig, place, failure, status):
    SCENARIOS[place.function](rig, Fault(place, failure=failure))

    assert [each for each in rig.world.sandbox.answered if not each.is_probe][-1].status == status


def test_a_place_can_be_the_second_call_of_its_name(rig, monkeypatch):
    monkeypatch.setattr(Place.CONSUMER_FIRST_COMMITS, "nth", 2)

    scenarios.consumer(rig, Fault(Place.CONSUMER_FIRST_COMMITS, failure=Failure.CRASH_BEFORE))

    assert (rig.injectors[0].fired, len(rig.world.pushes())) == (True, 1)


def test_a_failure_after_the_last_call_has_not_fired(rig):
    scenarios.creator(rig, Fault(Place.CREATOR_READS_DEVICES, failure=Failure.CRASH_BEFORE, calls_later=100))

    assert not rig.injectors[0].fired


def test_a_fault_cannot_be_aimed_at_a_place_in_another_function(rig):
    with pytest.raises(AssertionError, match="is not in creator"):
        scenarios.creator(rig, Fault(Place.CONSUMER_SENDS))
