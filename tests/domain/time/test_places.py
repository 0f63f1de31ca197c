from datetime import date
from itertools import islice

import pytest

from daybell.domain.time.places import place_in
from daybell.domain.time.schedule import Schedule

TWICE = {"times": ["08:00", "20:00"]}
NIGHTS = {"everyMinutes": 90, "from": "22:00", "to": "02:00"}
WEEKENDS_DIFFER = TWICE | {"weekdayTimes": {"sat": ["10:00"], "sun": ["09:00", "13:00", "21:00"]}}
DAYS = [
    {},
    {"weekdays": ["mon", "sat", "sun"], "endDate": "2031-03-01"},
    {"monthDays": [1, 29, 30, 31]},
    {"everyDays": 3, "startDate": "1970-01-01"},
    {"cycle": {"daysOn": 21, "daysOff": 7}, "startDate": "2025-12-20"},
    {"rrule": "FREQ=MONTHLY;BYDAY=1TH,-1SU", "startDate": "2024-05-01"},
    {"rrule": "FREQ=WEEKLY;INTERVAL=2;BYDAY=SA,SU", "startDate": "2027-01-15"},
]
SCHEDULES = [
    *(slots | days for slots in (TWICE, NIGHTS, WEEKENDS_DIFFER) for days in DAYS),
    {"times": ["08:00"], "weekdays": ["mon"]},
    {"weekdayTimes": {"tue": ["07:00", "08:00"], "fri": ["09:00"]}},
    {"everyMinutes": 360, "from": "06:00", "to": "24:00"},
    {"intervalMinutes": 500, "startAt": "2025-12-30T09:30:15+01:00"},
    {"intervalMinutes": 7 * 24 * 60, "startAt": "2020-01-01T09:00+00:00", "count": 430},
]


@pytest.mark.parametrize("fields", SCHEDULES, ids=str)
def test_each_slot_has_the_place_after_the_one_before(fields):
    schedule = Schedule.model_validate(fields)
    for start in (date(2025, 12, 15), date(2027, 12, 1)):
        days = islice(schedule.dates_from(start), 45)
        places = [place_in(schedule, day, slot) for day in days for slot in schedule.slots_on(day)]
        assert len(places) > 1
        assert places == list(range(places[0], places[0] + len(places)))


def test_a_one_off_that_is_set_again_for_the_next_date_has_the_next_place():
    first, second = (place_in(Schedule(at=f"2027-01-{d}T08:00"), date(2027, 1, d), "08:00") for d in (15, 16))
    assert second == first + 1


def test_a_slot_that_the_schedule_lacks_has_the_place_of_the_next():
    mondays = Schedule(times=["08:00", "20:00"], weekdays=["mon"], start_date=date(2027, 1, 11))
    assert place_in(mondays, date(2027, 1, 15), "09:00") == place_in(mondays, date(2027, 1, 18), "08:00") == 2
    assert place_in(mondays, date(2027, 1, 18), "09:00") == 3
    assert place_in(mondays, date(2020, 1, 1), "09:00") == 0
