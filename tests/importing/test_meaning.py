"""A column that can switch something off is applied where it belongs, or stops the import with a question."""

import re

import pytest

from tests.importing.builders import EXAMPLES, lunch, person
from tests.world import token

USER = {"_id": {"$oid": "65aa00000000000000000001"}, "timezone": "Europe/Paris"}
USER_ID = "65aa00000000000000000001"
BY_ID = ("--column", "_id=userId")
DRUGS = "userId,timezone,token,label,title,times,active\n"


def drug(label, active, user="u1", phone="a"):
    return f"{user},UTC,{token(phone)},{label},Pill,08:00,{active}\n"


def stops(world, ran):
    assert (ran.code, world.collection("User").count_documents({})) == (2, 0), ran
    return ran.err


def suggested(ran):
    return re.search(r"(--column|--weekday-numbers) (\S+?)[ ,.]", ran.err).groups()


@pytest.mark.parametrize("parent", ["settings", "notificationSettings"])
def test_a_nested_key_is_mapped_like_any_other(world, run_import, parent):
    ran = run_import(
        [USER | {parent: {"pushEnabled": False}}], *BY_ID, "--column", f"{parent}.pushEnabled=enabled"
    )
    assert (ran.code, world.ok("GET", "", user=USER_ID)["enabled"]) == (0, False)


@pytest.mark.parametrize(
    ("extra", "name"),
    [
        ({"settings": {"pushEnabled": False}}, "settings.pushEnabled"),
        ({"settings": {"push": False}}, "settings.push"),
        ({"profile": {"phone": {"dnd": True}}}, "profile.phone.dnd"),
        ({"profile": {"tz": "Asia/Tokyo"}}, "profile.tz"),
        ({"channels": [{"name": "a"}, {"muted": True}]}, "channels.muted"),
        ({"settings": {"meal": False}}, "settings.meal"),
        ({"reminders": False}, "reminders"),
        ({"suspended": True}, "suspended"),
        ({"reminders": [lunch(discontinuedAt="2026-01-01")]}, "discontinuedAt"),
    ],
)
def test_an_unknown_key_that_may_be_a_switch_stops_the_import_until_it_is_ignored(
    world, run_import, extra, name
):
    assert f'"{name}"' in stops(world, run_import([USER | extra], *BY_ID))
    assert run_import([USER | extra], *BY_ID, "--ignore", name).code == 0


def test_harmless_nested_keys_are_listed(run_import):
    ran = run_import([USER | {"profile": {"name": "Ana", "title": "Dr"}}], *BY_ID)
    assert (ran.code, ran.summary["ignoredColumns"]) == (0, ["profile.name", "profile.title"])


@pytest.mark.parametrize("content", ["userId,timezone\nu1,UTC\n", [person()]])
def test_a_column_option_that_matches_nothing_is_an_error(world, run_import, content):
    assert 'no column or key "pushOn"' in stops(world, run_import(content, "--column", "pushOn=enabled"))


def test_a_column_option_is_satisfied_by_a_key_without_values(run_import):
    assert run_import([person(pushOn=None)], "--column", "pushOn=enabled").code == 0


def test_a_column_that_is_mapped_to_a_field_of_another_part_stops_the_import(world, run_import):
    assert '"x"' in stops(world, run_import([person(reminders=[lunch(x=True)])], "--column", "x=optedOut"))


@pytest.mark.parametrize(
    ("document", "options"),
    [
        (USER | {"language": "fr", "enabled": False}, BY_ID),
        (USER | {"userId": USER_ID, "enabled": False}, ()),
        (USER | {"_id": "other", "userId": USER_ID, "notificationsEnabled": False}, ()),
    ],
)
def test_a_users_document_with_a_token_switches_off_the_user_and_not_the_phone(
    world, run_import, document, options
):
    assert run_import([document | {"expoPushToken": token("a")}], *options).code == 0
    assert world.ok("GET", "", user=USER_ID)["enabled"] is False
    assert [device["active"] for device in world.devices(USER_ID).values()] == [True]


