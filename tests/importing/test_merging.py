"""Who wins between a file and Daybell."""

import pytest

from daybell.adapters.mongo.imports import ImportStore
from daybell.adapters.mongo.users import UserStore
from daybell.domain.errors import UnavailableError
from tests.importing.people import EXAMPLES, lunch, person, phone, rung
from tests.world import at, token

JANUARY, JUNE = "2026-01-01T00:00:00Z", "2026-06-01T00:00:00Z"


def stored(world):
    return [list(world.collection(name).find()) for name in ("User", "Token", "Message", "Control")]


def test_imported_reminders_ring_at_their_minute_whether_due_soon_or_later(world, imported):
    assert imported([person("soon", "00:02"), person("later", "12:00")]).code == 0
    assert len(world.messages("soon")) == 1
    world.run_until("13:00")
    assert world.rung_at() == [at("00:02"), at("12:00")]


def test_the_examples_ring_for_all_but_opt_outs_and_dead_tokens(world, imported):
    assert [imported(EXAMPLES / name).code for name in ("users.csv", "users.jsonl", "tokens.json")] == [
        0,
        0,
        0,
    ]
    world.run_until("14:00")
    assert set(rung(world)) == {token(f"example-{number}") for number in (1001, 2001, 2002)}
    assert world.ok("GET", "", user="u-1002")["categories"] == {"mood": False}
    assert world.outcomes("u-1003") == [("is_missed", "opted_out")]
    assert world.devices("u-1004")["tablet"]["retiredReason"] == "retired_before_import"


def test_a_dry_run_foretells_the_import_and_stores_nothing(world, imported):
    people, before = [person("u1", "00:02"), person("u2", timezone="Mars")], stored(world)
    foretold = imported(people, "--dry-run")
    assert stored(world) == before
    real = imported(people)
    assert (foretold.counts("users"), foretold.causes) == (real.counts("users"), real.causes)
    assert real.counts("users") == {"added": 1, "rejected": 1}


def test_a_second_run_writes_nothing(world, imported):
    imported(EXAMPLES / "users.csv")
    before = stored(world)
    assert imported(EXAMPLES / "users.csv").counts("reminders") == {"unchanged": 5}
    assert stored(world) == before


def test_what_a_user_did_since_survives_a_second_run(world, imported):
    people = [person(name) for name in ("edits", "deletes", "leaves", "quits", "erased")]
    people.append(person("returns", enabled=False))
    imported(people)
    world.remind("15:00", user="edits")
    world.ok("DELETE", "/reminders/lunch", user="deletes")
    world.ok("DELETE", "/devices/d1", user="leaves")
    world.patch("quits", enabled=False)
    world.ok("DELETE", "", user="erased")
    world.patch("returns", enabled=True)
    assert imported(people).counts("users")["erased"] == 1
    world.run_until("16:00")
    pushes = zip(world.pushes(), world.rung_at(), strict=True)
    assert [(push["to"], when) for push, when in pushes] == [
        (token("returns"), at("12:00")),
        (token("edits"), at("15:00")),
    ]


def test_erased_users_come_back_only_when_asked_for(world, imported):
    imported([person()])
    world.ok("DELETE", "")
    assert imported([person()]).counts("devices") == {"erased": 1}
    assert imported([person()], "--restore-erased").counts("devices") == {"added": 1}


def test_a_newer_export_updates_what_nobody_has_touched(world, imported):
    imported([person("u1", "12:00")])
    assert imported([person("u1", "13:00", timezone="Europe/Madrid")]).counts("reminders") == {"updated": 1}
    world.run_until("14:00")
    assert world.rung_at() == [at("12:00")]  # 13:00 in Madrid


def test_a_file_switches_off_but_never_on(world, imported):
    imported([person()])
    imported([person(categories={"meal": False})])
    assert imported([person(categories={"meal": True})]).counts("users") == {"kept": 1}
    assert world.ok("GET", "")["categories"] == {"meal": False}


@pytest.mark.parametrize(
    "choice", [{"enabled": "maybe"}, {"categories": "meal"}, {"categories": {"food": False}}]
)
def test_a_user_whose_opt_out_cannot_be_read_is_held_until_it_can(world, imported, choice):
    assert imported([{"userId": "u1"} | choice]).summary["held"] == 1
    imported([person("u1", "01:00", "03:00")])
    world.run_until("02:00")
    assert imported([{"userId": "u1", "enabled": True}]).summary["held"] == 0
    world.run_until("04:00")
    assert world.rung_at() == [at("03:00")]


def test_an_opt_out_outlives_the_rejection_of_its_row(world, imported):
    assert imported([{"userId": "u1", "timezone": "Mars", "enabled": False}]).code == 1
    imported([person()])
    assert world.ok("GET", "")["enabled"] is False


