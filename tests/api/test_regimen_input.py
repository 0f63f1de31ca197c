"""Fields that have no meaning together are refused by name, and so is input past a limit."""

from datetime import date, timedelta

import pytest

TIMES = {"times": ["08:00", "20:00"]}
INTERVAL = {"intervalMinutes": 480, "startAt": "2027-01-15T08:00"}
COURSE = TIMES | {"startAt": "2027-01-15T08:00", "count": 5}
AT, AS_NEEDED = {"at": "2027-03-01T09:00"}, {"asNeeded": True}
DATED = {"dateTimes": {"2027-01-16": ["09:00"]}}
REST = {"text": "5 mg"}


def dates(number, times=("09:00",)):
    return {"dateTimes": {str(date(2027, 1, 1) + timedelta(n)): list(times) for n in range(number)}}


REFUSED = [
    ({"schedule": TIMES | AS_NEEDED}, "times asNeeded"),
    ({"schedule": AS_NEEDED | {"weekdays": ["mon"]}}, "asNeeded weekdays"),
    ({"schedule": AS_NEEDED | {"count": 3}}, "asNeeded count"),
    ({"schedule": AS_NEEDED, "followUp": {"everyMinutes": 5, "times": 1}}, "asNeeded followUp"),
    ({"schedule": AS_NEEDED, "escalateAfterMinutes": 5}, "asNeeded escalateAfterMinutes"),
    ({"schedule": AS_NEEDED, "group": "morning"}, "asNeeded group"),
    ({"schedule": TIMES | {"fromLastDone": True}}, "fromLastDone times"),
    ({"schedule": AT | {"dayStartsAt": "04:00"}}, "at dayStartsAt"),
    ({"schedule": AT | DATED}, "at dateTimes"),
    ({"schedule": INTERVAL | DATED}, "intervalMinutes dateTimes"),
    ({"schedule": TIMES | {"everyMonths": 3}}, "everyMonths startDate"),
    ({"schedule": TIMES | {"everyMonths": 3, "weekdays": ["mon"]}}, "everyMonths weekdays"),
    ({"schedule": DATED | {"weekdays": ["mon"]}}, "dateTimes weekdays times"),
    ({"schedule": COURSE | {"count": None}}, "startAt count"),
    ({"schedule": COURSE | {"endDate": "2027-01-14"}}, "startAt endDate"),
    ({"dose": [{"text": "1 mg", "slot": "09:00"}, REST]}, "dose schedule 09:00"),
    ({"dose": [{"text": "1 mg", "slot": "09:00"}, REST], "schedule": INTERVAL}, "dose schedule 09:00"),
    (
        {"dose": [{"text": "1 mg", "slot": "08:00"}, REST], "schedule": INTERVAL | {"fromLastDone": True}},
        "dose fromLastDone",
    ),
    ({"dose": [{"text": "1 mg", "slot": "08:00"}, REST], "schedule": TIMES | DATED}, "dose dateTimes 09:00"),
    (
        {
            "dose": [{"text": "1 mg", "slot": "08:00"}, REST],
            "schedule": TIMES | {"weekdayTimes": {"sat": ["09:30"]}},
        },
        "dose weekdayTimes 09:30",
    ),
    (
        {
            "dose": [{"text": "1 mg", "weekdays": ["fri"]}, REST],
            "schedule": TIMES | DATED | {"weekdays": ["fri"]},
        },
        "dose dateTimes 2027-01-16",
    ),
    (
        {
            "dose": [{"text": "1 mg", "weekdays": ["fri"]}, REST],
            "schedule": {
                "times": ["18:00"],
                "dateTimes": {"2027-01-15": [], "2027-01-16": ["08:00", "18:00"]},
            },
        },
        "dose dateTimes 2027-01-16",
    ),
    ({"dose": [{"text": "1 mg", "weekdays": ["fri"]}]}, "/dose/0 last"),
    ({"dose": [{"text": "1 mg", "weekday": "fri"}, REST]}, "/dose/0/weekday"),
    ({"dose": [{"text": "1 mg", "from": "2027-02-02", "until": "2027-02-01"}, REST]}, "/dose/0/until"),
    ({"dose": 5}, "/dose text"),
    ({"dose": " "}, "/dose 100"),
    ({"dose": "x" * 101}, "/dose 100"),
    ({"dose": [{"text": "錠" * 100}] * 34}, "/dose 10000"),
    ({"dose": [REST] * 101}, "/dose 100"),
    ({"dose": "x" * 100, "body": "x" * 3200}, "bytes"),
    ({"pause": [{}] * 11}, "/pause 10"),
    ({"pause": [{}, {"until": "soon"}]}, "/pause/1/until"),
    ({"pause": {"includeUrgent": True}}, "/pause/includeUrgent"),
    ({"schedule": COURSE | {"count": 2001}}, "count 2000"),
    ({"schedule": dates(401)}, "/schedule/dateTimes 400"),
    ({"schedule": dates(400, [f"0{hour}:00" for hour in range(7)])}, "/schedule/dateTimes 2400"),
    ({"schedule": {"dateTimes": {"16/01/2027": []}}}, "/schedule/dateTimes/16~101~12027"),
    ({"schedule": {"dateTimes": {"2027-01-16": [], "2027/1/16": []}}}, "two spellings"),
    ({"schedule": TIMES | {"dayStartsAt": "12:01"}}, "/schedule/dayStartsAt 12:00"),
]


def test_each_is_refused_with_its_fields_named(world):
    world.register()
    for fields, words in REFUSED:
        status, problem = world.call(
            "PUT", "/v1/users/u1/reminders/pill", {"title": "Pill", "schedule": TIMES} | fields
        )

        assert status == 422, words
        assert all(word in problem["detail"] for word in words.split()), (words, problem["detail"])


def test_a_patch_that_leaves_a_dose_without_its_slot_changes_nothing(loop):
    before = loop.pill(schedule=INTERVAL, dose=[{"text": "1 mg", "slot": "16:00"}, REST])

    refusal = loop.refusal("PATCH", "/reminders/pill", {"schedule": {"intervalMinutes": 720}})

    assert (refusal, loop.ok("GET", "/reminders/pill")) == ((422, "unknown_dose_slot"), before)


def test_a_patch_adds_and_removes_single_dates_in_any_spelling(loop):
    loop.pill(schedule=TIMES | DATED)

    patch = {"dateTimes": {"2027/1/16": None, "2027/1/17": ["9 PM", "9:00 AM"]}}

    assert loop.ok("PATCH", "/reminders/pill", {"schedule": patch})["schedule"]["dateTimes"] == {
        "2027-01-17": ["09:00", "21:00"]
    }


@pytest.mark.parametrize(
    "field",
    [
        {"dose": "5 mg"},
        {"group": "morning"},
        {"locked": True},
        {"schedule": INTERVAL | {"fromLastDone": True}},
    ],
    ids=["dose", "group", "locked", "fromLastDone"],
)
def test_no_default_has_a_personal_field_and_a_patch_with_one_makes_it_the_users_own(loop, field):
    body = {"title": "Walk", "schedule": INTERVAL | {"startAt": "2027-01-15T08:00Z"}}
    status, problem = loop.call("PUT", "/v1/admin/defaults/walk", body | field)
    loop.admin("PUT", "/defaults/walk", body)

    assert (status, problem["errors"][0]["code"]) == (422, "personal_default")
    assert loop.backend("PATCH", "/reminders/walk", field)["source"] == "own"
