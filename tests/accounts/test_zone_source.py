"""Whose zone the user has. The phone stays in Los Angeles, and the tablet has been to Berlin."""

from datetime import timedelta

import pytest

HOME, AWAY = "America/Los_Angeles", "Europe/Berlin"


@pytest.fixture(autouse=True)
def _after_the_trip(world):
    world.register(device="phone", zone=HOME)
    world.register(device="tablet", zone=HOME)
    world.register(device="tablet", zone=AWAY)


def zone_after(world, device, hours=0, zone=None, **fields):
    world.clock.sleep_until(world.clock.now() + timedelta(hours=hours))
    world.register(device=device, zone=zone or (HOME if device == "phone" else AWAY), **fields)
    return world.ok("GET", "")["timezone"]


def test_an_unchanged_zone_takes_over_once_the_other_device_has_been_quiet_for_48_hours(world):
    assert [zone_after(world, "phone", hours) for hours in (47, 1)] == [AWAY, HOME]


def test_it_takes_over_at_once_from_a_retired_device(world):
    world.ok("DELETE", "/devices/tablet")
    assert zone_after(world, "phone") == HOME


def test_a_device_that_keeps_registering_keeps_the_zone(world):
    zone_after(world, "tablet", 40)
    assert zone_after(world, "phone", 40) == AWAY


def test_the_device_that_lost_the_zone_takes_it_back_and_then_keeps_it(world):
    zones = [zone_after(world, "phone", 50), zone_after(world, "tablet"), zone_after(world, "phone")]
    assert zones == [HOME, AWAY, AWAY]


def test_it_does_not_take_it_back_from_a_new_trip(world):
    zone_after(world, "phone", 50)
    zone_after(world, "phone", zone="Asia/Tokyo")
    assert zone_after(world, "tablet") == "Asia/Tokyo"


@pytest.mark.parametrize("patched", ["Asia/Tokyo", AWAY])
def test_only_a_zone_that_changes_undoes_a_patch(world, patched):
    world.patch(timezone=patched)
    assert [zone_after(world, "phone", 50), zone_after(world, "tablet", 50)] == [patched, patched]
    assert zone_after(world, "phone", zone="Africa/Lagos") == "Africa/Lagos"


def test_a_device_that_gets_no_pushes_does_not_take_over(world):
    assert zone_after(world, "phone", 50, permission="denied") == AWAY


@pytest.mark.parametrize(("stored", "then"), [(AWAY, HOME), ("Asia/Tokyo", "Asia/Tokyo")])
def test_a_zone_from_the_first_release_is_a_devices_if_one_has_it(world, stored, then):
    world.collection("User").update_one({}, {"$unset": {"zoneSource": 1}, "$set": {"timezone": stored}})
    assert zone_after(world, "phone", 50) == then


@pytest.mark.parametrize(
    ("alias", "zone"),
    [
        ("Asia/Hanoi", "Asia/Ho_Chi_Minh"),
        ("US/Pacific-New", HOME),
        ("canada/east-saskatchewan", "America/Regina"),
    ],
)
def test_a_name_that_iana_lacks_means_the_zone_that_it_stands_for(world, alias, zone):
    assert zone_after(world, "new", zone=alias) == zone
