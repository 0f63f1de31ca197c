"""During a deploy or after a rollback, records hold fields of a later release. No write may erase them."""

from datetime import UTC, datetime

import pytest
from bson import Binary

from tests.world import token

LATER = {"nested": [1, None], "at": datetime(2027, 1, 1, tzinfo=UTC), "bytes": Binary(b"\xff", 5)}
PLACES = {
    "User": ["later", "quietHours.later", "reminders.0.later", "reminders.0.schedule.later", "ledger.later"],
    "Token": ["later"],
    "Message": ["later"],
}


def import_(world, **entry):
    status, answer = world.call("POST", "/v1/admin/import", {"users": [{"userId": "u1"} | entry]})
    assert status == 200, answer


WRITES = {
    "a preference": lambda world: world.patch(locale="es"),
    "quiet hours": lambda world: world.patch(quietHours={"to": "06:00"}),
    "the reminder's text": lambda world: world.remind("00:20", title="New"),
    "the reminder's schedule": lambda world: world.remind(schedule={"at": "2027-02-01T09:00"}),
    "another reminder": lambda world: world.remind("10:00", label="other"),
    "done": lambda world: world.ok("PUT", "/reminders/lunch/done/2027-01-15"),
    "a login": lambda world: world.register(zone="Europe/London"),
    "a new token": lambda world: world.register(token=token("new")),
    "a logout": lambda world: world.ok("DELETE", "/devices/d1"),
    "a push and its receipt": lambda world: world.run_until("01:00"),
}


def add_later_fields(world, places=PLACES, value=LATER):
    for collection, paths in places.items():
        assert (
            world.collection(collection).update_one({}, {"$set": dict.fromkeys(paths, value)}).modified_count
        )


def assert_kept(world, places=PLACES, value=LATER):
    for collection, paths in places.items():
        for path in paths:
            assert world.collection(collection).find_one({path: {"$exists": True, "$eq": value}}), (
                collection,
                path,
            )


@pytest.fixture
def user(world):
    world.register()
    world.patch(quietHours={"from": "03:00", "to": "05:00"})
    world.remind("00:20", template="lunch")


@pytest.mark.usefixtures("user")
@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_they_survive(world, write):
    add_later_fields(world)

    write(world)

    assert_kept(world)


@pytest.mark.usefixtures("user")
def test_one_that_is_null_survives_an_edit(world):
    add_later_fields(world, value=None)

    world.remind("00:25")
    world.register()

    assert_kept(world, value=None)


def test_they_survive_an_import(world):
    places = {"User": ["reminders.0.later", "reminders.0.schedule.later"], "Token": ["later"]}

    def run(time, day):
        device = {"deviceId": "d1", "token": token(day), "lastSeenAt": f"2027-01-{day}T00:00:00Z"}
        reminder = {"label": "pill", "title": "Pill", "schedule": {"times": [time]}}
        import_(world, user={"timezone": "UTC"}, devices=[device], reminders=[reminder])

    run("08:00", "10")
    add_later_fields(world, places)
    run("09:00", "11")

    assert world.ok("GET", "/reminders/pill")["schedule"] == {"times": ["09:00"]}
    assert world.collection("Token").find_one()["token"] == token("11")
    assert_kept(world, places)


@pytest.mark.usefixtures("user")
def test_they_change_no_answer_and_break_no_export(world):
    paths = ["", "/reminders", "/devices", "/messages"]
    before = [world.ok("GET", path) for path in paths]

    add_later_fields(world)

    assert [world.ok("GET", path) for path in paths] == before
    assert world.ok("GET", "/export")["user"]["userId"] == "u1"


@pytest.mark.usefixtures("user")
def test_they_go_with_a_reminder_that_is_deleted(world):
    add_later_fields(world)

    world.ok("DELETE", "/reminders/lunch")
    world.remind("00:20")

    assert world.collection("User").find_one({"reminders.later": {"$exists": True}}) is None
