"""The engagement report: its rows, what changes them later, and that nothing is counted twice."""

import json
from contextlib import nullcontext
from datetime import timedelta

import pytest

from daybell.adapters.mongo.control.count_journal import CountJournalStore
from daybell.adapters.mongo.day_logs import DayLogStore
from daybell.adapters.mongo.format_2 import upgrade_day_log
from daybell.adapters.mongo.tallies import TallyStore
from daybell.adapters.mongo.totals import TotalStore
from daybell.domain.errors import UnavailableError
from tests.loop import TODAY
from tests.reports.reading import adherence, count_at, nonzero, report, rows

ONE_DAY = {"endDate": TODAY}


def tap(world, user, label, kind="reminder"):
    message = next(each for each in world.messages(user) if (each["label"], each["kind"]) == (label, kind))
    world.ok("POST", f"/messages/{message['id']}/opened", user=user)


def test_rows_count_occurrences_of_defaults_broadcasts_and_categories_and_name_nobody(loop):
    loop.register(device="d2")
    loop.register("off")
    loop.patch("off", enabled=False)
    loop.patch("phoneless", timezone="UTC")
    loop.admin(
        "PUT", "/defaults/meal", {"template": "lunch", "category": "meal", "schedule": {"times": ["12:30"]}}
    )
    loop.admin("PUT", "/broadcasts/news", {"title": "News", "at": f"{TODAY}T10:00:00Z"})
    loop.pill(every=10, schedule={"times": ["08:00"]} | ONE_DAY)
    loop.backend("PUT", "/notifications/hello", {"title": "Hello"})
    loop.run_until("13:00")
    for label, kind in (
        ("pill", "follow_up"),
        ("pill", "reminder"),
        ("news", "notification"),
        ("hello", "notification"),
    ):
        tap(loop, "u1", label, kind)
    loop.answer("12:30", "skipped", label="meal")
    [wording] = {each["wording"] for each in loop.messages() if each["label"] == "meal"}
    loop.admin("DELETE", "/defaults/meal")
    count_at(loop, "2027-01-17T17:55")
    assert (report(loop)["through"], rows(loop)) == ("2027-01-14", {})
    count_at(loop, "2027-01-17T18:00")

    assert report(loop)["through"] == TODAY
    assert rows(loop) == {
        "broadcast news": {"due": 2, "rang": 1, "opened": 1, "opted_out": 1},
        "default meal": {"due": 3, "rang": 1, "skipped": 1, "opted_out": 1, "no_device": 1},
        "own safety": {"due": 1, "rang": 1, "opened": 1},
    }
    assert rows(loop, "wording") == {
        wording: {"due": 1, "rang": 1, "skipped": 1},
        "own": {"due": 2, "rang": 2, "opened": 2},
        "none": {"due": 3, "opted_out": 2, "no_device": 1},
    }
    assert rows(loop, "date")[TODAY]["due"] == 6
    assert list(adherence(loop)["labels"]) == ["meal", "pill"]
    stored = json.dumps(list(loop.collection("Total").find()), default=str)
    assert not any(word in stored for word in ("u1", "phoneless", "pill"))


def test_a_tap_after_the_archive_counts_once_and_for_each_drug_of_a_group(loop):
    loop.register(device="d2")
    for label in "ab":
        loop.drug(label, schedule={"times": ["08:00"]} | ONE_DAY)
    loop.admin("PUT", "/broadcasts/news", {"title": "News", "localAt": f"{TODAY}T10:00"})
    count_at(loop, "2027-01-20T00:00")
    for message in loop.messages():
        loop.ok("POST", f"/messages/{message['id']}/opened")

    assert report(loop)["uncounted"]
    count_at(loop, "2027-01-20T00:05")
    assert not report(loop)["uncounted"]
    assert {key: row["opened"] for key, row in rows(loop).items()} == {"broadcast news": 1, "own safety": 2}


