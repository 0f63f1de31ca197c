"""Crashes a function after each of its calls in turn. The machine picks calls at random, and so misses some."""

import pytest

from tests.machine.faults import Failure, Fault
from tests.machine.model import MINUTE
from tests.machine.scenarios import consumer, creator, login, rig_with_one_reminder, sweeper


@pytest.mark.parametrize("scenario", [consumer, creator, sweeper, login])
def test_every_promise_holds_after_a_crash_at_each_call(mongo, database_name, scenario):
    def play(fault):
        with rig_with_one_reminder(mongo.uri, database_name) as rig:
            scenario(rig, fault)
            rig.run_without_faults(45 * MINUTE)
        [injector] = rig.injectors
        assert injector.fired, f"{fault} never fired"
        return injector.calls, rig.world.pushes()

    calls, pushes = play(Fault(at=0))  # Without a failure, this only lists the calls.
    assert len(calls) > 4
    assert len(pushes) == 1

    for number in range(len(calls)):
        calls_made, _ = play(Fault(number, failure=Failure.CRASH_AFTER))
        assert calls_made == calls[: number + 1]
