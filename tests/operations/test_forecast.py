from collections import Counter
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from daybell.cli.client import ApiClient
from daybell.operations.forecast import count_pushes
from daybell.operations.forecast.predict_lateness import MINUTE, Load, predict_lateness
from daybell.operations.forecast.sum_pages import build_forecast
from tests.operations.drugs import take_together
from tests.world import at

ONE_A_SECOND = {"rate_limit": 1, "reserved_rate": 0}


def by_minute(minutes):
    return {datetime.fromisoformat(found["minute"]): found["pushes"] for found in minutes}


def load(minute, pushes, *, urgent=False, limit=60):
    return Load(minute=at(minute), urgent=urgent, late_limit_minutes=limit, pushes=pushes)


def create_peak(world, **fields):
    """Makes 80 pushes due at 00:10."""
    for device in range(10):
        world.register(device=f"d{device}")
    for label in range(8):
        world.remind("00:10", label=f"r{label}", **fields)


def test_each_minutes_count_is_what_is_then_really_sent_on_a_day_when_clocks_change(make_world, daybell):
    world = make_world(start="2027-03-13T18:00")
    world.register("gap", zone="America/New_York")
    world.remind("02:30", "03:30", "09:00", user="gap")
    for device in "phone", "tablet":
        world.register("quiet", device, zone="Asia/Kathmandu")
    world.patch("quiet", quietHours={"from": "22:00", "to": "07:00"})
    world.remind("06:00", "08:00", user="quiet")
    world.remind("06:00", user="quiet", label="pill", category="safety")
    world.crowd(5, "09:00", "12:00")
    world.patch("u0", dailyCap=1)
    world.patch("u1", categories={"meal": False})
    world.patch("u2", sendFrom="2027-03-14T10:00:00Z")
    world.ok("DELETE", "/devices/d1", user="u3")
    world.ok("PUT", "/reminders/lunch/done/2027-03-14/12:00", user="u4")
    world.register("regimens", zone="America/New_York")
    since = {"times": ["02:30"], "startDate": "2027-03-12"}
    for label, fields in {
        "interval": {"schedule": {"intervalMinutes": 480, "startAt": "2027-03-13T20:00"}},
        "rule": {"schedule": since | {"rrule": "FREQ=MONTHLY;BYDAY=2SU"}},
        "off": {"schedule": since | {"cycle": {"daysOn": 2, "daysOff": 1}}},
        "sunday": {"schedule": since | {"weekdayTimes": {"sun": ["10:00"]}}},
        "paused": {"schedule": since, "pause": {"until": "2027-03-14"}},
    }.items():
        world.remind(user="regimens", label=label, **fields)

    ran = daybell(world, "forecast", "--json")
    world.run_until("2027-03-14T17:59:59")

    assert ran.code == 0
    assert by_minute(ran.json["minutes"]) == Counter(world.rung_at())
    assert ran.json["pushes"] == len(world.pushes()) == 14


def test_the_last_push_of_the_peak_is_as_late_as_forecast(make_world, daybell):
    world = make_world(**ONE_A_SECOND)
    create_peak(world)

    [worst] = daybell(world, "forecast", "--json").json["worst"]
    world.run_until("00:14")

    late = world.sandbox.accepted[-1].at - at("00:10")
    assert worst["pushes"] == len(world.pushes()) == 80
    assert worst["lateSeconds"] == pytest.approx(late.total_seconds(), abs=1.5)


def test_as_many_pass_their_late_limit_as_forecast(make_world, daybell):
    world = make_world(**ONE_A_SECOND)
    create_peak(world, lateLimitMinutes=1)

    ran, text = daybell(world, "forecast", "--json"), daybell(world, "forecast").text
    world.run_until("00:14")

    assert ran.code == 1
    assert ran.json["missed"] == pytest.approx(world.outcomes().count(("is_missed", "too_late")), abs=1)
    assert "The last push of Fri 00:10 will be about 60 s late." in text
    assert "21 would pass their late limit" in text