def test_the_ids_of_a_users_subdocuments_are_not_the_users(world, run_import):
    devices = [{"_id": {"$oid": "65bb00000000000000000001"}, "token": token("a")}]
    assert run_import([USER | {"devices": devices}], *BY_ID).counts("devices") == {"added": 1}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (drug("warfarin", "no") + drug("insulin", "yes"), "line 3 that it is active"),
        (drug("warfarin", "no"), "the reminder or a device"),
        (drug("warfarin", "no").replace(token("a"), "") + drug("insulin", "yes"), "the reminder or a device"),
    ],
)
def test_a_stopped_drug_never_retires_a_phone(world, run_import, rows, cause):
    ran = run_import(DRUGS + rows)
    assert cause in stops(world, ran)
    assert suggested(ran) == ("--column", "active=reminderEnabled")

    assert run_import(DRUGS + rows, *suggested(ran)).code == 0
    assert world.ok("GET", "/reminders/warfarin")["enabled"] is False
    assert [device["active"] for device in world.devices().values()] == [True]


@pytest.mark.parametrize(
    ("column", "off", "on"),
    [("deletedAt", "2026-05-01", ""), ("active", "no", ""), ("valid", "no", "yes"), ("retired", "1", "0")],
)
def test_a_stopped_drug_is_found_under_any_name_and_beside_the_token(world, run_import, column, off, on):
    rows = (
        f"u1,UTC,{token('a')},{value},{label},Pill,08:00\n"
        for label, value in (("warfarin", off), ("insulin", on))
    )
    content = f"userId,timezone,token,{column},label,title,times\n" + "".join(rows)
    assert run_import(content, *suggested(run_import(content))).code == 0
    assert [reminder["enabled"] for reminder in world.ok("GET", "/reminders")["items"]] == [False, True]


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (drug("pill", "no") + drug("pill", "yes", phone="b"), ()),
        (drug("pill", "no"), ("--column", "active=deviceActive")),
    ],
)
def test_active_is_the_devices_where_that_is_clear(world, run_import, rows, options):
    assert run_import(DRUGS + rows, *options).code == 0
    assert sum(not device["active"] for device in world.devices().values()) == 1
    assert world.ok("GET", "/reminders/pill")["enabled"] is True


@pytest.mark.parametrize("more", [{}, {"reminders": [lunch(enabled=True)]}])
def test_an_inactive_users_document_asks_what_is_inactive(world, run_import, more):
    ran = run_import([USER | {"token": token("a"), "isActive": False} | more], *BY_ID)
    assert "isActive=userEnabled" in stops(world, ran)


@pytest.mark.parametrize("phone", [token("a"), ""])
def test_a_timestamp_beside_active_does_not_make_it_the_devices(world, run_import, phone):
    header = "userId,timezone,token,label,title,times,updatedAt,active\n"
    rows = f"u1,UTC,{phone},a,Pill,08:00,2026-01-01,no\nu2,UTC,{token('b')},a,Pill,08:00,2026-01-01,yes\n"
    assert "the reminder or a device" in stops(world, run_import(header + rows))


def test_an_opt_out_inside_user_is_not_overwritten(world, run_import):
    assert run_import([{"user": {"userId": "u1", "enabled": False}, "enabled": True}]).code == 0
    assert world.ok("GET", "")["enabled"] is False


def test_keys_inside_user_and_inside_lists_are_mapped_by_their_path(world, run_import):
    document = {
        "user": {"userId": "u1", "timezone": "UTC", "push": False},
        "reminders": [lunch(active=False)],
    }
    assert (
        run_import(
            [document], "--column", "user.push=enabled", "--column", "reminders.active=reminderEnabled"
        ).code
        == 0
    )
    assert [world.ok("GET", path)["enabled"] for path in ("", "/reminders/lunch")] == [False, False]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ([USER | {"pushTokens": [token("a"), token("b")]}], (*BY_ID, "--column", "pushTokens=token")),
        ([USER | {"tokens": [token("a"), token("b")]}], BY_ID),
        (f'userId,token\n{USER_ID},"[""{token("a")}"", ""{token("b")}""]"\n', ()),
        (f"userId,token\n{USER_ID},{token('a')} {token('b')}\n", ()),
    ],
)
def test_a_list_of_tokens_gives_a_device_for_each(world, run_import, content, options):
    assert run_import(content, *options).code == 0
    assert [device["active"] for device in world.devices(USER_ID).values()] == [True, True]


