"""A user's adherence, and the list of those below a rate."""

from datetime import timedelta

import pytest

from daybell.adapters.mongo.day_logs import DayLogStore
from daybell.domain.errors import UnavailableError
from tests.loop import TODAY, Loop
from tests.reports.reading import adherence, count_at, nonzero, rows


def test_each_occurrence_has_one_place_before_and_after_it_is_archived(loop):
    loop.pill(
        schedule={"times": ["08:00", "09:00", "10:00", "11:00", "20:00"], "endDate": TODAY},
    )
    loop.remind("12:30", schedule={"times": ["12:30"], "endDate": TODAY})
    loop.run_until("11:30")
    loop.answer("08:00", at=f"{TODAY}T09:00:00Z")
    loop.answer("09:00", at=f"{TODAY}T10:00:01Z")
    loop.answer("10:00", "skipped")
    loop.answer("11:15")
    loop.answer("20:00")
    assert nonzero(adherence(loop)) == {
        "due": 4,
        "done": 2,
        "late": 1,
        "skipped": 1,
        "unanswered": 1,
        "extra": 1,
    }

    loop.patch(categories={"meal": False})
    loop.ok("PATCH", "/reminders/pill", {"lateLimitMinutes": 600})
    loop.run_until("23:00")
    recent = adherence(loop)
    count_at(loop, "2027-01-19T00:00")

    assert adherence(loop) == recent
    assert (recent["due"], recent["rate"], recent["late"]) == (6, 0.5, 1)
    assert nonzero(recent["labels"]["lunch"]) == {"due": 1, "silenced": 1}
    for query in ("&label=pill", "&category=Safety"):
        assert adherence(loop, query)["labels"] == {"pill": recent["labels"]["pill"]}
    assert adherence(loop, "&label=pill&category=meal")["rate"] is None


PAUSE = {"pause": {"from": TODAY}}


@pytest.mark.parametrize("has_device", [True, False])
@pytest.mark.parametrize(
    ("of_the_user", "of_the_reminder", "place"),
    [
        ({"enabled": False}, {}, "silenced"),
        ({"quietHours": {"from": "12:00", "to": "13:00"}}, {}, "silenced"),
        ({}, {"enabled": False}, "paused"),
        ({"enabled": False}, {"enabled": False}, "paused"),
        ({"enabled": False}, PAUSE, "paused"),
        (PAUSE, {}, "paused"),
        ({"sendFrom": "2027-02-01T00:00:00Z", "categories": {"meal": False}}, {}, "paused"),
    ],
)
def test_what_a_user_switches_off_is_due_unless_it_was_paused_anyway(
    make_world, has_device, of_the_user, of_the_reminder, place
):
    loop = make_world(Loop)
    loop.register() if has_device else loop.patch(timezone="UTC")
    loop.patch(**of_the_user)
    loop.remind("12:30", **of_the_reminder)
    loop.run_until("13:00")
    loop.patch(enabled=True, categories={"meal": True}, quietHours=None, pause=None, sendFrom=None)
    loop.ok("DELETE", "/reminders/lunch")

    assert nonzero(adherence(loop)) == {place: 1} | ({"due": 1} if place == "silenced" else {})


def test_a_silenced_dose_is_kept_as_long_as_an_answer_and_a_silenced_lunch_is_not(make_world):
    loop = make_world(Loop, retention_days=5, answer_retention_days=9)
    loop.register()
    loop.patch(enabled=False)
    loop.pill(schedule={"at": f"{TODAY}T08:00"})
    loop.remind(schedule={"at": f"{TODAY}T08:00"})
    kept = []
    for when in ("2027-01-20T08:00", "2027-01-20T08:01", "2027-01-24T08:00", "2027-01-24T08:01"):
        count_at(loop, when)
        loop.collection("Message").delete_many({})
        assert loop.shown("label") == list(adherence(loop)["labels"])
        kept.append(loop.shown("label"))

    assert kept == [["lunch", "pill"], ["pill"], ["pill"], []]


def test_a_late_answer_whose_copy_fails_shows_at_once_and_reaches_the_totals(loop, monkeypatch):
    loop.pill(schedule={"at": f"{TODAY}T08:00"})
    loop.remind(schedule={"asNeeded": True})
    count_at(loop, "2027-01-25T00:00")
    failed = []

    def fail(_store, _user_id, answers):
        if answers:
            failed.append(answers)
            raise UnavailableError("MongoDB")

    with monkeypatch.context() as patched:
        patched.setattr(DayLogStore, "copy_answers", fail)
        loop.answer()
        loop.answer("15:00", day="2027-01-16", label="lunch")

    assert failed
    assert nonzero(adherence(loop)) == {"due": 1, "done": 1, "late": 1, "extra": 1}
    count_at(loop, "2027-01-25T00:05")
    assert rows(loop) == {"own safety": {"due": 1, "rang": 1, "done": 1}}


