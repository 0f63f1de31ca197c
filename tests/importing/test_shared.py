"""Tags, overrides, defaults, broadcasts and stored templates, through an export and an import."""

import json
from pathlib import Path

import pytest

from tests.importing.builders import lunch, person, phone, pushed_tokens
from tests.importing.test_export import empty, state
from tests.world import at, token

TIP = {"en": {"vars": {"name": "you"}, "wordings": [{"title": "Hello $name"}]}}
KINDS = ("users", "reminders", "templates", "defaults", "broadcasts")


def put_default(world, time="12:30", label="lunch", **fields):
    text = {} if "template" in fields else {"title": "Lunch time"}
    world.admin("PUT", f"/defaults/{label}", {"schedule": {"times": [time]}} | text | fields)


def reminders(world, user="u1"):
    return {each["label"]: each for each in world.ok("GET", "/reminders", user=user)["items"]}


def shared(world):
    return [world.admin("GET", f"/{kind}") for kind in ("templates", "defaults", "broadcasts")]


def counts(ran):
    return {kind: found for kind in KINDS if (found := ran.counts(kind))}


@pytest.fixture
def move(world, run_command, run_import, tmp_path):
    """Returns a function that exports, and imports the file into an empty deployment that takes over at once."""

    def run(*options):
        file = tmp_path / "all.jsonl"
        assert run_command("export", file).code == 0
        empty(world)
        world.queue.take(at("2099-01-01T00:00"))
        world.admin("POST", "/pause", {})
        ran = run_import(file, *options)
        world.admin("POST", "/resume", {})
        return ran

    return run


@pytest.fixture
def again(run_import, tmp_path):
    return lambda: run_import(tmp_path / "all.jsonl", "--send-from", "2027-01-01T00:00Z")


def fill(world):
    world.admin("PUT", "/templates/tip", TIP)
    put_default(world, data={"screen": "food"})
    put_default(world, label="tip", template="tip", tag="trial", **{"from": "2027-01-10"})
    every_8_hours = {"intervalMinutes": 480, "startAt": "2027-01-15T14:00+01:00"}
    put_default(world, label="water", schedule=every_8_hours)
    world.admin("PUT", "/broadcasts/news", {"template": "tip", "localAt": "2027-02-01T10:00"})
    world.admin("PUT", "/broadcasts/day3", {"title": "Day 3", "tag": "trial", "day": 3, "time": "09:00"})
    for user in ("plain", "changed", "removed", "own", "lapsed"):
        world.register(user)
    world.tag("changed", trial="2027-01-14")
    patch = {"schedule": {"times": ["13:00"]}, "template": "tip", "data": None, "vars": {"name": "Ana"}}
    world.ok("PATCH", "/reminders/lunch", patch, user="changed")
    world.ok("PUT", "/reminders/lunch/done/2027-01-16/13:00", user="changed")
    world.ok("PUT", "/reminders/water/skipped/2027-01-15/22:00", user="changed")
    world.ok("DELETE", "/reminders/lunch", user="removed")
    world.remind("11:00", user="own")
    world.tag("lapsed", trial=True)
    world.ok("PATCH", "/reminders/tip", {"enabled": False}, user="lapsed")
    world.tag("lapsed", trial=None)
    put_default(world, "14:00", data={"screen": "food"}, **{"from": "2027-01-17"})


def test_an_export_is_read_back_to_the_same_shared_items_and_followers(world, move, run_import, tmp_path):
    fill(world)
    before = state(world), shared(world)
    ran = move()
    assert (ran.code, (state(world), shared(world))) == (0, before)
    assert reminders(world, "plain")["lunch"]["next"][:3] == [
        "2027-01-15T12:30:00Z",
        "2027-01-16T12:30:00Z",
        "2027-01-17T14:00:00Z",
    ]
    lines = [json.loads(line) for line in (tmp_path / "all.jsonl").read_text().splitlines()]
    assert [line["userId"] for line in lines if "defaults" in line] == ["changed", "lapsed", "removed"]

    world.run_until("00:06")
    world.admin("POST", "/pause", {})
    stored = [list(world.collection(name).find()) for name in ("User", "Control", "Template")]
    assert {outcome for own in counts(run_import(tmp_path / "all.jsonl")).values() for outcome in own} == {
        "unchanged"
    }
    assert [list(world.collection(name).find()) for name in ("User", "Control", "Template")] == stored


