"""A device with a native token goes direct, and Expo gets only what certainly wasn't sent."""

import json
from datetime import timedelta

import pytest

from daybell.local.sandbox import Fault
from daybell.local.sandbox.direct import DirectFault
from tests.direct import DirectWorld, native_token, on_each_provider
from tests.world import at

OWN = native_token("u1-d1")


@pytest.fixture
def world(make_world):
    return make_world(DirectWorld)


def once(world, provider, user, time, *, expo=True, **fields):
    world.register_native(provider, user, expo=expo)
    world.remind(user=user, schedule={"at": f"2027-01-15T{time}"}, **fields)


def counted(capsys, metric):
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines() if f'"{metric}":' in line]
    return [(line["provider"], sum(line[metric])) for line in lines if metric in line]


def test_each_device_goes_by_its_own_provider_and_only_expo_has_receipts(world):
    world.register_native("apns", device="iphone")
    world.register_native("fcm", device="pixel", expo=False)
    world.register(device="tablet")
    world.remind("09:00")

    world.run_until("09:30")

    assert world.taken() == {"expo": 1, "apns": 1, "fcm": 1}
    assert {(m["deviceId"], m["status"], m["provider"], m["receipt"]) for m in world.messages()} == {
        ("iphone", "success", "apns", None),
        ("pixel", "success", "fcm", None),
        ("tablet", "success", "expo", "ok"),
    }


def test_without_its_provider_a_device_goes_by_expo_or_says_why_it_cannot(make_world):
    world = make_world(DirectWorld, apns_url=None)
    world.register_native("apns", device="both")
    world.register_native("apns", device="native", expo=False)
    world.remind("09:00")

    world.run_until("09:01")

    assert {(m["deviceId"], m["provider"], m["reason"]) for m in world.messages()} == {
        ("both", "expo", None),
        ("native", None, "no_provider"),
    }


@on_each_provider
@pytest.mark.parametrize("fault", [DirectFault.REFUSE, DirectFault.BAD_CREDENTIAL])
def test_what_was_certainly_not_sent_goes_by_expo_at_once_until_the_outage_ends(
    world, provider, fault, capsys
):
    for number, time in enumerate(["09:00", "09:01", "09:03"]):
        once(world, provider, f"u{number}", time)
    world.direct[provider].fail(fault, times=None)
    world.run_until("09:02")
    world.direct[provider].recover()

    world.run_until("09:04")

    assert [push.at.replace(microsecond=0) for push in world.sandbox.accepted] == [at("09:00"), at("09:01")]
    assert world.taken() == {"expo": 2, provider: 1}
    assert [world.messages(f"u{number}")[0]["attempts"] for number in range(3)] == [2, 1, 1]
    assert counted(capsys, "FellBack") == [(provider, 1)] * 2


@on_each_provider
@pytest.mark.parametrize(
    "fault", [DirectFault.ACCEPT_THEN_RESET, DirectFault.ACCEPT_THEN_CUT, DirectFault.ERROR_500]
)
def test_an_unknown_outcome_takes_no_second_road(world, provider, fault):
    once(world, provider, "u1", "09:00")
    world.direct[provider].fail(fault)

    world.run_until("09:05")

    assert world.outcomes() == [("failed", "unconfirmed")]
    assert world.taken() == ({provider: 1} if fault.accepts else {})


@on_each_provider
@pytest.mark.parametrize("is_outage", [False, True])
def test_a_pill_is_resent_direct_unless_that_provider_is_down(world, provider, is_outage):
    once(world, provider, "u1", "09:00", category="safety")
    world.direct[provider].fail(DirectFault.ERROR_503, times=None if is_outage else 1)

    world.run_until("09:00:09")
    assert world.taken() == {}
    world.run_until("09:00:12")

    assert world.taken() == {"expo" if is_outage else provider: 1}


@on_each_provider
@pytest.mark.parametrize("category", ["meal", "safety"])
def test_without_expo_an_outage_costs_no_pill_and_of_the_rest_only_what_was_in_flight(
    world, provider, category
):
    for number in range(3):
        once(world, provider, f"u{number}", f"09:0{number}", expo=False, category=category)
    world.direct[provider].fail(DirectFault.ERROR_500, times=None)
    world.run_until("09:03")
    world.direct[provider].recover()

    world.run_until("09:03:30")

    assert world.tally() == ({"success": 3} if category == "safety" else {"success": 2, "unconfirmed": 1})
    assert world.taken() == {provider: world.tally()["success"]}


def test_one_providers_outage_holds_up_no_other(world):
    world.register("early")
    world.remind("08:59", user="early")
    for number in range(3):
        world.register(f"u{number}")
        world.remind("09:00", user=f"u{number}")
    world.native_crowd("apns", 3, "09:00", first=3)
    world.sandbox.fail(Fault.REFUSE, times=None)

    world.run_until("09:00:01")
    assert world.taken() == {"apns": 3}
    world.sandbox.recover()
    world.run_until("09:00:30")

    assert world.taken() == {"apns": 3, "expo": 4}


