"""Another system's history: rows of answers, and the lists `done` and `skipped`."""

import csv
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

import pytest

from daybell.accounts.answers import answer
from daybell.accounts.erasure import erase_user
from daybell.accounts.preconditions import Preconditions
from daybell.cli.importing import history_upload
from daybell.domain.history.answering import AnswerRequest
from daybell.domain.occurrences.answers import AnswerState
from daybell.importing.past import batch, other_system
from tests.importing.builders import EXAMPLES, lunch, person
from tests.world import at

HEADER = "userId,label,localDate,slot,state,answeredAt\n"
CUTOVER = ("--send-from", "2027-01-18T00:00Z")


def rows(*lines):
    return HEADER + "".join(f"u1,lunch,{line}\n" for line in lines)


def listed(world, first="2027-01-01", last="2027-01-14", user="u1"):
    return world.ok("GET", f"/occurrences?from={first}&to={last}&limit=1000", user=user)["items"]


def states(world, first="2027-01-01", last="2027-01-14"):
    return [
        f"{each['localDate'][8:]} {each['slot']} {each['state']}" + "+" * each["extra"]
        for each in listed(world, first, last)
    ]


def stored(world):
    logs = world.collection("Log").find({}, {"changes": False})
    return list(logs), list(world.collection("User").find())


def erase(invocation):
    erase_user(invocation, "u1", Preconditions())


def skip(invocation):
    answer(invocation, "u1", AnswerRequest("lunch", date(2027, 1, 5), "08:00", AnswerState.SKIPPED))


@pytest.fixture
def twice_a_day(run_import):
    run_import([person("u1", "08:00", "20:00")])


@pytest.mark.usefixtures("twice_a_day")
def test_a_row_that_is_too_old_to_store_makes_no_dose_unanswered(world, run_import):
    ran = run_import(rows("2017-01-13,08:00,done,", "2027-01-14 08:00,,Y,"))

    assert (ran.summary["expired"], states(world)) == (1, ["14 08:00 done", "14 20:00 unanswered"])


def test_81_doses_of_90_are_81_done_and_9_unanswered(world, run_import):
    days = [date(2027, 1, 14) - timedelta(days=n) for n in range(45)][::-1]
    doses = [f"{day}/{slot}" for day in days for slot in ("08:00", "20:00")]
    done = [
        dose.replace(":00", ":00" if n % 4 else ":10").replace("08:10", "07:20")
        for n, dose in enumerate(doses)
        if n % 10 != 5
    ]
    file = [person(reminders=[lunch("08:00", "20:00", done=done)])]

    ran = run_import(file)

    assert (ran.counts("history"), ran.summary["unanswered"]) == ({"added": 81}, 9)
    assert Counter(each["state"] for each in listed(world, days[0])) == {"done": 81, "unanswered": 9}
    adherence = world.ok("GET", f"/adherence?from={days[0]}&to={days[-1]}")
    assert (adherence["due"], adherence["rate"], adherence["extra"]) == (90, 0.9, 0)
    assert min(world.ok("GET", "/reminders/lunch")["done"]) >= "2027-01-12"
    before, again = stored(world), run_import(file)
    assert (again.counts("history"), again.summary["unanswered"], stored(world)) == (
        {"unchanged": 81},
        0,
        before,
    )


def test_the_example_gives_each_kind_of_answer(world, run_import):
    run_import(EXAMPLES / "doses.csv")
    ran = run_import(EXAMPLES / "history.csv")

    found = listed(world, "2026-12-01", "2026-12-31", "u-5001")
    assert (ran.code, ran.counts("history"), ran.counts("users")) == (0, {"added": 7}, {})
    assert [(each["label"][:3], each["state"], (each["answeredAt"] or "")[11:16]) for each in found] == [
        *[
            ("met", "done", "07:05"),
            ("met", "done", "20:40"),
            ("met", "done", "06:30"),
            ("met", "skipped", "18:55"),
        ],
        *[("met", "unanswered", ""), ("ram", "done", ""), ("met", "done", "19:01")],
        *[
            ("met", "unanswered", ""),
            ("ram", "unanswered", ""),
            ("par", "done", "13:15"),
            ("met", "unanswered", ""),
        ],
    ]
    assert {each["reason"] for each in found if each["state"] == "unanswered"} == {"before_import"}