def weekdays_of(world):
    return " ".join(world.ok("GET", "/reminders/lunch")["schedule"].get("weekdays", ["daily"]))


def flat(**fields):
    return [{"userId": "u1", "timezone": "UTC", "label": "lunch", "title": "Lunch", "time": "12:30"} | fields]


@pytest.mark.parametrize("numbers", [[1, 2, 6], "1,2,6", "1-2 6"])
@pytest.mark.parametrize(
    ("numbering", "days"),
    [("sun=0", "mon tue sat"), ("mon=1", "mon tue sat"), ("mon=0", "tue wed sun"), ("sun=1", "mon fri sun")],
)
def test_numbered_weekdays_are_read_once_the_numbering_is_given(world, run_import, numbers, numbering, days):
    assert "Which day is 0 or 1" in stops(world, run_import(flat(daysOfWeek=numbers)))
    assert run_import(flat(daysOfWeek=numbers), "--weekday-numbers", numbering).code == 0
    assert weekdays_of(world) == days


def test_a_weekday_outside_its_numbering_is_rejected(run_import):
    assert "from 1 to 7" in run_import(flat(weekdays=[0]), "--weekday-numbers", "mon=1").causes[1]


@pytest.mark.parametrize(
    ("written", "days"),
    [
        ("Daily", "daily"),
        ("Every day", "daily"),
        ("Weekdays", "mon tue wed thu fri"),
        (["Weekends"], "sat sun"),
        ("Wed and weekend", "wed sat sun"),
        ("Mon to Wed", "mon tue wed"),
    ],
)
def test_days_in_words_are_read(world, run_import, written, days):
    assert run_import(flat(weekdays=written)).code == 0
    assert weekdays_of(world) == days


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (flat(done=True), "done: write the dates"),
        (flat(schedule={"count": 3}), "count counts from startAt"),
        (flat(count=3, rrule="FREQ=DAILY", startDate="2027-01-15"), "count counts from startAt"),
        (flat(weekdays="Daily") + flat(weekdays="mon"), "disagree"),
    ],
)
def test_a_value_that_would_end_or_narrow_a_reminder_is_never_dropped(run_import, rows, cause):
    assert cause in run_import(rows).causes[1]


def test_done_as_false_marks_nothing(run_import):
    assert run_import(flat(done=False)).code == 0


def test_a_placeholder_is_listed_as_read_as_empty(run_import):
    assert run_import(flat(lateLimitMinutes="n/a")).summary["readAsEmpty"] == {"lateLimitMinutes": 1}
    assert "lateLimitMinutes in 1 row" in run_import(flat(lateLimitMinutes="n/a"), as_json=False).out


def test_the_new_schedules_pauses_and_variables_have_columns(world, run_import):
    ran = run_import(
        "userId,timezone,label,title,times,startDate,daysOn,daysOff,rrule,weekdayTimes.sat,intervalMinutes,startAt,"
        "count,reminderPauseUntil,userPauseUntil,reminderVars\n"
        'u1,Asia/Tokyo,cycle,Pill,08:00,2027-01-15,21,7,,9:30 AM,,,28,25/01/2027,2027-02-01,"{""dose"": 5}"\n'
        "u1,Asia/Tokyo,rule,Pill,08:00,2027-01-15,,,FREQ=YEARLY,,,,,,,\n"
        "u1,Asia/Tokyo,course,Pill,,,,,,,480,15/01/2027 14:00,30,,,\n"
    )
    cycle, rule, course = world.ok("GET", "/reminders")["items"]
    assert (ran.code, world.ok("GET", "")["pause"]["until"]) == (0, "2027-02-01")
    assert (cycle["pause"]["until"], cycle["vars"], rule["schedule"]["rrule"]) == (
        "2027-01-25",
        {"dose": 5},
        "FREQ=YEARLY",
    )
    assert cycle["schedule"]["cycle"] == {"daysOn": 21, "daysOff": 7}
    assert cycle["schedule"]["weekdayTimes"] == {"sat": ["09:30"]}
    assert course["schedule"] == {"intervalMinutes": 480, "startAt": "2027-01-15T14:00+09:00", "count": 30}


