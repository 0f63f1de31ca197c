"""Hand-written scenarios. Each gives one function work to do, and then runs it with the given fault."""

from contextlib import contextmanager

from tests.machine.changes import Erase, LogIn, SetPreference, SetReminder, travel
from tests.machine.model import MINUTE
from tests.machine.rig import Rig
from tests.machine.strategies import START
from tests.world import World, at, token


@contextmanager
def rig_with_one_reminder(uri, database):
    """Every scenario starts here. The reminder is 33 minutes away, so it isn't planned yet."""
    with World(uri, database=database, start=START) as world:
        rig = Rig(world)
        for change in (travel("u1", "UTC"), LogIn("u1", "d1", "a"), SetReminder("u1", "mood", ("22:40",))):
            rig.write(change)
        yield rig


def login(rig, fault):
    rig.run_without_faults(10 * MINUTE)
    rig.write(LogIn("u1", "d2", "a"), fault)


def erasure(rig, fault):
    rig.write(Erase("u1"), fault)


def creator(rig, fault):
    rig.freeze(10 * MINUTE)
    rig.invoke("creator", fault)


def consumer(rig, fault):
    rig.write(SetPreference("u1", "daily_cap", 5))  # Only a cap makes a push write to the user.
    rig.run_without_faults(30 * MINUTE)
    rig.clock.sleep_until(at("22:40"))
    rig.consume(fault, replay=False)


def sweeper(rig, fault):
    rig.run_without_faults(30 * MINUTE)
    rig.lose_the_broker()
    rig.freeze(5 * MINUTE)
    rig.invoke("sweeper", fault)


def receipts(rig, fault):
    rig.write(LogIn("u1", "d2", "b"))
    with rig.broken_token(token("a"), "DeviceNotRegistered"), rig.broken_token(token("b"), "ProviderError"):
        rig.run_without_faults(34 * MINUTE)
    rig.freeze(16 * MINUTE)
    rig.invoke("receipts", fault)
