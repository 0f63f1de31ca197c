"""The history in `daybell export`, and reading it back."""

import json

import pytest

from daybell.cli import history_lines
from daybell.operations import list_history
from tests.importing.test_export import empty_and_pause
from tests.telemetry import audit_entries, captured_log
from tests.world import at

SPAN = "from=2027-01-01&to=2027-01-20"


def history(world, user="u1"):
    past = world.ok("GET", f"/occurrences?{SPAN}&limit=1000", user=user)["items"]
    return past, world.ok("GET", f"/adherence?{SPAN}", user=user)


def live_five_days(world):
    world.register()
    world.register("leo")
    world.call("PUT", "/v1/users/u1/caregivers/leo", {"name": "Mum", "can": ["answer"]})
    world.admin("PUT", "/defaults/walk", {"title": "Walk", "schedule": {"times": ["18:00"]}})
    world.remind("08:00", "20:00", label="pill", category="safety", dose="5 mg", escalateAfterMinutes=30)
    world.remind("12:00", label="gone")
    world.remind("23:30", label="quiet")
    world.patch(quietHours={"from": "23:00", "to": "06:00"})
    world.patch("no-phone", timezone="Asia/Tokyo")
    world.run_until("21:30")
    world.ok("PUT", "/patients/u1/reminders/pill/done/2027-01-15/08:00", user="leo")
    for path in ("pill/done/2027-01-15/15:00", "gone/skipped/2027-01-15", "walk/done/2027-01-15/18:00"):
        world.ok("PUT", f"/reminders/{path}")
    world.run_until("2027-01-17T13:00")
    world.ok("DELETE", "/reminders/gone")
    world.ok(
        "PATCH", "/reminders/pill", {"dose": "3 mg", "pause": {"from": "2027-01-16", "until": "2027-01-16"}}
    )
    world.ok("PATCH", "/reminders/pill", {"pause": None})
    world.run_until("2027-01-19T09:00")
    for method, path in (("PUT", "18/20:00"), ("DELETE", "18/20:00"), ("PUT", "19/08:00"), ("PUT", "20")):
        world.ok(method, f"/reminders/pill/done/2027-01-{path}")
    world.call("POST", "/v1/admin/pause", {})
    world.run_until("2027-01-19T18:10")


def test_occurrences_and_adherence_are_the_same_in_an_empty_deployment(
    world, run_command, tmp_path, monkeypatch
):
    live_five_days(world)
    users, file, paged = ("u1", "no-phone"), tmp_path / "users.jsonl", tmp_path / "paged.jsonl"
    before = [history(world, user) for user in users]
    with captured_log() as log:
        days = run_command("export", file, "--json").summary["historyDays"]
    exports = [each for each in audit_entries(log) if each["route"] == "GET /v1/admin/history"]
    assert [(each["action"], each["userIds"]) for each in exports] == [("export", ["leo", "no-phone", "u1"])]
    assert [json.loads(line).get("userId") for line in file.open()] == ["leo", "no-phone", "u1", None]
    monkeypatch.setattr(list_history, "FULL_PAGE_BYTES", 1500)
    monkeypatch.setattr(list_history, "_LOGS_PER_READ", 2)
    run_command("export", paged)
    assert paged.read_text() == file.read_text()
    monkeypatch.setattr(history_lines, "_CHARACTERS_PER_LINE", 2000)
    run_command("export", paged)
    assert len(paged.read_text().splitlines()) > 6
    assert run_command("import", file).code == 0
    assert [history(world, user) for user in users] == before

    for each in (file, paged):
        empty_and_pause(world)
        assert run_command("import", each, "--dry-run", "--json").counts("history") == {"added": days}
        assert world.collection("Log").count_documents({}) == 0
        assert run_command("import", each, "--json").counts("history") == {"added": days}
        assert [history(world, user) for user in users] == before
    assert run_command("import", file, "--json").counts("history") == {"unchanged": days}
    assert all(
        before[0][1][name]
        for name in ("done", "late", "skipped", "unanswered", "silenced", "paused", "extra")
    )
    assert all(
        any(each[name] for each in before[0][0]) for name in ("answeredBy", "escalatedAt", "receivedAt")
    )


@pytest.fixture
def move(world, run_command, tmp_path):
    def export_and_import():
        run_command("export", tmp_path / "users.jsonl")
        empty_and_pause(world)
        assert run_command("import", tmp_path / "users.jsonl").code == 0
        world.call("POST", "/v1/admin/resume", {})

    return export_and_import