def test_a_dry_run_accepts_what_needs_the_files_templates_and_stores_nothing(world, move):
    fill(world)
    ran = move("--dry-run")
    added = {"users": 5, "reminders": 5, "templates": 1, "defaults": 3, "broadcasts": 2}
    assert (ran.code, counts(ran)) == (0, {kind: {"added": count} for kind, count in added.items()})
    assert world.admin("GET", "/shared")["items"] == []
    assert world.collection("Template").count_documents({}) == 0


def test_one_users_own_export_keeps_them_a_follower_and_shows_no_versions(world, run_import):
    fill(world)
    exported, before = world.ok("GET", "/export", user="changed"), reminders(world, "changed")
    for name in ("User", "Token"):
        world.collection(name).delete_many({})
    assert run_import(json.dumps(exported), "--send-from", "2027-01-15T00:00Z").code == 0
    assert reminders(world, "changed") == before
    assert not {"overrides", "defaultStates", "defaultsVersion", "plannedVersion"} & exported["user"].keys()


def test_an_erasure_leaves_nothing_of_tags_or_overrides(world):
    fill(world)
    world.ok("DELETE", "", user="changed")
    world.register("changed")
    user = world.ok("GET", "/export", user="changed")["user"]
    assert (user["tags"], user["defaults"]) == ({}, [])


def test_importing_again_undoes_no_edit(world, move, again):
    fill(world)
    move()
    world.admin("PUT", "/templates/tip", {"en": {"wordings": [{"title": "Hi"}]}})
    world.admin("DELETE", "/defaults/water")
    put_default(world, "14:00", title="Eat")
    world.admin("DELETE", "/broadcasts/day3")
    world.tag("changed", trial=None)
    for user in ("changed", "removed", "own"):
        world.ok("POST", "/reminders/lunch/reset", user=user)
    before = state(world), shared(world)

    for ran in (again(), again()):
        assert (state(world), shared(world)) == before
        assert ran.summary["sharedNotes"] == [
            "Kept     template tip: set in Daybell",
            "Kept     default lunch: set in Daybell",
            "Kept     default water: deleted in Daybell",
            "Kept     broadcast day3: deleted in Daybell",
        ]
        assert "kept own reminder lunch: follows the default in Daybell" in ran.notes


def test_a_newer_export_brings_its_changes(world, move, again, tmp_path):
    fill(world)
    move()
    file = tmp_path / "all.jsonl"
    newer = file.read_text()
    for old, new in (
        ("Hello", "Hi"),
        ("Day 3", "Third"),
        ("2027-01-17", "2027-01-19"),
        ('["13:00"]', '["15:00"]'),
    ):
        newer = newer.replace(old, new)
    file.write_text(newer)
    assert [again().counts(kind).get("updated") for kind in ("templates", "templates")] == [1, None]
    assert world.admin("GET", "/defaults/lunch")["from"] == "2027-01-19"
    assert world.admin("GET", "/broadcasts/day3")["title"] == "Third"
    assert reminders(world, "changed")["lunch"]["schedule"] == {"times": ["15:00"]}


def test_nobody_gets_a_broadcast_again_and_those_whom_it_has_yet_to_reach_get_it(world, move):
    for user, zone in (("had", "UTC"), ("flew", "UTC"), ("waits", "Etc/GMT+1")):
        world.register(user, zone=zone)
    world.tag("had", trial="2027-01-15")
    world.admin("PUT", "/broadcasts/local", {"title": "local", "localAt": "2027-01-15T10:00"})
    world.admin("PUT", "/broadcasts/over", {"title": "over", "at": "2027-01-15T10:00Z"})
    world.admin("PUT", "/broadcasts/day1", {"title": "day1", "tag": "trial", "day": 1, "time": "10:00"})
    world.run_until("10:05")
    world.patch("flew", timezone="Etc/GMT+2")
    before = len(world.pushes())
    assert move().counts("broadcasts") == {"added": 2}
    world.register("had", "tablet")
    world.run_until("13:00")
    assert [(push["to"], push["title"]) for push in world.pushes()[before:]] == [(token("waits-d1"), "local")]


