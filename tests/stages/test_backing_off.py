"""Backing off, through the API and the pipeline. tests/domain/rules/test_back_off.py has the rule."""

from datetime import date, timedelta

import pytest

from daybell.domain.occurrences.ids import OccurrenceId
from daybell.domain.occurrences.meanings import Ending
from daybell.domain.occurrences.outcome import OccurrenceOutcome
from tests.profiler import profiled
from tests.world import at, token

AT_ONCE = {"afterDays": 1, "everyDays": 3}


def live_through(world, *days):
    """Runs only the minutes around noon of these days of January."""
    for day in days:
        world.clock.sleep_until(at(f"2027-01-{day}T11:55"))
        for stage in ("creator", "receipts"):
            world.simulation.run(stage)
        world.run_until(f"2027-01-{day}T12:11")


def days_rung(world):
    return [instant.day for instant in world.rung_at()]


def next_days(world):
    return [int(instant[8:10]) for instant in world.ok("GET", "/reminders/lunch")["next"]]


def lunch(world, back_off=AT_ONCE, **fields):
    world.register()
    return world.remind("12:00", backOff=back_off, **fields)


def test_an_ignored_reminder_rings_as_predicted_on_every_device_though_its_messages_expire(world):
    world.register(device="d2")
    lunch(world, {"afterDays": 3, "everyDays": 6})
    listed = world.ok("GET", "/occurrences?from=2027-01-15&to=2027-01-24")["items"]
    assert next_days(world) == [15, 16, 17, 23, 29]

    for day in range(15, 25):
        live_through(world, day)
        world.collection("Message").delete_many({"scheduledAt": {"$lt": world.clock.now() - timedelta(4)}})

    assert days_rung(world) == [15, 15, 16, 16, 17, 17, 23, 23]
    assert [each["reason"] for each in listed] == [*[None] * 3, *["backed_off"] * 5, None, "backed_off"]
    assert next_days(world)[0] == 29
    world.ok("DELETE", "")
    assert world.collection("Log").find_one() is None


def test_a_backed_off_occurrence_is_silenced_not_followed_up_and_leaves_its_place_under_the_cap(world):
    lunch(world, followUp={"everyMinutes": 5, "times": 1}, escalateAfterMinutes=5)
    world.remind("12:01", label="water", title="Water")
    world.patch(dailyCap=1)

    live_through(world, 15, 16)

    assert [push["title"] for push in world.pushes()] == ["Lunch time", "Lunch time", "Water"]
    [today] = world.ok("GET", "/occurrences?from=2027-01-16&to=2027-01-16&label=lunch")["items"]
    assert (today["state"], today["reason"]) == ("silenced", "backed_off")
    assert "escalation" not in world.collection("Watch").find_one({"localDate": "2027-01-16"})


def test_it_is_not_escalated_after_the_last_device_has_gone(world):
    lunch(world, escalateAfterMinutes=5)
    live_through(world, 15)
    world.ok("DELETE", "/devices/d1")

    live_through(world, 16)

    watch = world.collection("Watch").find_one({"localDate": "2027-01-16"})
    assert (watch["outcome"]["reason"], watch.get("escalation")) == ("backed_off", None)


@pytest.mark.parametrize(
    "requests",
    [
        [("PUT", "/reminders/lunch/done/2027-01-16")],
        [("PUT", "/reminders/lunch/skipped/2027-01-02")],
        [("PUT", "/reminders/lunch/done/2027-01-15"), ("DELETE", "/reminders/lunch/done/2027-01-15")],
        [("POST", "/messages/{reminder}/opened")],
        [("POST", "/messages/{follow_up}/opened")],
        [("POST", "/messages/{reminder}/snooze", {"minutes": 5})],
    ],
)
def test_an_answer_a_tap_or_a_snooze_ends_it_at_once(world, requests):
    lunch(world, followUp={"everyMinutes": 5, "times": 1})
    live_through(world, 15)
    ids = {each["kind"]: each["id"] for each in world.messages()}
    live_through(world, 16)
    assert next_days(world)[:2] == [18, 21]

    for method, path, *body in requests:
        world.ok(method, path.format(**ids), *body)

    assert next_days(world)[:2] == [17, 20]
    live_through(world, 17)
    assert 17 in days_rung(world)


def test_a_repeated_tap_or_answer_and_an_undo_do_not_end_it_again(world):
    lunch(world)
    live_through(world, 15)
    requests = [
        ("POST", f"/messages/{world.messages()[0]['id']}/opened"),
        ("PUT", "/reminders/lunch/done/2027-01-15"),
    ]
    for request in requests:
        world.ok(*request)
    live_through(world, 16)

    for request in [*requests, ("DELETE", "/reminders/lunch/done/2027-01-15")]:
        world.ok(*request)

    assert next_days(world)[0] == 19


