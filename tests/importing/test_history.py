"""Importing again and again: what a file may change, what it says of that, and what is kept to know it."""

import hashlib

import bson
import pytest
from pydantic_core import to_json

from daybell.domain.messages.recent_messages import RecentMessages
from daybell.domain.users.import_history import MAX_REMOVED
from daybell.domain.users.json_text import variables_to_json
from daybell.domain.users.reminder import ReminderDefinition
from daybell.domain.users.user import User
from daybell.importing.incoming import IncomingReminder, IncomingUser
from daybell.importing.merge_user import UserMerge
from tests.importing.builders import lunch, person
from tests.world import at

NOW = at("00:00")
ANA = User(id="ana", revision="stored", timezone="UTC")


def pill(title="5 mg", time="18:00", **fields):
    body = {"label": "w", "category": "safety", "title": title, "schedule": {"times": [time]}}
    return ReminderDefinition.model_validate(body | fields)


def imported(user, *reminders, variables=None, **settings):
    """Returns the merged user, and the notes as text."""
    given = {n: IncomingReminder(each, {}, each.variables) for n, each in enumerate(reminders)}
    incoming = IncomingUser(user.id, settings, variables or {}, reminders=given)
    merge = UserMerge(user, incoming, RecentMessages(), NOW)
    user = merge.finish(gains_device=False, paused=False)
    return user, [f"{note.outcome} {note.detail}" for note in merge.result.notes]


def after(user, *reminders):
    for reminder in reminders:
        user, _ = imported(user, reminder)
    return user


def shown(user):
    return user.reminder("w").title, *user.reminder("w").schedule.times


def test_a_dose_that_comes_back_applies_and_each_change_is_named():
    user, notes = imported(after(ANA, pill("5 mg"), pill("3 mg")), pill("5 mg"))
    assert (shown(user), notes) == (("5 mg", "18:00"), ["updated reminder w: text changed"])


@pytest.mark.parametrize(
    ("name", "values"),
    [("daily_cap", [5, 3, 5]), ("discreet", [False, True, False, True]), ("locale", "aba")],
)
def test_a_setting_follows_the_file_back_and_forth(name, values):
    user = ANA
    for value in values:
        user, _ = imported(user, **{name: value})
        assert getattr(user, name) == value


def test_an_edit_back_to_a_value_of_an_earlier_file_is_an_edit():
    user = after(ANA, pill("5 mg"), pill("3 mg")).with_reminder(pill("5 mg"), NOW)
    for title in ("2 mg", "2 mg", "2 mg"):
        user, notes = imported(user, pill(title))
        assert (shown(user), notes) == (("5 mg", "18:00"), ["kept reminder w: text set in Daybell"])


@pytest.mark.parametrize("between", ["5 mg", "4 mg", "2 mg"])
def test_a_files_change_applies_over_an_edit_from_before_the_last_import(between):
    user = after(after(ANA, pill("5 mg")).with_reminder(pill("4 mg"), NOW), pill(between))
    assert shown(user) == ("4 mg", "18:00")
    assert shown(after(user, pill("3 mg"))) == ("3 mg", "18:00")
    assert shown(after(user.with_reminder(pill("5 mg"), NOW), pill("3 mg"))) == ("5 mg", "18:00")


def test_a_field_that_only_daybell_has_outlasts_every_file_that_leaves_it_out():
    user = after(ANA, pill()).with_reminder(pill(escalateAfterMinutes=30), NOW)
    assert after(user, pill(), pill(), pill("3 mg")).reminder("w").escalate_after_minutes == 30


def test_a_new_dose_reaches_a_reminder_that_was_moved_and_given_an_escalation_in_daybell():
    user = after(ANA, pill()).with_reminder(pill(time="19:00", escalateAfterMinutes=30), NOW)
    user, notes = imported(user, pill("3 mg"))
    assert (shown(user), user.reminder("w").escalate_after_minutes) == (("3 mg", "19:00"), 30)
    assert notes == [
        "updated reminder w: text changed",
        "kept reminder w: schedule, escalateAfterMinutes set in Daybell",
    ]


