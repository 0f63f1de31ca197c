from concurrent.futures import ThreadPoolExecutor

import pytest

from daybell.accounts.devices import log_in, log_out
from daybell.domain.users.device import Login
from daybell.wiring import SystemClock
from tests.devices import PHONE, active_rows, retired
from tests.world import at, token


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
        devices = list(pool.map(lambda n: log_in(world.new_invocation(), login(n)), range(20)))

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


def from_the_background(world):
    return world.call("PUT", "/v1/users/u1/devices/d1?background=true", {"token": token("new")}).status


@pytest.mark.parametrize(
    ("permission", "ended", "status"),
    [
        ("granted", None, 200),
        ("denied", None, 200),
        ("granted", "/devices/d1", 409),
        ("denied", "/devices/d1", 409),
        ("granted", "", 409),
    ],
)
def test_a_registration_from_the_background_needs_a_device_that_is_logged_in(
    world, permission, ended, status
):
    world.register(permission=permission)
    if ended is not None:
        world.ok("DELETE", ended)

    assert (from_the_background(world), len(active_rows(world))) == (status, status == 200)


def test_a_logout_during_a_registration_from_the_background_wins(world, monkeypatch):
    world.register()
    devices = world.services.db.devices
    save = devices.save

    def log_out_first(*arguments, **options):
        log_out(world.new_invocation(), "u1", "d1")
        return save(*arguments, **options)

    monkeypatch.setattr(type(devices), "save", staticmethod(log_out_first))

    assert (from_the_background(world), retired(world)) == (409, {"d1": "logged_out"})