def test_a_broadcast_that_got_another_time_after_it_began_is_left_out(world, run_command, tmp_path):
    world.admin("PUT", "/broadcasts/news", {"title": "News", "localAt": "2027-01-15T10:00"})
    world.run_until("10:05")
    world.admin("PUT", "/broadcasts/news", {"title": "News", "localAt": "2027-01-15T18:00"})
    summary = run_command("export", tmp_path / "all.jsonl", "--json").summary
    assert (summary["broadcasts"], summary["retimedBroadcasts"]) == (0, ["news"])


def test_a_cutover_holds_for_defaults_and_broadcasts(world, move):
    world.register()
    put_default(world, "09:00", schedule={"times": ["09:00", "11:00"]})
    for id_, time in (("early", "09:30"), ("late", "11:30")):
        world.admin("PUT", f"/broadcasts/{id_}", {"title": "News", "at": f"2027-01-15T{time}Z"})
    move("--send-from", "2027-01-15T10:00Z")
    world.run_until("12:00")
    assert world.rung_at() == [at("11:00"), at("11:30")]


@pytest.mark.parametrize("kind", ["defaults", "broadcasts"])
def test_a_cutover_does_not_silence_a_user_who_has_only_what_is_shared(world, run_import, kind):
    world.register()
    timing = {"schedule": {"times": ["09:00"]}} if kind == "defaults" else {"at": "2027-01-15T09:00Z"}
    world.admin("PUT", f"/{kind}/hello", {"title": "Hello"} | timing)
    ran = run_import([{"userId": "u1", "locale": "es"}], "--send-from", "2027-01-16T00:00Z")
    assert "already sends to this user" in ran.causes[1]


def test_bad_shared_lines_are_rejected_with_their_field_and_can_be_corrected(world, run_import):
    def line(kind, **body):
        return {"format": "daybell/1", "shared": kind, "name": "x", "body": body}

    daily = {"schedule": {"times": ["09:00"]}}
    lines = [
        line("default", template="none", **daily),
        line("default", title="T", category="safety", **daily),
        line("broadcast", title="T", nonce=1),
        line("template", en={"wordings": []}),
        line("regimen"),
        {"format": "daybell/1", "userId": "u1", "defaults": [{"label": "x", "overridden": ["schedule"]}]},
        line("broadcast", title="T", nonce=1, at="2027-01-01T00:00Z"),
    ]
    ran = run_import(lines, "--send-from", "2027-01-15T00:00Z")
    assert [cause.partition(":")[0] for cause in ran.causes.values()] == [
        *("default, template", "default, category", "broadcast, at", "template, en.wordings"),
        *("shared", "schedule"),
    ]
    assert ran.summary["sharedNotes"] == ["Kept     broadcast x: its time has passed, so it isn't sent"]
    assert world.admin("GET", "/shared")["items"] == []
    corrected = Path(ran.summary["rejectsFile"]).read_text().replace("safety", "meal")
    assert run_import(corrected, "--send-from", "2027-01-15T00:00Z").counts("defaults")["added"] == 1


def test_an_export_names_a_shared_item_that_cannot_be_read(world, run_command, tmp_path):
    put_default(world)
    world.collection("Control").update_one(
        {"_id": "shared"}, {"$set": {"defaults.0.made": 1.5e99, "revision": "x"}}
    )
    ran = run_command("export", tmp_path / "all.jsonl")
    assert (ran.code, "Left out as unreadable: default lunch" in ran.out) == (1, True)


@pytest.mark.parametrize(
    "content",
    [
        "userId,tags\nu1,trial=2027-01-10 Vip\n",
        "userId,tags.trial,tags.Vip,tags.beta\nu1,10 Jan 2027,yes,no\n",
        [{"userId": "u1", "tags": {"trial": "2027-01-10", "Vip": True, "beta": None}}],
        [{"userId": "u1", "tags": ["trial=2027-01-10", "Vip"]}],
    ],
)
def test_tags_are_imported_and_keep_their_dates_on_a_later_day(world, run_import, content):
    assert run_import(content).code == 0
    world.run_until("2027-01-16T09:00")
    assert run_import(content).counts("users") == {"unchanged": 1}
    assert world.ok("GET", "")["tags"] == {"Vip": "2027-01-15", "trial": "2027-01-10"}