def test_a_user_who_could_not_be_read_at_the_count_keeps_their_backdated_pause(loop):
    loop.pill(schedule={"at": f"{TODAY}T08:00"})
    loop.run_until("12:00")
    loop.patch(pause={"from": TODAY, "includeUrgent": True})
    count_at(loop, "2027-01-17T12:00")
    for enabled, when in (("perhaps", "2027-01-18T00:00"), (True, "2027-01-18T00:05")):
        loop.collection("User").update_one({"_id": "u1"}, {"$set": {"enabled": enabled}})
        count_at(loop, when)

    assert nonzero(adherence(loop)) == {"paused": 1}


def test_doses_that_nobody_planned_in_a_long_outage_are_due(loop):
    loop.pill()
    loop.simulation.stopped.add("creator")
    count_at(loop, "2027-01-22T12:00")

    assert nonzero(adherence(loop)) == {"due": 8, "unanswered": 8}


def test_the_last_slot_of_a_date_on_earth_is_due_although_it_is_planned_after_its_date_was_archived(loop):
    loop.register(zone="Pacific/Pago_Pago")
    loop.pill(schedule={"times": ["11:00"], "dayStartsAt": "12:00", "startDate": TODAY, "endDate": TODAY})
    loop.simulation.stopped.add("creator")
    count_at(loop, "2027-01-17T18:00")  # It was due 20 hours ago.
    loop.simulation.stopped.clear()
    count_at(loop, "2027-01-17T19:00")

    assert nonzero(adherence(loop)) == {"due": 1, "unanswered": 1}
    assert rows(loop) == {"own safety": {"due": 1, "too_late": 1}}


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("from=2027-01-15&to=2027-01-14", "to is before from"),
        ("from=2026-01-01&to=2027-02-06", "to is at most 400 days after from"),
    ],
)
@pytest.mark.parametrize("path", ["/v1/users/u1/adherence", "/v1/admin/report"])
def test_a_span_that_is_reversed_or_too_long_is_refused(loop, path, query, cause):
    status, problem = loop.call("GET", f"{path}?{query}")

    assert (status, problem["errors"][0]["detail"]) == (422, cause)


@pytest.mark.parametrize("query", ["below=80", "below=nan", "days=0", "days=401", "category=safty"])
def test_a_list_that_would_wrongly_be_empty_or_full_is_refused(loop, query):
    assert loop.call("GET", f"/v1/admin/adherence?{query}").status == 422


def below(world, query):
    pages, cursor = [], ""
    while cursor is not None:
        pages.append(world.admin("GET", f"/adherence?{query}&cursor={cursor}"))
        cursor = pages[-1]["cursor"]
    return pages


def test_the_users_below_a_rate_come_in_pages(loop):
    for number in range(6):
        loop.register(f"u{number}")
        loop.remind("08:00", user=f"u{number}", category="safety" if number else "meal")
    loop.register("idle")
    count_at(loop, "2027-01-19T09:00")
    for number in range(6):
        for day in range(15, 15 + number):
            loop.ok("PUT", f"/reminders/lunch/done/2027-01-{day}", user=f"u{number}")
    loop.collection("User").update_one({"_id": "u2"}, {"$set": {"enabled": "perhaps"}})
    loop.collection("User").update_one({"_id": "u5"}, {"$set": {"reminders.0.schedule": 7}})

    pages = below(loop, "below=0.8&days=5&category=safety&limit=3")

    assert [each["examined"] for each in pages] == [3, 3, 1]
    assert [user_id for page in pages for user_id in page["unreadable"]] == ["u2", "u5"]
    found = {each.pop("userId"): each for page in pages for each in page["items"]}
    assert {user_id: each["rate"] for user_id, each in found.items()} == {"u1": 0.2, "u3": 0.6}
    assert found["u3"].items() < adherence(loop, last="2027-01-19", user="u3").items()
    [page] = below(loop, "below=1&days=1")
    assert [each["userId"] for each in page["items"]] == ["u0", "u1", "u3", "u4"]


def test_a_slow_page_ends_early_and_the_next_goes_on(loop, monkeypatch):
    for number in range(4):
        loop.patch(f"u{number}", timezone="UTC")
        for label in "abc":
            loop.remind(*(f"{hour:02}:00" for hour in range(24)), user=f"u{number}", label=label)
    loop.clock.sleep_until(loop.clock.now() + timedelta(hours=1))
    progress = loop.services.db.archive_progress
    real = progress.get
    monkeypatch.setattr(
        progress, "get", lambda: loop.clock.sleep_until(loop.clock.now() + timedelta(seconds=6)) or real()
    )

    pages = below(loop, "days=400")

    assert [[each["userId"] for each in page["items"]] for page in pages] == [["u0"], ["u1"], ["u2"], ["u3"]]
