"""A reminder's frame leaves the broker early, and waits in the consumer."""

from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import pytest

from daybell.adapters.mongo.clock_offset import ClockOffset
from daybell.domain.messages.frame import HEAD_START, Frame, next_turn
from daybell.local.aws.runtime import invoke, mq_event
from tests.world import at

DUE = at("00:10")


def frame(**fields):
    return Frame(**{"queue": "meal", "due": DUE} | fields)


def fired_early(world):
    world.crowd(1, "00:10")
    world.clock.sleep_until(DUE - HEAD_START)
    return world.queue.take(DUE)["meal"]


def test_only_messages_that_are_due_on_a_whole_second_fire_early():
    others = [
        frame(ids=("a",), due=at("00:10:02.345")),
        frame(ids=("a",), waiting_since=at("00:05")),
        frame(watches=("a",)),
        frame(ping="a"),
        frame(probe="expo"),
    ]

    assert frame(ids=("a",)).fires_at == at("00:09:59.5")
    assert [each.fires_at for each in others] == [each.due for each in others]


def test_what_is_due_goes_before_what_waits_and_a_probe_goes_last():
    now = DUE - HEAD_START
    waiting, probe = frame(ids=("a",)), frame(probe="expo", due=now)
    due = [frame(ids=("b",), due=now), frame(watches=("c",), due=at("00:09"))]

    assert next_turn([probe, waiting, *due], now) == (due, [waiting, probe])
    assert next_turn([waiting, probe], now) == ([waiting, probe], [])


@pytest.mark.parametrize("reason", [{"urgent": True}, {"late_after": at("00:15")}])
def test_what_is_due_waits_with_an_early_frame_that_goes_before_it(reason):
    now = DUE - HEAD_START
    first, backlog = frame(ids=("a",), **reason), frame(ids=("b",), due=at("00:09"))
    urgent, watch = frame(ids=("c",), due=now, urgent=True), frame(watches=("d",), due=now)

    assert next_turn([first, backlog], now) == ([first, backlog], [])
    assert next_turn([first, backlog, urgent, watch], now) == ([urgent, watch], [first, backlog])


def test_a_frame_that_waits_holds_up_no_due_one_in_its_batch(world):
    waiting = fired_early(world)
    world.ok("POST", "/test", user="u0")
    [due] = world.queue.take(world.clock.now()).values()

    counts = invoke("consumer", mq_event([*waiting, *due]), world.services)

    assert [accepted.at for accepted in world.sandbox.accepted] == [DUE - HEAD_START, DUE]
    assert "EarlyFrames" not in counts


def test_an_opt_out_while_the_frame_waits_stops_the_push(world):
    bodies = fired_early(world)

    def opt_out_and_sleep(instant):
        if world.clock.now() < instant:
            world.patch("u0", enabled=False)
        world.clock.sleep_until(instant)

    clock = SimpleNamespace(now=world.clock.now, sleep_until=opt_out_and_sleep)
    invoke("consumer", mq_event(bodies), replace(world.services, clock=clock))

    assert world.pushes() == []
    assert [status for status, _ in world.outcomes("u0")] == ["is_missed"]


@pytest.mark.parametrize(("skew_ms", "late_ms"), [(100, 0), (500, 0), (-100, 100)])
def test_a_consumer_whose_clock_is_wrong_does_not_send_early(world, skew_ms, late_ms):
    bodies, skew = fired_early(world), timedelta(milliseconds=skew_ms)
    wrong = SimpleNamespace(
        now=lambda: world.clock.now() + skew,
        sleep_until=lambda instant: world.clock.sleep_until(instant - skew),
    )
    services = replace(world.services, clock=wrong, clock_offset=ClockOffset(wrong, world.clock.now))

    invoke("consumer", mq_event(bodies), services)

    assert [accepted.at for accepted in world.sandbox.accepted] == [DUE + timedelta(milliseconds=late_ms)]


def test_a_database_whose_clock_is_far_behind_delays_a_push_by_the_head_start_at_most(world):
    services = replace(world.services, clock_offset=lambda: -timedelta(hours=1))

    invoke("consumer", mq_event(fired_early(world)), services)

    assert [accepted.at for accepted in world.sandbox.accepted] == [DUE + HEAD_START]
