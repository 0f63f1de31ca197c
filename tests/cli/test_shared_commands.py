"""`daybell defaults`, `daybell broadcasts` and `daybell templates`, with their dry runs."""

import json
from datetime import datetime

import pytest

from daybell.adapters import audit_log
from daybell.settings import shipped
from tests.operations.test_forecast import ONE_A_SECOND, create_peak
from tests.stages.test_defaults import put
from tests.world import at

LUNCH = {"category": "meal", "title": "Lunch time", "schedule": {"times": ["12:30"]}}
STREAK = {
    locale: {
        "vars": {"days": 1},
        "wordings": [{"title": "Go on"}, {"count": "days", "title": forms}],
    }
    for locale, forms in {
        "en": {"zero": "None", "one": "$days day", "other": "$days days"},
        "ru": {"one": "$days день", "other": "$days дней"},
    }.items()
}


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / ("items.toml" if isinstance(content, str) else "items.json")
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    return write


def preview(daybell, world, *arguments):
    [item] = daybell(world, *arguments, "--dry-run", "--json").json["items"]
    return item


def test_one_toml_file_holds_all_three_kinds_and_what_is_listed_can_be_put_again(world, daybell, file):
    world.register()
    path = file("""
        [templates.hello.en]
        wordings = [{title = "Hello"}]
        [defaults.lunch]
        template = "hello"
        from = 2027-01-15
        schedule = {times = [12:30:00], endDate = 2027-01-15}
        [broadcasts.launch]
        title = "New \\u001b[2J"
        localAt = 2027-01-15T10:00:00
        [broadcasts.sale]
        title = "Sale"
        at = 2027-01-15T12:00:00+01:00
    """)
    kinds = ("templates", "defaults", "broadcasts")

    printed = [daybell(world, kind, "put", path).out for kind in kinds]
    world.run_until("13:00")

    assert printed[1] == "The default lunch is created. Its schedule applies from 2027-01-15.\n"
    assert world.rung_at() == [at("10:00"), at("11:00"), at("12:30")]
    listed = " ".join(daybell(world, kind, "list").text for kind in kinds)
    assert "hello stored en 1" in listed
    assert "times [12:30]" in listed
    assert "\x1b" not in listed
    for kind, name in zip(kinds, ("hello", "lunch", "sale"), strict=True):
        again = daybell(world, kind, "put", name, file(daybell(world, kind, "list", "--json").json), "--json")
        assert [each["change"] for each in again.json["items"]] == ["unchanged"]


def test_the_templates_of_daybell_toml_can_be_put_as_they_are(world, daybell):
    assert daybell(world, "templates", "put", shipped("daybell.toml")).code == 0
    assert {each["source"] for each in world.admin("GET", "/templates")["items"]} == {"stored"}


@pytest.mark.parametrize(
    ("kind", "good", "bad", "field"),
    [
        ("defaults", LUNCH, LUNCH | {"schedule": {"times": ["25:00"]}}, "/schedule/times/0"),
        ("defaults", LUNCH, LUNCH | {"category": "safety"}, "/category"),
        ("defaults", LUNCH, LUNCH | {"title": None, "template": "unknown"}, "/template"),
        (
            "broadcasts",
            {"title": "A", "at": "2027-02-01T10:00Z"},
            {"title": "B", "at": "2027-01-01T10:00Z"},
            "/at",
        ),
        ("templates", STREAK, {"es": STREAK["en"]}, "/en"),
    ],
)
def test_a_bad_item_is_named_with_its_file_and_field_and_none_is_stored(
    world, daybell, file, kind, good, bad, field
):
    before, path = world.admin("GET", f"/{kind}"), file({"good": good, "bad": bad})

    ran = daybell(world, kind, "put", path)

    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert ran.err.startswith(f"daybell: {path}: {kind[:-1]} bad: {field}: ")
    assert world.admin("GET", f"/{kind}") == before


def test_a_file_with_more_than_there_is_room_for_stores_none(world, daybell, file):
    put(world)

    ran = daybell(world, "defaults", "put", file({f"r{number}": LUNCH for number in range(20)}))

    assert ran.code == 2
    assert "it has 20 new defaults, and there is room for 19" in ran.text
    assert len(world.admin("GET", "/defaults")["items"]) == 1


def test_a_dry_run_says_whom_a_default_reaches_and_is_neither_stored_nor_audited_as_a_change(
    world, daybell, file, monkeypatch
):
    for user in "plain", "moved", "untagged", "own", "removed", "off":
        world.register(user)
    world.patch("deviceless", timezone="UTC")
    for user in "plain", "moved", "own", "removed", "off", "deviceless", "zoneless":
        world.tag(user, trial=True)
    put(world, tag="trial")
    world.remind("09:00", user="own")
    world.ok("PATCH", "/reminders/lunch", {"schedule": {"times": ["14:00"]}}, user="moved")
    world.ok("DELETE", "/reminders/lunch", user="removed")
    world.ok("PUT", "/reminders/lunch/done/2027-01-15", user="plain")
    world.patch("off", categories={"meal": False})
    before, entries = world.admin("GET", "/defaults"), []
    monkeypatch.setattr(audit_log, "write", entries.append)
    path = file(LUNCH | {"tag": "trial", "schedule": {"times": ["13:00"]}})

    found = preview(daybell, world, "defaults", "put", "lunch", path)
    deletion = daybell(world, "defaults", "delete", "lunch", "--dry-run")

    reasons = ("no_tag", "own_reminder", "removed", "opted_out", "no_device", "no_zone")
    assert (found["reached"], found["leftOut"]) == (2, dict.fromkeys(reasons, 1))
    assert (found["change"], found["scheduleFrom"], found["overridden"]) == (
        "changed",
        "2027-01-16",
        {"schedule": 1},
    )
    assert (found["firstDueAt"], found["lastSentAt"][:16]) == ("2027-01-16T13:00:00Z", "2027-01-16T14:00")
    assert "would be deleted. That affects 2 users of 8." in deletion.text
    assert {each.action for each in entries} == {"read"}
    assert world.admin("GET", "/defaults") == before


