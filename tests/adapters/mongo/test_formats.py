"""The edges of upgrading: damage, races and a later format. tests/upgrade opens what the releases really wrote."""

from contextlib import contextmanager
from copy import deepcopy

import pytest

from daybell import wiring
from daybell.adapters.mongo import format_2, format_migration
from daybell.adapters.mongo.schema import SCHEMA_VERSION
from daybell.domain.errors import WrongFormatError
from daybell.local.aws import gateway
from daybell.local.aws.runtime import invoke, mq_event
from tests.world import at

PILL = {
    "label": "pill",
    "category": "safety",
    "title": "Pill",
    "schedule": {"times": ["09:00"]},
    "since": at("00:00"),
}


def in_format_1(world, **fields):
    world.register()
    world.collection("User").update_one(
        {"_id": "u1"}, {"$set": {"reminders": [PILL], "cursor": at("00:00")} | fields}
    )
    world.collection("Control").update_one({"_id": "schema"}, {"$set": {"version": 1}})


@pytest.mark.parametrize(
    "entry",
    [
        None,
        "pill",
        {},
        PILL | {"done": 5},
        PILL | {"done": [7]},
        PILL | {"skipped": 1, "done": ["2027-01-15"]},
    ],
)
def test_a_reminder_that_cannot_be_upgraded_stays_as_it_is_and_costs_no_other(make_world, entry):
    world = make_world(start="08:20")  # Every run of the creator tries a damaged user again.
    in_format_1(world, reminders=[entry, PILL | {"label": "water"}])

    world.simulation.run("sweeper")
    world.run_until("09:05")

    assert world.services.db.migrations.steps_left() == []
    assert world.collection("User").find_one()["reminders"][0] == entry
    assert [push["data"]["daybell"]["label"] for push in world.pushes()] == ["water"]


def test_a_user_whose_unfiled_answers_are_damaged_is_set_aside_whole(world):
    in_format_1(world, unfiledAnswers=[{"label": "pill"}])
    before = world.collection("User").find_one()

    world.simulation.run("sweeper")

    assert world.call("PATCH", "/v1/users/u1", {"locale": "es"}).status == 500
    assert world.collection("User").find_one() == before


@pytest.mark.parametrize("damage", [{"since": "yesterday"}, {"label": 7}])
def test_a_reminder_whose_label_or_since_is_damaged_keeps_its_additions(damage):
    addition = {"label": "pill", "since": PILL["since"], "escalateAfterMinutes": 30}
    user = {"reminders": [PILL | {"label": "water"}, PILL | damage], "reminderAdditions": [addition]}

    water, pill = format_2.upgrade_user(user)["reminders"]

    assert (water.get("escalateAfterMinutes"), pill["escalateAfterMinutes"]) == (None, 30)


def log_a_whole_date(world, day):
    """An edit in format 1.1 changed the marks, and left the day log as it was."""
    answer = {"state": "done", "answeredAt": at("00:00"), "storedAt": at("00:00")}
    log = {"userId": "u1", "label": "pill", "localDate": day, "answers": {"version": 1, "wholeDate": answer}}
    world.collection("Log").insert_one({"_id": f"u1/{day}/pill"} | log)


def test_a_dose_that_only_an_old_mark_has_as_answered_stays_silent_after_an_edit(world):
    edits = {"moved": {"2027-01-16/01:00": ["2027-01-15/23:30"]}}
    pill = PILL | {
        "schedule": {"times": ["01:00"]},
        "done": ["2027-01-15", "2027-01-15/23:30"],
        "edits": edits,
    }
    in_format_1(world, reminders=[pill])
    log_a_whole_date(world, "2027-01-15")

    world.remind("01:00", "09:00", label="pill")
    world.run_until("2027-01-16T10:00")

    assert world.rung_at() == [at("2027-01-16T09:00")]


@pytest.mark.parametrize("done", [[], ["2027-01-15/23:30"]])
def test_a_date_that_only_the_old_day_log_has_as_answered_does_not_silence_a_one_off(world, done):
    in_format_1(world, reminders=[PILL | {"schedule": {"at": "2027-01-15T08:00"}, "done": done}])
    log_a_whole_date(world, "2027-01-15")

    world.ok("PUT", "/reminders/pill/done/2027-01-15/06:00")
    world.run_until("09:00")

    assert world.rung_at() == [at("08:00")]


def test_upgrading_changes_neither_its_input_nor_its_own_result():
    day = {"label": "pill", "localDate": "2027-01-15", "version": 2, "slots": {"09:00": {"state": "done"}}}
    user = {"_id": "u1", "reminders": [PILL | {"done": ["2027-01-16"]}], "unfiledAnswers": [day]}
    before = deepcopy(user)

    upgraded = format_2.upgrade_user(user)

    assert user == before
    assert list(upgraded["reminders"][0]["state"]["marks"]) == ["2027-01-16", "2027-01-15"]
    assert format_2.upgrade_user(upgraded) is upgraded


def test_an_edit_between_the_migrations_read_and_its_write_is_kept(world, monkeypatch):
    in_format_1(world)
    edits = []

    def upgrade_after_an_edit(user):
        if not edits:
            edits.append(world.remind("10:00", label="pill"))
        return format_2.upgrade_user(user)

    monkeypatch.setitem(format_migration.UPGRADES, "NotificationUser", upgrade_after_an_edit)
    world.simulation.run("sweeper")

    assert [world.ok("GET", "/reminders/pill")] == edits


@contextmanager
def after_a_later_release(world):
    """Yields the services of a function that starts now."""
    control = world.collection("Control")
    control.update_one({"_id": "schema"}, {"$set": {"version": SCHEMA_VERSION + 1}})
    services = wiring.build(world.services.settings, clock=world.clock, broker=world.queue)
    try:
        yield services
    finally:
        services.db.close()
        control.update_one({"_id": "schema"}, {"$set": {"version": SCHEMA_VERSION}})


def test_every_function_refuses_a_database_of_a_later_format_and_loses_nothing(world):
    world.crowd(2, "00:10")
    world.clock.sleep_until(at("00:10"))
    cause = f"has format {SCHEMA_VERSION + 1}, and this release reads up to format {SCHEMA_VERSION}"

    with after_a_later_release(world) as services:
        for function in ("creator", "receipts", "sweeper"):
            with pytest.raises(WrongFormatError, match=cause):
                invoke(function, {}, services)
        invoke("consumer", mq_event(world.queue.take(at("00:10"))["meal"]), services)
        status, problem = gateway.call(services, "GET", "/v1/users/u1")
        checks = gateway.call(services, "GET", "/v1/admin/checks").body["items"]
        assert world.pushes() == []
    world.run_until("00:11")

    assert (status, cause in problem["detail"]) == (503, True)
    assert [check["name"] for check in checks if check["result"] == "failed"] == ["schema"]
    assert len(world.pushes()) == 2