def test_a_file_that_drops_an_escalation_says_so():
    user, notes = imported(after(ANA, pill(escalateAfterMinutes=30)), pill())
    assert user.reminder("w").escalate_after_minutes is None
    assert notes == ["updated reminder w: escalateAfterMinutes changed"]


def test_no_part_of_a_file_reaches_a_reminder_that_was_made_in_daybell():
    user = ANA.with_reminder(pill(), NOW)
    assert after(user, *[pill("3 mg", pause={"until": "2027-02-01"})] * 2).reminders == user.reminders


def test_an_imported_reminder_that_was_deleted_in_daybell_stays_deleted():
    user, notes = imported(after(ANA, pill()).without_reminder("w", NOW), pill("3 mg"))
    assert (user.reminders, notes) == ((), ["kept reminder w: deleted in Daybell"])


def test_a_file_that_first_brings_a_label_after_its_deletion_in_daybell_says_so():
    user = ANA.with_reminder(pill(), NOW).without_reminder("w", NOW)
    assert imported(user, pill())[1] == ["updated reminder w: added"]


def test_a_second_opt_out_applies_and_a_repeated_one_does_not():
    user, notes = imported(ANA, enabled=False)
    assert notes == ["updated enabled: switched off"]
    user, notes = imported(user.with_fields(NOW, enabled=True), enabled=False)
    assert (user.enabled, notes) == (True, ["kept enabled: switched on in Daybell"])
    user, _ = imported(user, enabled=True)
    assert imported(user, enabled=False)[0].enabled is False


def test_a_reminder_that_is_switched_off_is_named_also_when_a_file_wants_it_back():
    user, notes = imported(after(ANA, pill()), pill(enabled=False))
    assert notes == ["updated reminder w: switched off"]
    assert imported(user, pill())[1] == ["kept reminder w: off in Daybell, and no file switches it on"]


def test_each_variable_is_merged_by_itself():
    user, _ = imported(ANA, variables={"name": "Ana", "streak": 0, "pet": "cat", "city": "Rome"})
    user = user.with_fields(
        NOW, vars=variables_to_json({"name": "Anita", "streak": 0, "pet": "cat", "own": 1})
    )
    user, notes = imported(
        user, variables={"name": "Anna", "streak": 5, "pet": None, "city": "Rome", "new": ""}
    )
    assert user.variables == {"name": "Anita", "streak": 5, "own": 1, "new": ""}
    assert notes == ["kept vars.name: set in Daybell", "kept vars.city: set in Daybell"]


def test_a_year_of_nightly_imports_leaves_the_user_no_larger():
    def size(user):
        return len(bson.encode(user.model_dump(exclude_none=True)))

    user, sizes = after(ANA, pill()), set()
    for night in range(100, 465):
        variables = {"streak": night, f"day{night}": 1, f"day{night - 1}": None}
        user, _ = imported(user, pill(f"{night} mg", vars=f'{{"left": {night}}}'), variables=variables)
        sizes.add(size(user))
    assert (len(sizes), user.variables, shown(user)) == (1, {"streak": 464, "day464": 1}, ("464 mg", "18:00"))


def test_only_the_latest_removed_labels_are_remembered_beside_those_that_the_file_still_has():
    user = after(ANA, pill()).without_reminder("w", NOW)
    for night in range(MAX_REMOVED + 20):
        user, _ = imported(user, pill(), pill(label=f"visit{night}"))
        user = user.without_reminder(f"visit{night}", NOW).model_copy(update={"deleted_reminders": None})
    labels = {entry.split("/")[1] for entry in user.imported}
    assert labels == {"w", *(f"visit{night}" for night in range(19, MAX_REMOVED + 20))}
    assert user.reminders == ()


def as_released(key, *values):
    """Formats 1 and 1.1 kept a digest of each whole value that an import had given."""
    wholes = (each if isinstance(each, str) else each.canonical_json(exclude=["enabled"]) for each in values)
    return {
        "imported": tuple(
            f"{key}#{hashlib.blake2b(to_json(each), digest_size=6).hexdigest()}" for each in wholes
        )
    }


