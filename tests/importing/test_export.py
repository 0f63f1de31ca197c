"""`GET /v1/admin/users` and `daybell export`, and reading an export back."""

import json

import pytest

from daybell.cli import retries
from daybell.cli.commands import export
from daybell.local.aws.gateway import ApiResponse
from daybell.operations import list_users
from tests.world import COLLECTIONS, token

SCHEDULES = [
    {"times": ["08:00"], "weekdayTimes": {"sat": ["09:30"]}},
    {"times": ["08:00"], "cycle": {"daysOn": 21, "daysOff": 7}, "startDate": "2027-01-01"},
    {
        "everyMinutes": 90,
        "from": "22:00",
        "to": "02:00",
        "rrule": "FREQ=WEEKLY;COUNT=3",
        "startDate": "2027-01-15",
    },
    {"intervalMinutes": 480, "startAt": "2027-01-15T14:00", "count": 30},
    {"at": "2027-03-01T09:00:30"},
]
ODD = "1E+5"


def fill(world):
    """Values that would be signs of damage in another system's file, and every kind of setting."""
    world.register(ODD, " a phone ", "Europe/Madrid", token=token("a"), platform="ios", locale="es-ES")
    world.register(ODD, "old", "Asia/Tokyo", token=token("b"))
    world.run_until("00:05")
    world.ok("DELETE", "/devices/old", user=ODD)
    world.patch(
        ODD,
        locale=None,
        categories={"mood": False, "meal": True},
        quietHours={"from": "22:00", "to": "07:00"},
        dailyCap=40,
        vars={"name": "NULL", "empty": "", "number": 1.5},
        todayVars={"glasses": 3},
        discreet=True,
        sendFrom="2027-01-15T03:00Z",
        pause={"from": "2027-02-01", "until": "2027-02-03"},
    )
    for number, schedule in enumerate(SCHEDULES):
        data = {"id": {"$oid": "x"}, "n": {"$numberInt": "many"}}
        world.remind(
            schedule=schedule, user=ODD, label=f"r{number}", title="#N/A", body=" 💊\u2028 ", data=data
        )
    world.remind(
        "09:00", user=ODD, template="lunch", vars={"name": "-"}, pause={"until": "2027-01-20"}, enabled=False
    )
    world.ok("PUT", "/reminders/r0/done/2027-01-16/09:30", user=ODD)
    world.ok("PUT", "/reminders/r3/done/2027-01-15/22:00", user=ODD)
    for schedule in (
        SCHEDULES[0] | {"weekdayTimes": {"sat": ["10:00"]}},
        SCHEDULES[3] | {"startAt": "2027-01-15T14:00Z"},
    ):
        world.ok("PATCH", f"/reminders/r{3 if 'count' in schedule else 0}", {"schedule": schedule}, user=ODD)
    world.patch("-bare", enabled=False)
    world.register("big")
    world.call("PUT", "/v1/users/-bare/caregivers/big", {"name": "NULL"})
    steps = {"followUp": {"everyMinutes": 10, "times": 3}, "escalateAfterMinutes": 60}
    world.remind("09:00", user=ODD, label="pill", **steps)
    world.remind("11:00", user=ODD, label="water", backOff={"afterDays": 7, "everyDays": 3})
    world.ok("PUT", "/reminders/pill/skipped/2027-01-16/09:00", user=ODD)
    for number in range(50):
        world.remind("10:00", user="big", label=f"r{number}", body="x" * 2000, timezone="Asia/Tokyo")
    world.run_until("00:10")


def state(world):
    users = world.call("GET", "/v1/admin/users").body["items"]
    paths = [f"/v1/users/{user['userId']}{path}" for user in users for path in ("", "/reminders")]
    return users, [world.call("GET", path).body for path in paths]


def empty(world):
    for name in COLLECTIONS:
        world.collection(name).delete_many({"_id": {"$ne": "schema"}})


def empty_and_pause(world):
    empty(world)
    assert world.call("POST", "/v1/admin/pause", {}).status == 200