def test_the_chart_has_a_bar_at_each_minute_in_the_zone_asked_for(world, daybell):
    world.crowd(2, "09:00")
    world.remind("09:10", label="walk")

    ran = daybell(world, "forecast", "--zone", "Asia/Kathmandu")

    assert ran.text.startswith("3 pushes in the next 24 hours, for 2 users.")
    assert f"  05:00 {' ' * 45}{'·' * 15}        0\n" in ran.out
    assert f"  14:00 {'·' * 45}█{'·' * 9}▄{'·' * 4}        3\n" in ran.out
    assert "No push will wait as much as a second" in ran.text


def test_an_empty_database_has_no_chart(world, daybell):
    assert daybell(world, "forecast").text == "0 pushes in the next 24 hours, for 0 users."


def test_an_unknown_zone_is_refused(world, daybell):
    ran = daybell(world, "forecast", "--zone", "Mars/Olympus")

    assert (ran.code, ran.out) == (2, "")
    assert "--zone: " in ran.err


@pytest.mark.parametrize(("page_size", "max_loads"), [(2, 100), (3, 100), (100, 0)])
def test_every_user_counts_once_however_the_pages_fall(world, serve, monkeypatch, page_size, max_loads):
    monkeypatch.setattr(count_pushes, "_MAX_LOADS_PER_PAGE", max_loads)
    world.crowd(5, "09:00")
    world.collection("User").update_one({"_id": "u2"}, {"$set": {"timezone": "Nowhere"}})

    result = build_forecast(ApiClient(serve(world)), None, page_size)

    assert (result.users_read, result.unreadable, result.pushes) == (5, 1, 4)


def test_a_sample_is_scaled_up_and_called_an_estimate(world, daybell):
    world.crowd(4, "09:00")

    assert daybell(world, "forecast", "--sample", "2").text.startswith("About 4 pushes")
    assert daybell(world, "forecast", "--sample", "4").text.startswith("4 pushes")


def test_a_backlog_delays_the_next_minute_but_not_what_is_urgent():
    loads = [load("09:00", 1800), load("09:01", 100), load("09:02", 10, urgent=True)]

    assert [minute.late_seconds for minute in predict_lateness(loads, 10)] == [181, 131, 1]


def late_and_missed(*loads):
    return [(minute.late_seconds, minute.missed) for minute in predict_lateness(loads, 10)]


@pytest.mark.parametrize(("limit", "late"), [(15, 10), (16, 70), (60, 550)])
def test_a_push_overtakes_a_backlog_once_15_minutes_are_left_of_its_late_limit(limit, late):
    assert late_and_missed(load("09:00", 6000), load("09:01", 100, limit=limit))[1] == (late, 0)


@pytest.mark.parametrize("urgent", [False, True])
def test_the_nearest_late_limit_goes_first_though_it_is_newer(urgent):
    older, newer = load("09:00", 1800, limit=10, urgent=urgent), load("09:01", 600, limit=1, urgent=urgent)

    assert late_and_missed(older, newer) == [(240, 0), (60, 0)]


def test_a_short_late_limit_goes_first_within_its_minute():
    assert late_and_missed(load("09:00", 6000), load("09:00", 600, limit=1)) == [(660, 0)]


def test_urgent_pushes_go_first_even_if_others_then_pass_their_late_limit():
    expiring, urgent = load("09:00", 1000, limit=2), load("09:01", 600, urgent=True)

    assert late_and_missed(expiring, urgent) == [(60, 400), (60, 0)]


