"""A native token has one owner. A dead one is retired, and a wrong configuration retires none."""

import pytest

from tests.direct import DirectWorld, native_token, on_each_provider
from tests.world import token

OWN = native_token("u1-d1")
DOUBTFUL = pytest.mark.parametrize(
    ("provider", "reason"), [("apns", "BadDeviceToken"), ("fcm", "INVALID_ARGUMENT")]
)
FOUR_TIMES = ("09:00", "09:01", "09:02", "09:03")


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


def test_a_device_that_registered_after_apple_saw_it_die_is_spared(world):
    world.direct["apns"].uninstall(OWN)
    world.run_until("08:55")
    world.register_native("apns")
    world.remind("09:00")

    world.run_until("09:01")

    assert world.outcomes() == [("failed", "device_not_registered")]
    assert state(world) == (None, "apns")


@DOUBTFUL
def test_a_doubtful_token_goes_by_expo_and_is_dropped_after_three_failures(world, provider, reason):
    world.native_crowd(provider, 3, *FOUR_TIMES)
    world.direct[provider].fail_token(OWN, reason)

    world.run_until("09:04")

    assert [(m["provider"], m["attempts"]) for m in world.messages()] == [("expo", 2)] * 3 + [("expo", 1)]
    assert (state(world), state(world, "u0")) == ((None, None), (None, provider))


@DOUBTFUL
def test_a_device_with_no_other_token_is_retired_after_three_failures(world, provider, reason):
    world.native_crowd(provider, 3, *FOUR_TIMES, expo=False)
    world.direct[provider].fail_token(OWN, reason)

    world.run_until("09:04")

    assert [cause for _, cause in world.outcomes()] == ["bad_device_token"] * 3 + ["no_device"]
    assert state(world) == ("repeated_failures", provider)


def test_a_delivery_between_failures_starts_the_count_again(world):
    world.native_crowd("apns", 3, *FOUR_TIMES, expo=False)
    for time in FOUR_TIMES:
        world.direct["apns"].fail_token(OWN, None if time == "09:02" else "BadDeviceToken")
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
        world.remind(*(f"09:{tens}{number * minutes_apart}" for tens in range(4)), user=f"u{number}")
        world.direct[provider].fail_token(native_token(f"u{number}-d1"), reason)

    world.run_until("09:35")

    assert {state(world, f"u{number}") for number in range(3)} == {(None, provider)}
    assert world.taken() == {"expo": 12}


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
        ({"native": {"provider": "hms", "token": OWN}}, "/native/provider", "'apns' or 'fcm'"),
        ({"token": OWN}, "/token", "goes in `native`"),
    ],
)
def test_a_wrong_token_is_refused_with_its_cause(world, body, pointer, cause):
    status, problem = world.call("PUT", "/v1/users/u1/devices/d1", body)

    assert (status, problem["errors"][0]["pointer"]) == (422, pointer)
    assert cause in problem["detail"]
    assert OWN not in str(problem)
