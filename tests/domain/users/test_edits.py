"""What rings after a schedule is edited. The stories start on Friday 15 January, in UTC."""

import pytest

from tests.world import at, token


def schedule(written):
    return {"times": written.split()} if isinstance(written, str) else written


def window(opens, closes):
    return {"everyMinutes": 180, "from": opens, "to": closes}


def once(wall):
    return {"at": f"2027-01-{wall}"}


def every_8_hours(start):
    return {"intervalMinutes": 480, "startAt": f"2027-01-15T{start}"}


def play(world, first, steps, until="2027-01-16T09:30"):
    """A step is a time, and a schedule, `delete`, `done SLOT`, `undo SLOT` or a zone."""
    world.simulation.all_arrive = True
    world.register()
    world.remind(schedule=schedule(first))
    for time, step in steps:
        world.run_until(time)
        match step.split() if isinstance(step, str) else step:
            case ["delete"]:
                world.ok("DELETE", "/reminders/lunch")
            case ["done" | "undo" as verb, mark]:
                world.ok("PUT" if verb == "done" else "DELETE", f"/reminders/lunch/done/2027-01-{mark}")
            case [zone] if "/" in zone:
                world.register(zone=zone)
            case _:
                world.remind(schedule=schedule(step))
    promised = world.ok("GET", "/reminders/lunch")["next"]
    already = len(world.rung_at())
    world.run_until(until)
    ahead = [instant for instant in world.rung_at()[already:] if instant > at(steps[-1][0])]
    assert ahead == [instant for text in promised if (instant := at(text[:16])) < at(until)], "next was wrong"
    return " ".join(f"{'+' * (instant.day - 15)}{instant:%H:%M}" for instant in world.rung_at())


STORIES = {
    "a dropped dose leaves the other": ("08:00 20:00", [("12:00", "20:00")], "08:00 20:00"),
    "the nearer one has moved": ("08:00 20:00", [("12:00", "21:00")], "08:00 21:00"),
    "two become one earlier": ("08:00 20:00", [("22:00", "07:00")], "08:00 20:00 +07:00"),
    "three become two": ("08:00 14:00 20:00", [("09:00", "07:00 19:00")], "08:00 19:00 +07:00"),
    "one that has rung is moved": ("08:00", [("09:00", "21:00")], "08:00"),
    "forward over midnight": ("01:00", [("14:00", "23:30")], "01:00 23:30"),
    "back over midnight": ("23:30", [("23:45", "01:00")], "23:30"),
    "back over midnight, after it": ("23:30", [("2027-01-16T00:10", "01:00")], "23:30"),
    "back over midnight, on the first day": (
        {"times": ["23:30"], "startDate": "2027-01-15"},
        [("23:45", {"times": ["01:00"], "startDate": "2027-01-15"})],
        "23:30",
    ),
    "a weekly dose stays on its date": (
        {"times": ["01:00"], "weekdays": ["fri"]},
        [("14:00", {"times": ["23:30"], "weekdays": ["fri"]})],
        "01:00",
    ),
    "a window is shifted": (
        window("09:00", "15:00"),
        [("09:10", window("11:00", "17:00"))],
        "09:00 14:00 17:00",
    ),
    "an interval is shifted": (
        every_8_hours("06:00"),
        [("06:30", every_8_hours("07:00"))],
        "06:00 15:00 23:00 +07:00",
    ),
    "an interval in another offset": (
        "06:00 14:00",
        [("06:30", every_8_hours("02:00-05:00"))],
        "06:00 15:00 23:00 +07:00",
    ),
    "an interval becomes the same instants by the clock": (
        {"intervalMinutes": 360, "startAt": "2027-01-15T06:00+06:00"},
        [("13:00", "00:00 06:00 12:00 18:00")],
        "00:00 06:00 12:00 18:00 +00:00 +06:00",
    ),
    "an interval goes on under a slot that has rung in another offset": (
        every_8_hours("06:00"),
        [("21:45", every_8_hours("14:00-08:00"))],
        "06:00 14:00 22:00 +06:00",
    ),
    "an answer follows an interval into another offset": (
        every_8_hours("06:00"),
        [("12:00", "done 15/14:00"), ("13:00", every_8_hours("22:00+08:00"))],
        "06:00 22:00 +06:00",
    ),
    "an interval is begun anew at a shorter step": (
        every_8_hours("06:00"),
        [("14:30", {"intervalMinutes": 360, "startAt": "2027-01-15T20:00"})],
        "06:00 14:00 20:00 +02:00 +08:00",
    ),
    "a new course follows a finished one": (
        every_8_hours("06:00") | {"count": 3},
        [("22:30", {"intervalMinutes": 480, "startAt": "2027-01-16T02:00"})],
        "06:00 14:00 22:00 +02:00",
    ),
    "tomorrow's dose comes to a date that is done": (
        "01:00",
        [("02:00", "done 15"), ("14:00", "23:30")],
        "01:00 23:30",
    ),
    "a late answer follows several edits": (
        "18:00",
        [("12:00", "19:00"), ("12:01", "20:00"), ("12:02", "21:00"), ("12:03", "done 15/18:00")],
        "",
    ),
    "a slot that is done becomes a one-off": (
        "20:00",
        [("19:00", "done 15/20:00"), ("19:01", once("15T20:00"))],
        "",
    ),
    "one that was taken early is moved": (
        "08:00 20:00",
        [("07:15", "done 15/08:00"), ("07:20", "07:40 20:00")],
        "20:00 +07:40",
    ),
    "an answer to the old slot arrives late": ("08:00", [("07:00", "10:00"), ("07:30", "done 15/08:00")], ""),
    "undoing the new slot undoes the old": (
        "08:00",
        [("07:00", "done 15/08:00"), ("07:05", "10:00"), ("07:10", "undo 15/10:00")],
        "10:00",
    ),
    "undoing the date undoes the old slot": (
        "23:30",
        [("07:00", "done 15/23:30"), ("07:05", "01:00"), ("07:10", "undo 16")],
        "+01:00",
    ),
    "a whole date's mark follows over midnight": ("23:30", [("07:00", "done 15"), ("07:05", "01:00")], ""),
    "a later mark of a whole date doesn't": ("23:30", [("07:00", "01:00"), ("07:05", "done 15")], "+01:00"),
    "many edits in a row": ("08:00", [("09:00", f"{hour}:00") for hour in range(10, 23)], "08:00"),
    "removed, and then added": ("08:00 20:00", [("09:00", "20:00"), ("09:01", "10:00 20:00")], "08:00 20:00"),
    "the nearer of two dropped ones is replaced": (
        "08:00 14:00 20:00",
        [("09:00", "20:00"), ("09:01", "13:00 20:00")],
        "08:00 13:00 20:00",
    ),
    "moved, when it was meant to be added": (
        "08:00",
        [("09:00", "21:00"), ("09:01", "08:00 21:00")],
        "08:00 21:00 +08:00",
    ),
    "moved and moved back": ("10:00", [("07:00", "08:00"), ("09:00", "10:00")], "08:00"),
    "deleted and made again": ("08:00 20:00", [("09:00", "delete"), ("09:01", "10:00 21:00")], "08:00 21:00"),
    "deleted and made again with one": (
        "08:00 20:00",
        [("09:00", "delete"), ("09:01", "21:00")],
        "08:00 21:00",
    ),
    "deleted with its mark": (
        "10:00",
        [("07:00", "done 15/10:00"), ("07:01", "delete"), ("07:02", "10:00")],
        "",
    ),
    "an edit, and then a flight east past an untouched slot": (
        "09:45",
        [("08:50", "09:45 23:00"), ("09:00", "Africa/Lagos")],
        "09:00 22:00 +08:45",
    ),
    "the same, with the slot already planned": (
        "09:15",
        [("08:50", "09:15 23:00"), ("09:00", "Africa/Lagos")],
        "09:00 22:00 +08:15",
    ),
    "a one-off that has rung is set again": (once("15T08:00"), [("09:00", once("15T10:00"))], "08:00 10:00"),
    "a one-off that is done is set again": (
        once("15T08:00"),
        [("07:00", "done 15"), ("07:05", once("15T10:00"))],
        "10:00",
    ),
}


