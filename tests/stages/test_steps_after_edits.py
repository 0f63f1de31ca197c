"""Edits, flights and deletions between a ring and its steps neither lose a step nor bring back one that was settled."""

import pytest

from daybell.adapters.mongo.watches import WatchStore
from tests.world import at

STEPS = {"followUp": {"everyMinutes": 10, "times": 3}, "escalateAfterMinutes": 60}


def put(loop, schedule, label="pill", **fields):
    body = {"category": "safety", "title": "Warfarin", "schedule": schedule} | fields
    loop.ok("PUT", f"/reminders/{label}", body)


def follow_ups(loop):
    return [each[:5] for each in loop.heard() if each.endswith("follow_up")]


def escalations(loop):
    return [each["at"][11:16] for each in loop.events("occurrence.unanswered")]


@pytest.mark.parametrize("slot", ["08:00", None], ids=["slot", "whole date"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"times": ["08:00"]}, {"intervalMinutes": 480, "startAt": "2027-01-15T16:00"}),
        ({"intervalMinutes": 480, "startAt": "2027-01-15T08:00"}, {"times": ["22:00"]}),
        ({"at": "2027-01-15T08:00"}, {"at": "2027-01-15T15:00"}),
    ],
)
def test_an_answer_holds_under_another_schedule(loop, before, after, slot):
    put(loop, before, **STEPS)
    loop.run_until("08:05")
    loop.answer(slot)

    put(loop, after, **STEPS)
    loop.run_until("09:10")

    assert (follow_ups(loop), escalations(loop)) == ([], [])


def test_undoing_one_slot_leaves_a_removed_slot_of_the_date_answered(loop):
    loop.pill("08:00", "20:00", escalate=60)
    loop.run_until("08:05")
    loop.answer(None)
    loop.pill("20:00", escalate=60)

    loop.undo("20:00")
    loop.run_until("09:10")

    assert (escalations(loop), loop.states()) == ([], ["08:00 done", "20:00 upcoming"])


@pytest.mark.parametrize("is_answered", [True, False])
def test_reusing_a_deleted_one_offs_label_brings_back_none_of_its_steps(loop, is_answered):
    put(loop, {"at": "2027-01-15T08:00"}, **STEPS)
    loop.run_until("08:05")
    loop.ok("DELETE", "/reminders/pill")
    if is_answered:
        loop.answer()

    put(loop, {"at": "2027-01-20T15:00"}, **STEPS)
    loop.run_until("09:10")

    assert (follow_ups(loop), escalations(loop)) == ([], [])


@pytest.mark.parametrize("slot", ["08:00", None], ids=["slot", "whole date"])
def test_an_answer_in_advance_holds_when_the_label_is_made_again_days_later(loop, slot):
    loop.pill(escalate=30)
    loop.answer(slot, state="skipped", day="2027-01-20")
    loop.ok("DELETE", "/reminders/pill")
    loop.clock.sleep_until(at("2027-01-20T07:40"))

    loop.pill(escalate=30)
    loop.run_until("2027-01-20T08:40")

    assert (loop.heard(), escalations(loop)) == ([], [])


def test_a_longer_wait_escalates_no_dose_whose_mark_has_been_dropped(loop):
    loop.pill(escalate=60)
    loop.run_until("08:05")
    loop.answer()
    loop.clock.sleep_until(at("2027-01-19T07:00"))
    loop.answer(day="2027-01-18")

    loop.pill(escalate=90)
    loop.run_until("2027-01-19T07:05")

    assert escalations(loop) == []


def test_a_longer_wait_revives_no_escalation_that_was_spared(loop):
    loop.pill(escalate=30)
    loop.run_until("08:05")
    loop.pill(escalate=30, enabled=False)
    loop.run_until("08:50")

    loop.pill(escalate=45)
    loop.run_until("09:00")

    assert escalations(loop) == []