def test_an_export_is_read_back_to_the_same_state(world, run_command, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "_USERS_PER_PAGE", 2)
    fill(world)
    before, file = state(world), tmp_path / "users.jsonl"

    ran = run_command("export", file, "--json")
    assert (ran.code, [ran.summary[kind] for kind in ("users", "devices", "reminders")]) == (0, [3, 3, 58])
    assert file.stat().st_mode & 0o077 == 0
    empty_and_pause(world)
    assert run_command("import", file).code == 0
    again = run_command("import", file, "--json")
    world.call("POST", "/v1/admin/resume", {})

    assert state(world) == before
    assert [list(again.counts(kind)) for kind in ("users", "devices", "reminders")] == [["unchanged"]] * 3


@pytest.mark.parametrize("indent", [None, 2])
def test_one_users_own_export_is_read_back_too(world, run_import, indent):
    fill(world)
    world.run_until("15:00")
    exported, (before, _) = world.ok("GET", "/export", user=ODD), state(world)
    assert exported["messages"]
    empty_and_pause(world)
    assert run_import(json.dumps(exported, indent=indent)).code == 0
    assert state(world)[0] == [user for user in before if user["userId"] == ODD]


@pytest.mark.parametrize("path", ["/v1/admin/users", "/v1/users/u0/export"])
def test_an_export_stops_the_import_while_anything_is_sent(world, run_import, path):
    world.crowd(1, "09:00")
    body = world.call("GET", path).body
    empty(world)
    world.call("POST", "/v1/admin/pause", {"category": "meal"})
    ran = run_import(body.get("items", [body]))
    assert (ran.code, world.collection("User").count_documents({})) == (2, 0)
    assert "each phone would ring twice. Pass --send-from" in ran.err


def test_a_copy_that_is_imported_with_a_cutover_stays_silent(world, run_command, tmp_path):
    world.crowd(2, "09:00")
    run_command("export", file := tmp_path / "users.jsonl")
    empty(world)
    run_command("import", file, "--send-from", "2099-01-01T00:00Z")
    world.run_until("10:00")
    assert world.tally() == {"before_send_from": 2}


@pytest.mark.parametrize(
    ("limit", "page_bytes", "sizes"), [(3, 10**6, [3, 3, 1]), (7, 10**6, [7]), (7, 1, [1] * 7)]
)
def test_pages_have_each_user_once(world, monkeypatch, limit, page_bytes, sizes):
    monkeypatch.setattr(list_users, "_USERS_PER_QUERY", 2)
    monkeypatch.setattr(list_users, "FULL_PAGE_BYTES", page_bytes)
    world.crowd(7, "09:00")
    pages = [world.call("GET", f"/v1/admin/users?limit={limit}").body]
    while cursor := pages[-1]["cursor"]:
        pages.append(world.call("GET", f"/v1/admin/users?limit={limit}&cursor={cursor}").body)
    assert [len(page["items"]) for page in pages] == sizes
    assert [user["userId"] for page in pages for user in page["items"]] == [
        f"u{number}" for number in range(7)
    ]


def test_what_cannot_be_read_is_named_and_the_rest_is_written(world, run_command, tmp_path):
    world.crowd(4, "09:00")
    world.collection("User").update_one({"_id": "u0"}, {"$set": {"timezone": "Nowhere"}})
    world.collection("User").update_one({"_id": "u1"}, {"$set": {"reminders.0.schedule": {}}})
    world.collection("Token").update_one({"userId": "u2"}, {"$unset": {"token": 1}})
    ran = run_command("export", tmp_path / "users.jsonl")
    assert ran.code == 1
    assert "3 users, 2 devices and 2 reminders" in ran.out
    assert "u0, u1, u2" in ran.out


def test_an_export_that_fails_leaves_the_earlier_file(world, client, run_command, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "_USERS_PER_PAGE", 1)
    monkeypatch.setattr(retries, "sleep", lambda seconds: None)
    world.crowd(2, "09:00")
    (file := tmp_path / "users.jsonl").write_text("earlier")
    client.fault = lambda: client.requests > 1 and ApiResponse(503, {"detail": "down"})
    assert run_command("export", file).code == 3
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"users.jsonl": "earlier"}


@pytest.mark.parametrize(("name", "cause"), [("no/such.jsonl", "can't write"), (".", "not a regular file")])
def test_a_path_that_cannot_be_written_is_named(run_command, tmp_path, name, cause):
    ran = run_command("export", tmp_path / name)
    assert (ran.code, cause in ran.err) == (2, True)
