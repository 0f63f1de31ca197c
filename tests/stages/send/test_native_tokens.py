"""A native token has one owner. A dead one is retired, and a wrong configuration retires none."""

import pytest

from daybell.local.sandbox import Fault
from tests.direct import DirectWorld, native_token, on_each_provider
from tests.world import token

OWN = native_token("u1-d1")
DOUBTFUL = pytest.mark.parametrize(
    ("provider", "reason"), [("apns", "BadDeviceToken"), ("fcm", "INVALID_ARGUMENT")]
)
FOUR_TIMES = ("09:00", "15:30", "22:00", "22:01")


@pytest.fixture
def world(make_world):
    return make_world(DirectWorld)


def state(world, user="u1"):
    device = world.devices(user)["d1"]
    return device["retiredReason"], device["provider"]


@on_each_provider
def test_an_unregistered_token_retires_its_device_and_expo_isnt_tried(world, provider):
    world.register_native(provider)
    world.remind("09:00", "09:10")
    world.direct[provider].uninstall(OWN)

    world.run_until("09:11")

    assert world.outcomes() == [("failed", "device_not_registered"), ("is_missed", "no_device")]
    assert (state(world), world.taken()) == (("device_not_registered", provider), {})


def test_a_device_that_registered_after_apple_saw_it_die_is_spared_and_goes_by_expo(world):
    world.direct["apns"].uninstall(OWN)
    world.run_until("08:55")
    world.register_native("apns")
    world.remind("09:00")

    world.run_until("09:01")

    assert (state(world), world.taken()) == ((None, "apns"), {"expo": 1})


@DOUBTFUL
def test_a_doubtful_token_goes_by_expo_and_is_dropped_after_three_failures(world, provider, reason):
    world.native_crowd(provider, 3, *FOUR_TIMES)
    world.direct[provider].fail_token(OWN, reason)

    world.run_until("22:02")

    assert [(m["provider"], m["attempts"]) for m in world.messages()] == [("expo", 2)] * 3 + [("expo", 1)]
    assert (state(world), state(world, "u0")) == ((None, None), (None, provider))


@DOUBTFUL
def test_a_device_with_no_other_token_is_retired_after_three_failures(world, provider, reason):
    world.native_crowd(provider, 3, *FOUR_TIMES, expo=False)
    world.direct[provider].fail_token(OWN, reason)

    world.run_until("22:02")

    assert [cause for _, cause in world.outcomes()] == ["bad_device_token"] * 3 + ["no_device"]
    assert state(world) == ("repeated_failures", provider)


def test_a_delivery_between_failures_starts_the_count_again(world):
    world.native_crowd("apns", 3, *FOUR_TIMES, expo=False)
    for time in FOUR_TIMES:
        world.direct["apns"].fail_token(OWN, None if time == "22:00" else "BadDeviceToken")
        world.run_until(f"{time}:30")

    assert state(world) == (None, "apns")


@pytest.mark.parametrize("minutes_apart", [0, 1])
@pytest.mark.parametrize(
    ("provider", "reason"),
    [("apns", "DeviceTokenNotForTopic"), ("apns", "BadTopic"), ("fcm", "SENDER_ID_MISMATCH")],
)
def test_when_all_of_a_providers_devices_fail_none_is_retired(world, provider, reason, minutes_apart):
    for number in range(3):
        world.register(f"other{number}")
        world.register_native(provider, f"u{number}")
        world.remind(
            *(f"{hour}:0{number * minutes_apart}" for hour in ("09", "16", "22", "23")), user=f"u{number}"
        )
        world.direct[provider].fail_token(native_token(f"u{number}-d1"), reason)

    world.run_until("23:05")

    assert {state(world, f"u{number}") for number in range(3)} == {(None, provider)}
    assert world.taken() == {"expo": 12}


def test_a_wrong_topic_spares_a_device_that_rings_alone_while_the_others_fail_together(world):
    world.native_crowd("apns", 4, "08:59", first=2, expo=False)
    world.native_crowd("apns", 1, *FOUR_TIMES, first=1, expo=False)
    for number in range(1, 6):
        world.direct["apns"].fail_token(native_token(f"u{number}-d1"), "DeviceTokenNotForTopic")

    world.run_until("22:02")

    assert state(world) == (None, "apns")


