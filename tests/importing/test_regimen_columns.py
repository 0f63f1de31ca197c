"""What the command makes of the columns of a regimen, before the API sees them."""

import csv
import io
import json

import pytest

from daybell.cli.common import CommandError
from daybell.cli.importing import json_file
from daybell.cli.importing.csv_file import CsvFile
from daybell.cli.importing.entry import UserEntry
from daybell.cli.importing.field_names import FieldNames
from daybell.cli.importing.fields import Unreadable
from daybell.cli.importing.row import RowParser
from daybell.cli.importing.text_file import TextFile
from tests.world import token

PILL = {"userId": "u1", "label": "pill", "title": "Pill", "times": "08:00"}
TWICE = {"times": "08:00 20:00"}
TAPER = {"startDate": "2027-01-15", "endDate": "2027-01-24"}


@pytest.fixture
def read(tmp_path):
    """Returns a function that writes rows as CSV, and returns their user's entry and the columns that are left out."""

    def read(*rows):
        text = io.StringIO()
        writer = csv.DictWriter(text, {name: None for row in rows for name in row})
        writer.writeheader()
        writer.writerows(rows)
        (path := tmp_path / "users.csv").write_text(text.getvalue(), encoding="utf-8")
        names = FieldNames({}, ())
        entry = UserEntry.of(list(CsvFile(TextFile(path, None), RowParser(names, None, None)).rows()))
        names.refuse_risky_unknowns()
        return entry, list(names.unknown)

    return read


@pytest.fixture
def reminder(read):
    return lambda *rows: read(*(PILL | row for row in rows))[0].reminders[0]


def cause(part, *location):
    assert isinstance(part.values[location], Unreadable), part.values[location]
    return part.values[location].cause


@pytest.mark.parametrize(
    "text",
    [
        *("5 mg", "1,5 mg", "1.000 IU", "1½ tablets", "½", "1/2", "1-2 puffs", "1-0-1", "10%", "5 mg/5 ml"),
        *("2 tablets; with food", "Morning: 1 tablet; evening: 2", "daily: 15 mg", "1:1000 solution"),
        *("5 mg, on Fridays 3 mg", "mon 08:00, fri 20:00: 5 mg", "08:00-12:00: 5 mg"),
        *("2.5-10 mg", "10-0-10 IU"),
    ],
)
def test_a_dose_stays_as_it_is_typed(reminder, text):
    assert reminder({"dose": text}).body()["dose"] == text


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"dose": "1,5", "Dose unit": "mg"}, "1,5 mg"),
        ({"dose": "50000", "doseUnit": "IU"}, "50000 IU"),
        ({"dose": "5 mg", "doseUnit": "MG"}, "5 mg"),
        ({"dose": '[{"text": "2"}]'}, [{"text": "2"}]),
        ({"dose": "else: 5 mg; Fri: 1,5 mg"}, [{"text": "1,5 mg", "weekdays": ["fri"]}, {"text": "5 mg"}]),
        (
            {"dose": "Mon, Wed and Fri = 5 mg\nTue/Thu:3 mg\r\nweekends: none"},
            [
                {"text": "5 mg", "weekdays": ["mon", "wed", "fri"]},
                {"text": "3 mg", "weekdays": ["tue", "thu"]},
                {"text": "none"},
            ],
        ),
        (
            {"dose": "mon: 5 mg; thu: 3 mg", "weekdays": "mon thu"},
            [{"text": "5 mg", "weekdays": ["mon"]}, {"text": "3 mg"}],
        ),
        (
            TWICE | {"dose": "8 PM: 2 tablets; 8:00: 1 tablet"},
            [{"text": "1 tablet", "slot": "08:00"}, {"text": "2 tablets"}],
        ),
        (
            TWICE | {"dose": "sat-sun at 20:00: 4 mg; otherwise: 2 mg"},
            [{"text": "4 mg", "weekdays": ["sat", "sun"], "slot": "20:00"}, {"text": "2 mg"}],
        ),
        (
            TAPER | {"dose": "2027-01-20 \N{EN DASH} 2027-01-24: 20 mg; 2027-01-15 to 2027-01-19: 40 mg"},
            [{"text": "40 mg", "from": "2027-01-15", "until": "2027-01-19"}, {"text": "20 mg"}],
        ),
        (
            {"dose": "until 2027-01-19: 40 mg; from 2027-01-20: 20 mg"},
            [{"text": "40 mg", "until": "2027-01-19"}, {"text": "20 mg"}],
        ),
        (
            {"dose": "5", "Dose (Fri)": "2.5", "dose_sat": "", "Sunday dose": "0", "doseUnit": "mg"},
            [
                {"text": "2.5 mg", "weekdays": ["fri"]},
                {"text": "0 mg", "weekdays": ["sun"]},
                {"text": "5 mg"},
            ],
        ),
        (
            TWICE | {"dose.08:00": "1 tablet", "Dose 8 PM": "2 tablets"},
            [{"text": "1 tablet", "slot": "08:00"}, {"text": "2 tablets"}],
        ),
    ],
)
def test_a_dose_may_differ_by_weekday_time_or_date(reminder, cells, expected):
    assert reminder(cells).body()["dose"] == expected