@pytest.mark.usefixtures("twice_a_day")
@pytest.mark.parametrize("order", [[(0, 1, 2)], [(2, 1, 0)], [(0, 1), (2,)], [(2,), (1, 0)]])
def test_an_exact_match_takes_its_slot_first_in_any_order_of_rows_and_files(world, run_import, order):
    lines = ["2027-01-14,07:50,done,", "2027-01-14,21:00,done,", "2027-01-14,08:00,skipped,"]
    for file in order:
        assert run_import(rows(*(lines[n] for n in file))).code == 0
    assert states(world) == ["14 07:50 done+", "14 08:00 skipped", "14 20:00 done"]


@pytest.mark.usefixtures("twice_a_day")
def test_an_answer_at_another_time_never_takes_a_dose_that_is_still_to_come(world, run_import):
    world.run_until("07:55")
    for hour in ("08:30", "21:00"):
        assert run_import(rows("2027-01-15,07:50,done,", "2027-01-16,08:00,done,")).code == 0
        world.run_until(hour)
    world.run_until("2027-01-16T09:00")
    assert world.rung_at() == [at("08:00"), at("20:00")]
    assert states(world, last="2027-01-15") == [
        "15 07:50 done+",
        "15 08:00 unanswered",
        "15 20:00 unanswered",
    ]


@pytest.mark.usefixtures("twice_a_day")
@pytest.mark.parametrize("day", ["05", "14"])
def test_what_was_answered_or_undone_in_daybell_stays(world, run_import, day):
    world.ok("PUT", f"/reminders/lunch/skipped/2027-01-{day}/20:00")
    file = rows(f"2027-01-{day},07:45,done,", f"2027-01-{day},20:00,done,")
    assert run_import(file).counts("history") == {"added": 1, "kept": 1}
    world.ok("DELETE", f"/reminders/lunch/done/2027-01-{day}/08:00")

    assert run_import(file).counts("history") == {"kept": 2}
    assert states(world, last=f"2027-01-{day}") == [f"{day} 08:00 unanswered", f"{day} 20:00 skipped"]


def test_a_second_import_fills_the_dates_until_the_cutover_and_nothing_is_pursued(world, run_import):
    user = person(reminders=[lunch(followUp={"everyMinutes": 10, "times": 2}, escalateAfterMinutes=30)])
    run_import([user], *CUTOVER)
    run_import(rows("2027-01-12,12:00,done,", "2027-01-13,12:00,done,"))
    world.run_until("2027-01-17T11:00")
    assert states(world, "2027-01-14", "2027-01-16") == [
        "14 12:00 unanswered",
        "15 12:00 silenced",
        "16 12:00 silenced",
    ]

    ran = run_import(rows("2027-01-13,12:00,skipped,", "2027-01-14,12:00,done,", "2027-01-16,11:00,done,"))

    assert (ran.counts("history"), ran.summary["unanswered"]) == ({"added": 2, "updated": 1}, 1)
    world.run_until("2027-01-17T23:00")
    assert [each[9:] for each in states(world, last="2027-01-17")] == [
        *("done", "skipped", "done", "unanswered", "done", "silenced")
    ]
    assert world.pushes() == []


@pytest.mark.usefixtures("twice_a_day")
def test_an_edit_of_the_schedule_adds_no_doses_to_a_history_that_is_imported_again(world, run_import):
    file = rows("2027-01-10,08:00,done,", "2027-01-12,08:00,done,")
    run_import(file)
    before = states(world)
    world.ok("PATCH", "/reminders/lunch", {"schedule": {"times": ["09:00", "13:00", "21:00"]}})

    assert run_import(file).counts("history") == {"unchanged": 2}
    assert states(world) == before