def test_a_tag_that_was_removed_in_daybell_stays_removed_and_a_bad_one_is_named(world, run_import):
    run_import(file := "userId,tags\nu1,vip\n")
    world.tag(vip=None)
    for day in (16, 17):
        world.run_until(f"2027-01-{day}T09:00")
        assert run_import(file).notes == ["kept u1 tags.vip: set in Daybell"]
    assert run_import("userId,tags\nu2,trial=soon\n").causes[2].startswith("tags.trial: ")


def test_an_imported_tag_does_not_send_the_day_that_has_just_passed(world, run_import):
    world.register()
    for day in (1, 2):
        world.admin(
            "PUT", f"/broadcasts/d{day}", {"title": "Hi", "tag": "trial", "day": day, "time": "09:00"}
        )
    world.run_until("09:05")
    run_import("userId,tags\nu1,trial\n")
    world.run_until("2027-01-16T10:00")
    assert world.rung_at() == [at("2027-01-16T09:00")]


def test_a_row_with_a_defaults_label_gives_the_user_their_own_but_undoes_none_of_their_choices(
    world, run_import
):
    put_default(world)
    for user in ("follows", "moved", "removed"):
        world.register(user, token=token(user))
    world.ok("PATCH", "/reminders/lunch", {"schedule": {"times": ["13:00"]}}, user="moved")
    world.ok("DELETE", "/reminders/lunch", user="removed")
    world.run_until("10:00")
    rows = [{"userId": user, "reminders": [lunch("11:00")]} for user in ("follows", "moved", "removed")]
    rows += [person("new", "09:00"), {"userId": "bare", "timezone": "UTC", "devices": [phone("bare")]}]

    assert run_import(rows).counts("reminders") == {"added": 3, "kept": 1}
    second = run_import(rows)
    world.run_until("14:00")

    assert (second.counts("users"), second.counts("reminders")) == (
        {"unchanged": 5},
        {"unchanged": 2, "kept": 2},
    )
    assert [reminders(world, user)["lunch"]["source"] for user in ("follows", "moved", "new")] == ["own"] * 3
    assert world.rung_at() == [at("11:00"), at("12:30"), at("13:00")]
    assert pushed_tokens(world) == [token("bare"), token("follows"), token("moved")]


def test_a_file_cannot_bring_endless_overrides_or_an_earlier_interval_without_its_offset(run_import):
    earlier = {"schedule": {"intervalMinutes": 60, "startAt": "2027-01-01T00:00"}, "replacedOn": "2027-01-20"}
    body = {"title": "T", "schedule": {"times": ["09:00"]}, "earlier": [earlier]}
    lines = [
        {"userId": "u1", "defaults": [{"label": f"d{number}", "removed": True} for number in range(201)]},
        {"shared": "default", "name": "x", "body": body},
    ]
    ran = run_import([{"format": "daybell/1"} | line for line in lines], "--send-from", "2027-01-15T00:00Z")
    assert ran.counts("reminders") == {"added": 200, "rejected": 1}
    assert ran.causes[2] == "default, earlier: each must have the offset of the latest"


def test_an_adopted_copy_rings_until_its_default_starts_through_a_new_tag_and_a_move(world, move):
    world.register()
    world.tag(old="2027-01-01")
    world.remind("12:30")
    put_default(world, category="meal", **{"from": "2027-01-20"})
    world.admin("POST", "/defaults/lunch/adoption", {})
    put_default(world, category="meal", tag="old")

    assert move().code == 0
    lunch = reminders(world)["lunch"]
    assert (lunch["source"], lunch["next"][0]) == ("default", "2027-01-15T12:30:00Z")


def test_a_broadcast_that_was_sent_before_a_move_does_not_come_round_again_in_the_west(world, move):
    world.register(zone="Europe/Berlin")
    world.admin("PUT", "/broadcasts/news", {"title": "News", "localAt": "2027-01-15T10:00"})
    world.run_until("09:30")
    move()
    world.run_until("12:00")
    world.register(zone="America/Los_Angeles")
    world.run_until("20:00")

    assert world.rung_at() == [at("09:00")]
