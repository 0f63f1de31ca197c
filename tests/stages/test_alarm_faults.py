"""Alarms through outages, crashes, damage and restores, and with reports that no list would lead to."""

import pytest

from daybell.accounts.restore import Gap, prepare_restored
from daybell.adapters.mongo.armed import ArmedStore
from daybell.local.sandbox import Fault
from daybell.stages.alarms import review_what_is_left
from tests.world import at


@pytest.fixture
def armed(loop):
    loop.pill()
    assert loop.arm() == []
    return loop


def made_up(instant):
    return {"id": "a", "revision": f"{int(at(instant).timestamp()):08x}-{'0' * 12}-{'0' * 12}"}


def test_an_alarm_beyond_the_72_hours_is_stale_and_isnt_stored(loop):
    loop.pill()

    assert loop.arm(alarms=[made_up("2028-01-15T08:00")]) == ["a"]

    assert loop.devices()["d1"]["alarms"]["count"] == 0
    assert "alarmsUntil" not in loop.collection("User").find_one()


@pytest.mark.parametrize(
    "damage",
    [{"alarms": 7}, {"alarms.alarms.0.at": "soon"}, {"alarms.revision": 7}, {"alarms.sequence": None}],
)
def test_a_device_whose_alarms_cant_be_read_gets_pushes_until_it_arms_anew(armed, damage):
    armed.collection("Token").update_one({}, {"$set": damage})

    armed.run_until("08:05")

    assert armed.heard() == ["08:00 reminder"]
    assert armed.arm() == []
    assert armed.devices()["d1"]["alarms"]["count"] == 3


def test_the_backend_is_told_although_a_reminder_has_since_been_damaged(armed):
    armed.remind("13:00")
    armed.answer()
    armed.collection("User").update_one({"reminders.label": "lunch"}, {"$set": {"reminders.$.schedule": 7}})

    armed.run_until("07:30")

    assert len(armed.events("device.alarms_stale")) == 1


def test_an_outage_of_the_provider_doesnt_delay_an_alarms_escalation(loop):
    loop.pill(escalate=15, lateLimitMinutes=120)
    loop.remind("07:57")
    loop.arm()
    loop.run_until("07:56")
    loop.sandbox.fail(Fault.ERROR_503, times=None)

    loop.run_until("08:16")

    assert "08:15 occurrence.unanswered" in loop.told()


def test_a_follow_up_waits_for_an_alarm_that_a_dead_consumer_hasnt_stored_as_rung(armed):
    armed.run_until("07:59")
    pending = armed.collection("Message").find_one()
    armed.run_until("08:09:50")
    armed.collection("Message").replace_one({"_id": pending["_id"]}, pending)

    armed.run_until("08:15")

    assert [each[6:] for each in armed.heard()] == ["follow_up"]


def test_an_alarm_that_a_restore_has_forgotten_isnt_followed_up(armed):
    armed.run_until("07:55")
    armed.clock.sleep_until(at("08:06"))

    prepare_restored(armed.new_invocation(), Gap(at("07:55"), at("08:05"), [], []), dry_run=False)

    armed.run_until("08:30")
    assert armed.heard() == []


def test_a_held_dose_can_be_snoozed_as_soon_as_its_alarm_rings(loop):
    loop.pill("12:00")
    loop.fly("07:30:40", "Asia/Tokyo")
    alarm = loop.alarms()[0]
    loop.arm()
    loop.run_until("07:32:10")

    loop.ok("POST", f"/messages/{alarm['id']}/snooze", {"minutes": 20})

    loop.run_until("08:00")
    assert (alarm["at"][11:], loop.heard()) == ("07:32:00Z", ["07:52 snooze"])


@pytest.fixture
def lost_saves(monkeypatch):
    """From its call on, another write to the device always comes first."""
    tries = []
    return lambda: monkeypatch.setattr(ArmedStore, "save", lambda _, key, *__: tries.append(key)) or tries


def test_the_sweeper_tries_once_with_a_device_that_keeps_reporting(armed, lost_saves):
    armed.services.db.armed.mark_for_review(["u1"])
    tries = lost_saves()

    review_what_is_left(armed.new_invocation())

    assert tries == ["u1/d1"]


def test_so_does_a_consumer_and_it_sends_the_warning(armed, lost_saves):
    armed.answer()
    armed.run_until("07:14:30")
    tries = lost_saves()

    armed.run_until("07:15:30")

    assert (tries, armed.heard()[-1]) == (["u1/d1"], "07:15 alarms_stale")
