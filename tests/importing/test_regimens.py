"""Regimens through an import, and through an export and back."""

import json
import re

import pytest

from tests.importing.builders import EXAMPLES, lunch, person
from tests.importing.test_export import empty, state
from tests.world import at

COURSE = {"times": ["08:00", "14:00", "20:00"], "startAt": "2027-01-15T07:00", "count": 6}
INTERVAL = {"intervalMinutes": 480, "startAt": "2027-01-15T08:00", "fromLastDone": True, "count": 4}
NIGHTS = {"times": ["00:30", "22:00"], "dayStartsAt": "04:00"}
BY_SLOT = [{"text": "2 tablets", "slot": "20:00"}, {"text": "1 tablet"}]
PASSED = ("--send-from", "2027-01-01T00:00Z")


def put(world, label, schedule, **fields):
    body = {"category": "safety", "title": label, "schedule": schedule} | fields
    answer = world.call("PUT", f"/v1/users/u1/reminders/{label}", body)
    assert answer.status == 200, answer.body


def exported(world):
    return world.call("GET", "/v1/admin/users").body["items"]


def upcoming(world, label):
    return [instant[8:16] for instant in world.ok("GET", f"/reminders/{label}")["next"]]


def stored(world):
    return world.collection("User").find_one()


def test_the_example_of_doses_is_read(world, run_import):
    ran = run_import(EXAMPLES / "doses.csv")
    assert (ran.code, ran.counts("reminders"), ran.summary["ignoredColumns"]) == (0, {"added": 8}, [])
    assert run_import(EXAMPLES / "doses.csv").counts("reminders") == {"unchanged": 8}

    world.run_until("19:05")
    morning, evening = (push["body"] for push in world.pushes() if "5001" in push["to"])
    assert set(morning.splitlines()) == {"Ramipril · 2,5 mg", "Metformin · 1 tablet"}
    assert set(evening.splitlines()) == {"Metformin · 2 tablets", "Warfarin · 5 mg"}


def test_a_row_that_does_not_fit_is_rejected_with_its_cause_and_the_others_are_stored(world, run_import):
    ran = run_import(
        "userId,timezone,label,title,times,group,dose,dateTimes,reminderPause,locked\n"
        "u1,UTC,a,A,08:00,pills,5 mg\n"
        "u1,UTC,pills,B,08:00\n"
        "u1,UTC,c,C,08:00,a\n"
        "u1,UTC,d,D,08:00,,21:00: 2 mg; else: 1 mg\n"
        "u1,UTC,e,E,08:00,,1,5 mg\n"
        "u1,UTC,f,F,08:00,,,2027-02-08\n"
        "u1,UTC,g,G,08:00,,,,soon\n"
        "u1,UTC,h,H,08:00,,,,,maybe\n"
    )
    expected = [
        "label: ",
        "group: ",
        "slot 21:00",
        "1 has no unit",
        "word skip",
        "pause: write",
        "locked: write",
    ]
    assert [
        part for part, cause in zip(expected, ran.causes.values(), strict=True) if part not in cause
    ] == []
    assert [each["label"] for each in world.ok("GET", "/reminders")["items"]] == ["a"]


def test_a_file_may_give_a_groups_old_name_to_a_reminder(run_import):
    run_import([person(reminders=[lunch(group="noon")])])
    assert run_import([person(reminders=[lunch(label="noon"), lunch(group="meals")])]).code == 0


def test_a_dose_for_a_slot_that_was_moved_in_daybell_waits_until_it_fits(world, run_import):
    run_import([person(reminders=[lunch("08:00", "20:00", dose="1 tablet")])])
    world.ok("PATCH", "/reminders/lunch", {"schedule": {"times": ["08:00", "21:00"]}})
    newer, before = [person(reminders=[lunch("08:00", "20:00", dose=BY_SLOT)])], stored(world)

    assert "as Daybell keeps its own schedule" in run_import(newer).causes[1]
    assert stored(world) == before
    world.ok("PATCH", "/reminders/lunch", {"schedule": {"times": ["08:00", "20:00"]}})
    assert run_import(newer).code == 0
    assert world.ok("GET", "/reminders/lunch")["dose"] == BY_SLOT


