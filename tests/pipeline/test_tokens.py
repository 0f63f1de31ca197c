from concurrent.futures import ThreadPoolExecutor

import pytest

from daybell.domain.device import Login
from daybell.local.sandbox import Fault
from daybell.stages.accounts import log_in
from daybell.wiring import SystemClock
from tests.world import at, token

PHONE = token("u1-d1")
HOURLY = {"everyMinutes": 60, "from": "01:00", "to": "23:00"}


def retired(world, user="u1"):
    return {name: d["retiredReason"] for name, d in world.devices(user).items() if not d["active"]}


def active_rows(world):
    return list(world.collection("Token").find({"active": True}))


@pytest.mark.parametrize(
    "login",
    [
        pytest.param(
            lambda n: Login(user_id="u1", device_id="d1", token=token(n)), id="one device, 20 tokens"
        ),
        pytest.param(lambda n: Login(user_id=f"u{n}", device_id="d1", token=PHONE), id="one token, 20 users"),
    ],
)
def test_20_concurrent_logins_leave_one_active_token(make_world, login):
    world = make_world(clock=SystemClock())

    with ThreadPoolExecutor(20) as pool:
        devices = list(pool.map(lambda n: log_in(world.new_run(), login(n)), range(20)))

    assert all(device.active for device in devices)
    assert len(active_rows(world)) == 1


def test_a_reinstall_under_a_new_device_id_does_not_ring_again(world):
    world.register()
    world.remind("09:00")
    world.run_until("09:10")

    world.register(device="d2", token=PHONE)
    world.run_until("2027-01-16T10:00")

    assert retired(world) == {"d1": "token_moved"}
    assert world.rung_at() == [at("09:00"), at("2027-01-16T09:00")]


def test_a_late_logout_does_not_silence_the_account_that_has_the_phone_now(world):
    world.register("first", token=PHONE)
    world.remind("00:20", user="first", title="First's")
    world.register("second", token=PHONE)
    world.remind("00:20", user="second", title="Second's")

    world.ok("DELETE", "/devices/d1", user="first")
    world.run_until("01:00")

    assert [push["title"] for push in world.pushes()] == ["Second's"]
    assert retired(world, "second") == {}


def test_an_eleventh_device_retires_the_least_recently_seen(world):
    for number in [*range(10), 0, 10]:
        world.clock.sleep_until(world.clock.now().replace(minute=world.clock.now().minute + 1))
        world.register(device=f"d{number}")

    assert retired(world) == {"d1": "too_many_devices"}


def test_a_device_without_permission_gets_nothing_until_it_has_it(world):
    world.register(permission="denied")
    world.remind("09:00", "12:00")
    assert world.ok("GET", "")["notSending"] == ["no_device", "permission_denied"]

    world.run_until("10:00")
    world.register(permission="granted")
    world.run_until("13:00")

    assert world.rung_at() == [at("12:00")]


@pytest.mark.parametrize(("in_ticket", "retired_by"), [(True, "09:00:01"), (False, "09:15")])
def test_device_not_registered_retires_the_token_at_once(world, in_ticket, retired_by):
    world.register()
    world.remind("09:00", "12:00")
    world.sandbox.uninstall(PHONE, at_once=in_ticket)

    world.run_until(retired_by)
    assert retired(world) == {"d1": "device_not_registered"}

    world.run_until("13:00")
    assert world.outcomes() == [("failed", "device_not_registered")]


def test_a_dead_token_receipt_from_before_the_latest_registration_retires_nothing(world):
    world.register()
    world.remind("09:00")
    world.sandbox.uninstall(PHONE)
    world.run_until("09:05")

    world.sandbox.reinstall(PHONE)
    world.register()
    world.run_until("10:00")

    assert world.outcomes() == [("failed", "device_not_registered")]
    assert retired(world) == {}


@pytest.mark.parametrize("fail", ["fail_ticket", "fail_receipt"])
@pytest.mark.parametrize("error", ["ProviderError", None])
def test_three_consecutive_failures_retire_a_token_and_two_do_not(world, fail, error):
    world.crowd(3, schedule=HOURLY)
    getattr(world.sandbox, fail)(PHONE, error)

    world.run_until("02:30")
    assert retired(world) == {}

    world.run_until("03:30")
    assert retired(world) == {"d1": "repeated_failures"}
    assert len(active_rows(world)) == 2


@pytest.mark.parametrize("reset", ["ok receipt", "registration"])
def test_the_count_of_failures_starts_again_after(world, reset):
    world.register()
    world.remind(schedule=HOURLY)
    world.sandbox.fail_receipt(PHONE, "ProviderError")
    world.run_until("02:30")

    if reset == "registration":
        world.run_until("03:05")  # the third receipt is still to come
        world.register()
    else:
        world.sandbox.reinstall(PHONE)
        world.run_until("03:30")
        world.sandbox.fail_receipt(PHONE, "ProviderError")
    world.run_until("05:30")
    assert retired(world) == {}

    world.run_until("06:30")
    assert retired(world) == {"d1": "repeated_failures"}


@pytest.mark.parametrize(
    "error", ["InvalidCredentials", "MismatchSenderId", "MessageTooBig", "MessageRateExceeded"]
)
def test_an_error_that_says_nothing_about_the_token_never_retires_it(world, error):
    world.register()
    world.remind(schedule=HOURLY)
    world.sandbox.fail_receipt(PHONE, error)

    world.run_until("05:30")

    assert [status for status, _ in world.outcomes()][:5] == ["failed"] * 5
    assert retired(world) == {}


def test_a_week_of_invalid_credentials_on_android_retires_nothing_and_feeds_the_alarm(world, capsys):
    for number in range(3):
        world.register(f"u{number}", platform="android")
        world.remind("09:00", user=f"u{number}")
        world.sandbox.fail_receipt(token(f"u{number}-d1"), "InvalidCredentials")

    world.run_until("2027-01-22T00:00")

    assert len(active_rows(world)) == 3
    assert capsys.readouterr().out.count('"kind":"credentials"') == 7


@pytest.mark.parametrize("times", [["09:00"] * 3, ["09:00", "12:00", "15:00"]], ids=["together", "apart"])
def test_an_error_that_hits_most_of_a_platform_retires_none_of_it(world, times):
    for number, time in enumerate(times):
        world.register(f"u{number}", platform="ios")
        world.remind(time, user=f"u{number}")
        world.sandbox.fail_receipt(token(f"u{number}-d1"), "ProviderError")
    for number in range(4):
        world.register(f"droid{number}", platform="android")
        world.remind("09:00", user=f"droid{number}")
    world.sandbox.fail_receipt(token("droid0-d1"), "ProviderError")

    world.run_until("2027-01-20T00:00")

    assert [row["userId"] for row in world.collection("Token").find({"active": False})] == ["droid0"]


def test_failed_requests_never_count_against_a_token(world):
    world.register()
    world.remind(schedule=HOURLY)
    world.sandbox.fail(Fault.ERROR_503, times=None)

    world.run_until("05:20")

    assert world.outcomes() == [("failed", "unconfirmed")] * 5
    assert retired(world) == {}
