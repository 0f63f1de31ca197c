from datetime import timedelta

import pytest

from daybell.local.sandbox import Fault
from daybell.operations.status.read_report import read_report
from tests.operations.drugs import take_together
from tests.world import at, token


@pytest.fixture
def findings(world, daybell):
    """Returns a function that runs `daybell status` and returns each finding's detail by its name.

    It runs the creator and the sweeper first. The simulation skips their idle runs, so they would look stopped.
    """

    def run(*arguments):
        for name in {"creator", "sweeper"} - world.simulation.stopped:
            world.simulation.run(name)
        ran = daybell(world, "status", "--json", *arguments)
        assert ran.code == (1 if ran.json["findings"] else 0)
        return {finding["name"]: finding["detail"] for finding in ran.json["findings"]}

    return run


def test_a_healthy_hour_is_summed_up_and_users_own_choices_are_no_finding(world, daybell, findings):
    world.crowd(4, "00:10")
    world.patch("u2", enabled=False)
    world.sandbox.uninstall(token("u3-d1"))
    world.run_until("00:40")
    world.ok("POST", f"/messages/{world.messages()[0]['id']}/opened")

    assert world.sandbox.unfired_faults == []
    assert findings() == {}
    text = daybell(world, "status").text
    assert text.startswith("Reminders are going out on time.")
    assert "4 stored, 0 to plan, 0 overdue, 0 set aside." in text
    assert "meal success 2 meal failed device_not_registered 1 meal is_missed opted_out 1" in text
    assert "Receipts 1 error, 2 ok" in text
    assert "own 2 1 50%" in text


def test_an_idle_deployment_does_not_claim_to_be_on_time(world, daybell, findings):
    assert findings() == {}
    assert daybell(world, "status").text.startswith("Nothing needs attention, and nothing has been sent")


def test_a_stopped_consumer_shows_as_overdue_and_afterwards_as_lateness(world, findings):
    world.crowd(2, "00:10")
    world.simulation.stopped = {"consumer"}
    world.run_until("00:20")
    assert findings() == {"overdue": "2 messages overdue, the oldest by 10 min."}

    world.simulation.stopped.clear()
    world.run_until("00:21")
    assert findings() == {"lateness": "The slowest 1% of recent pushes were 10 min late or more."}
    assert findings("--late-after", "900") == {}


def test_a_stopped_creator_shows_with_the_users_it_has_failed(world, findings):
    world.crowd(2, "01:00")
    assert findings() == {}
    world.simulation.stopped = {"creator"}
    world.run_until("01:05")

    assert findings() == {
        "creator": "The creator last finished 65 min ago.",
        "planning": "Reminders fell due unplanned for 2 users.",
    }


def test_receipts_that_nobody_fetches_show(world, findings):
    world.crowd(1, "00:10")
    world.simulation.stopped = {"receipts"}
    world.run_until("00:50")

    assert findings() == {"receipts": "1 receipt not fetched, so dead tokens stay active."}


def test_an_expo_outage_shows_as_a_hold_and_its_losses_for_as_long_as_asked(world, findings):
    world.crowd(1, "00:10", "00:20")
    world.sandbox.fail(Fault.ERROR_503, times=None)
    world.run_until("00:11")
    assert findings().keys() == {"hold", "losses"}

    world.sandbox.recover()
    world.run_until("01:15")
    assert findings() == {}
    assert findings("--hours", "2") == {"losses": "1 of 2 recent messages lost: 1 unconfirmed."}


def test_a_pause_is_a_finding_with_its_fix(world, daybell, findings):
    daybell(world, "pause")

    assert findings() == {"pause": "Everything is paused."}
    assert "pause Everything is paused. Fix: `daybell resume`" in daybell(world, "status").text


def test_unreadable_switches_are_a_finding_and_not_taken_for_a_pause(world, findings):
    world.collection("Control").insert_one({"_id": "switches", "paused": "meal"})

    assert findings() == {"switches": "The stored pauses can't be read, so nothing is sent."}


def test_a_damaged_user_is_named_until_repaired(world, findings):
    world.crowd(2, "01:00")
    world.collection("User").update_one({"_id": "u1"}, {"$set": {"timezone": "Nowhere"}})
    world.run_until("00:45")
    assert findings() == {
        "set aside": "Missing reminders because a record can't be read: 1 user, such as u1."
    }

    world.collection("User").update_one({"_id": "u1"}, {"$set": {"timezone": "UTC"}})
    world.run_until("01:01")
    assert findings() == {}
    assert len(world.pushes()) == 2


def test_past_the_count_limit_the_report_says_how_far_back_it_reaches(world):
    world.crowd(1, "00:10", "00:20", "00:30")
    world.run_until("00:31")

    report = read_report(world.new_invocation(), timedelta(hours=1), timedelta(minutes=1), limit=2)

    assert (report.recent.messages, report.since) == (2, at("00:20"))


def test_no_report_scans_a_collection(world, daybell):
    world.crowd(2, "00:10")
    world.run_until("00:11")
    db = world.collection("User").database
    db.system.profile.drop()
    db.command("profile", 2)
    try:
        for arguments in ["status"], ["forecast"], ["doctor", "--wait", "0"]:
            daybell(world, *arguments)
    finally:
        db.command("profile", 0)

    plans = db.system.profile.distinct("planSummary")
    assert "IXSCAN { scheduledAt: 1 }" in plans
    assert "COLLSCAN" not in plans


def test_answers_and_kinds_are_counted_and_an_overdue_follow_up_is_a_finding(loop, daybell):
    loop.pill("07:10", "07:20", "07:30", every=5, repeats=1, escalate=15)
    loop.run_until("07:22")
    loop.answer("07:10")
    loop.answer("07:20", "skipped")
    loop.run_until("07:50")
    text = daybell(loop, "status").text
    assert "Done Skipped Unanswered Escalated 1 1 1 1" in text
    assert "Kinds 2 follow_up, 3 reminder" in text
    assert "Events 0 unpublished." in text

    loop.snooze_latest(5)
    loop.clock.sleep_until(at("08:00"))
    assert "A follow-up or an escalation is overdue for 1 occurrence." in daybell(loop, "status").text


def test_a_group_has_a_message_and_an_answer_for_each_drug_and_one_push(world, daybell, findings):
    world.register()
    take_together(world, "00:10")
    world.run_until("00:40")
    world.ok("PUT", "/reminders/pills/done/2027-01-15/00:10", {"except": ["warfarin"]})

    assert findings() == {}
    report = daybell(world, "status", "--json").json
    recent, answers = report["recent"], report["answers"]
    assert (recent["messages"], recent["receipts"], recent["kinds"]) == (3, {"ok": 1}, {"reminder": 1})
    assert (answers["done"], answers["unanswered"]) == (2, 1)