@pytest.mark.parametrize(
    "text",
    ["2-Jan", "01. Feb", "01/fev", "Jan-02", "1/2/2027", "2027-01-02 00:00:00", "46024", "1:10", "5E-01"],
)
def test_an_amount_that_a_spreadsheet_has_converted_is_refused_even_with_a_unit(reminder, text):
    assert "a spreadsheet may have made" in cause(reminder({"dose": text, "doseUnit": "tablet"}), "dose")


@pytest.mark.parametrize(
    ("cells", "why"),
    [
        ({"dose": "5"}, "5 has no unit"),
        ({"dose": "fri: 3; else: 5 mg"}, "3 has no unit"),
        ({"dose": "50 ?g"}, "may have been lost"),
        ({"dose": "5 mg", "doseUnit": "g"}, "disagree"),
        ({"dose": "1", "doseUnit": "5"}, "no unit"),
        ({"dose": "5 mg; fri: 3 mg"}, "begin every part"),
        ({"dose": "mon: 5 mg, tue 3 mg; else: 1 mg"}, "one amount"),
        ({"dose": "mon: ; else: 1 mg"}, "one amount"),
        ({"dose": "mon-fri: 5 mg; fri: 3 mg; else: 1 mg"}, "both given for the same dose"),
        (TWICE | {"dose": "20:00: 5 mg; fri: 3 mg; else: 1 mg"}, "both given for the same dose"),
        ({"dose": "mon-sat: 5 mg"}, "no amount is given for sun 08:00"),
        ({"dose": "mon-sat: 5 mg", "times": "", "intervalMinutes": 480, "startAt": "2027-01-15 8:00"}, "sun"),
        ({"dose": "fri: 5 mg", "startDate": "2027-01-15", "everyDays": 10}, "no amount is given for sat"),
        (TWICE | {"dose.08:00": "5 mg", "dose.20:00": ""}, "20:00"),
        (TAPER | {"dose": "until 2027-01-19: 40 mg; from 2027-01-21: 20 mg"}, "for 2027-01-20 08:00"),
        (TAPER | {"dose": "2027-01-15 to 2027-01-23: 40 mg"}, "for 2027-01-24 08:00"),
        (
            {"dose": "from 2027-01-15: 40 mg", "times": "00:30", "dayStartsAt": "04:00"}
            | {"startAt": "2027-01-15 00:10", "count": 5},
            "for 2027-01-14 00:30",
        ),
        ({"dose": "2027-01-15: 40 mg; 2027-01-20: 20 mg"}, "after from, until or on"),
        ({"dose": "until 01/02/2027: 40 mg; else: 20 mg"}, "year first"),
        ({"dose": "5 mg", "dose.sun": "-"}, "no dose or the usual one"),
        ({"dose": "5 mg", "dose.sun": "None"}, "no dose or the usual one"),
        ({"dose": "5 mg", "dose.sun": "#N/A"}, "spreadsheet's error"),
        ({"dose": "[{“text”: “5 mg”}]"}, "JSON list"),
        ({"dose": '[{"text": "5 mg"}]', "dose.sun": "3 mg"}, "no other column"),
    ],
)
def test_a_dose_that_could_be_misread_is_refused(reminder, cells, why):
    assert why in cause(reminder(cells), "dose")


def test_the_row_of_each_time_may_have_its_own_amount(reminder):
    body = reminder({"times": "8 PM", "dose": "2 tablets"}, {"times": "8:00", "dose": "1 tablet"}).body()
    assert body["dose"] == [{"text": "1 tablet", "slot": "08:00"}, {"text": "2 tablets"}]
    assert reminder({"times": "20:00", "dose": "5 mg"}, {"dose": "5 mg"}).body()["dose"] == "5 mg"
    assert "its own amount" in cause(reminder({"times": "20:00"}, {"dose": "5 mg"}), "dose")
    assert "the same dose" in cause(reminder({"dose": "3 mg"}, {"dose": "5 mg"}), "dose")


@pytest.mark.parametrize("name", ["eveningDose", "dose2", "Daily dose", "dateTimes.2027-02-08"])
def test_an_unread_column_that_may_change_a_dose_stops_the_import(read, name):
    with pytest.raises(CommandError, match=name):
        read(PILL | {"dose": "5 mg", name: "10 mg"})


