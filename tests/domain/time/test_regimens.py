"""Runs the manual's table of prescriptions, and the schedules that count by elapsed time."""

import json
import re
from datetime import timedelta
from itertools import pairwise
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from tests.world import at

MANUAL = (Path(__file__).parents[3] / "docs/time.md").read_text(encoding="utf-8")
TABLE = re.findall(
    r"^\| (.+) \| `(\{[^`]+\})`(?: with .+ `(\[.+\])`)? \| (.+) \|$",
    MANUAL.split("## From a prescription")[1].split("\n## ")[0],
    re.M,
)
EVERY_8_HOURS = {"intervalMinutes": 480, "startAt": "2027-03-13T14:00", "count": 9}


def put(world, schedule, **fields):
    return world.remind(schedule=schedule, category="safety", **fields)


def test_the_table_is_found():
    assert len(TABLE) >= 23


@pytest.mark.parametrize(
    ("prescription", "schedule", "dose", "first_rings"), TABLE, ids=[row[0] for row in TABLE]
)
def test_each_prescription_rings_as_the_manual_says(world, prescription, schedule, dose, first_rings):
    world.simulation.all_arrive = True
    world.register(zone="Europe/London")
    expected = [] if first_rings == "None" else first_rings.removesuffix(", and no more").split(", ")

    promised = put(world, json.loads(schedule), dose=json.loads(dose or "null"))["next"]
    world.run_until(promised[len(expected) - 1][:16] + ":30" if expected else "2027-01-17T00:00")

    rung = zip(
        (each.astimezone(ZoneInfo("Europe/London")) for each in world.rung_at()), world.pushes(), strict=True
    )
    assert [
        f"{at:%a} {at.day} {at:%b %H:%M}" + (f" ({push['body']})" if dose else "") for at, push in rung
    ] == expected
    assert [at(instant[:16]) for instant in promised[: len(expected)]] == world.rung_at()
    assert (len(promised) == len(expected)) == first_rings.endswith(("no more", "None"))


def test_an_interval_keeps_its_step_through_a_clock_change_and_a_flight(make_world):
    world = make_world(start="2027-03-13T12:00")
    world.register(zone="America/New_York")
    assert put(world, EVERY_8_HOURS)["schedule"]["startAt"] == "2027-03-13T14:00-05:00"
    world.run_until("2027-03-14T20:00")
    world.register(zone="Asia/Tokyo")
    assert put(world, EVERY_8_HOURS, title="Renamed")["schedule"]["startAt"] == "2027-03-13T14:00-05:00"
    world.run_until("2027-03-20T00:00")

    assert world.rung_at()[0] == at("2027-03-13T19:00")
    assert [later - earlier for earlier, later in pairwise(world.rung_at())] == [timedelta(hours=8)] * 8
    assert [push["data"]["daybell"]["slot"] for push in world.pushes()] == ["14:00", "22:00", "06:00"] * 3


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ("2027-07-01 2:00 PM", "2027-07-01T14:00+02:00"),
        ("2027-03-28T02:30", "2027-03-28T02:30+01:00"),
        ("2027-07-01T14:00:05.123Z", "2027-07-01T14:00:05+00:00"),
        ("2027-07-01T14:00:00+0545", "2027-07-01T14:00+05:45"),
        ("2027-07-01T14:00-03", "2027-07-01T14:00-03:00"),
    ],
)
def test_a_start_is_stored_with_an_offset(world, given, stored):
    world.register(zone="Europe/Madrid")
    assert put(world, {"intervalMinutes": 60, "startAt": given})["schedule"]["startAt"] == stored


def test_the_same_start_in_utc_is_no_edit(world):
    world.register(zone="America/New_York")
    first = put(world, EVERY_8_HOURS)
    assert put(world, EVERY_8_HOURS | {"startAt": "2027-03-13T19:00:00.000Z"}) == first


def test_an_interval_obeys_quiet_hours_and_a_pause_by_the_users_clock(world):
    world.register(zone="Asia/Tokyo")
    world.patch(quietHours={"from": "22:00", "to": "07:00"})
    schedule = {"intervalMinutes": 480, "startAt": "2027-01-15T07:00Z"}  # 16:00, 00:00 and 08:00 in Tokyo
    shown = world.remind(schedule=schedule, pause={"from": "2027-01-16", "until": "2027-01-16"})
    assert shown["next"][:3] == ["2027-01-15T07:00:00Z", "2027-01-16T23:00:00Z", "2027-01-17T07:00:00Z"]


@pytest.mark.parametrize(
    ("schedule", "pointer", "cause"),
    [
        ({"intervalMinutes": 480}, "/schedule/startAt", "missing"),
        ({"intervalMinutes": 14, "startAt": "2027-01-15T09:00"}, "/schedule/intervalMinutes", "15"),
        ({"intervalMinutes": 60, "startAt": "2027-01-15"}, "/schedule/startAt", "date and time"),
        ({"intervalMinutes": 60, "startAt": "2027-01-15T09:00+19:00"}, "/schedule/startAt", "offsets run"),
        (EVERY_8_HOURS | {"weekdays": ["mon"]}, "/schedule", "no days or dates"),
        (EVERY_8_HOURS | {"times": ["09:00"]}, "/schedule", "exactly one"),
        ({"times": ["09:00"], "count": 3}, "/schedule/startAt", "count counts from startAt"),
        ({"times": ["09:00"], "cycle": {"daysOn": 21, "daysOff": 7}}, "/schedule/startDate", "missing"),
        ({"times": ["09:00"], "rrule": "FREQ=DAILY"}, "/schedule/startDate", "missing"),
        ({"times": ["09:00"], "cycle": {"daysOn": 0, "daysOff": 7}}, "/schedule/cycle/daysOn", "1"),
        ({"times": ["09:00"], "rrule": "FREQ=DAILY", "weekdays": ["mon"]}, "/schedule", "at most one"),
        (
            {"times": ["09:00"], "rrule": "FREQ=DAILY;UNTIL=20200101", "startDate": "2027-01-15"},
            "/schedule/rrule",
            "no date",
        ),
        ({"times": ["09:00"], "weekdayTimes": {"sat": []}}, "/schedule/weekdayTimes/sat", "empty"),
        ({"times": ["09:00"], "weekdayTimes": {"6": ["10:00"]}}, "/schedule/weekdayTimes", "mon to sun"),
        (
            {"weekdayTimes": {"sat": ["10:00"], "Saturday": ["11:00"]}},
            "/schedule/weekdayTimes",
            "two spellings",
        ),
        (
            {"times": ["09:00"], "weekdays": ["mon"], "weekdayTimes": {"sat": ["10:00"]}},
            "/schedule/weekdayTimes",
            "among",
        ),
        ({"weekdayTimes": {"sat": ["10:00"]}, "monthDays": [1]}, "/schedule/times", "give times"),
    ],
)
def test_a_schedule_that_contradicts_itself_is_refused_with_the_cause(world, schedule, pointer, cause):
    world.register()
    status, problem = world.call(
        "PUT", "/v1/users/u1/reminders/pill", {"title": "Pill", "schedule": schedule}
    )
    assert (status, problem["errors"][0]["pointer"]) == (422, pointer)
    assert cause in problem["detail"]
