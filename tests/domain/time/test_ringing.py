"""What `next` promises and what Expo then gets, through the API and the whole pipeline."""

from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from daybell.domain.planning import PLANNING_RULES
from tests.domain.time.calendars import schedules, zoned_starts
from tests.world import World, at

NEW_YORK, LOS_ANGELES = "America/New_York", "America/Los_Angeles"


def instants(reminder):
    return [datetime.fromisoformat(text) for text in reminder["next"]]


def on(day, *times):
    return [f"{day}T{time}" for time in times]


def daily(*times, **days):
    return {"times": times} | days


def window(minutes, opens, closes, **days):
    return {"everyMinutes": minutes, "from": opens, "to": closes} | days


# The zone, the schedule, the instant at which it is set, and its first pushes.
CASES = {
    "the afternoon of a long day": (
        NEW_YORK, daily("17:00"), "2027-11-07T04:00", ["2027-11-07T22:00", "2027-11-08T22:00"]),
    "weekday midnights over a changing weekend": (
        "US/Central", daily("00:00", weekdays=["mon", "tue", "wed", "thu", "fri"]), "2027-03-12T05:00",
        ["2027-03-12T06:00", "2027-03-15T05:00"]),
    "a missing time moves by the gap": (
        NEW_YORK, daily("02:30"), "2027-03-14T00:00", ["2027-03-14T07:30", "2027-03-15T06:30"]),
    "a repeated time rings the first time": (
        NEW_YORK, daily("01:30"), "2027-11-07T00:00", ["2027-11-07T05:30", "2027-11-08T06:30"]),
    "slots that land together merge": (
        NEW_YORK, window(30, "01:30", "04:00"), "2027-03-14T00:00",
        [*on("2027-03-14", "06:30", "07:00", "07:30", "08:00"), "2027-03-15T05:30"]),
    "a missing midnight": (
        "Africa/Cairo", daily("00:00"), "2027-04-29T00:00", ["2027-04-29T22:00", "2027-04-30T21:00"]),
    "a quarter-hour offset": ("Asia/Kathmandu", daily("09:00"), "00:00", ["03:15"]),
    "rules newer than the system's": ("America/Vancouver", daily("12:00"), "00:00", ["19:00"]),
    "the 30th of a short month": (
        "UTC", daily("09:00", monthDays=[30]), "2027-01-01T00:00",
        ["2027-01-30T09:00", "2027-02-28T09:00", "2027-03-30T09:00"]),
    "three days that are one in a leap February": (
        "UTC", daily("09:00", monthDays=[29, 30, 31]), "2028-02-01T00:00", ["2028-02-29T09:00", "2028-03-29T09:00"]),
    "every third date from a start long past": (
        NEW_YORK, daily("09:00", everyDays=3, startDate="2027-03-01"), "2027-03-11T00:00",
        ["2027-03-13T14:00", "2027-03-16T13:00"]),
    "a window past midnight on its last weekday": (
        "UTC", window(120, "22:00", "02:00", weekdays=["fri"]), "00:00",
        ["22:00", *on("2027-01-16", "00:00", "02:00"), "2027-01-22T22:00"]),
    "a window to the end of the day": (
        "UTC", window(60, "23:00", "24:00"), "12:00", ["23:00", *on("2027-01-16", "00:00", "23:00")]),
    "a window that closes as it opens": (
        "UTC", window(15, "09:00", "09:00"), "00:00", ["09:00", "2027-01-16T09:00"]),
    "24:00 as a time": ("UTC", daily("24:00"), "12:00", ["2027-01-16T00:00"]),
    "a fixed offset": ("GMT-06:00", daily("9:05"), "2027-07-01T00:00", ["2027-07-01T15:05"]),
}  # fmt: skip


@pytest.mark.parametrize(("zone", "schedule", "start", "pushes"), CASES.values(), ids=CASES)
def test_it_rings_when_the_rules_and_next_say(make_world, zone, schedule, start, pushes):
    world = make_world(start=start)
    world.simulation.all_arrive = True
    world.register(zone=zone)
    promised = instants(world.remind(schedule=schedule))
    world.run_until(pushes[-1])
    assert [accepted.at for accepted in world.sandbox.accepted] == list(map(at, pushes))
    assert promised[: len(pushes)] == list(map(at, pushes))


