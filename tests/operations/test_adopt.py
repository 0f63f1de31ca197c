"""`daybell defaults adopt`. tests/domain/users/test_adoption.py has the rules."""

import pytest

from daybell.adapters import audit_log
from daybell.adapters.mongo.users import UserStore
from daybell.operations.defaults import put_default
from tests.stages.test_defaults import put, reminders
from tests.world import at

ADOPTION = "/defaults/lunch/adoption"


@pytest.fixture
def audited(monkeypatch):
    entries = []
    monkeypatch.setattr(audit_log, "write", entries.append)
    return entries


def before_the_first_save(monkeypatch, interfere):
    save = UserStore.save

    def interrupted(*arguments):
        monkeypatch.setattr(UserStore, "save", save)
        interfere()
        return save(*arguments)

    monkeypatch.setattr(UserStore, "save", interrupted)


def test_it_adopts_the_copies_names_those_it_skips_and_audits_those_it_changes(world, daybell, audited):
    world.crowd(5, "12:30")
    world.remind("13:00", user="u1")
    world.remind("12:30", user="u2", category="safety")
    world.register("follower")
    for user in "u0", "u1", "u2", "u4", "follower":
        world.tag(user, trial=True)
    world.collection("User").update_one({"_id": "u4"}, {"$set": {"reminders.0.schedule": 7}})
    put(world, tag="trial")
    stored = list(world.collection("User").find())
    audited.clear()

    dry = daybell(world, "defaults", "adopt", "lunch", "--dry-run", "--json")
    assert list(world.collection("User").find()) == stored
    ran = daybell(world, "defaults", "adopt", "lunch")

    assert dry.json == {
        "users": 6,
        "adopted": 2,
        "withOverrides": 1,
        "overridden": {"schedule": 1},
        "alreadyFollowing": 1,
        "skipped": {"not_a_default": ["u2"], "no_tag": ["u3"], "unreadable": ["u4"]},
    }
    assert (dry.code, ran.code) == (1, 1)
    assert "Adopted 2 copies, 1 with overrides." in ran.text
    assert "Skipped 1: the user lacks the default's tag u3" in ran.text
    assert [(each.action, each.item, each.user_ids) for each in audited if each.action != "read"] == [
        ("change", "lunch", ("u0", "u1"))
    ]
    found = [reminders(world, f"u{number}")["lunch"] for number in range(3)]
    assert [(each["source"], each["overridden"]) for each in found] == [
        ("default", []),
        ("default", ["schedule"]),
        ("own", []),
    ]
    again = daybell(world, "defaults", "adopt", "lunch", "--json").json
    assert (again["adopted"], again["alreadyFollowing"]) == (0, 3)


@pytest.mark.parametrize("start", [{}, {"from": "2027-01-20"}], ids=["at once", "later"])
def test_planned_pushes_open_follow_ups_and_the_history_are_as_if_nothing_had_happened(world, start):
    times, steps = ("08:00", "12:00", "12:30"), {"followUp": {"everyMinutes": 20, "times": 1}}
    world.crowd(2, *times, **steps)
    world.run_until("08:05")
    for user in "u0", "u1":
        world.ok("PUT", "/reminders/lunch/done/2027-01-15/08:00", user=user)
    world.run_until("12:10")
    put(world, *times, **steps, **start)

    assert world.admin("POST", ADOPTION, {"limit": 1})["cursor"] == "u0"
    world.run_until("2027-01-16T08:10")

    assert [reminders(world, user)["lunch"]["source"] for user in ("u0", "u1")] == ["default", "own"]
    minutes = ("08:00", "12:00", "12:20", "12:30", "12:50", "2027-01-16T08:00")
    assert world.rung_at() == [at(minute) for minute in minutes for _ in range(2)]
    history = "/occurrences?from=2027-01-15&to=2027-01-16"
    assert world.ok("GET", history, user="u0") == world.ok("GET", history, user="u1")


def test_a_change_that_waits_rings_on_time_although_it_is_before_the_copys_next(world):
    world.crowd(1, "12:30")
    put(world)
    put(world, "00:02")
    world.run_until("23:58")

    world.admin("POST", ADOPTION, {})
    assert world.messages("u0")[-1]["slot"] == "00:02"
    world.run_until("2027-01-16T13:00")

    assert world.rung_at() == [at("12:30"), at("2027-01-16T00:02")]


def test_it_leaves_the_creator_nobody_to_plan_again(world):
    world.crowd(1, "12:30")
    put(world)
    world.run_until("06:00")

    world.admin("POST", ADOPTION, {})

    assert world.services.db.users.get("u0").cursor == at("12:30")


def test_an_edit_that_wins_the_race_is_kept_as_an_override(world, make_world, monkeypatch):
    other = make_world()
    world.crowd(2, "12:30")
    put(world)
    [user] = other.services.db.users.get_many(["u1"]).records
    edited = user.with_reminder(user.reminder("lunch").model_copy(update={"title": "Mine"}), at("00:00"))
    before_the_first_save(monkeypatch, lambda: other.services.db.users.save([edited], at("00:00")))

    page = world.admin("POST", ADOPTION, {})

    assert (page["adopted"], page["overridden"]) == (2, {"title": 1})
    assert reminders(world)["lunch"]["title"] == "Mine"


def test_a_change_of_the_default_that_is_planned_during_the_adoption_reaches_the_adopted(world, monkeypatch):
    world.crowd(1, "01:00")
    put(world, "01:00")
    world.run_until("06:00")
    default = world.services.db.shared.get().present_defaults["lunch"]

    def change_and_plan():
        schedule = default.reminder.schedule.model_copy(update={"times": ("00:15",)})
        put_default(
            world.new_invocation(), default.reminder.model_copy(update={"schedule": schedule}), None, None
        )
        world.simulation.run("creator")

    before_the_first_save(monkeypatch, change_and_plan)
    world.admin("POST", ADOPTION, {})
    world.run_until("2027-01-16T02:00")

    assert world.rung_at() == [at("01:00"), at("2027-01-16T00:15")]


def test_it_needs_the_default_first(world, daybell):
    ran = daybell(world, "defaults", "adopt", "lunch")

    assert (ran.code, ran.err) == (1, "daybell: there is no such default (HTTP 404)\n")