def test_with_both_roads_down_a_push_takes_the_first_that_opens(world):
    once(world, "fcm", "u1", "09:00")
    world.direct["fcm"].fail(DirectFault.REFUSE, times=None)
    world.sandbox.fail(Fault.REFUSE, times=None)
    world.run_until("09:02")
    world.direct["fcm"].recover()

    world.run_until("09:02:30")

    assert world.taken() == {"fcm": 1}
    assert world.messages()[0]["attempts"] == 3


def test_fcms_quota_holds_it_for_as_long_as_it_asks(world):
    world.native_crowd("fcm", 2, "09:00", "09:01", expo=False)
    fcm = world.direct["fcm"]
    fcm.retry_after = 90
    fcm.fail(DirectFault.THROTTLE, times=2)

    world.run_until("09:01:29")
    assert len(fcm.answered) == 2
    world.run_until("09:01:40")

    assert world.taken() == {"fcm": 4}


def test_a_pill_whose_late_limit_falls_inside_fcms_pause_is_still_tried(world):
    world.native_crowd("fcm", 2, "08:59", expo=False)
    once(world, "fcm", "pill", "09:00", expo=False, category="safety", lateLimitMinutes=1)
    world.direct["fcm"].retry_after = 300
    world.direct["fcm"].fail(DirectFault.THROTTLE, times=2)

    world.run_until("09:01")

    assert world.outcomes("pill") == [("success", None)]


@pytest.mark.parametrize(("provider", "reason"), [("apns", "TooManyRequests"), ("fcm", "QUOTA_EXCEEDED")])
def test_one_devices_rate_holds_up_that_device_alone(world, provider, reason):
    once(world, provider, "u1", "09:00")
    once(world, provider, "u2", "09:00:01")
    world.direct[provider].fail_token(OWN, reason)
    world.run_until("09:00:01.5")
    assert world.taken() == {provider: 1}
    world.direct[provider].fail_token(OWN, None)

    world.run_until("09:01:10")

    assert world.taken() == {provider: 2}


def test_each_provider_has_a_rate_limit_of_its_own(make_world):
    world = make_world(DirectWorld, apns_rate_limit=2)
    world.native_crowd("apns", 5, "09:00")
    world.native_crowd("fcm", 6, "09:00", first=5)

    world.run_until("09:01")

    seconds = {name: [push.at.second for push in each.accepted] for name, each in world.direct.items()}
    assert seconds == {"apns": [0, 0, 1, 1, 2], "fcm": [0] * 6}


def test_a_device_that_loses_its_native_token_while_it_waits_goes_by_expo(make_world, monkeypatch):
    world = make_world(DirectWorld, apns_rate_limit=1)
    world.native_crowd("apns", 2, "09:00", category="safety")
    apns = world.services.direct["apns"]

    def send_and_register_again(batch, now, send=apns.send):
        for user in ("u0", "u1"):
            world.register(user)
        world.clock.sleep_until(now + timedelta(seconds=2))
        return send(batch, now)

    monkeypatch.setattr(apns, "send", send_and_register_again)
    world.run_until("09:01")

    assert world.taken() == {"apns": 1, "expo": 1}


def test_no_native_token_reaches_a_log_or_a_metric(world, capsys, caplog):
    for number, provider in enumerate(world.direct, 1):
        once(world, provider, f"u{number}", "09:00", category="safety", expo=False)
        world.direct[provider].fail(DirectFault.ERROR_500, times=2)

    world.run_until("09:01")

    written = "".join(capsys.readouterr()) + caplog.text
    assert "DirectErrors" in written
    assert OWN not in written
    assert native_token("u2-d1") not in written


def test_fcm_is_left_alone_for_as_long_as_its_503_asks(world):
    once(world, "fcm", "u1", "09:00", expo=False, category="safety")
    once(world, "fcm", "u2", "09:01")
    fcm = world.direct["fcm"]
    fcm.retry_after_503 = 120
    fcm.fail(DirectFault.ERROR_503)

    world.run_until("09:03")

    assert min(each.at for each in fcm.answered[1:]) >= at("09:02")
    assert world.taken() == {"expo": 1, "fcm": 1}


@on_each_provider
def test_a_connection_that_sticks_on_500_costs_only_the_push_that_was_on_it(world, provider):
    world.native_crowd(provider, 1, "09:00", "09:01", "09:02", first=1, expo=False)
    world.direct[provider].fail(DirectFault.STUCK_ON_500)

    world.run_until("09:03")

    assert world.outcomes() == [("failed", "unconfirmed"), ("success", None), ("success", None)]


@on_each_provider
def test_a_group_goes_direct_as_one_push_and_falls_back_as_one(world, provider):
    world.register_native(provider)
    for label in "abc":
        world.remind("09:00", "09:10", label=label, group="morning", dose="1 mg")
    world.run_until("09:05")
    world.direct[provider].fail(DirectFault.REFUSE, times=None)

    world.run_until("09:15")
    world.direct[provider].recover()

    assert (world.taken(), world.tally()) == ({"expo": 1, provider: 1}, {"success": 6})
    assert world.pushes()[0]["data"]["daybell"]["labels"] == list("abc")
