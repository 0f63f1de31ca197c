"""What reminders have gained since aa3c4bb survives its writes, and never makes it ring wrongly or fail."""

import pytest

from daybell.domain.time.zones import TZDATA_VERSION
from tests.upgrade.test_todays_records import SCHEMAS, refusals
from tests.world import at

KNOWN = {
    name: SCHEMAS["NotificationUser"]["$defs"][name]["properties"].keys() for name in ("Reminder", "Schedule")
}
SCHEDULES = {
    "weekdays": {"times": ["08:00"], "weekdayTimes": {"fri": ["09:00"]}},
    "cycle": {"times": ["09:00"], "cycle": {"daysOn": 1, "daysOff": 1}, "startDate": "2027-01-15"},
    "rule": {"times": ["09:00"], "rrule": "FREQ=YEARLY", "startDate": "2027-01-15"},
    "interval": {"intervalMinutes": 480, "startAt": "2027-01-15T09:00"},
}


@pytest.fixture
def users(world):
    world.register()
    world.patch(pause={"from": "2027-03-01", "until": "2027-03-02"})
    world.remind("07:00")
    loop = {"followUp": {"everyMinutes": 240, "times": 1}, "escalateAfterMinutes": 240}
    world.remind("09:00", vars={"dose": 5}, pause={"from": "2027-02-01", "until": "2027-02-02"}, **loop)
    world.ok("PUT", "/reminders/lunch/skipped/2027-01-20")
    for label, schedule in SCHEDULES.items():
        world.remind(schedule=schedule, label=label)
    return world.collection("User")


def test_the_array_of_reminders_holds_only_what_the_release_knows(users):
    user = users.find_one()
    assert refusals("NotificationUser", [user]) == []
    assert all(
        each.keys() <= KNOWN["Reminder"] and each["schedule"].keys() <= KNOWN["Schedule"]
        for each in user["reminders"]
    )
    assert [each["schedule"] for each in user["reminders"]] == [
        {"times": ["09:00"]},
        *[{"at": "1970-01-01T00:00"}] * 4,
    ]


def test_the_releases_edit_of_a_title_and_its_marks_are_joined_with_the_additions(world, users):
    users.update_one({}, {"$set": {"reminders.2.title": "Renamed", "reminders.2.done": ["2027-01-15"]}})
    shown = world.ok("GET", "/reminders/cycle")
    assert (shown["title"], shown["schedule"], shown["next"][0]) == (
        "Renamed",
        SCHEDULES["cycle"],
        "2027-01-17T09:00:00Z",
    )


def test_a_schedule_that_the_release_replaces_is_replaced(world, users):
    users.update_one(
        {}, {"$set": {"reminders.2.schedule": {"times": ["11:00"]}, "reminders.2.since": at("00:01")}}
    )
    assert world.ok("GET", "/reminders/cycle")["schedule"] == {"times": ["11:00"]}


def test_a_cursor_that_the_release_moved_past_them_is_not_trusted(world, users):
    users.update_one({}, {"$set": {"tzdata": TZDATA_VERSION}, "$unset": {"cursor": 1}})
    world.simulation.run("creator")
    world.run_until("10:00")
    assert world.rung_at() == [at("09:00")] * 5


def test_a_damaged_addition_costs_only_its_reminder_and_is_kept(world, users):
    damaged = {"$set": {"reminderAdditions.3.schedule.rrule": "FREQ=NEVER", "reminderAdditions.0.later": 1}}
    users.update_one({}, damaged)
    before = users.find_one()["reminderAdditions"]
    world.patch(dailyCap=9)
    assert world.ok("GET", "/reminders")["unreadable"] == ["rule"]
    assert sorted(users.find_one()["reminderAdditions"], key=lambda each: each["label"]) == sorted(
        before, key=lambda each: each["label"]
    )
