"""Every push shows the dose that holds, and the history keeps the one that was shown."""

import pytest

from daybell.local.sandbox import Fault
from tests.loop import TODAY

LATER = "2027-01-21"


def bodies(loop):
    return [push.get("body") for push in loop.pushes()]


def change(loop, when, **fields):
    loop.run_until(when)
    loop.ok("PATCH", "/reminders/pill", fields)


def test_each_date_and_slot_shows_its_own(loop):
    dose = [{"text": "2 mg", "slot": "8 PM"}, {"text": "3 mg", "weekdays": ["Friday"]}, {"text": "5 mg"}]
    stored = loop.pill("08:00", "20:00", dose=dose, body="With food")
    coming = loop.shown("dose", TODAY, "2027-01-16")

    loop.run_until("2027-01-16T21:00")

    assert stored["dose"][:2] == [{"text": "2 mg", "slot": "20:00"}, {"text": "3 mg", "weekdays": ["fri"]}]
    assert coming == loop.shown("dose", TODAY, "2027-01-16") == ["3 mg", "2 mg", "5 mg", "2 mg"]
    assert bodies(loop) == [f"{each} · With food" for each in coming]


def test_a_change_adds_no_ring_and_shows_in_the_next_push(loop):
    loop.pill(dose="5 mg", every=10, repeats=1)
    change(loop, "08:05", dose="3 mg", title="Coumadin")
    assert loop.shown("dose") == ["5 mg"]

    loop.run_until("09:00")

    assert (loop.heard(), bodies(loop)) == (["08:00 reminder", "08:10 follow_up"], ["5 mg", "3 mg"])
    assert (loop.shown("dose"), loop.shown("title")) == (["3 mg"], ["Coumadin"])


@pytest.mark.parametrize(("given", "kept"), [("08:02", "5 mg"), ("08:07", "5 mg"), ("08:12", "3 mg")])
def test_an_answer_that_arrives_late_keeps_what_was_last_shown_before_it(loop, given, kept):
    loop.pill(dose="5 mg", every=10, repeats=1)
    change(loop, "08:05", dose="3 mg")
    change(loop, "08:11", dose="1 mg")
    loop.run_until("09:00")

    loop.answer(givenAt=f"{TODAY}T{given}Z")
    loop.answer(at=f"{TODAY}T08:01Z")

    assert loop.shown("dose") == [kept]


@pytest.mark.parametrize("slot", ["08:00", None])
def test_an_answer_before_any_push_keeps_what_held_then(loop, slot):
    loop.pill(dose="5 mg")
    loop.answer(slot)
    change(loop, "07:30", dose="3 mg")

    loop.run_until("09:00")

    assert loop.shown("dose") == ["5 mg"]


@pytest.mark.parametrize("has_device", [True, False])
def test_the_history_keeps_it_when_the_reminder_and_its_messages_are_gone(loop, has_device):
    if not has_device:
        loop.ok("DELETE", "/devices/d1")
    loop.pill("08:00", "20:00", dose="5 mg")
    change(loop, "12:00", dose="3 mg")
    loop.run_until("21:00")
    loop.answer("21:00")
    loop.ok("DELETE", "/reminders/pill")

    loop.run_until(f"{LATER}T00:00")
    loop.simulation.run("receipts")
    for name in ("Message", "Watch"):
        loop.collection(name).delete_many({})

    assert (loop.shown("dose"), loop.shown("title")) == (["5 mg", "3 mg", "3 mg"], ["Warfarin"] * 3)


def test_a_follow_up_of_a_moved_dose_has_the_amount_of_its_new_slot(loop):
    loop.pill(
        "08:00", "20:00", every=10, repeats=1, dose=[{"text": "2 mg", "slot": "08:00"}, {"text": "9 mg"}]
    )
    moved = [{"text": "2 mg", "slot": "07:30"}, {"text": "9 mg"}]
    change(loop, "08:05", schedule={"times": ["07:30", "20:00"]}, dose=moved)

    loop.run_until("09:00")

    assert bodies(loop) == ["2 mg", "2 mg"]


@pytest.mark.parametrize(
    ("wording", "shown"),
    [
        ({"title": "Time for $drug", "body": "With food"}, ("Time for Warfarin", "5 mg · With food")),
        ({"title": "$dose of $drug"}, ("5 mg of Warfarin", None)),
    ],
)
def test_a_template_may_place_it_and_no_variable_replaces_it(loop, wording, shown):
    loop.admin("PUT", "/templates/drug", {"en": {"vars": {"drug": ""}, "wordings": [wording]}})
    loop.remind("08:00", template="drug", dose="5 mg", vars={"drug": "Warfarin", "dose": "50 mg"})

    loop.run_until("08:01")

    assert (loop.pushes()[0]["title"], bodies(loop)[0]) == shown
    assert loop.shown("title") == [shown[0]]


def test_it_is_in_no_discreet_push_event_or_alert(loop):
    loop.add_caregiver()
    loop.patch(discreet=True)
    loop.pill(dose="77 mg", escalate=10)
    loop.run_until("08:20")
    loop.answer()

    assert loop.heard() == ["08:00 reminder", "08:10 escalation"]
    assert "77 mg" not in f"{loop.pushes()} {loop.events()} {loop.ok('GET', '/export', user='leo')}"
    assert loop.shown("dose") == ["77 mg"]


def test_a_dose_that_is_moved_over_midnight_after_ringing_keeps_the_amount_of_its_date(loop):
    loop.pill("23:30", every=10, repeats=1, dose=[{"text": "3 mg", "weekdays": ["fri"]}, {"text": "5 mg"}])
    change(loop, "23:35", schedule={"times": ["01:00"]})

    loop.run_until("2027-01-16T02:00")

    assert bodies(loop) == ["3 mg", "3 mg"]


def test_an_answer_to_an_unconfirmed_push_keeps_its_dose_through_a_resend(loop):
    loop.pill(dose="5 mg")
    loop.sandbox.fail(Fault.ACCEPT_THEN_504)
    change(loop, "08:00:05", dose="3 mg")
    loop.run_until("08:05")
    assert (bodies(loop), loop.shown("dose")) == (["5 mg", "3 mg"], ["3 mg"])

    loop.answer(givenAt=f"{TODAY}T08:00:03Z")

    assert loop.shown("dose") == ["5 mg"]