def test_one_message_that_goes_to_and_fro_is_one_failure(world):
    world.native_crowd("apns", 3, "09:00")
    world.direct["apns"].fail_token(OWN, "BadDeviceToken")
    world.sandbox.fail(Fault.REFUSE, times=None)

    world.run_until("09:01")

    assert sum(answer.token == OWN for answer in world.direct["apns"].answered) >= 3
    assert state(world) == (None, "apns")


def test_devices_that_go_direct_dont_hide_an_outage_of_those_that_go_through_expo(world):
    for number in range(5):
        world.register_native("apns", f"direct{number}", platform="ios")
    for number in range(2):
        world.register(f"u{number}", platform="ios")
        world.remind(*(f"{hour:02}:{number * 3}0" for hour in (9, 16, 23)), user=f"u{number}")
        world.sandbox.fail_receipt(token(f"u{number}-d1"), "ProviderError")

    world.run_until("2027-01-16T00:00")

    assert (world.tally(), state(world, "u0"), state(world)) == (
        {"provider_error": 6},
        (None, None),
        (None, None),
    )


@pytest.mark.parametrize("expo_token", [None, token("another")])
@pytest.mark.parametrize("first_has_expo", [True, False])
def test_a_native_token_moves_to_whoever_registers_it_last(world, first_has_expo, expo_token):
    world.register_native("apns", expo=first_has_expo)

    world.register("u2", token=expo_token, native={"provider": "APNs", "token": f" {OWN.upper()}\n"})

    assert (state(world), state(world, "u2")) == (("token_moved", "apns"), (None, "apns"))


def test_a_login_takes_its_two_tokens_from_two_owners(world):
    world.register_native("fcm", expo=False)
    world.register("u2")

    world.register("u3", token=token("u2-d1"), native={"provider": "fcm", "token": OWN})

    assert [state(world, user)[0] for user in ("u1", "u2", "u3")] == ["token_moved", "token_moved", None]


@pytest.mark.parametrize(
    ("body", "pointer", "cause"),
    [
        ({}, "/token", "needs `token`, `native` or both"),
        ({"native": {"provider": "apns", "token": "../" + OWN}}, "/native/token", "hexadecimal"),
        ({"native": {"provider": "fcm", "token": token("a")}}, "/native/token", "an FCM token"),
        ({"native": {"provider": "hms", "token": OWN}}, "/native/provider", '"apns" or "fcm"'),
        ({"token": OWN}, "/token", "goes in `native`"),
    ],
)
def test_a_wrong_token_is_refused_with_its_cause(world, body, pointer, cause):
    status, problem = world.call("PUT", "/v1/users/u1/devices/d1", body)

    assert (status, problem["errors"][0]["pointer"]) == (422, pointer)
    assert cause in problem["detail"]
    assert OWN not in str(problem)


def test_an_iphone_with_a_token_from_fcm_goes_by_expo(world):
    device = world.register_native("fcm", platform="ios")
    world.remind("09:00")

    world.run_until("09:01")

    assert (device["provider"], world.taken()) == (None, {"expo": 1})


@pytest.mark.parametrize("repeats_its_platform", [True, False])
def test_an_iphone_with_only_a_token_from_fcm_is_refused_and_keeps_what_it_had(world, repeats_its_platform):
    world.register(platform="ios")
    body = {"native": {"provider": "fcm", "token": OWN}, "timezone": "Asia/Tokyo"}

    status, problem = world.call(
        "PUT", "/v1/users/u1/devices/d1", body | ({"platform": "ios"} if repeats_its_platform else {})
    )

    assert (status, problem["errors"][0]["pointer"]) == (422, "/native")
    assert (world.ok("GET", "")["timezone"], state(world)) == ("UTC", (None, None))


def test_a_stored_iphone_with_only_a_token_from_fcm_is_never_recorded_as_reached(world):
    world.register_native("fcm", expo=False)
    world.collection("Token").update_one({}, {"$set": {"platform": "ios"}})
    world.remind("09:00")

    world.run_until("09:01")

    assert (world.outcomes(), world.taken()) == ([("is_missed", "no_provider")], {})
    world.collection("Control").update_one({"_id": "schema"}, {"$set": {"version": 1}})
    world.simulation.run("sweeper")
    assert (state(world), world.ok("GET", "")["notSending"]) == (("unusable_token", None), ["no_device"])
