from datetime import timedelta

import pytest

from daybell.local.sandbox import Fault
from tests.world import at, token

UNCONFIRMED = [fault for fault in Fault if fault.hides_the_outcome]
NOT_ACCEPTED = [fault for fault in Fault if not fault.hides_the_outcome]


@pytest.mark.parametrize("fault", UNCONFIRMED)
def test_what_may_have_arrived_is_not_sent_again(make_world, fault):
    world = make_world(expo_timeout_seconds=2)
    world.crowd(2, "09:00")
    world.sandbox.fail(fault)

    world.run_until("11:00")

    assert world.tally() == {"unconfirmed": 2}
    assert len(world.requests()) == 1
    assert len(world.pushes()) == (2 if fault.accepts else 0)


@pytest.mark.parametrize("fault", NOT_ACCEPTED)
def test_what_was_certainly_not_accepted_goes_out_once_afterwards(world, fault):
    world.crowd(3, "09:00")
    world.sandbox.fail(fault, times=None)
    world.run_until("09:01")
    assert world.pushes() == []

    world.sandbox.recover()
    world.run_until("09:05")

    assert world.tally() == {"success": 3}
    assert len(world.pushes()) == 3


def test_a_ticket_that_says_too_often_is_retried(world):
    world.crowd(2, "09:00")
    world.sandbox.fail_ticket(token("u1-d1"), "MessageRateExceeded")
    world.run_until("09:00:20")

    world.sandbox.reinstall(token("u1-d1"))
    world.run_until("09:05")

    assert [push["to"] for push in world.pushes()] == [token("u0-d1"), token("u1-d1")]


def test_safety_stops_resending_once_confirmed(world):
    world.register()
    world.remind("09:00", category="safety")
    world.sandbox.fail(Fault.ERROR_503)

    world.run_until("11:00")

    assert len(world.pushes()) == 1
    assert world.outcomes() == [("success", None)]


def test_a_foreign_token_costs_its_neighbours_nothing_and_is_remembered(make_world):
    world = make_world(reserved_rate=0)
    world.crowd(100, "09:00", "12:00")
    world.sandbox.set_project(token("u42-d1"), "@other/app")

    world.run_until("13:00")

    requests = [(answer.size, answer.status) for answer in world.requests()]
    assert sorted(requests[:3]) == [(1, 200), (99, 200), (100, 400)]
    assert requests[3:] == [(99, 200), (1, 200)]


def test_an_opt_out_while_a_split_batch_waits_its_turn_is_obeyed(make_world):
    world = make_world(reserved_rate=0)
    world.crowd(5, "09:00")
    for user in ("u3", "u4"):
        world.sandbox.set_project(token(f"{user}-d1"), "@other/app")

    def slowly_and_with_an_opt_out(pushes):
        world.sandbox.on_send = None
        world.patch("u0" if len(pushes) == 2 else "u3", enabled=False)
        world.clock.sleep_until(at("09:00:03"))

    world.sandbox.on_send = slowly_and_with_an_opt_out
    world.run_until("10:00")

    assert world.tally() == {"success": 4, "opted_out": 1}
    assert len(world.pushes()) == 4


def test_a_message_that_fails_validation_costs_its_neighbours_nothing(make_world):
    world = make_world(reserved_rate=0)
    world.crowd(100, "09:00")
    world.sandbox.reject(token("u42-d1"))

    world.run_until("10:00")

    assert world.tally() == {"success": 99, "invalid_message": 1}
    assert len({push["to"] for push in world.pushes()}) == len(world.pushes()) == 99
    assert len(world.requests()) <= 15


def test_a_gateways_400_splits_nothing_and_fails_nothing(make_world):
    world = make_world(reserved_rate=0)
    world.crowd(8, "09:00")
    world.sandbox.fail(Fault.BAD_REQUEST_HTML, times=3)

    world.run_until("09:01")

    assert [request.size for request in world.requests()] == [8, 8]
    assert world.tally() == {"success": 8}


def test_receipts_that_never_appear_close_as_unknown_after_24_hours(world):
    world.register()
    world.remind(schedule={"at": "2027-01-15T09:00"})
    world.sandbox.withhold_receipts = True

    world.run_until("2027-01-16T08:55")
    assert world.messages()[0]["receipt"] is None
    world.run_until("2027-01-16T09:05")

    [message] = world.messages()
    assert (message["status"], message["receipt"]) == ("success", "unknown")
    assert len(world.pushes()) == 1
    assert world.devices()["d1"]["active"]


@pytest.mark.parametrize("fault", [Fault.ERROR_503, Fault.MALFORMED_BODY, Fault.UNAUTHORIZED])
def test_receipts_are_first_asked_for_after_15_minutes_and_again_after_a_failure(world, fault):
    world.register()
    world.remind("09:00")
    world.sandbox.fail(fault, route="receipts")

    world.run_until("10:00")

    asked = [answer.at for answer in world.sandbox.answered if answer.route == "receipts"]
    assert asked[0] - at("09:00") == timedelta(minutes=15)
    assert (len(asked), world.messages()[0]["receipt"]) == (2, "ok")


@pytest.mark.parametrize("spelling", ["ExpoPushToken[abc]", "f47ac10b-58cc-4372-a567-0e02b2c3d479"])
def test_tokens_that_the_sdk_itself_refuses_are_sent(world, spelling):
    world.register(token=spelling)
    world.remind("09:00")

    world.run_until("09:01")

    assert [push["to"] for push in world.pushes()] == [spelling]
