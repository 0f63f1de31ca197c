"""The machine chooses where to crash. These leave no call out."""

from itertools import count

import pytest

from tests.machine.changes import LogIn, Remind, travel
from tests.machine.mishaps import Failure, Mishap
from tests.machine.model import MINUTE
from tests.machine.moves import START
from tests.machine.rig import Rig
from tests.world import World, at


def consumer(rig, crash):
    rig.calm(30 * MINUTE)
    rig.clock.sleep_until(at("22:40"))
    rig.consume(crash, replay=False)


def creator(rig, crash):
    rig.freeze(10 * MINUTE)
    rig.invoke("creator", crash)


def sweeper(rig, crash):
    rig.calm(30 * MINUTE)
    rig.lose_the_broker()
    rig.freeze(5 * MINUTE)
    rig.invoke("sweeper", crash)


def login(rig, crash):
    rig.calm(10 * MINUTE)
    rig.write(LogIn("u1", "d2", "a"), crash)


@pytest.mark.parametrize("story", [consumer, creator, sweeper, login])
def test_every_promise_holds_after_a_crash_at_each_call(mongo, database_name, story):
    for call in count():
        with World(mongo.uri, database=database_name, start=START) as world:
            rig = Rig(world)
            for change in (travel("u1", "UTC"), LogIn("u1", "d1", "a"), Remind("u1", "mood", ("22:40",))):
                rig.write(change)

            story(rig, Mishap(call, failure=Failure.CRASH_AFTER))
            rig.calm(45 * MINUTE)

        if not rig.crashes:
            break

    assert call > 4
    assert len(world.pushes()) == 1