def test_a_newer_file_lays_only_the_rest_of_a_course_on_its_new_times(world, run_import):
    run_import([person(reminders=[lunch(schedule=COURSE)])])
    world.run_until("15:00")
    run_import([person(reminders=[lunch(schedule=COURSE | {"times": ["08:00"]})])])
    assert upcoming(world, "lunch") == ["16T08:00", "17T08:00", "18T08:00", "19T08:00"]


@pytest.mark.parametrize("is_exported", [False, True])
def test_the_same_file_changes_nothing_after_done_has_retimed_an_interval(world, run_import, is_exported):
    file = [person(reminders=[lunch(schedule=INTERVAL)])]
    run_import(file)
    world.run_until("08:20")
    world.ok("PUT", "/reminders/lunch/done/2027-01-15/08:00")
    if is_exported:
        file = exported(world)
        empty(world)
        run_import(file, *PASSED)
    world.run_until("16:50")
    world.ok("PUT", "/reminders/lunch/done/2027-01-15/16:20")
    before = stored(world)

    ran = run_import(file, *PASSED)
    assert (ran.counts("reminders"), ran.notes, stored(world)) == ({"unchanged": 1}, [], before)
    assert upcoming(world, "lunch") == ["16T00:50", "16T08:50"]


def test_a_newer_export_brings_a_later_retiming_and_what_is_left_of_an_edited_course(world, run_import):
    world.register()
    put(world, "course", COURSE)
    put(world, "interval", INTERVAL)
    older = exported(world)
    world.run_until("08:20")
    world.ok("PUT", "/reminders/interval/done/2027-01-15/08:00")
    put(world, "course", COURSE | {"times": ["09:00", "21:00"]})
    world.run_until("2027-01-16T00:00")
    newer, expected = exported(world), [upcoming(world, label) for label in ("course", "interval")]
    empty(world)
    run_import(older, *PASSED)

    assert run_import(newer, *PASSED).counts("reminders") == {"updated": 2}
    assert [upcoming(world, label) for label in ("course", "interval")] == expected
    assert run_import(newer, *PASSED).counts("reminders") == {"unchanged": 2}


def fill(world):
    world.register()
    put(world, "course", COURSE, group="pills", dose="1,5 mg", locked=True, escalateAfterMinutes=30)
    put(world, "interval", INTERVAL, pause=[{"until": "2027-01-10"}, {"from": "2027-03-01"}])
    put(world, "nights", NIGHTS | {"startAt": "2027-01-15T23:00", "count": 3}, title="24:30", dose="25:00")
    put(world, "fast", {"times": ["08:00", "20:00"], "dateTimes": {"2027-01-16": []}}, dose=BY_SLOT)
    put(world, "injection", {"times": ["10:00"], "everyMonths": 3, "startDate": "2027-01-31"}, pause={})
    put(world, "painkiller", {"asNeeded": True}, dose="5")
    world.run_until("08:20")
    world.ok("PUT", "/reminders/interval/done/2027-01-15/08:00")
    world.ok("PUT", "/reminders/painkiller/done/2027-01-15/08:10")
    world.run_until("15:00")
    put(world, "course", COURSE | {"times": ["08:00"]}, group="pills", locked=True, escalateAfterMinutes=30)
    world.ok("PUT", "/reminders/nights/done/2027-01-16/00:30")
    world.run_until("2027-01-16T00:35")
    world.patch(categories={"mood": False})
    pauses = [{"from": "2027-01-14", "until": "2027-01-14"}, {"from": "2027-04-01", "includeUrgent": True}]
    world.call("PATCH", "/v1/users/u1", {"pause": pauses, "categories": {"meal": False}})
    world.call("PATCH", "/v1/users/u1", {"sendFrom": PASSED[1]})


