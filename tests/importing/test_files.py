"""Files as databases export them, and as spreadsheets and people save them."""

import json
import lzma
import sqlite3
from contextlib import closing

import bson
import pytest

from daybell.cli.importing.dates import DateOrder, timestamp, year_first
from tests.importing.builders import EXAMPLES, lunch, person, phone
from tests.world import token

HEADER = "userId,timezone,enabled,token,label,title,times,weekdays,startDate"
ROW = "007,Europe/Madrid,false,ExponentPushToken[a],lunch,Café,08:00 20:30,mon tue,2027-03-25"
CLEAN = f"{HEADER}\n{ROW}\n"
DOCUMENT = dict(zip(HEADER.split(","), ROW.split(","), strict=True))
DATED = "userId,timezone,label,title,times,startDate\n"

VARIANTS = {
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "excel's unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without a bom": CLEAN.encode("utf-16-be"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "old mac": CLEAN.replace("\n", "\r"),
    "a title and empty rows": f"Users, by zone\n,,,\n{HEADER}\n\n,,,\n{ROW},,\n\n",
    "two files joined": CLEAN + "\ufeff" + CLEAN,
    "other names": f" User ID ,TIME_ZONE,Enabled,Push Token,Label,Title,Time,Weekdays,start-date\n{ROW}",
    "other spellings": (
        f'{HEADER}\n007, europe/madrid, NO, {token("a")}, lunch, Café, "8 AM, 8:30 PM", Mon-Tue, 25-Mar-27'
    ),
    "postgres": (
        f"{HEADER},body\n007,Europe/Madrid,f,{token('a')},lunch,Café,"
        '"{08:00:00,20:30:00}",mon|tue,3/25/2027,NULL'
    ),
    "a row for each time": CLEAN.replace(" 20:30", "") + ROW.replace("08:00 ", ""),
    "flat json": json.dumps(DOCUMENT).encode("utf-16"),
    "a pasted json array": f"```json\n// users\n{json.dumps([DOCUMENT], indent=2)}\n```",
    "a json array": json.dumps([DOCUMENT], indent=2),
}


@pytest.mark.parametrize("form", VARIANTS)
def test_a_file_reads_like_a_clean_one(run_import, form):
    run_import(CLEAN)
    ran = run_import(VARIANTS[form])
    assert ran.code == 0
    assert [ran.counts(kind) for kind in ("users", "devices", "reminders")] == [{"unchanged": 1}] * 3


def test_each_cell_of_the_clean_file_reaches_its_field(world, run_import):
    run_import(CLEAN)
    user, reminder = (world.ok("GET", path, user="007") for path in ("", "/reminders/lunch"))
    assert (user["timezone"], user["enabled"], reminder["title"]) == ("Europe/Madrid", False, "Café")
    schedule = {name: value for name, value in reminder["schedule"].items() if value}
    assert schedule == {"times": ["08:00", "20:30"], "weekdays": ["mon", "tue"], "startDate": "2027-03-25"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (HEADER, "has no rows"),
        (b"PK\x03\x04...", "save the sheet as CSV"),
        (lzma.compress(CLEAN.encode()), "unpack it first"),
        ("name,mail\na,b", "--column NAME=userId"),
        (CLEAN.encode("cp1252"), "line 2: this isn't utf-8"),
        (CLEAN + 'u2,"UTC\n' + ROW, "line 3: a quoted cell"),
        (DATED + "u1,UTC,a,A,08:00,01/02/2027", "line 2: 01/02/2027 could have the day or the month first"),
        ("userId,timezone,muted\nu1,UTC,1", '"muted" may decide what rings'),
        ("userId,label,title,times,active\nu1,a,A,08:00,false", '"active" may decide what rings'),
        ("userId,timezone,titel,categroy\nu1,UTC,,meal", "did you mean category?"),
        ('[\n{"userId": "u1", "enabled": true},\n{"userId": "u2", "ena', "line 3: not JSON"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_before_anything_is_sent(run_import, client, content, cause):
    ran = run_import(content)
    assert (ran.code, client.requests) == (2, 0)
    assert cause in ran.err


def sqlite_file():
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE users (userId TEXT, timezone TEXT)")
        return db.serialize()


OTHER_FORMATS = {
    "sqlite": sqlite_file(),
    "mongodump": bson.encode(DOCUMENT),
    "a longer document of mongodump": bson.encode(DOCUMENT | {"body": "x" * 1000}),
    "pg_dump": b"PGDMP\x01\x0e\x00\x04\x08\x01\x01\x00userId",
    "parquet": b"PAR1\x15\x04\x15\xa0\x01\x15\x9c",
    "pdf": b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n",
    "xml": b'<?xml version="1.0"?>\n<users/>',
}


@pytest.mark.parametrize("options", [(), ("--encoding", "latin-1")])
@pytest.mark.parametrize("kind", OTHER_FORMATS)
def test_another_format_is_called_that_and_gets_no_advice_for_text(run_import, kind, options):
    ran = run_import(OTHER_FORMATS[kind], *options)
    assert (ran.code, "isn't a format that Daybell reads" in ran.err, " --" in ran.err) == (2, True, False)


@pytest.mark.parametrize(
    ("content", "columns", "cause"),
    [
        (
            "who;push\nu1;a",
            ["who=userId"],
            'any other field, such as timezone, token or label. These columns aren\'t read: "push".',
        ),
        ("Users\nwho,push\nu1,a", ["push=token"], 'no column for userId. These columns aren\'t read: "who".'),
        (
            "customer,timezone\nu1,UTC",
            ["custmer=userId"],
            'no column or key "custmer" (did you mean customer?)',
        ),
        ("userId,locale,ok\nu1,es,no", ["ok=deviceActive"], "but the file has no column for token"),
        ([person(reminders=[lunch(x=True)])], ["x=optedOut"], "but optedOut isn't read there"),
    ],
)
def test_columns_that_are_mapped_in_part_are_told_what_is_missing(run_import, content, columns, cause):
    ran = run_import(content, *(f"--column={each}" for each in columns))
    assert (ran.code, cause in ran.err) == (2, True), ran.err


def test_a_reminder_whose_other_columns_are_not_mapped_is_told_what_it_lacks(run_import):
    ran = run_import("who,timezone,name,title,when\nu1,UTC,a,A,08:00", "--column", "who=userId")
    assert ran.causes == {2: "schedule: missing; give times, or another kind of schedule; label: missing"}
    assert ran.summary["ignoredColumns"] == ["name", "when"]


def test_options_settle_what_a_file_leaves_open(world, run_import):
    text = (
        "customer,timezone,muted,status,email,label,title,times,startDate\nu1,UTC,1,x,a@b,a,Café,08:00,1/2/27"
    )
    options = (
        "--encoding cp1252 --date-order dmy --column customer=userId --column muted=optedOut --ignore status"
    )
    assert run_import(text.encode("cp1252"), *options.split()).summary["ignoredColumns"] == ["email"]
    reminder = world.ok("GET", "/reminders/a")
    assert (reminder["title"], reminder["schedule"]["startDate"]) == ("Café", "2027-02-01")
    assert world.ok("GET", "")["enabled"] is False


def test_a_later_date_shows_how_to_read_an_earlier_one(world, run_import):
    run_import(DATED + "u1,UTC,a,A,08:00,01/02/2027\nu2,UTC,a,A,08:00,25/02/2027")
    assert world.ok("GET", "/reminders/a")["schedule"]["startDate"] == "2027-02-01"


@pytest.mark.parametrize(
    ("written", "order", "meant"),
    [
        ("1.3.2027", None, "2027-03-01"),
        ("March 1st, 2027", None, "2027-03-01"),
        ("Monday, 1 March 2027 9:00 AM", None, "2027-03-01 9:00 AM"),
        ("3/3/2027", None, "2027-03-03"),
        ("3/1/27 09:00", DateOrder.MONTH_FIRST, "2027-03-01 09:00"),
        ("2027-03-01T09:00", DateOrder.DAY_FIRST, "2027-03-01T09:00"),
    ],
)
def test_a_date_is_respelled_with_its_year_first(written, order, meant):
    assert year_first(written, order) == meant


@pytest.mark.parametrize(
    "written",
    [1767258000, "1767258000000", "2026-01-01T09:00:00.000Z", "2026-01-01 10:00:00.5+01", "2026/1/1 9:00 AM"],
)
def test_a_timestamp_is_read_in_any_usual_form(written):
    assert timestamp(written) == "2026-01-01T09:00:00+00:00"


@pytest.mark.parametrize("layout", ["lines", "array", "pretty", "canonical"])
def test_mongoexport_gives_each_device_its_living_token(world, run_import, layout):
    text = (EXAMPLES / "tokens.json").read_text()
    documents = [json.loads(line) for line in text.splitlines()][::-1]
    laid_out = {
        "lines": text,
        "array": json.dumps(documents),
        "pretty": "\n".join(json.dumps(document, indent="\t") for document in documents),
        "canonical": text.replace('"2026-11-02T19:41:07.512Z"', '{"$numberLong":"1793648467000"}'),
    }
    assert run_import(laid_out[layout]).code == 0
    found = {row["token"]: row["active"] for row in world.collection("Token").find()}
    assert found == {token("example-3001"): True, token("example-3002"): False}
    assert world.devices("665f1b008b3e4a0012a3f001")["phone"]["lastSeenAt"] == "2026-11-02T19:41:07Z"


def test_daybells_own_token_collection_can_be_imported(world, run_import):
    world.register()
    exported = json.dumps(world.collection("Token").find_one(), default=str)
    world.collection("Token").delete_many({})
    assert run_import(exported).counts("devices") == {"added": 1}


def test_in_a_token_collection_enabled_is_the_devices(world, run_import):
    row = {"_id": 1, "user_id": "u1", "timezone": "Etc/Unknown"}
    run_import(
        [row | {"token": token("a"), "enabled": False}, row | {"token": token("b"), "deletedAt": None}]
    )
    assert sorted(device["active"] for device in world.devices().values()) == [False, True]
    assert world.ok("GET", "")["enabled"] is True


def test_without_dates_a_row_that_retires_a_token_beats_one_that_does_not(world, run_import):
    run_import([{"userId": "u1"} | phone(active=active) for active in (True, False, True)])
    assert world.devices()["d1"]["active"] is False


def test_devices_in_two_zones_give_the_user_that_of_the_last_seen(world, run_import):
    rows = [f"u1,Asia/Tokyo,{token('a')},2026-06-01", f"u1,Europe/Paris,{token('b')},2026-01-01"]
    assert run_import("\n".join(["userId,timezone,token,lastSeenAt", *rows])).code == 0
    assert world.ok("GET", "")["timezone"] == "Asia/Tokyo"


def test_a_category_that_daybell_lacks_can_be_renamed_or_left_out(world, run_import):
    options = ["--column", "categories.food=categories.meal", "--ignore", "categories.offers"]
    run_import([person(categories={"food": "no", "offers": False}, reminders=[lunch()])], *options)
    assert world.ok("GET", "")["categories"] == {"meal": False}


def test_todays_variables_are_read_from_columns_with_their_date(world, run_import):
    rows = ["userId,timezone,todayVars.mood,todayDate", "u1,UTC,none,2027-01-15", "u2,UTC,fine,2027-01-14"]
    assert run_import("\n".join(rows)).code == 0
    assert [world.ok("GET", "", user=user)["todayVars"] for user in ("u1", "u2")] == [{"mood": "none"}, {}]