def test_a_push_that_was_not_delivered_is_not_an_ignored_one(world):
    lunch(world)
    world.sandbox.fail_receipt(token("u1-d1"), "ProviderError")

    live_through(world, 15, 16)

    assert days_rung(world) == [15, 16]


def test_a_flight_keeps_the_count_and_the_local_dates(world):
    lunch(world, {"afterDays": 1, "everyDays": 2})
    live_through(world, 15)

    world.patch(timezone="Pacific/Kiritimati")  # There it is already the 16th.

    assert world.ok("GET", "/reminders/lunch")["next"][0].startswith("2027-01-16T22:00")
    for day in (15, 16):
        world.clock.sleep_until(at(f"2027-01-{day}T21:55"))
        world.simulation.run("creator")
        world.run_until(f"2027-01-{day}T22:01")
    assert world.rung_at() == [at("12:00"), at("2027-01-16T22:00")]


def test_the_forecast_leaves_out_a_date_that_is_backed_off(world):
    lunch(world)
    loads = [world.call("GET", "/v1/admin/forecast").body["loads"]]
    live_through(world, 15)
    loads += [world.call("GET", "/v1/admin/forecast").body["loads"]]

    assert list(map(len, loads)) == [1, 0]


def test_a_group_costs_two_more_queries_and_an_answer_none(world):
    def operations(action):
        with profiled(world) as entries:
            action()
        return [each["op"] for each in entries if not each["ns"].endswith("Control")]

    world.crowd(5, "12:00")
    world.crowd(5, "12:02", label="water", backOff=AT_ONCE)
    world.clock.sleep_until(at("11:55"))
    world.simulation.run("creator")
    world.simulation.stopped |= {"creator", "receipts", "sweeper"}

    plain, backing_off = (operations(lambda end=end: world.run_until(end)) for end in ("12:01", "12:03"))
    answers = [
        operations(lambda label=label: world.ok("PUT", f"/reminders/{label}/done/2027-01-15"))
        for label in ("lunch", "water")
    ]

    assert len(world.pushes()) == 10
    assert sorted(backing_off) == sorted([*plain, "command", "query"])
    assert answers[0] == answers[1]


def test_a_ring_log_keeps_the_first_push_of_the_last_thirty_dates(world):
    logs, days = world.services.db.day_logs, [date(2027, 1, 1) + timedelta(number) for number in range(33)]
    for day in days:
        for slot in ("12:00", "08:00", "20:00"):
            outcome = OccurrenceOutcome(
                ending=Ending.RANG, scheduled_at=at(f"{day}T{slot}"), category="meal", can_back_off=True
            )
            logs.record_rings([("u1", OccurrenceId("lunch", day, slot), outcome)])

    [log] = logs.ring_logs([("u1", "lunch")])
    assert log.rang == {day: at(f"{day}T08:00") for day in days[3:]}


@pytest.mark.parametrize(
    ("patch", "pointer"),
    [
        ({"category": "safety"}, "/backOff"),
        ({"backOff": {"afterDays": 0}}, "/backOff/afterDays"),
        ({"backOff": {"afterDays": 31}}, "/backOff/afterDays"),
        ({"backOff": {"everyDays": 1}}, "/backOff/everyDays"),
        ({"backOff": {"everyDays": None}}, "/backOff/everyDays"),
        ({"backOff": {"days": 3}}, "/backOff/days"),
    ],
)
def test_a_bad_back_off_is_refused_and_stores_nothing(world, patch, pointer):
    before = lunch(world)

    status, problem = world.call("PATCH", "/v1/me/reminders/lunch", patch, user="u1")

    assert (status, problem["errors"][0]["pointer"]) == (422, pointer)
    assert world.ok("GET", "/reminders/lunch") == before


def test_a_patch_merges_it_and_null_removes_it(world):
    lunch(world)

    merged = world.ok("PATCH", "/reminders/lunch", {"backOff": {"afterDays": 7}})
    removed = world.ok("PATCH", "/reminders/lunch", {"backOff": None, "category": "safety"})

    assert (merged["backOff"], removed["backOff"]) == ({"afterDays": 7, "everyDays": 3}, None)


def test_in_a_category_that_has_become_urgent_it_rings_and_can_still_be_patched(world):
    lunch(world)
    live_through(world, 15)
    world.collection("User").update_one({}, {"$set": {"reminders.0.category": "safety"}})

    patched = world.ok("PATCH", "/reminders/lunch", {"title": "Eat"})
    live_through(world, 16)

    assert (patched["backOff"], days_rung(world)) == (AT_ONCE, [15, 16])