@pytest.mark.parametrize("is_own_export", [False, True])
def test_every_field_comes_back_from_an_export(world, run_import, is_own_export):
    fill(world)
    before = state(world)
    file = [world.ok("GET", "/export")] if is_own_export else exported(world)
    empty(world)

    assert run_import(file, *PASSED).causes == {}
    assert state(world) == before
    assert upcoming(world, "course") == ["16T08:00", "17T08:00", "18T08:00", "19T08:00"]
    assert upcoming(world, "nights") == ["16T22:00"]
    assert stored(world)["switchedOffByApp"] == ["mood"]
    again = run_import(file, *PASSED)
    assert (again.counts("users"), again.counts("reminders"), again.notes) == (
        {"unchanged": 1},
        {"unchanged": 6},
        [],
    )


def test_no_export_shows_a_slot_past_midnight_as_it_is_stored(world):
    fill(world)
    put(world, "nights", NIGHTS | {"times": ["01:00", "22:00"]}, title="24:30", escalateAfterMinutes=30)
    world.patch(dailyCap=50)
    world.run_until("2027-01-18T01:05")
    own = world.ok("GET", "/export")

    late = re.findall(r'("\w+": )?"[^"]*(?<![\d:])(?:2[4-9]|3[0-5]):\d\d', json.dumps([own, exported(world)]))
    assert set(late) == {'"title": ', '"dose": '}
    assert {each["slot"] for each in own["messages"] if each["label"] == "nights"} >= {"00:30", "01:00"}


def test_a_file_switches_off_as_the_backend_does(world, run_import):
    world.register()
    world.patch(categories={"mood": False})
    run_import([person(enabled=False, categories={"safety": False})])
    assert (stored(world)["enabled"], stored(world)["switchedOffByApp"]) == (False, ["mood"])


@pytest.mark.parametrize("day_starts_at", ["04:00", None])
def test_an_answer_after_midnight_silences_that_dose_wherever_the_day_now_starts(
    world, run_import, day_starts_at
):
    run_import([person(reminders=[lunch(schedule=NIGHTS)])])
    world.ok("PATCH", "/reminders/lunch", {"schedule": {"dayStartsAt": day_starts_at}})
    run_import([person(reminders=[lunch(schedule=NIGHTS, done="2027-01-15/00:30")])])
    world.run_until("2027-01-17T01:00")
    assert [each for each in world.rung_at() if each.hour == 0] == [at("00:30"), at("2027-01-17T00:30")]


def test_defaults_keep_their_courses_answers_and_a_group_of_their_name(
    world, run_command, run_import, tmp_path
):
    world.register()
    put(world, "pill", {"times": ["09:00"]}, group="pills")
    for label, schedule in {"nights": NIGHTS, "course": COURSE, "pills": {"times": ["10:00"]}}.items():
        world.admin("PUT", f"/defaults/{label}", {"title": label, "schedule": schedule})
    world.run_until("2027-01-17T15:00")
    world.ok("PUT", "/reminders/nights/done/2027-01-17/00:30")
    world.ok("PATCH", "/reminders/course", {"schedule": {"startAt": "2027-01-17T16:00", "times": ["21:00"]}})
    world.call("PATCH", "/v1/users/u1", {"sendFrom": PASSED[1]})
    before, file = state(world), tmp_path / "users.jsonl"
    run_command("export", file)

    for clear in (empty, lambda world: world.collection("User").delete_many({})):
        clear(world)
        assert run_import(file, *PASSED).causes == {}
        assert state(world) == before


@pytest.mark.parametrize(
    ("schedule", "progress"),
    [
        ({"times": ["08:00"]}, {"first": "2027-01-15/08:00", "last": "2027-01-16/08:00"}),
        (COURSE, {"first": "2027-01-15/08:00", "last": "2027-13-45/08:00"}),
        (COURSE, {"legs": [{"number": 0, "start": "2027-01-15T08:00", "stepMinutes": 480}]}),
        (INTERVAL, {"legs": [{"number": 0, "start": "9999-12-31T08:00", "stepMinutes": 480}]}),
        (INTERVAL, {"legs": [{"number": 1, "start": "2027-01-15T08:00", "stepMinutes": 480}] * 2}),
    ],
)
def test_a_progress_that_cannot_be_is_rejected(run_import, schedule, progress):
    line = person(format="daybell/1", reminders=[lunch(schedule=schedule | {"progress": progress})])
    assert "progress: it doesn't fit" in run_import([line], *PASSED).causes[1]