def test_a_dry_run_of_a_broadcast_counts_those_for_whom_it_has_passed_and_waits_out_quiet_hours(
    world, daybell, file
):
    for user, zone in ("east", "Asia/Tokyo"), ("west", "America/New_York"), ("quiet", "UTC"):
        world.register(user, zone=zone)
    world.patch("quiet", quietHours={"from": "22:00", "to": "13:00"})

    ran = daybell(
        world, "broadcasts", "put", "hi", file({"title": "Hi", "localAt": "2027-01-15T07:00"}), "--dry-run"
    )

    assert ran.code == 0
    assert "It reaches 2 users of 3. Left out 1 for whom its time has passed" in ran.text
    assert (
        "first is due at 2027-01-15 12:00:00 UTC. The last push goes out at about 2027-01-15 13:00:00"
        in ran.text
    )
    assert world.admin("GET", "/broadcasts")["items"] == []


def test_a_broadcast_is_predicted_to_go_after_the_reminders_and_to_lose_what_passes_its_late_limit(
    make_world, daybell, file
):
    world = make_world(**ONE_A_SECOND)
    create_peak(world)
    body = {"title": "Hi", "at": "2027-01-15T00:10Z"}

    found = preview(daybell, world, "broadcasts", "put", "hi", file(body))
    short = daybell(world, "broadcasts", "put", "hi", file(body | {"lateLimitMinutes": 1}), "--dry-run")
    world.admin("PUT", "/broadcasts/hi", body | {"lateLimitMinutes": 1})
    forecast = daybell(world, "forecast", "--json").json

    seconds = (datetime.fromisoformat(found["lastSentAt"]) - at("00:10")).total_seconds()
    assert (found["pushes"], seconds) == (10, pytest.approx(90 / forecast["pushesPerSecond"], abs=1))
    assert short.code == 1
    assert "10 would pass their late limit" in short.text
    assert (forecast["pushes"], forecast["missed"]) == (90, 10)


def test_the_new_items_of_one_file_compete_for_the_rate(make_world, daybell, file):
    world = make_world(**ONE_A_SECOND)
    world.crowd(2, "09:00")

    alone = preview(daybell, world, "defaults", "put", file({"a": LUNCH}))
    both = daybell(world, "defaults", "put", file({"a": LUNCH, "b": LUNCH}), "--dry-run", "--json").json[
        "items"
    ]

    assert [each["lateSeconds"] for each in both] == [pytest.approx(2 * alone["lateSeconds"], abs=0.01)] * 2


def test_a_sample_is_scaled_up_to_all_users(world, daybell, file):
    world.crowd(4, "09:00")

    found = preview(daybell, world, "defaults", "put", "tea", file(LUNCH), "--sample", "2")

    assert [found[each] for each in ("estimated", "usersRead", "reached", "pushes")] == [True, 2, 4, 4]


def test_a_dry_run_shows_each_wording_in_each_plural_form_of_each_language(world, daybell, file):
    world.admin("PUT", "/templates/streak", {"en": {"wordings": [{"title": "Old"}]}})
    world.register("unconcerned")
    world.register()
    world.remind("09:00", template="streak")

    found = preview(daybell, world, "templates", "put", "streak", file(STREAK))

    assert (found["change"], found["reached"], found["leftOut"]) == ("changed", 1, {"not_used": 1})
    assert [(each["locale"], each["plural"], each["count"], each["title"]) for each in found["texts"]] == [
        ("en", None, None, "Go on"),
        ("en", "zero", None, "None"),
        ("en", "one", "1", "1 day"),
        ("en", "other", "2", "2 days"),
        ("ru", None, None, "Go on"),
        ("ru", "one", "1", "1 день"),
        ("ru", "few", "2", "2 дней"),
        ("ru", "many", "5", "5 дней"),
        ("ru", "other", "1.5", "1.5 дней"),
    ]
    for options in ["--dry-run"], []:
        refused = daybell(world, "templates", "delete", "streak", *options)
        assert refused.code == 2
        assert "needs this template" in refused.err


def test_a_broadcast_is_cancelled_in_mid_flight_counted_and_not_revived_by_its_list(world, daybell, file):
    world.register("east", zone="Europe/Madrid")
    world.register("west")
    world.admin("PUT", "/broadcasts/hi", {"title": "Hi", "localAt": "2027-01-15T10:00"})
    world.run_until("09:50")

    assert (
        preview(daybell, world, "broadcasts", "cancel", "hi")["reached"] == 2
    )  # One is within its late limit.
    assert daybell(world, "broadcasts", "cancel", "hi").out == "The broadcast hi is cancelled.\n"
    world.run_until("11:00")

    assert world.rung_at() == [at("09:00")]
    shown = daybell(world, "broadcasts", "show", "hi").text
    assert "1 success" in shown
    assert "1 cancelled" in shown
    again = daybell(world, "broadcasts", "put", file(daybell(world, "broadcasts", "list", "--json").json))
    assert again.code == 2
    assert "marked as cancelled" in again.err


@pytest.mark.parametrize("kind", ["defaults", "broadcasts", "templates"])
def test_deleting_an_unknown_or_impossible_name_is_an_error(world, daybell, kind):
    assert daybell(world, kind, "delete", "unknown").code == 1
    assert daybell(world, kind, "delete", "a/b").code == 2
    assert "isn't UTF-8" in daybell(world, kind, "delete", "a\udcff").err