def test_a_reminder_that_is_switched_off_has_nothing_unanswered_after_its_last_answer(world, run_import):
    run_import([person(reminders=[lunch(enabled=False, done=["2027-01-03", "2027-01-05"])])])
    assert states(world) == ["03 12:00 done", "04 12:00 unanswered", "05 12:00 done"]


def test_a_long_history_takes_several_requests_and_a_killed_import_is_completed(
    world, run_import, client, monkeypatch
):
    monkeypatch.setattr(batch, "Allowance", lambda: other_system.Allowance(1))
    monkeypatch.setattr(history_upload, "_PARTS", 1)
    run_import([person()])
    file = rows("2026-03-01,12:00,done,", "2026-09-01,11:00,done,", "2027-01-14,,done,")
    killed_at = client.requests + 5

    def kill():
        if client.requests == killed_at:
            raise KeyboardInterrupt

    client.fault = kill
    assert run_import(file).code != 0
    assert run_import(file).code == 0
    assert Counter(each["state"] for each in listed(world, "2026-01-01")) == {"done": 3, "unanswered": 317}


@pytest.mark.parametrize(
    "text",
    [
        "userId,label,date,status,takenAt\nu1,lunch,14/01/2027,Taken,12:05 PM\n",
        "User ID;Title;Taken at;State\nu1;Lunch;14.1.2027 12:05;done\n",
        "userId,label,slot,state,answeredAt\nu1,lunch,noon,done,2027-01-14 11:05:00 UTC\n",
        "userId,label,localDate,slot,state,answeredAt\nu1,lunch,2027-01-14 00:00:00,12:00:00,done,1799924700\n",
        '{"userId": "u1", "label": "lunch", "state": "done", "answeredAt": {"$date": "2027-01-14T11:05:00Z"}}',
        '{"user": "u1", "history": [{"label": "lunch", "date": "2027-01-14", "state": "done", "takenAt": "12:05"}]}',
    ],
)
def test_dates_and_times_are_read_as_people_write_them(world, run_import, text):
    run_import([person(timezone="Europe/Madrid")])
    assert run_import(text).counts("history") == {"added": 1}
    assert [(each["slot"], each["answeredAt"]) for each in listed(world)] == [
        ("12:00", "2027-01-14T11:05:00Z")
    ]


def test_history_may_come_before_its_reminder_or_joined_with_it_and_a_dry_run_stores_none(world, run_import):
    file = (
        "userId,timezone,label,title,times,dose,localDate,slot,state\n"
        "u1,,pill,,,3 mg,2027-01-14,08:00,done\n"
        "u1,UTC,pill,Pill,08:00,5 mg,,,\n"
        "u2,UTC,pill,Pill,09:00,,2027-01-13,09:00,missed\n"
        "u2,UTC,pill,Pill,09:00,,2027-01-14,09:00,done\n"
        "u2,,other,,,,2027-01-14,09:00,done\n"
    )
    dry = run_import(file, "--dry-run")
    assert stored(world) == ([], [])
    real = run_import(file)

    for ran in (dry, real):
        assert (ran.counts("history"), list(ran.causes)) == ({"added": 3, "rejected": 1}, [6])
    assert ([each["dose"] for each in listed(world)], world.ok("GET", "/reminders/pill")["dose"]) == (
        ["3 mg"],
        "5 mg",
    )
    assert [each["state"] for each in listed(world, user="u2")] == ["unanswered", "done"]


@pytest.mark.usefixtures("twice_a_day")
def test_a_dry_run_of_a_stored_users_history_writes_nothing(world, run_import):
    before = stored(world)
    assert run_import(rows("2027-01-14,08:00,done,"), "--dry-run").counts("history") == {"added": 1}
    assert stored(world) == before


