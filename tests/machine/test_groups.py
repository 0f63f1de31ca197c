"""Breaks into a group's consumer at each of its calls in turn: with a crash, an error, or another consumer."""

from datetime import timedelta
from functools import partial

import pytest

from daybell.local.aws.runtime import invoke, mq_event
from tests.machine.faults import Failure, Fault, FaultInjector

MINUTE = timedelta(minutes=1)


def consume(bodies, services):
    return invoke("consumer", mq_event(bodies), services)


def play(loop, fault, *, category="safety", kind="reminder", rival=None):
    """Returns the calls, and the labels of each push. Each drug has a frame, and a rival consumer gets the last."""
    due = loop.clock.now().replace(second=0, microsecond=0) + 2 * MINUTE
    follow_up = {"everyMinutes": 5, "times": 1} if kind == "follow_up" else None
    loop.collection("User").update_one({}, {"$set": {"reminders": []}})
    loop.sandbox.reset()
    for label in "abc":
        loop.drug(label, f"{due:%H:%M}", category=category, followUp=follow_up)
    frames_at = due + 5 * MINUTE if follow_up else due
    loop.simulation.run_until(frames_at - timedelta.resolution)
    loop.clock.sleep_until(frames_at)
    first, *others = (body for own in loop.queue.take(frames_at).values() for body in own)

    def run_rival(_):
        if rival:
            rival(loop, f"{due:%H:%M}")
            consume(others[-1:], loop.services)

    injector = FaultInjector(fault, loop.sandbox, run_rival, lambda: False)
    injector.run(partial(consume, [first]), loop.services)
    consume(others, loop.services)
    loop.simulation.run_until(frames_at + 6 * MINUTE)
    assert injector.fired
    assert loop.tally().keys().isdisjoint({"pending", "sending"})
    about = (push["data"]["daybell"] for push in loop.pushes())
    return injector.calls, ["".join(each["labels"]) for each in about if each["kind"] == kind]


def at_each_call(loop, failure=None, rival=None, **story):
    """Yields each call's name, with the pushes that follow a fault there. The first story fills the caches."""
    play(loop, Fault(0), **story)
    calls, _ = play(loop, Fault(0), **story)
    for number, call in enumerate(calls):
        yield call, play(loop, Fault(number, failure=failure), rival=rival, **story)[1]


@pytest.mark.parametrize("failure", [Failure.CRASH_AFTER, Failure.ERROR_AFTER])
def test_medication_rings_whole_and_twice_only_after_an_unknown_outcome(loop, failure):
    for call, pushes in at_each_call(loop, failure):
        assert pushes == ["abc"] * (2 if call == "Expo.send" else 1), call


def test_without_resends_a_crash_rings_all_members_or_none(loop):
    for call, pushes in at_each_call(loop, Failure.CRASH_AFTER, category="meal"):
        assert pushes in ([], ["abc"]), call


@pytest.mark.parametrize("kind", ["reminder", "follow_up"])
def test_two_consumers_with_a_frame_each_send_one_push(loop, kind):
    for call, pushes in at_each_call(loop, rival=lambda *_: None, kind=kind):
        assert pushes == ["abc"], call


@pytest.mark.parametrize(
    "change",
    [
        lambda loop, slot: loop.answer(slot, label="a"),
        lambda loop, _: loop.ok("PATCH", "/reminders/b", {"group": "other"}),
    ],
    ids=["the lead is answered", "a rider is regrouped"],
)
def test_two_consumers_that_read_different_members_ring_each_once(loop, change):
    for call, pushes in at_each_call(loop, rival=change):
        assert sorted(pushes) in (["abc"], ["bc"], ["ac", "b"]), call