@settings(max_examples=25)
@given(
    data=st.data(), zoned=zoned_starts(), limits=st.sampled_from([{}, {"dailyCap": 2}]), quiet=st.booleans()
)
def test_next_is_what_is_then_sent(mongo, database_name, data, zoned, limits, quiet):
    zone, start = zoned
    with World(mongo.uri, database=database_name, start=f"{start:%Y-%m-%dT%H:%M:%S}") as world:
        world.simulation.all_arrive = True
        world.register(zone=zone)
        world.patch(**limits, quietHours={"from": "23:45", "to": "02:15"} if quiet else None)
        promised = instants(world.remind(schedule=data.draw(schedules(start.date()))))
        end = min([start + timedelta(days=3), *promised[4:]])
        world.simulation.run_until(end + timedelta(seconds=1))
        assert world.rung_at() == [instant for instant in promised if instant <= end]


def test_at_rings_once_to_the_second_and_never_if_it_is_past(world):
    world.register(zone="Asia/Tokyo")
    assert world.remind(schedule={"at": "2027-01-15T08:59"}, label="past")["next"] == []
    assert instants(world.remind(schedule={"at": "2027-01-15T18:00:30"})) == [at("09:00:30")]
    world.run_until("2027-02-01T00:00")
    assert [accepted.at for accepted in world.sandbox.accepted] == [at("09:00:30")]


def test_start_and_end_are_local_dates_and_inclusive(world):
    world.register(zone="Pacific/Kiritimati")
    promised = world.remind(schedule=daily("09:00", startDate="2027-01-17", endDate="2027-01-18"))
    world.run_until("2027-02-01T00:00")
    assert world.rung_at() == instants(promised) == [at("2027-01-16T19:00"), at("2027-01-17T19:00")]


def test_an_occurrence_keeps_its_date_when_a_gap_pushes_it_past_midnight(make_world):
    world = make_world(start="2027-03-27T12:00")
    world.register(zone="America/Nuuk")
    world.remind("23:30")
    world.run_until("2027-03-29T12:00")
    assert world.rung_at() == [at("2027-03-28T01:30"), at("2027-03-29T00:30")]
    assert [message["localDate"] for message in world.messages()] == ["2027-03-27", "2027-03-28"]


def test_of_merged_slots_the_one_that_exists_rings_even_if_the_other_was_planned(make_world):
    world = make_world(start="2027-03-14T07:10")
    world.register(zone=NEW_YORK)
    world.remind("02:30")
    world.remind("02:30", "03:30")
    world.run_until("2027-03-14T12:00")
    assert {m["slot"]: m["reason"] for m in world.messages()} == {"02:30": "merged", "03:30": None}


