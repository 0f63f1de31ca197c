from datetime import timedelta

import pytest


@pytest.fixture
def rung(world):
    """The phone's and the tablet's message for a reminder that rang at 09:00. It is 09:01."""
    world.register(device="phone")
    world.register(device="tablet")
    world.remind("09:00")
    world.run_until("09:01")
    return sorted(world.messages(), key=lambda message: message["deviceId"])


def press(world, message, minutes):
    return world.call("POST", f"/v1/users/u1/messages/{message['id']}/snooze", {"minutes": minutes})


def snoozes_rung(world, until="23:59"):
    """Each rings on both devices."""
    world.run_until(until)
    times = [f"{instant:%H:%M}" for instant in world.rung_at()[2:]]
    assert times[::2] == times[1::2]
    return times[::2]


def test_a_snooze_rings_inside_quiet_hours_and_outlasts_their_start(world, rung):
    world.patch(quietHours={"from": "09:30", "to": "12:00"})
    press(world, rung[0], 28)
    world.run_until("09:30")
    press(world, rung[1], 60)
    assert snoozes_rung(world) == ["09:29", "10:30"]
    assert min(push["ttl"] for push in world.pushes()[2:]) > 3500


@pytest.mark.parametrize(("minutes", "rings"), [(40, "09:45"), (2, "09:07")])
def test_other_minutes_replace_a_pending_snooze_on_every_device(world, rung, minutes, rings):
    press(world, rung[0], 15)
    world.run_until("09:05")
    replaced = press(world, rung[1], minutes).body
    assert (replaced["deviceId"], replaced["scheduledAt"]) == ("tablet", f"2027-01-15T{rings}:00Z")
    assert snoozes_rung(world) == [rings]


def test_after_it_has_rung_a_retry_returns_it_and_any_other_press_makes_a_new_one(world, rung):
    first = press(world, rung[0], 10).body
    world.run_until("09:15")
    second = press(world, rung[1], 10).body
    retried = press(world, rung[0], 1).body
    assert (retried["id"], retried["status"], second["status"]) == (first["id"], "success", "pending")
    world.run_until("09:30")
    press(world, second, 20)
    assert snoozes_rung(world) == ["09:11", "09:25", "09:50"]


def test_a_retry_of_a_press_that_found_the_snooze_pending_makes_no_new_one(world, rung):
    press(world, rung[0], 10)
    press(world, rung[1], 10)
    world.run_until("09:15")
    assert press(world, rung[1], 10).body["status"] == "success"
    assert snoozes_rung(world) == ["09:11"]


def test_a_press_on_an_earlier_push_moves_the_snooze_of_a_later_one(world, rung):
    first = press(world, rung[0], 10).body
    world.run_until("09:15")
    press(world, first, 60)
    press(world, rung[1], 5)
    assert snoozes_rung(world) == ["09:11", "09:20"]


def test_a_snooze_that_was_cancelled_by_done_can_be_made_again_after_undo(world, rung):
    press(world, rung[0], 10)
    world.ok("PUT", "/reminders/lunch/done/2027-01-15")
    world.run_until("09:15")
    world.ok("DELETE", "/reminders/lunch/done/2027-01-15")
    press(world, rung[0], 10)
    assert snoozes_rung(world) == ["09:25"]


@pytest.mark.parametrize(
    ("schedule", "rings"),
    [
        ({"times": ["07:00"]}, ["09:31"]),
        ({"at": "2027-01-16T09:00"}, []),
        ({"times": ["09:00"], "weekdays": ["mon"]}, []),
    ],
)
def test_a_snooze_is_cancelled_only_if_the_reminder_leaves_its_date(world, rung, schedule, rings):
    press(world, rung[0], 30)
    world.remind(schedule=schedule)
    assert snoozes_rung(world) == rings


def test_an_answer_to_the_slots_new_time_cancels_its_snooze(world, rung):
    press(world, rung[0], 30)
    world.remind("11:00")
    world.ok("PUT", "/reminders/lunch/done/2027-01-15/11:00")
    assert snoozes_rung(world) == []


@pytest.mark.parametrize(
    ("requests", "code"),
    [
        ([("DELETE", "/reminders/lunch")], "cancelled"),
        ([("PATCH", "/reminders/lunch", {"schedule": {"weekdays": ["mon"]}})], "cancelled"),
        ([("PATCH", "", {"categories": {"meal": False}})], "opted_out"),
        ([("PATCH", "", {"pause": {"until": "2027-01-20"}})], "on_pause"),
        ([("PATCH", "", {"sendFrom": "2027-02-01T00:00Z"})], "before_send_from"),
        ([("PUT", "/reminders/lunch/done/2027-01-15/09:00")], "already_done"),
        ([("DELETE", "/devices/phone"), ("DELETE", "/devices/tablet")], "no_device"),
    ],
)
def test_a_snooze_that_cannot_ring_is_refused_with_the_cause(world, rung, requests, code):
    for request in requests:
        world.ok(*request)
    status, problem = press(world, rung[0], 10)
    assert (status, problem["errors"][0]["code"]) == (422, code)
    assert len(world.messages()) == 2


def test_moving_a_snooze_counts_towards_the_limit(world, rung):
    for minutes in (10, 10, 20, 20, 10):
        press(world, rung[0], minutes)
        world.clock.sleep_until(world.clock.now() + timedelta(seconds=1))
    assert len(world.collection("User").find_one()["recentRequests"]["snoozes"]) == 3