def test_a_token_that_expo_declared_dead_stays_dead_under_any_device_id(world, imported):
    imported([person("u1", devices=[phone(lastSeenAt=JANUARY)])])
    world.sandbox.uninstall(token("u1"))
    world.run_until("13:00")
    again = [phone(lastSeenAt=JUNE), phone(deviceId="d2", lastSeenAt=JUNE)]
    assert imported([person("u1", devices=again)]).counts("devices") == {"kept": 2}
    assert not any(device["active"] for device in world.devices().values())


def test_a_reinstall_between_two_exports_revives_the_device(world, imported):
    first = [person(devices=[phone("old", active=False, lastSeenAt=JANUARY)])]
    imported(first)
    imported([person(devices=[phone("new", lastSeenAt=JUNE)])])
    imported(first)
    world.run_until("13:00")
    assert rung(world) == [token("new")]


@pytest.mark.parametrize("newest", ["a", "b"])
def test_a_token_that_two_users_claim_goes_to_the_one_last_seen(world, imported, newest):
    seen = {name: JUNE if name == newest else JANUARY for name in "ab"}
    imported([person(name, devices=[phone("shared", lastSeenAt=seen[name])]) for name in "ab"])
    assert [name for name in "ab" if world.devices(name)["d1"]["active"]] == [newest]


def test_a_login_keeps_its_token_against_any_file(world, imported):
    world.register("live", token=token("shared"))
    imported([person("u1", devices=[phone("shared", lastSeenAt="2099-01-01T00:00:00Z")])])
    assert world.devices("live")["d1"]["active"]
    assert world.devices("u1")["d1"]["retiredReason"] == "token_moved"


def test_a_login_in_the_middle_of_a_batch_wins(world, imported, monkeypatch):
    write = ImportStore.write_devices

    def after_a_login(self, writes):
        monkeypatch.setattr(ImportStore, "write_devices", write)
        device = writes[0].device.model_copy(update={"user_id": "live", "imported": False})
        world.services.db.devices.take_over(device)
        return write(self, writes)

    monkeypatch.setattr(ImportStore, "write_devices", after_a_login)
    assert imported([person()]).counts("devices") == {"kept": 1}
    assert world.collection("Token").distinct("userId", {"active": True}) == ["live"]


def test_the_ten_devices_last_seen_get_a_users_places(world, imported):
    devices = [phone(str(n), deviceId=f"d{n}", lastSeenAt=f"2026-{n:02}-01T00:00:00Z") for n in range(1, 13)]
    imported([person(devices=devices)])
    assert {name for name, device in world.devices().items() if not device["active"]} == {"d1", "d2"}


@pytest.mark.parametrize(
    "step", [(ImportStore, "write_devices"), (UserStore, "save"), (UserStore, "touch_many")]
)
def test_a_batch_that_fails_at_any_step_is_completed_by_its_retry(world, imported, monkeypatch, step):
    world.patch("known", timezone="UTC")
    working = getattr(*step)

    def fail_once(*_):
        monkeypatch.setattr(*step, working)
        raise UnavailableError("MongoDB")

    monkeypatch.setattr(*step, fail_once)
    assert imported([person("known"), person("new"), person("soon", "00:20")]).code == 0
    world.run_until("13:00")
    assert rung(world) == [token("known"), token("new"), token("soon")]


def test_nothing_due_before_the_cutover_is_sent_and_all_from_it_on_is(world, imported):
    imported([person("u1", "08:59", "09:00", "09:01")], "--send-from", "2027-01-15T10:00+01:00")
    world.run_until("10:00")
    assert world.rung_at() == [at("09:00"), at("09:01")]
    assert world.outcomes()[0] == ("is_missed", "before_send_from")


def test_a_cutover_can_be_moved_until_it_passes(world, imported):
    people = [person("u1", "01:00", "03:00", "05:00")]
    imported(people, "--send-from", "2027-01-15T00:30Z")
    imported(people, "--send-from", "2027-01-15T02:00Z")
    world.run_until("04:00")
    imported(people, "--send-from", "2027-01-15T06:00Z")
    world.run_until("06:00")
    assert world.rung_at() == [at("03:00"), at("05:00")]


def test_after_a_rollback_there_can_be_a_second_cutover(world, imported):
    people = [person("u1", "01:00", "03:00", "05:00", "07:00")]
    imported(people, "--send-from", "2027-01-15T00:30Z")
    world.run_until("02:00")
    world.call("POST", "/v1/admin/pause", {})
    world.run_until("04:00")
    imported(people, "--send-from", "2027-01-15T06:00Z")
    world.call("POST", "/v1/admin/resume", {})
    world.run_until("08:00")
    assert world.rung_at() == [at("01:00"), at("07:00")]


def test_a_reminder_that_lacked_a_zone_is_added_once_it_has_one(imported):
    row = {"userId": "u1", "reminders": [lunch()]}
    assert "needs a zone" in imported([row]).causes[1]
    assert imported([row | {"timezone": "UTC"}]).counts("reminders") == {"added": 1}


def test_an_app_may_not_import(world):
    assert world.call("POST", "/v1/admin/import", {"users": []}, user="u1").status == 403
