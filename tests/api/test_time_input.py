"""Times, dates and zones in their various spellings, at each place where the API takes one."""

import pytest

from tests.world import token


def refusals(answer):
    assert answer.status == 422
    return [(error["pointer"], error["code"]) for error in answer.body["errors"]]


def put(world, **fields):
    body = {"title": "Lunch", "schedule": {"times": ["09:00"]}} | fields
    return world.call("PUT", "/v1/users/u1/reminders/lunch", body)


def test_a_schedule_is_stored_clean_and_in_order(world):
    times = ["9:05\N{NARROW NO-BREAK SPACE}PM", "21.05", "9:05", "09:05:00", "24:00"]
    schedule = {"times": times, "weekdays": ["Friday", "Monday", "MON"]}
    stored = put(world, schedule=schedule, timezone="Asia/Calcutta ").body
    assert stored["schedule"]["times"] == ["00:00", "09:05", "21:05"]
    assert (stored["schedule"]["weekdays"], stored["timezone"]) == (["mon", "fri"], "Asia/Calcutta")


@pytest.mark.parametrize("unreadable", ["Etc/Unknown", "", None, "EST"])
def test_a_phone_that_cannot_tell_its_zone_is_registered_and_the_last_good_zone_stays(world, unreadable):
    world.register(zone="Europe/Kiev", locale="es_MX")
    world.register(zone=unreadable, locale="und", token=token("new"))
    user = world.ok("GET", "")
    assert (user["timezone"], user["locale"]) == ("Europe/Kiev", "es-MX")
    assert world.collection("Token").distinct("token", {"active": True}) == [token("new")]


def test_utc_is_never_assumed(world):
    world.register(zone="Etc/Unknown")
    assert refusals(put(world)) == [("/timezone", "no_zone")]


@pytest.mark.parametrize(
    ("zone", "code"),
    [
        ("IST", "ambiguous_zone"),
        ("EST", "ambiguous_zone"),
        ("America", "ambiguous_zone"),
        ("localtime", "unknown_zone"),
        ("Factory", "unknown_zone"),
    ],
)
def test_a_zone_that_is_no_place_is_refused_on_a_user_and_on_a_reminder(world, zone, code):
    assert refusals(world.call("PATCH", "/v1/users/u1", {"timezone": zone})) == [("/timezone", code)]
    assert refusals(put(world, timezone=zone)) == [("/timezone", code)]


def test_data_that_is_a_list_is_refused_by_name(world):
    assert refusals(put(world, timezone="UTC", data=[])) == [("/data", "dict_type")]


NINE = {"times": ["09:00"]}


@pytest.mark.parametrize(
    ("schedule", "pointer", "code"),
    [
        ({"times": ["09:00Z"]}, "/times/0", "invalid_time"),
        ({"times": ["09:00", "25:00"]}, "/times/1", "invalid_time"),
        ({"times": [9.05]}, "/times/0", "string_type"),
        ({"times": []}, "/times", "too_short"),
        ({"at": "2027-03-01T09:00Z"}, "/at", "invalid_time"),
        ({}, "", "invalid_schedule"),
        (NINE | {"at": "2027-03-01T09:00"}, "", "invalid_schedule"),
        ({"at": "2027-03-01T09:00", "weekdays": ["mon"]}, "", "invalid_schedule"),
        ({"everyMinutes": 60, "from": "08:00"}, "", "invalid_schedule"),
        ({"everyMinutes": 14, "from": "08:00", "to": "09:00"}, "/everyMinutes", "greater_than_equal"),
        ({"everyMinutes": 15, "from": "08:00", "to": "20:00"}, "", "too_many_times"),
        (NINE | {"weekdays": ["1"]}, "/weekdays/0", "ambiguous_weekday"),
        (NINE | {"weekdays": ["mon"], "monthDays": [1]}, "", "invalid_schedule"),
        (NINE | {"monthDays": [32]}, "/monthDays/0", "less_than_equal"),
        (NINE | {"everyDays": 2}, "/startDate", "missing"),
        (NINE | {"startDate": "01/02/2027"}, "/startDate", "invalid_date"),
        (NINE | {"startDate": "2027-02-02", "endDate": "2027-02-01"}, "/endDate", "invalid_schedule"),
    ],
)
def test_a_bad_schedule_is_refused_at_its_field(world, schedule, pointer, code):
    assert refusals(put(world, timezone="UTC", schedule=schedule)) == [(f"/schedule{pointer}", code)]