def test_the_rest_go_oldest_first_whatever_their_late_limits():
    assert late_and_missed(load("09:00", 1200, limit=720), load("09:01", 600, limit=30)) == [
        (120, 0),
        (120, 0),
    ]


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 3000), st.booleans(), st.integers(1, 20))))
def test_nothing_is_forecast_to_go_out_past_its_limit_or_above_the_rate(drawn):
    start = at("09:00")
    loads = [
        Load(minute=start + offset * MINUTE, pushes=pushes, urgent=urgent, late_limit_minutes=limit)
        for offset, pushes, urgent, limit in drawn
    ]

    minutes = predict_lateness(loads, 10)

    end = max((m.minute + timedelta(seconds=m.late_seconds) for m in minutes), default=start)
    assert sum(m.pushes for m in minutes) == sum(found.pushes for found in loads)
    assert sum(m.pushes - m.missed - 1 for m in minutes) <= 10 * (end - start).total_seconds()
    for minute in minutes:
        limits = [found.late_limit_minutes for found in loads if found.minute == minute.minute]
        assert minute.late_seconds <= 60 * max(limits)


def test_notifications_are_counted_and_so_is_what_follows_if_nobody_answers(loop, daybell):
    loop.register(device="d2")
    loop.patch(quietHours={"from": "22:00", "to": "06:00"})
    loop.pill("08:00", "08:25", "21:45", every=10, escalate=60, category="meal")
    for id_, when in (
        ("soon", "2027-01-15T12:00"),
        ("quiet", "2027-01-15T23:00"),
        ("far", "2027-02-01T12:00"),
    ):
        loop.backend("PUT", f"/notifications/{id_}", {"title": "Hello", "at": f"{when}Z"})

    forecast = daybell(loop, "forecast", "--json").json
    assert "they would lead to 12 follow-ups and 3 escalations." in daybell(loop, "forecast").text
    loop.run_until("2027-01-16T07:00")

    kinds = Counter(each[6:] for each in loop.heard())
    assert forecast["pushes"] == kinds["reminder"] + kinds["notification"] == 10
    assert forecast["ifUnanswered"] == {"followUps": kinds["follow_up"], "escalations": len(loop.events())}


def test_a_group_is_one_push_and_so_is_each_of_its_follow_ups(world, daybell):
    world.register()
    take_together(world, "08:00", followUp={"everyMinutes": 10, "times": 2})
    world.ok("PATCH", "/reminders/warfarin", {"followUp": {"everyMinutes": 20, "times": 2}})
    world.remind("08:00", group="pills")  # Another category has a push of its own.
    for label, schedule in {
        "course": {"times": ["09:00", "10:00", "11:00"], "startAt": "2027-01-15T09:30", "count": 1},
        "bed": {"times": ["00:30"], "dayStartsAt": "04:00", "weekdays": ["thu"]},
        "dated": {"dateTimes": {"2027-01-15": ["05:41"]}},
        "pain": {"asNeeded": True},
    }.items():
        world.remind(label=label, schedule=schedule)

    forecast = daybell(world, "forecast", "--json").json
    world.run_until("11:01")

    kinds = [push["data"]["daybell"]["kind"] for push in world.pushes()]
    first = Counter(minute for minute, kind in zip(world.rung_at(), kinds, strict=True) if kind == "reminder")
    assert by_minute(forecast["minutes"]) == first
    assert forecast["pushes"] == 5
    assert forecast["ifUnanswered"]["followUps"] == kinds.count("follow_up") == 3


def test_a_dry_run_counts_a_groups_push_once_and_not_again_among_the_others(world):
    template = {"en": {"wordings": [{"title": "Take $dose"}]}}
    world.admin("PUT", "/templates/take", template)
    world.register()
    take_together(world, "08:00")
    for label in "aspirin", "ramipril":
        world.ok("PATCH", f"/reminders/{label}", {"title": None, "template": "take"})

    page = world.admin("POST", "/templates/take/preview", template)
    default = world.admin(
        "POST", "/defaults/pills/preview", {"title": "Pills", "schedule": {"times": ["09:00"]}}
    )
    unscheduled = world.admin(
        "POST", "/defaults/pain/preview", {"title": "Pain", "schedule": {"asNeeded": True}}
    )

    assert (by_minute(page["ownLoads"]), page["loads"]) == ({at("08:00"): 1}, [])
    assert (default["reach"], unscheduled["reach"]) == ({"own_group": 1}, {"as_needed": 1})