@pytest.mark.parametrize("is_answered", [False, True])
@pytest.mark.parametrize("change", [{"schedule": {"times": ["10:00"]}}, {"timezone": "America/Sao_Paulo"}])
def test_a_dose_that_lies_ahead_again_does_not_ring_again_in_the_copy(world, move, change, is_answered):
    world.register()
    world.remind("08:00")
    world.run_until("07:00" if is_answered else "08:30")
    if is_answered:
        world.ok("PUT", "/reminders/lunch/done/2027-01-15/08:00")
    world.ok("PATCH", "/reminders/lunch", change)
    move()
    world.run_until("2027-01-16T12:00")

    assert [instant.day for instant in world.rung_at()] == [15, 16][is_answered:]
    assert [each["state"] for each in history(world)[0]][:3] == [
        *("done" if is_answered else "unanswered", "unanswered", "upcoming")
    ]


def test_a_newer_export_brings_its_undo_and_overrides_nothing_that_was_given_here(
    world, run_command, tmp_path
):
    world.register()
    world.remind("08:00")
    older, newer = tmp_path / "older.jsonl", tmp_path / "newer.jsonl"
    for day in ("05", "06", "14"):
        world.ok("PUT", f"/reminders/lunch/done/2027-01-{day}/08:00")
    run_command("export", older)
    world.clock.sleep_until(at("00:10"))
    world.ok("DELETE", "/reminders/lunch/done/2027-01-05/08:00")
    run_command("export", newer)
    empty_and_pause(world)
    run_command("import", older)
    world.ok("PUT", "/reminders/lunch/skipped/2027-01-06/08:00")
    world.ok("DELETE", "/reminders/lunch/done/2027-01-14/08:00")

    assert run_command("import", newer, "--json").counts("history") == {"updated": 1, "kept": 2}
    assert run_command("import", older, "--json").counts("history") == {"kept": 3}
    assert [(each["localDate"], each["state"]) for each in history(world)[0] if each["answeredAt"]] == [
        ("2027-01-06", "skipped")
    ]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"label": "a/b"}, "a label has"),
        (
            {"outcomes": {"$x.y": {"ending": 50, "scheduledAt": "2027-01-05T08:00:00Z", "category": "meal"}}},
            "a slot is",
        ),
        ({"answers": {"slots": {"08:00": {"scheduledAt": "9999-01-01T00:00:00Z"}}}}, "a year is"),
        ({"answers": {"version": 2**70}}, "out of range"),
        ({"answers": {"slots": {"08:00": {"state": "eaten"}}}}, "answers.slots.08:00.state"),
        ({"opened": ["\ud83d"]}, "half of a character"),
    ],
)
def test_a_damaged_day_is_rejected_alone(world, run_import, fields, cause):
    empty_and_pause(world)
    answer = {"state": "done", "scheduledAt": "2027-01-04T08:00:00Z", "category": "meal"}
    good = {"label": "pill", "localDate": "2027-01-04", "answers": {"slots": {"08:00": answer}}}
    days = [good, {"label": "pill", "localDate": "2027-01-05"} | fields, good | {"localDate": "2020-01-01"}]
    ran = run_import([{"format": "daybell/1", "userId": "u1", "enabled": True, "history": {"days": days}}])

    assert (ran.counts("history"), ran.summary["expired"]) == ({"added": 1, "rejected": 1}, 1)
    assert cause in ran.causes[1]
    assert [each["localDate"] for each in history(world)[0]] == ["2027-01-04"]


def test_an_export_without_history_keeps_no_old_marks_in_the_user(world, run_import):
    empty_and_pause(world)
    pill = {
        "label": "pill",
        "title": "Pill",
        "schedule": {"times": ["08:00"]},
        "done": ["2027-01-04/08:00", "2027-01-16"],
    }
    run_import([{"format": "daybell/1", "userId": "u1", "timezone": "UTC", "reminders": [pill]}])

    assert world.ok("GET", "/reminders/pill")["done"] == ["2027-01-16"]
    assert [each["state"] for each in history(world)[0]][:3] == ["done", "upcoming", "done"]


def test_a_day_that_cannot_be_read_is_named_and_the_history_can_be_left_out(world, run_command, tmp_path):
    world.register()
    world.remind("08:00")
    world.ok("PUT", "/reminders/lunch/done/2027-01-05/08:00")
    world.collection("Log").update_many({}, {"$set": {"outcomes": 7}})

    ran = run_command("export", tmp_path / "users.jsonl", "--json")
    assert (ran.code, ran.summary["firstUnreadable"]) == (1, ["u1"])
    assert run_command("export", tmp_path / "users.jsonl", "--no-history").code == 0
    assert "history" not in json.loads((tmp_path / "users.jsonl").read_text())