@pytest.mark.parametrize(
    ("stored", "files", "title"),
    [
        pytest.param(pill("3 mg"), ["2 mg"], "2 mg", id="untouched"),
        pytest.param(pill("3 mg"), ["3 mg", "5 mg"], "5 mg", id="a value comes back"),
        pytest.param(pill("4 mg"), ["2 mg", "2 mg"], "4 mg", id="edited"),
        pytest.param(pill("5 mg"), ["3 mg", "3 mg"], "5 mg", id="edited back to an earlier file's"),
        pytest.param(pill("3 mg", "19:00"), ["3 mg", "2 mg"], "2 mg", id="another part edited"),
    ],
)
def test_a_released_history_protects_edits_and_lets_changes_through(stored, files, title):
    history = as_released("reminders/w", pill("5 mg"), pill("3 mg"))
    user = after(ANA.with_reminder(stored, NOW).model_copy(update=history), *map(pill, files))
    assert shown(user) == (title, *stored.schedule.times)
    assert set(user.imported).isdisjoint(history["imported"])


@pytest.mark.parametrize(
    ("stored", "merged"),
    [({"name": "Ana", "streak": 364}, {"name": "Anna", "streak": 400}), ({"streak": 7}, {"streak": 7})],
)
def test_a_released_year_of_variables_shrinks_to_one_digest_each(stored, merged):
    year = [variables_to_json({"name": "Ana", "streak": night}) for night in range(365)]
    user = ANA.model_copy(update={"vars": variables_to_json(stored)} | as_released("vars", *year))
    user, _ = imported(user, variables={"name": "Anna", "streak": 400})
    assert (user.variables, len({each.partition("#")[0] for each in user.imported})) == (merged, 2)


def test_three_files_end_at_the_last_dose_and_a_conflict_is_named_in_the_report(world, run_import):
    def dose(amount):
        return f"userId,timezone,label,category,title,times\nu1,UTC,w,safety,Warfarin {amount} mg,18:00\n"

    assert [run_import(dose(amount)).code for amount in (5, 3, 5)] == [0, 0, 0]
    assert world.ok("GET", "/reminders/w")["title"] == "Warfarin 5 mg"
    world.ok("PATCH", "/reminders/w", {"title": "Warfarin 4 mg"})
    assert "Kept     u1  reminder w: text set in Daybell" in run_import(dose(2), as_json=False).out


def test_a_files_variables_merge_as_in_a_patch(world, run_import):
    run_import([person(vars={"name": "Ana", "streak": 4, "a": 1}, reminders=[lunch(vars={"x": 1, "y": 2})])])
    ran = run_import([person(vars={"streak": 5, "a": None}, reminders=[lunch(vars={"y": None, "z": 3})])])
    assert world.ok("GET", "")["vars"] == {"name": "Ana", "streak": 5}
    assert (world.ok("GET", "/reminders/lunch")["vars"], ran.notes) == ({"x": 1, "z": 3}, [])


def test_variables_that_are_too_long_together_are_rejected_and_the_opt_out_is_stored(world, run_import):
    world.patch(vars={"a": "x" * 5000})
    ran = run_import([person(vars={"b": "x" * 5000}, enabled=False)])
    assert ran.causes == {1: "vars: variables take at most 8192 bytes"}
    assert (list(world.ok("GET", "")["vars"]), world.ok("GET", "")["enabled"]) == (["a"], False)


def test_a_longer_list_of_done_dates_does_not_undo_an_undo(world, run_import):
    run_import([person(reminders=[lunch(done=["2027-01-15"])])])
    world.ok("DELETE", "/reminders/lunch/done/2027-01-15")
    ran = run_import([person(reminders=[lunch(done=["2027-01-14", "2027-01-15"])])])
    world.run_until("13:00")
    assert world.rung_at() == [at("12:00")]
    assert ran.notes == [
        "updated u1 reminder lunch: answers changed",
        "kept u1 history of lunch: 1 answer set in Daybell",
    ]