def test_the_example_of_regimens_is_read(run_import):
    ran = run_import(EXAMPLES / "regimens.csv")
    assert (ran.code, ran.counts("reminders"), ran.summary["ignoredColumns"]) == (0, {"added": 4}, [])


def test_a_pause_beside_a_reminder_asks_whose_it_is(world, run_import):
    ran = run_import(flat(pauseUntil="2027-02-01"))
    stops(world, ran)
    assert run_import(flat(pauseUntil="2027-02-01"), *suggested(ran)).code == 0
    assert world.ok("GET", "/reminders/lunch")["pause"]["until"] == "2027-02-01"


def test_a_later_file_can_change_an_interval(world, run_import):
    def course(count):
        return [
            person(
                reminders=[
                    lunch(schedule={"intervalMinutes": 480, "startAt": "2027-01-15T14:00", "count": count})
                ]
            )
        ]

    outcomes = [run_import(course(count)).counts("reminders") for count in (9, 9, 12)]
    assert outcomes == [{"added": 1}, {"unchanged": 1}, {"updated": 1}]


def test_a_dose_that_has_rung_does_not_ring_again_when_a_file_moves_it_twice(world, run_import):
    run_import([person("u1", "08:00")])
    world.run_until("09:00")
    for time in ("10:00", "11:00"):
        run_import([person("u1", time)])
    world.run_until("12:00")
    assert len(world.pushes()) == 1


def test_a_row_of_categories_does_not_release_a_user_whose_enabled_was_unreadable(world, run_import):
    run_import([person(enabled="maybe")])
    assert run_import([person(categories={"mood": False})]).summary["held"] == 1
    assert run_import([person(enabled=True)]).summary["held"] == 0


def test_a_held_user_who_opts_out_in_daybell_stays_off(world, run_import):
    run_import([person(enabled="maybe")])
    world.patch(enabled=False)
    run_import([person(enabled=True)])
    assert world.ok("GET", "")["enabled"] is False


TOO_MUCH = {
    "a line": (lambda: "userId,title\nu1," + "x" * 8_000_001, "line is longer than the limit of 8,000,000"),
    "a first line": (lambda: "x" * 8_000_001, "line is longer than the limit of 8,000,000"),
    "a JSON line": (lambda: '{"userId": "' + "x" * 8_000_001, "line is longer than the limit of 8,000,000"),
    "a document": (lambda: '[{"userId": "' + "x" * 12_000_000 + '"}]', "document is longer than the limit"),
    "a cell": (
        lambda: "userId,title\nu1," + "x" * 5_000_000 + "\n",
        "cell is longer than the limit of 1,000,000",
    ),
    "a row": (lambda: "userId,title\nu1" + f',"{"x" * 900_000}\n"' * 10, "row is longer than the limit"),
    "a user's rows": (lambda: "userId,timezone\n" + "u1,UTC\nu2,UTC\n" * 10_001, "limit of 10,000 rows"),
    "a user's text": (
        lambda: "userId,title\n" + f"u1,{'x' * 900_000}\n" * 18,
        "limit of 16,000,000 characters",
    ),
}


@pytest.mark.parametrize(("content", "limit"), TOO_MUCH.values(), ids=TOO_MUCH)
def test_input_past_a_limit_is_refused_by_name(world, run_import, content, limit):
    assert limit in stops(world, run_import(content()))
