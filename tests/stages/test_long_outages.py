"""However long a part of Daybell is down, the caregiver is told and the history is whole."""

from datetime import UTC, datetime

import pytest

from daybell.local.sandbox import Fault
from tests.stages.test_unreadable import damaged

LOST = "08:00 unanswered too_late"


@pytest.fixture
def loop(loop):
    loop.add_caregiver()
    return loop


def down(loop, function, until):
    loop.simulation.stopped = {function}
    loop.run_until(until)
    loop.simulation.stopped = set()


def provider_down(loop, until):
    loop.sandbox.fail(Fault.NO_HEALTHY_UPSTREAM, times=None)
    loop.run_until(until)
    loop.sandbox.recover()


@pytest.mark.parametrize("until", ["09:02", "09:06"])
def test_a_caregiver_is_told_when_the_provider_is_back(loop, until):
    loop.pill(escalate=5)
    provider_down(loop, until)
    loop.run_until("16:00")

    assert loop.heard() == [f"{until} escalation"]


def test_an_alert_that_waits_ends_with_the_answer_and_comes_back_with_its_undo(loop):
    loop.pill(escalate=5)
    loop.run_until("08:01")
    provider_down(loop, "08:10")
    loop.answer()
    loop.run_until("08:30")
    assert loop.heard() == ["08:00 reminder"]

    loop.undo()
    loop.run_until("10:00")
    assert loop.heard() == ["08:00 reminder", "08:30 escalation"]


def test_a_caregiver_is_told_when_the_creator_is_back(loop):
    loop.pill(escalate=30)
    down(loop, "creator", "09:35")
    loop.run_until("12:00")

    assert loop.heard() == ["09:35 escalation"]


def test_the_doses_of_a_long_outage_of_the_creator_are_listed_during_it_and_after(loop):
    loop.pill()
    loop.remind("08:30", label="walk", enabled=False)
    down(loop, "creator", "2027-01-19T12:00")

    assert [each["state"] for each in loop.occurrences(last="2027-01-19", query="&label=pill")] == [
        "unanswered"
    ] * 5
    loop.run_until("2027-01-19T13:00")
    assert loop.states(last="2027-01-18") == [LOST, "08:30 silenced opted_out"] * 4
    assert loop.heard() == []


@pytest.mark.parametrize("method", ["PATCH", "DELETE"])
def test_an_edit_during_the_outage_loses_none_of_them(loop, method):
    loop.pill()
    down(loop, "creator", "2027-01-17T12:00")
    loop.ok(method, "/reminders/pill", {"schedule": {"weekdays": ["wed"]}} if method == "PATCH" else None)
    loop.run_until("2027-01-18T00:00")

    assert loop.states(last="2027-01-17") == [LOST] * 3


def test_the_doses_of_a_reminder_that_was_unreadable_are_listed_once_it_is_repaired(loop):
    loop.pill()
    loop.remind("09:00", label="walk")
    with damaged(loop, "User", {"_id": "u1"}, {"reminders.0.timezone": "Mars/Olympus"}):
        loop.run_until("2027-01-17T12:00")
    loop.run_until("2027-01-17T13:00")

    assert loop.states(last="2027-01-17") == [LOST, "09:00 unanswered"] * 3


def test_a_reminder_that_makes_planning_crash_can_still_be_deleted(loop):
    loop.pill()
    crashing = {"reminders.0.state.since": datetime(9999, 12, 31, 23, tzinfo=UTC), "timezone": "Africa/Lagos"}
    loop.collection("User").update_one({"_id": "u1"}, {"$set": crashing})
    loop.run_until("12:00")
    loop.ok("DELETE", "/reminders/pill")

    assert loop.ok("GET", "/reminders")["items"] == []


def test_a_dose_that_is_due_and_unplanned_is_not_lost_by_moving_it(loop):
    loop.pill("09:00")
    down(loop, "creator", "09:01")
    loop.reschedule("09:01", times=["07:00"])
    loop.run_until("12:00")

    assert loop.heard() == ["09:03 reminder"]
