"""A mark is the whole answer, and the day log has its only copy."""

import json

import pytest
from pymongo import monitoring

from daybell.accounts.erasure import erase_user
from daybell.accounts.preconditions import Preconditions
from daybell.adapters.mongo.day_logs import DayLogStore
from tests.loop import TODAY, Loop


class Commands(monitoring.CommandListener):
    names = None

    def started(self, event):
        if self.names is not None:
            self.names.append(event.command_name)

    succeeded = failed = lambda self, event: None


COMMANDS = Commands()
monitoring.register(COMMANDS)


def commands_of(request):
    COMMANDS.names = names = []
    try:
        request()
    finally:
        COMMANDS.names = None
    return names


DONE = {"state": "done"}


def add_old_mark(loop, day, mark):
    """As an upgrade leaves it: no day log has it."""
    loop.collection("User").update_one({}, {"$set": {f"reminders.0.state.marks.{day}": json.dumps(mark)}})


def import_pill(loop, **marks):
    pill = {
        "label": "pill",
        "title": "Warfarin",
        "category": "safety",
        "schedule": {"times": ["08:00", "20:00"]},
    }
    status, _ = loop.call(
        "POST", "/v1/admin/import", {"users": [{"userId": "u1", "reminders": [pill | marks]}]}
    )
    assert status == 200


def test_an_answer_costs_at_most_eight_operations_with_its_event_and_old_marks_to_copy(loop):
    import_pill(loop)
    add_old_mark(loop, "2027-01-02", {"wholeDate": DONE})
    add_old_mark(loop, "2027-01-03", {"slots": {"08:00": DONE}})
    loop.run_until("08:05")

    first, second = (commands_of(lambda slot=slot: loop.answer(slot)) for slot in ("08:00", "20:00"))

    assert (len(first), len(second)) == (8, 7)
    assert loop.told() == ["08:05 occurrence.done"] * 2
    assert loop.ok("GET", "/reminders/pill")["done"] == [f"{TODAY}/08:00", f"{TODAY}/20:00"]
    assert loop.states("2027-01-02", "2027-01-03") == ["08:00 done", "20:00 done", "08:00 done"]


def test_an_answer_costs_five_operations_without_a_bus(make_world):
    loop = make_world(Loop, bus=None)
    loop.register()
    loop.pill(every=10, escalate=30)
    loop.run_until("08:05")

    assert commands_of(loop.answer) == ["findAndModify", "aggregate", "update", "update", "find"]


def test_a_skipped_date_stays_skipped_when_its_slot_moves_over_midnight(loop):
    loop.pill("23:30")
    loop.answer(None, "skipped")

    moved = loop.pill("01:00")

    assert (moved["done"], moved["skipped"]) == ([], [f"{TODAY}/23:30", "2027-01-16/01:00"])


def test_an_undo_under_a_done_date_counts_when_a_deleted_reminder_is_made_again(loop):
    loop.pill("08:00", "20:00")
    loop.answer("20:00")
    loop.ok("DELETE", "/reminders/pill")
    loop.answer(None)
    loop.undo("20:00")

    loop.pill("20:00")
    loop.run_until("21:00")

    assert loop.heard() == ["20:00 reminder"]


def test_a_dates_answer_moves_over_midnight_with_its_slot_and_covers_no_slot_that_arrives(loop):
    loop.pill("01:00")
    loop.answer(None, day="2027-01-16")
    loop.pill("21:00")
    assert loop.coming() == ["16 21:00", "17 21:00"]

    loop.undo("21:00")

    assert loop.coming() == ["15 21:00", "16 21:00"]


def test_a_one_off_at_an_answered_time_rings_and_the_answer_stays_in_the_history(loop):
    loop.pill("08:00", "20:00")
    loop.answer("20:00")
    loop.pill("08:00")

    loop.pill(schedule={"at": f"{TODAY}T20:00"}, every=10)
    loop.run_until("20:15")
    taken_early = loop.occurrences()[-1]
    loop.answer("20:00")
    loop.run_until("21:00")

    assert (taken_early["state"], taken_early["answeredAt"]) == ("done", f"{TODAY}T07:00:00Z")
    assert loop.heard() == ["20:00 reminder", "20:10 follow_up"]


def test_answering_a_date_overrides_the_answer_that_a_slot_brought_over_midnight(loop):
    loop.pill("23:30")
    loop.answer("23:30")
    loop.pill("01:00")

    loop.answer(None, "skipped", day="2027-01-16")

    assert loop.states(TODAY, "2027-01-16") == ["01:00 skipped"]


def test_an_answer_repairs_a_day_log_whose_version_is_damaged(loop):
    loop.pill()
    loop.answer()
    loop.collection("Log").update_one({}, {"$set": {"answers.version": "one"}})

    loop.answer(state="skipped")

    assert loop.collection("Log").find_one()["answers"]["slots"]["08:00"]["state"] == "skipped"


@pytest.mark.parametrize("request_", ["answer", "delete"])
def test_a_user_who_is_erased_while_marks_are_copied_leaves_no_day_log(loop, monkeypatch, request_):
    import_pill(loop)
    add_old_mark(loop, "2027-01-02", {"wholeDate": DONE})
    copy = DayLogStore.copy_answers

    def erased_first(self, user_id, answers):
        assert answers
        erase_user(loop.new_invocation(), "u1", Preconditions())
        copy(self, user_id, answers)

    monkeypatch.setattr(DayLogStore, "copy_answers", erased_first)
    method, path = ("PUT", f"/done/{TODAY}") if request_ == "answer" else ("DELETE", "")
    loop.call(method, f"/v1/users/u1/reminders/pill{path}")

    assert loop.collection("User").find_one() is None
    assert loop.collection("Log").find_one() is None