@pytest.mark.usefixtures("twice_a_day")
def test_bad_rows_are_rejected_with_their_cause_and_old_ones_are_reported(world, run_import):
    bad = {
        "2027-02-30,08:00,done,": "localDate: the calendar has no such day",
        "2027-01-10,8,done,": "slot: an hour alone",
        "2027-01-10,08:00,no,": "state: write done, skipped or unanswered",
        "2027-01-10,08:00,,": "state: missing",
        ",08:00,done,": "localDate: missing",
        "2027-01-11,08:00,done,2027-02-01 08:00": "answeredAt: it can't be in the future",
        "2027-01-12,08:00,done,": "state: another row gives this dose another state",
        "2027-01-12,08:00,skipped,": "state: another row",
        "2027-01-16,09:00,done,": "slot: it lies ahead",
    }
    ran = run_import(
        rows(*bad, "2020-01-01,08:00,done,", "2027-01-14,08:00,done,") + "nobody,lunch,2027-01-14,,done,\n"
    )

    causes = [*bad.values(), "userId: Daybell has no such user"]
    assert [found[: len(cause)] for found, cause in zip(ran.causes.values(), causes, strict=True)] == causes
    assert (ran.code, ran.counts("history"), ran.summary["expired"]) == (1, {"added": 1, "rejected": 10}, 1)
    with Path(ran.summary["rejectsFile"]).open(encoding="utf-8-sig") as file:
        assert [",".join(cells[4:]) for cells in csv.reader(file)][1:-1] == list(bad)
    assert world.collection("Log").distinct("userId") == ["u1"]


@pytest.mark.usefixtures("twice_a_day")
@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["2027-01-13,,done,", "2027-01-13,,missed,"], "state: another row gives this dose another state"),
        (["2027-12-01,08:00,done,"], "localDate: it is over two days ahead, and can't be done yet"),
        (["2027-01-13,08:00,done,1970-01-01 00:00"], "answeredAt: it is over 30 days before the dose"),
    ],
)
def test_an_answer_that_cannot_be_true_is_rejected(world, run_import, lines, cause):
    assert (list(run_import(rows(*lines)).causes.values()), states(world)) == ([cause] * len(lines), [])


@pytest.mark.parametrize("last", ["state", "taken"])
def test_a_column_named_time_in_a_history_never_becomes_the_schedule(run_import, last):
    ran = run_import(f"userId,label,title,date,time,{last}\nu1,lunch,Lunch,2027-01-14,07:42,yes\n")
    assert (ran.code, "--column time=slot" in ran.err) == (2, True)


def test_a_time_beside_a_date_is_the_schedule_once_the_command_says_so(run_import):
    file = "userId,timezone,label,title,date,time\nu1,UTC,lunch,Lunch,2027-01-14,12:00\n"
    ran = run_import(file, "--column", "time=times")
    assert (ran.code, ran.counts("reminders"), ran.counts("history")) == (0, {"added": 1}, {})


@pytest.mark.usefixtures("twice_a_day")
@pytest.mark.parametrize(("name", "value"), [("Due time", "0800"), ("Hora", "8:00"), ("Round", "Morning")])
def test_a_dose_whose_time_is_not_read_does_not_answer_its_whole_date(world, run_import, name, value):
    file = f"userId,label,date,{name},status,nurse\nu1,lunch,2027-01-14,{value},taken,Kim\n"
    ran = run_import(file)
    assert (ran.code, f'"{name}" may say which dose' in ran.err, states(world)) == (2, True, [])
    assert run_import(file, "--ignore", name).counts("history") == {"added": 1}


@pytest.mark.usefixtures("twice_a_day")
def test_a_later_file_that_calls_an_answered_dose_missed_is_told_that_the_answer_stays(world, run_import):
    run_import(rows("2027-01-14,08:00,done,"))
    ran = run_import(rows("2027-01-14,08:00,missed,", "2027-01-14,20:00,missed,"))
    assert ran.counts("history") == {"kept": 1, "unchanged": 1}
    assert states(world) == ["14 08:00 done", "14 20:00 unanswered"]