@pytest.mark.parametrize(
    ("when", "label", "done"), [("07:30", "pill", 0), ("12:10", "pill", 1), ("12:10", "all", 1)]
)
def test_a_whole_dates_answer_counts_for_the_last_push_before_it_alone(loop, when, label, done):
    loop.pill(schedule={"times": ["08:00", "12:00", "20:00"]} | ONE_DAY, group="all")
    loop.run_until(when)
    loop.answer(None, label=label)
    loop.run_until("21:00")
    loop.undo("20:00")  # The other slots get the date's answer as their own.
    count_at(loop, "2027-01-18T00:00")

    assert rows(loop)["own safety"].get("done", 0) == done
    assert adherence(loop)["done"] == 2


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_a_dose_that_moved_over_midnight_is_one_occurrence_through_late_answers(loop, is_upgraded):
    loop.pill("23:30")
    loop.answer("23:30")
    loop.reschedule("20:00", times=["01:00"], endDate="2027-01-16")
    count_at(loop, "2027-01-25T00:00")
    if is_upgraded:  # The migration links only the log that names the other.
        for log in list(loop.collection("Log").find()):
            del log["linked"]
            loop.collection("Log").replace_one({"_id": log["_id"]}, upgrade_day_log(log))
        loop.simulation.run("receipts")
    seen = []
    for change in (lambda: None, lambda: loop.undo("23:30"), lambda: loop.answer("01:00", day="2027-01-16")):
        change()
        listed = loop.shown("state", TODAY, "2027-01-16")
        at_once = [adherence(loop, first=day, last=day)["due"] for day in (TODAY, "2027-01-16")]
        loop.simulation.run("receipts")
        assert at_once == [len(loop.shown("state", day)) for day in (TODAY, "2027-01-16")]
        seen.append((listed, rows(loop)["own safety"]["due"], rows(loop)["own safety"].get("done", 0)))

    assert seen == [(["done"], 1, 1), (["unanswered"], 1, 0), (["done"], 1, 1)]


@pytest.mark.parametrize(
    ("change", "counts", "places"),
    [
        ({}, {"due": 2, "rang": 2}, {"due": 2, "unanswered": 1}),
        ({"enabled": False}, {"due": 2, "rang": 1, "opted_out": 1}, {"due": 1, "paused": 1}),
        (None, {"due": 1, "rang": 1}, {"due": 1}),
    ],
)
def test_a_dose_that_is_held_until_after_its_date_is_archived_counts_as_it_ends(loop, change, counts, places):
    loop.pill(schedule={"times": ["08:00"], "weekdays": ["fri"]})
    loop.fly("2027-01-16T12:00", "GMT+01:00")
    loop.run_until("2027-01-21T22:00")
    loop.answer()
    count_at(loop, "2027-01-24T18:00")
    assert rows(loop) == {"own safety": {"due": 1, "rang": 1, "done": 1}}
    loop.ok("DELETE" if change is None else "PATCH", "/reminders/pill", change)
    count_at(loop, "2027-01-25T11:00")

    assert loop.rings() == ["15 08:00", "25 10:00"][: counts["rang"]]
    assert rows(loop) == {"own safety": counts | {"done": 1}}
    assert nonzero(adherence(loop)) == places | {"done": 1, "late": 1}


@pytest.mark.parametrize(("day", "was_off"), [(1, False), (5, False), (5, True)])
def test_a_broadcast_that_moves_after_it_has_begun_counts_once_for_a_user(loop, day, was_off):
    loop.patch(enabled=not was_off)
    loop.tag(new=True)
    loop.admin("PUT", "/broadcasts/tip", {"title": "Tip", "tag": "new", "day": 1, "time": "10:00"})
    count_at(loop, "11:00" if day == 1 else "2027-01-18T08:00")
    loop.patch(enabled=True) if was_off else loop.register(device="d2")
    loop.admin("PUT", "/broadcasts/tip", {"title": "Tip", "tag": "new", "day": day, "time": "15:00"})
    count_at(loop, "2027-01-23T08:00")

    assert loop.heard()[-1] == "15:00 notification"
    assert rows(loop, "date") == {TODAY: {"due": 1, "rang": 1}}


def test_the_report_gives_the_lists_reason_if_devices_failed_differently(loop):
    loop.register(device="d2")
    loop.pill(schedule={"times": ["08:00"]} | ONE_DAY)
    loop.run_until("09:00")
    for message, reason in zip(loop.messages(), ("MessageTooBig", "ExpoError"), strict=True):
        failed = {"$set": {"status": "failed", "reason": reason}}
        loop.collection("Message").update_one({"_id": message["id"]}, failed)
    count_at(loop, "2027-01-18T00:00")

    assert loop.shown("reason") == ["MessageTooBig"]
    assert rows(loop) == {"own safety": {"due": 1, "MessageTooBig": 1}}


def test_a_default_that_is_answered_early_and_then_removed_counts_as_the_default(loop):
    loop.admin(
        "PUT", "/defaults/meal", {"title": "Meal", "category": "meal", "schedule": {"times": ["12:30"]}}
    )
    loop.answer("12:30", label="meal")
    loop.ok("DELETE", "/reminders/meal")
    count_at(loop, "2027-01-18T00:00")

    assert rows(loop) == {"default meal": {"due": 1, "already_done": 1, "done": 1}}