class TestTravel:
    @pytest.fixture
    def fly(self, world):
        def fly(origin, instant, destination, **reminder):
            world.register(zone=origin)
            world.remind("09:00", **reminder)
            world.run_until(instant)
            world.register(zone=destination)
            return instants(world.ok("GET", "/reminders/lunch"))[0]

        return fly

    def test_west_what_has_rung_today_does_not_ring_again(self, world, fly):
        assert fly(NEW_YORK, "15:00", LOS_ANGELES) == at("2027-01-16T17:00")
        world.run_until("2027-01-16T23:00")
        assert world.rung_at() == [at("14:00"), at("2027-01-16T17:00")]

    def test_west_what_is_planned_waits_for_the_new_zone(self, world, fly):
        assert fly(NEW_YORK, "13:50", LOS_ANGELES) == at("17:00")
        world.run_until("23:00")
        assert world.rung_at() == [at("17:00")]
        assert [m["timezone"] for m in world.messages()] == [LOS_ANGELES]

    def test_east_what_is_planned_comes_forward(self, world, fly):
        assert fly("GMT+05:30", "03:05", "Asia/Kathmandu") == at("03:15")
        world.run_until("23:00")
        assert world.rung_at() == [at("03:15")]

    def test_east_past_a_slot_rings_at_once_within_its_late_limit(self, world, fly):
        fly(LOS_ANGELES, "14:30", NEW_YORK)
        world.run_until("23:00")
        assert world.rung_at() == [at("14:30")]

    def test_east_past_the_late_limit_is_passed_over(self, world, fly):
        fly(LOS_ANGELES, "15:01", NEW_YORK)
        world.run_until("23:00")
        assert (world.rung_at(), world.outcomes()) == ([], [("is_missed", "passed_over")])

    @pytest.mark.parametrize("schedule", [{"times": ["11:45"]}, {"at": "2027-01-15T11:45"}], ids=str)
    @pytest.mark.parametrize("is_pinned", [False, True])
    @pytest.mark.parametrize(
        ("zone", "outcome"),
        [("Europe/Madrid", ("success", None)), ("Asia/Tokyo", ("is_missed", "passed_over"))],
    )
    def test_east_past_a_slot_that_was_set_just_before(self, world, schedule, is_pinned, zone, outcome):
        world.register(zone="Europe/Lisbon")
        world.run_until("11:00")
        world.remind(schedule=schedule, timezone="Europe/Lisbon" if is_pinned else None)
        world.run_until("11:05")

        world.ok("PATCH", "/reminders/lunch" if is_pinned else "", {"timezone": zone})
        world.run_until("23:00")

        assert world.outcomes() == [outcome]

    def test_east_past_a_slot_on_a_new_phone_is_unanswered_and_followed_up(self, world):
        world.run_until("11:00")
        world.register(zone="Europe/Lisbon")
        world.remind("11:45", followUp={"everyMinutes": 30, "times": 1})
        world.register(zone="Europe/Madrid")
        world.run_until("23:00")

        [dose] = world.ok("GET", "/occurrences?from=2027-01-15&to=2027-01-15")["items"]
        assert (dose["state"], dose["reason"], world.rung_at()) == ("unanswered", "no_device", [at("11:15")])

    def test_east_does_not_revive_a_slot_that_had_passed_when_it_was_set(self, world):
        world.register(zone="Europe/Lisbon")
        world.run_until("11:00")
        world.remind("10:55", "11:30")
        world.register(zone="Europe/Madrid")
        world.run_until("23:00")

        assert [message["slot"] for message in world.messages()] == ["11:30"]

    def test_a_date_that_the_date_line_brings_back_does_not_ring_twice(self, world, fly):
        fly("Pacific/Auckland", "22:00", "Pacific/Honolulu")
        world.run_until("2027-01-17T23:00")
        assert world.rung_at() == [at("20:00"), at("2027-01-17T19:00")]

    def test_a_pinned_reminder_stays_in_its_zone(self, world, fly):
        assert fly(NEW_YORK, "01:00", LOS_ANGELES, timezone="europe/madrid") == at("08:00")
        world.run_until("23:00")
        assert world.rung_at() == [at("08:00")]

    def test_a_tablet_left_at_home_does_not_undo_the_trip(self, world, fly):
        world.register(device="tablet", zone=NEW_YORK)
        fly(NEW_YORK, "01:00", LOS_ANGELES)
        world.register(device="tablet", zone=NEW_YORK)
        world.run_until("23:00")
        assert world.rung_at() == [at("17:00")] * 2


@pytest.mark.parametrize(
    ("before", "edited_at", "after", "rung"),
    [
        (["08:00"], "08:10", ["08:30"], ["08:00"]),
        (["08:00", "20:00"], "08:10", ["08:30", "20:00"], ["08:00", "20:00"]),
        (["08:00"], "08:10", ["08:00", "08:30"], ["08:00", "08:30"]),
        (["08:00"], "07:50", ["08:30"], ["08:30"]),
        (["08:00"], "07:50", ["07:55"], ["07:55"]),
        (["08:00"], "07:50", ["07:45"], ["07:50"]),
    ],
)
def test_an_edit_never_makes_a_date_ring_more_often_than_it_has_times(world, before, edited_at, after, rung):
    world.register()
    world.remind(*before)
    world.run_until(edited_at)
    promised = instants(world.remind(*after))
    world.run_until("2027-01-16T23:00")
    assert world.rung_at() == [*map(at, rung + on("2027-01-16", *after))]
    ahead = [instant for instant in world.rung_at() if instant > at(edited_at)]
    assert promised[: len(ahead)] == ahead


@pytest.mark.parametrize(
    ("stale_zone", "deployed_at"),
    [("GMT-08:00", "12:00"), ("GMT-06:00", "12:00"), ("GMT-07:15", "18:50"), ("GMT-06:00", "17:50")],
    ids=["cursor late", "cursor early", "message late", "message early"],
)
def test_new_zone_rules_move_what_the_old_ones_placed(world, stale_zone, deployed_at):
    """The database is left as rules that gave Vancouver another offset would have left it."""
    world.run_until("10:00")
    world.register(zone=stale_zone)
    world.remind("12:00")
    world.run_until(deployed_at)
    world.collection("User").update_many({}, {"$set": {"timezone": "America/Vancouver", "tzdata": "2025.1"}})
    world.simulation.run("creator")
    world.run_until("23:00")
    assert world.rung_at() == [at("19:00")]
    assert world.collection("User").distinct("tzdata") == [PLANNING_RULES]