@pytest.mark.parametrize(("first", "steps", "rung"), STORIES.values(), ids=STORIES)
def test_each_dose_rings_once(world, first, steps, rung):
    assert play(world, first, steps) == rung


def test_a_mark_far_ahead_follows_its_slot(world):
    world.register()
    world.remind("08:00")
    world.ok("PUT", "/reminders/lunch/done/2027-02-20/08:00")
    world.remind("09:00")
    assert world.remind("10:00")["done"] == ["2027-02-20/08:00", "2027-02-20/10:00"]


def test_an_edit_while_planning_is_down_loses_no_slot_that_it_left_alone(world):
    world.register()
    world.remind("08:00")
    world.clock.sleep_until(at("08:10"))
    world.remind("08:00", "08:05", "20:00")
    world.run_until("09:00")
    assert [push["data"]["daybell"]["slot"] for push in world.pushes()] == ["08:00"]


def test_a_slot_that_is_edited_while_its_push_is_on_its_way_does_not_ring_again(world):
    world.register()
    world.remind("08:00")
    world.sandbox.on_send = lambda _: world.remind("09:00")
    world.run_until("12:00")
    assert world.outcomes() == [("success", None), ("is_missed", "already_rung")]
    assert [push["to"] for push in world.pushes()] == [token("u1-d1")]


def test_a_deleted_label_is_forgotten_after_three_days(world):
    world.register()
    world.remind("08:00")
    world.run_until("09:00")
    world.ok("DELETE", "/reminders/lunch")
    assert [each["label"] for each in world.ok("GET", "/export")["user"]["deletedReminders"]] == ["lunch"]
    world.run_until("2027-01-18T09:01")
    world.register()
    assert "lunch" not in str(world.collection("User").find_one())


def test_what_is_remembered_does_not_grow_with_the_number_of_edits(world):
    world.register()
    world.remind("08:00")
    world.run_until("09:00")
    for minute in range(40):
        world.remind(f"12:{minute:02}")
    edits = world.ok("GET", "/export")["reminders"][0]["edits"]
    assert edits["moved"]["2027-01-15/12:39"] == ["2027-01-15/08:00", "2027-01-15/12:38"]
    assert len(edits["moved"]) == 3