def test_without_a_device_a_slot_that_passed_while_deleted_is_no_occurrence(loop):
    loop.ok("DELETE", "/devices/d1")
    loop.pill(escalate=60)
    loop.run_until("07:50")
    loop.ok("DELETE", "/reminders/pill")
    loop.run_until("08:30")

    loop.pill(escalate=60)
    loop.run_until("09:10")

    assert (escalations(loop), loop.states()) == ([], [])


def test_after_a_flight_west_an_earlier_slot_is_not_the_next_occurrence(loop):
    loop.pill("07:30", "08:00", every=10, repeats=5)
    loop.run_until("07:35")
    loop.answer("07:30")
    loop.run_until("08:05")

    loop.patch(timezone="Atlantic/Azores")
    loop.run_until("09:10")

    assert follow_ups(loop) == ["08:10", "08:20", "08:30", "08:40", "08:50"]


def test_a_flight_west_restarts_no_follow_ups_that_the_next_occurrence_ended(loop):
    loop.pill("08:00", "08:20", every=10, repeats=5)
    loop.run_until("08:22")
    loop.answer("08:20")

    loop.patch(timezone="America/New_York")
    loop.run_until("09:10")

    assert follow_ups(loop) == ["08:10"]


def test_follow_ups_go_on_when_the_next_occurrence_is_removed(loop):
    loop.pill("08:00", "08:25", every=10, repeats=4)
    loop.run_until("08:22")

    loop.pill("08:00", every=10, repeats=4)
    loop.run_until("09:10")

    assert follow_ups(loop) == ["08:10", "08:20", "08:30", "08:40"]


def test_a_label_that_is_made_again_during_a_review_keeps_its_steps(loop, monkeypatch):
    loop.pill(every=10, escalate=60)
    loop.run_until("08:09")
    loop.ok("DELETE", "/reminders/pill")
    replace = WatchStore.replace

    def after_the_put(self, changes):
        monkeypatch.setattr(WatchStore, "replace", replace)
        loop.pill(every=10, escalate=60)
        return replace(self, changes)

    monkeypatch.setattr(WatchStore, "replace", after_the_put)
    loop.run_until("09:30")

    assert (follow_ups(loop), escalations(loop)) == (["08:10", "08:20", "08:30"], ["09:00"])


def test_new_steps_make_up_for_no_follow_up(loop):
    loop.pill(every=10)
    loop.run_until("08:12")
    loop.pill(every=7)
    loop.run_until("12:00")

    loop.pill(every=15)
    loop.run_until("12:05")

    assert (follow_ups(loop), loop.told()) == (["08:10", "08:14", "08:21"], [])


def test_steps_that_are_switched_on_during_a_snooze_count_from_it(loop):
    loop.pill()
    loop.run_until("08:02")
    loop.snooze_latest(60)

    loop.pill(every=10, repeats=1, escalate=30)
    loop.run_until("10:00")

    assert (follow_ups(loop), escalations(loop)) == (["09:12"], ["09:32"])


def test_a_caregiver_is_told_once_their_device_can_be_read_again(loop):
    loop.add_caregiver()
    loop.pill(escalate=10)
    devices = loop.collection("Token")
    sound = devices.find_one_and_update({"userId": "leo"}, {"$set": {"token": 5}})
    loop.run_until("08:12")

    devices.replace_one({"userId": "leo"}, sound)
    loop.run_until("08:30")

    assert loop.heard() == ["08:00 reminder", "08:15 escalation"]


def test_a_one_off_makes_room_only_once_its_caregiver_has_been_told(loop):
    loop.add_caregiver()
    put(loop, {"at": "2027-01-15T08:00"}, escalateAfterMinutes=10)
    for number in range(49):
        put(loop, {"times": ["22:00"]}, f"r{number}")
    loop.run_until("08:09")
    loop.clock.sleep_until(at("08:10"))
    loop.simulation.run("consumer")
    another = "PUT", "/reminders/new", {"title": "New", "schedule": {"times": ["22:00"]}}

    assert loop.refusal(*another)[1] == "too_many_reminders"
    loop.run_until("08:11")
    assert loop.refusal(*another) == (200, None)
    assert loop.heard() == ["08:00 reminder", "08:10 escalation"]