def test_a_status_beside_a_schedule_still_stops_the_import(run_import):
    ran = run_import("userId,timezone,label,title,times,date,status\nu1,UTC,a,A,12:00,2027-01-14,completed\n")
    assert (ran.code, '"status" may decide what rings' in ran.err) == (2, True)


def test_a_follower_of_a_default_has_its_history_up_to_the_import(world, run_import):
    world.admin("PUT", "/defaults/lunch", {"title": "Lunch", "schedule": {"times": ["12:00"]}})
    world.clock.sleep_until(at("2027-01-19T13:00"))
    file = (
        "userId,timezone,label,localDate,state\nu1,UTC,lunch,2027-01-14,done\nu1,UTC,lunch,2027-01-17,done\n"
    )
    assert (
        run_import(file, "--dry-run").counts("history") == run_import(file).counts("history") == {"added": 2}
    )
    assert [each[9:] for each in states(world, last="2027-01-19")] == ["done", "unanswered", "unanswered"] * 2


@pytest.mark.parametrize(
    ("schedule", "row", "expected"),
    [
        ({"times": ["00:30"], "dayStartsAt": "04:00"}, ",,done,2027-01-14 00:50", "13 00:30 done"),
        ({"times": ["23:30"]}, "2027-01-13,23:30,done,00:10", "13 23:30 done"),
        ({"times": ["23:30"]}, ",,done,2027-01-14 00:10", "13 23:30 done"),
        ({"times": ["08:00"]}, ",,done,2027-01-13 23:00", "13 08:00 done"),
        (
            {"intervalMinutes": 1440, "startAt": "2027-01-01T09:00+02:00"},
            "2027-01-13,07:05,done,",
            "13 09:00 done",
        ),
        ({"asNeeded": True}, ",,done,2027-01-13 15:07:31", "13 15:07 done+"),
    ],
)
def test_each_kind_of_schedule_gets_its_answer(world, run_import, schedule, row, expected):
    run_import([person(reminders=[lunch(schedule=schedule)])])
    assert [run_import(rows(row)).counts("history") for _ in range(2)] == [{"added": 1}, {"unchanged": 1}]
    assert states(world, last="2027-01-13") == [expected]
    assert all(
        (each["answeredAt"] or "9") > each["scheduledAt"] or each["extra"] for each in listed(world)[:1]
    )


def test_a_date_beside_a_reminder_is_no_history(run_import):
    ran = run_import("userId,timezone,label,title,times,date\nu1,UTC,lunch,Lunch,12:00,2027-01-14\n")
    assert (ran.code, ran.counts("history"), ran.summary["ignoredColumns"]) == (0, {}, ["date"])


@pytest.mark.usefixtures("twice_a_day")
def test_an_erased_users_history_stays_out_also_after_they_have_signed_up_again(world, run_import):
    world.ok("DELETE", "")
    world.register()
    world.remind("08:00")
    assert run_import(rows("2027-01-10,08:00,done,")).counts("history") == {"erased": 1}
    assert stored(world)[0] == []


@pytest.mark.usefixtures("twice_a_day")
@pytest.mark.parametrize(("act", "expected"), [(erase, []), (skip, ["05 08:00 skipped", "05 20:00 done"])])
def test_an_erasure_or_an_answer_during_the_import_wins(world, monkeypatch, act, expected):
    logs, raced = world.services.db.day_logs, []
    copy_answers, label = logs.copy_answers, {"userId": "u1", "label": "lunch"}

    def race_and_copy(*arguments, **options):
        if not raced:
            raced.append(act)
            act(world.new_invocation())
        copy_answers(*arguments, **options)

    monkeypatch.setattr(logs, "copy_answers", race_and_copy)
    answers = [{"localDate": "2027-01-05", "slot": slot, "state": "done"} for slot in ("08:00", "20:00")]
    world.admin("POST", "/import/history", {"entries": [label | {"answers": answers}]})

    assert (len(raced), states(world, last="2027-01-05")) == (1, expected)
    assert bool(stored(world)[0]) == bool(expected)