STEPS = [
    (CountJournalStore, "begin"),
    (TotalStore, "add"),
    (TallyStore, "store"),
    (CountJournalStore, "finish"),
]


@pytest.mark.parametrize("fault", ["killed", "rival before", "rival after"])
@pytest.mark.parametrize(("store", "method"), STEPS)
def test_a_run_that_is_killed_or_overtaken_counts_nothing_twice(loop, monkeypatch, store, method, fault):
    loop.pill(schedule={"times": ["08:00", "20:00"]} | ONE_DAY)
    loop.run_until("2027-01-17T17:55")
    loop.clock.sleep_until(loop.clock.now() + timedelta(minutes=5))
    real, fired = getattr(store, method), []

    def interrupted(*arguments):
        monkeypatch.undo()
        result = None if fault == "rival before" else real(*arguments)
        fired.append(loop.answer())
        if fault == "killed":
            raise UnavailableError("MongoDB")
        loop.simulation.run("receipts")
        return real(*arguments) if fault == "rival before" else result

    monkeypatch.setattr(store, method, interrupted)
    with pytest.raises(UnavailableError) if fault == "killed" else nullcontext():
        loop.simulation.run("receipts")
    loop.collection("Control").delete_one({"_id": "archive"})  # So every page is archived again, too.
    loop.simulation.run("receipts")

    assert fired
    assert rows(loop) == {"own safety": {"due": 2, "rang": 2, "done": 1}}
    assert nonzero(adherence(loop)) == {"due": 2, "done": 1, "late": 1, "unanswered": 1}


def test_receipts_are_checked_although_the_archive_fails(loop, monkeypatch):
    loop.pill()
    loop.simulation.stopped.add("receipts")
    loop.run_until("2027-01-17T18:00")

    def fail(*_arguments, **_options):
        raise UnavailableError("MongoDB")

    monkeypatch.setattr(DayLogStore, "record", fail)
    loop.simulation.stopped.clear()
    with pytest.raises(UnavailableError):
        loop.simulation.run("receipts")

    assert loop.collection("Message").find_one({"localDate": "2027-01-17"})["receipt"] == "ok"


@pytest.mark.parametrize("damaged", ["answers.slots", "outcomes", "changes"])
def test_a_damaged_log_holds_up_no_other_and_an_erasure_changes_no_total(loop, damaged):
    loop.crowd(3, schedule={"times": ["08:00"]} | ONE_DAY)
    loop.run_until("09:00")
    loop.ok("PUT", f"/reminders/lunch/done/{TODAY}", user="u2")
    loop.collection("Log").update_one({"userId": "u2"}, {"$set": {damaged: "oops"}})
    count_at(loop, "2027-01-18T00:00")
    loop.ok("DELETE", "")
    count_at(loop, "2027-01-19T00:00")

    assert (report(loop)["through"], rows(loop)) == ("2027-01-16", {"own meal": {"due": 2, "rang": 2}})


def test_totals_end_with_the_answers(make_world):
    world = make_world(answer_retention_days=6)
    world.crowd(1, "08:00")
    count_at(world, "2027-01-23T00:00")

    assert list(rows(world, "date")) == [f"2027-01-{day}" for day in (17, 18, 19, 20)]


def test_reach_counts_each_user_once_as_the_first_that_fits(loop):
    assert report(loop)["reach"] is None
    loop.register(device="d2", permission="denied")
    for user in ("denied", "off"):
        loop.register(user, permission="denied")
    loop.register("off", "d2")
    loop.patch("off", enabled=False)
    loop.register("gone")
    loop.ok("DELETE", "/devices/d1", user="gone")
    loop.patch("new", timezone="UTC")
    count_at(loop, "07:05")

    counts = {"switchedOff": 1, "reachable": 1, "permissionDenied": 1, "noDevice": 2}
    assert report(loop)["reach"] == {"asOf": f"{TODAY}T07:05:00Z"} | counts


def test_a_count_of_reach_goes_on_where_a_killed_run_stopped(loop, monkeypatch):
    loop.collection("User").insert_many({"_id": f"n{number}"} for number in range(6000))
    store = loop.services.db.reach
    real = store.count_page

    def only_the_first(after):
        if after:
            raise UnavailableError("MongoDB")
        return real(after)

    monkeypatch.setattr(store, "count_page", only_the_first)
    with pytest.raises(UnavailableError):
        loop.simulation.run("receipts")
    monkeypatch.undo()
    assert report(loop)["reach"] is None
    count_at(loop, "07:05")

    reach = report(loop)["reach"]
    assert (reach["asOf"], reach["noDevice"], reach["reachable"]) == (f"{TODAY}T07:00:00Z", 6000, 1)