@pytest.mark.parametrize(
    ("cells", "schedule"),
    [
        ({"times": "", "PRN": "Yes"}, {"asNeeded": True}),
        ({"times": "", "As needed": "p.r.n."}, {"asNeeded": True}),
        ({"times": "When required"}, {"asNeeded": True}),
        ({"asNeeded": "no", "fromLastDone": "FALSE"}, {"times": ["08:00"]}),
        ({"count": "21"}, {"times": ["08:00"]}),
        (
            {"count": "21.0", "Start at": "15/01/2027 14:00"},
            {"times": ["08:00"], "count": 21, "startAt": "2027-01-15 14:00"},
        ),
        (
            {"Every months": "3", "Day starts at": "4:00:00 AM"},
            {"times": ["08:00"], "everyMonths": 3, "dayStartsAt": "4:00:00 AM"},
        ),
        ({"times": "", "dateTimes": "2/18/2027 5:41"}, {"dateTimes": {"2027-02-18": ["5:41"]}}),
        ({"times": "", "dateTimes": '{"2027-02-08": []}'}, {"dateTimes": {"2027-02-08": []}}),
        (
            {"times": "", "dateTimes": "08/02/2027: 5:41 AM, 18:02\n18/02/2027 skip; 2027-02-19T05:39"},
            {"dateTimes": {"2027-02-08": ["5:41 am", "18:02"], "2027-02-18": [], "2027-02-19": ["05:39"]}},
        ),
    ],
)
def test_the_schedules_of_a_regimen_have_columns(reminder, cells, schedule):
    assert reminder(cells).body()["schedule"] == schedule


@pytest.mark.parametrize(
    "text",
    ["2027-02-08", "2027-02-08, 2027-02-09 05:41", "05:41", "46061.24", "2027-02-08 5:41; 2027-02-08 off"],
)
def test_a_date_without_times_is_not_taken_for_a_skipped_one(reminder, text):
    assert cause(reminder({"dateTimes": text}), "schedule", "dateTimes")


@pytest.mark.parametrize(
    ("cells", "pause"),
    [
        ({"userPauseFrom": "2027-02-01", "userPauseUntil": ""}, {"from": "2027-02-01"}),
        ({"userPauseFrom": "2027-02-01", "userPauseUntil": "open"}, {"from": "2027-02-01"}),
        ({"userPauseUntil": "Until further notice", "includeUrgent": "yes"}, [{"includeUrgent": True}]),
        (
            {"userPauseUntil": "2027-02-01", "includeUrgent": "1"},
            {"until": "2027-02-01", "includeUrgent": True},
        ),
        ({"userPause": "no", "includeUrgent": "no"}, None),
        ({"userPause": "{}"}, None),
        ({"userPause": '[{"until": "2027-02-01"}]'}, [{"until": "2027-02-01"}]),
        (
            {"userPauses": "01/02/2027 - 25/02/2027, from 1 March 2027"},
            [{"from": "2027-02-01", "until": "2027-02-25"}, {"from": "2027-03-01"}],
        ),
    ],
)
def test_pauses_may_be_several_and_need_no_end(read, cells, pause):
    assert read(PILL | cells)[0].user.body().get("pause") == pause


@pytest.mark.parametrize(
    "cells",
    [
        {"includeUrgent": "yes"},
        {"userPause": "2027-02-01"},
        {"userPause": "2027-02-05 to 2027-02-01"},
        {"userPause": "from 2027-03-01", "userPauseUntil": "2027-02-01"},
    ],
)
def test_no_pause_is_guessed(read, cells):
    assert cause(read(PILL | cells)[0].user, "pause")


def test_columns_that_mean_something_else_without_a_reminder_are_left_out(read):
    others = {"group": "control", "locked": "2026-05-01", "dose": "5", "prn": "123", "count": "3"}
    alike = {
        "groups": "a",
        "doses": "3",
        "lockedAt": "x",
        "dateTime": "x",
        "lastDose": "x",
        "plan.group": "x",
    }
    entry, left_out = read({"userId": "u1", "timezone": "UTC"} | others | alike)
    assert (entry.reminders, set(left_out)) == ([], {*others, *alike})


def test_a_group_in_a_tokens_document_leaves_enabled_to_the_device():
    document = {"_id": "1", "userId": "u1", "token": token("a"), "enabled": False, "group": "beta"}
    names = FieldNames({}, ())
    row = json_file.read_document(1, json.dumps(document), RowParser(names, None, None))
    names.refuse_risky_unknowns()
    assert (row.user, row.devices[0]["active",], list(names.unknown)) == ({}, False, ["group"])
