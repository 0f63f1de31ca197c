"""A default, from the operator's PUT to the phone. tests/domain/users/test_following.py has the rules."""

import pytest

from tests.world import at


def put(world, *times, label="lunch", **fields):
    text = {} if "template" in fields else {"title": "Lunch time"}
    body = {"category": "meal", "schedule": {"times": times or ["12:30"]}} | text | fields
    return world.admin("PUT", f"/defaults/{label}", body)


def reminders(world, user="u1"):
    return {each["label"]: each for each in world.ok("GET", "/reminders", user=user)["items"]}


def refusal(world, method, path, body=None, **options):
    status, problem = world.call(method, path, body, **options)
    return status, problem["errors"][0]["pointer"], problem["errors"][0]["code"]


def test_a_default_reaches_idle_users_and_later_ones_in_their_own_zones_and_is_stored_once(world):
    world.register("idle", zone="Europe/Madrid")
    world.patch("zoneless", enabled=True)
    world.run_until("06:00")
    put(world)
    world.run_until("09:00")
    world.register("later")
    world.run_until("12:40")
    world.register("too-late")
    world.run_until("23:00")

    assert world.rung_at() == [at("11:30"), at("12:30")]
    assert reminders(world, "idle")["lunch"]["source"] == "default"
    assert reminders(world, "zoneless") == {}
    assert world.ok("GET", "/occurrences?from=2027-01-14&to=2027-01-15", user="too-late")["items"] == []
    assert "lunch" not in str(world.collection("User").find_one({"_id": "idle"})).lower()


def test_a_default_that_is_due_before_the_creator_has_run_is_sent_by_its_next_run(world):
    world.register()
    world.run_until("12:26")
    put(world, "12:00", "12:28")
    world.run_until("13:00")

    assert world.rung_at() == [at("12:30")]
    assert [each["slot"] for each in world.messages()] == ["12:28"]


def test_a_default_is_answered_snoozed_followed_up_and_listed(world):
    world.register()
    put(world, followUp={"everyMinutes": 30, "times": 3})
    world.run_until("13:05")
    world.ok("POST", f"/messages/{world.messages()[-1]['id']}/snooze", {"minutes": 5})
    world.run_until("13:15")
    world.ok("PUT", "/reminders/lunch/done/2027-01-15/12:30")
    world.run_until("20:00")

    assert world.rung_at() == [at("12:30"), at("13:00"), at("13:10")]
    [occurrence] = world.ok("GET", "/occurrences?from=2027-01-15&to=2027-01-15")["items"]
    assert (occurrence["state"], occurrence["rang"], occurrence["extra"]) == ("done", True, False)
    assert reminders(world)["lunch"]["done"] == ["2027-01-15/12:30"]


def test_an_answer_knows_of_a_default_that_another_process_has_put(world, make_world):
    operator = make_world()
    world.register()
    put(operator)
    world.ok("PUT", "/reminders/lunch/done/2027-01-15/12:30")

    [occurrence] = world.ok("GET", "/occurrences?from=2027-01-15&to=2027-01-15")["items"]
    assert (occurrence["state"], occurrence["extra"], occurrence["category"]) == ("done", False, "meal")


def test_a_new_schedule_applies_from_the_first_date_that_has_begun_nowhere_and_new_text_at_once(world):
    world.register("east", zone="Pacific/Kiritimati")
    world.register("west", zone="America/Los_Angeles")
    put(world)
    world.run_until("20:20")

    assert put(world, "13:00", title="Eat")["from"] == "2027-01-17"
    world.run_until("2027-01-17T22:00")

    assert [(each["localDate"], each["slot"]) for each in world.messages("east")] == [
        ("2027-01-16", "12:30"),
        ("2027-01-17", "13:00"),
    ]
    assert [each["slot"] for each in world.messages("west")] == ["12:30", "12:30", "13:00"]
    assert [push["title"] for push in world.pushes()] == ["Eat"] * 5


def test_a_patch_overrides_only_its_fields_and_a_reset_counts_as_an_edit(world):
    world.register()
    put(world)
    patched = world.ok("PATCH", "/reminders/lunch", {"schedule": {"times": ["11:00"]}})
    put(world, title="Eat")
    world.run_until("11:30")
    reset = world.ok("POST", "/reminders/lunch/reset")
    world.run_until("2027-01-16T13:00")

    assert (patched["source"], patched["overridden"], reset["overridden"]) == ("default", ["schedule"], [])
    assert world.rung_at() == [at("11:00"), at("2027-01-16T12:30")]
    assert world.pushes()[0]["title"] == "Eat"


def test_a_title_overrides_the_whole_text_of_a_default(world):
    world.register()
    put(world, template="lunch")
    world.ok("PATCH", "/reminders/lunch", {"title": "Mine"})
    put(world, title="Theirs", body="Their body", url="app://lunch")

    shown = reminders(world)["lunch"]
    assert [shown[name] for name in ("title", "body", "template", "url")] == [
        "Mine",
        None,
        None,
        "app://lunch",
    ]


@pytest.mark.parametrize(
    ("method", "body", "source"),
    [
        ("PUT", {"title": "Mine", "schedule": {"times": ["12:30"]}}, "own"),
        ("PATCH", {"category": "safety"}, "own"),
        ("DELETE", None, None),
    ],
)
def test_what_a_user_made_of_a_default_outlasts_it_until_a_reset(world, method, body, source):
    world.register()
    put(world)
    world.ok(method, "/reminders/lunch", body)
    world.admin("DELETE", "/defaults/lunch")
    assert world.call("POST", "/v1/me/reminders/lunch/reset", user="u1").status == 404
    put(world, "14:00")

    assert reminders(world).get("lunch", {}).get("source") == source
    world.ok("POST", "/reminders/lunch/reset")
    world.run_until("15:00")
    assert world.rung_at() == [at("14:00")]


def test_deleting_a_default_and_making_it_again_rings_once_that_day(world):
    world.register("rang")
    world.register("not-yet", zone="America/New_York")
    put(world)
    world.run_until("12:40")
    world.admin("DELETE", "/defaults/lunch")
    assert reminders(world, "rang") == {}
    put(world, "13:00")
    world.run_until("2027-01-16T14:00")

    assert world.rung_at() == [at("12:30"), at("18:00"), at("2027-01-16T13:00")]


@pytest.mark.parametrize(
    ("zone", "slots"),
    [
        pytest.param("UTC", ["12:30", "14:00"], id="first as it was"),
        pytest.param("UTC", ["13:30", "14:00"], id="twice for later"),
        pytest.param("America/New_York", ["14:00"], id="after a flight west"),
    ],
)
def test_a_default_that_has_rung_is_silent_that_day_however_it_is_made_again(world, zone, slots):
    world.register()
    put(world)
    world.run_until("12:40")
    world.patch(timezone=zone)
    for slot in slots:
        world.admin("DELETE", "/defaults/lunch")
        put(world, slot)
    world.run_until("23:00")

    assert world.rung_at() == [at("12:30")]


def test_a_default_with_a_tag_follows_the_tag(world):
    for user in ("today", "tomorrow", "removed", "none"):
        world.register(user)
    put(world, tag="trial")
    assert world.tag("today", trial=True) == {"trial": "2027-01-15"}
    world.tag("tomorrow", trial="2027-01-16")
    world.tag("removed", trial=True)
    world.run_until("12:20")
    world.tag("removed", trial=None)
    world.run_until("2027-01-16T13:00")

    assert world.tag("today", trial=True) == {"trial": "2027-01-15"}
    rung = {user: world.outcomes(user) for user in ("today", "tomorrow", "removed", "none")}
    sent = ("success", None)
    assert rung == {
        "today": [sent, sent],
        "tomorrow": [sent],
        "removed": [("is_missed", "cancelled")],
        "none": [],
    }


def test_only_the_backend_changes_tags_and_the_app_may_send_them_back(world):
    world.register()
    world.tag(trial=True)

    assert world.patch(**world.ok("GET", ""))["tags"] == {"trial": "2027-01-15"}
    for tags in ({"paid": True}, None):
        assert refusal(world, "PATCH", "/v1/me", {"tags": tags}, user="u1") == (403, "", "backend_only")


@pytest.mark.parametrize(
    ("tags", "pointer"),
    [
        ({"trial": False}, "/tags/trial"),
        ({"trial": 1}, "/tags/trial"),
        ({"trial": "soon"}, "/tags/trial"),
        ({"a b": True}, "/tags/a b"),
        ({f"t{number}": True for number in range(21)}, "/tags"),
    ],
)
def test_a_bad_tag_is_named(world, tags, pointer):
    assert refusal(world, "PATCH", "/v1/users/u1", {"tags": tags})[:2] == (422, pointer)


@pytest.mark.parametrize(
    ("fields", "pointer", "code"),
    [
        ({"category": "safety"}, "/category", "urgent_default"),
        ({"dose": "5 mg"}, "/dose", "personal_default"),
        ({"title": None, "template": "nope"}, "/template", "unknown_template"),
        ({"body": "x" * 4000}, "/body", "push_too_big"),
        ({"schedule": {"times": ["13:00"]}, "from": "2027-01-15"}, "/from", "already_begun"),
        (
            {"schedule": {"intervalMinutes": 90, "startAt": "2027-01-15T08:00"}},
            "/schedule/startAt",
            "missing",
        ),
    ],
)
def test_a_bad_default_is_refused_and_the_stored_one_stays(world, fields, pointer, code):
    stored = put(world)

    assert refusal(world, "PUT", "/v1/admin/defaults/lunch", stored | fields) == (422, pointer, code)
    assert world.admin("GET", "/defaults")["items"] == [stored]


def test_a_damaged_default_stops_nothing_else_and_stays_stored_until_it_is_replaced(world):
    world.register()
    world.remind("08:00", label="pill", category="safety")
    put(world)
    damage = {"$set": {"defaults.0.reminder.schedule": 7, "revision": "damaged"}}
    world.collection("Control").update_one({"_id": "shared"}, damage)
    put(world, "19:00", label="dinner")
    world.run_until("20:00")

    assert world.rung_at() == [at("08:00"), at("19:00")]
    assert len(world.collection("Control").find_one({"_id": "shared"})["defaults"]) == 2
    put(world)
    assert len(world.collection("Control").find_one({"_id": "shared"})["defaults"]) == 2
    assert reminders(world).keys() == {"pill", "lunch", "dinner"}


def test_a_default_backs_off_for_each_user_by_themselves(world):
    world.register("ignores")
    world.register("taps", zone="Europe/Madrid")
    put(world, backOff={"afterDays": 2, "everyDays": 2})
    world.run_until("2027-01-16T13:00")
    world.ok("POST", f"/messages/{world.messages('taps')[-1]['id']}/opened", user="taps")
    world.run_until("2027-01-18T13:00")

    assert [reason for _, reason in world.outcomes("ignores")] == [None, None, "backed_off", None]
    assert [reason for _, reason in world.outcomes("taps")] == [None] * 4


def test_wordings_take_turns_while_another_schedule_waits(world):
    world.register()
    put(world, template="lunch")
    put(world, "09:00", "12:00", "15:00", template="lunch", **{"from": "2027-02-01"})
    world.run_until("2027-01-17T13:00")

    assert len({push["title"] for push in world.pushes()}) == 3


def test_a_stored_template_serves_defaults_overrides_and_broadcasts_and_stays_while_one_needs_it(world):
    world.register()
    for name in ("default", "override", "broadcast"):
        world.admin("PUT", f"/templates/{name}", {"en": {"wordings": [{"title": name}]}})
    put(world, "09:00", template="default")
    put(world, "10:00", label="walk")
    world.ok("PATCH", "/reminders/walk", {"template": "override"})
    world.admin("PUT", "/broadcasts/news", {"template": "broadcast", "at": "2027-01-15T11:00:00Z"})
    world.run_until("12:00")

    assert [push["title"] for push in world.pushes()] == ["default", "override", "broadcast"]
    for name, user in (
        ("default", "defaults/lunch"),
        ("override", "defaults/walk"),
        ("broadcast", "broadcasts/news"),
    ):
        assert refusal(world, "DELETE", f"/v1/admin/templates/{name}") == (409, "", "in_use")
        world.admin("DELETE", f"/{user}")
        world.admin("DELETE", f"/templates/{name}")


def test_a_slot_that_a_user_once_moved_rings_when_the_default_gains_it(world):
    world.register()
    put(world, "13:00")
    world.ok("PATCH", "/reminders/lunch", {"schedule": {"times": ["09:00"]}})
    world.ok("POST", "/reminders/lunch/reset")
    put(world, "09:00", "13:00")
    world.run_until("2027-01-16T14:00")

    assert world.rung_at() == [at("13:00"), at("2027-01-16T09:00"), at("2027-01-16T13:00")]


def test_an_answer_that_was_given_ahead_follows_the_defaults_new_time(world):
    world.register()
    put(world)
    world.ok("PUT", "/reminders/lunch/skipped/2027-01-20/12:30")
    put(world, "12:45")
    put(world, "13:00")
    world.clock.sleep_until(at("2027-01-20T12:00"))
    world.run_until("2027-01-20T14:00")

    [occurrence] = world.ok("GET", "/occurrences?from=2027-01-20&to=2027-01-20")["items"]
    assert (occurrence["state"], world.pushes()) == ("skipped", [])


def test_an_answer_that_was_given_ahead_follows_a_waiting_change_when_its_copy_is_adopted(world):
    world.register()
    world.remind("12:30")
    world.ok("PUT", "/reminders/lunch/skipped/2027-01-16/12:30")
    put(world)
    put(world, "13:00")
    world.admin("POST", "/defaults/lunch/adoption", {})

    assert reminders(world)["lunch"]["next"][:2] == ["2027-01-15T12:30:00Z", "2027-01-17T13:00:00Z"]


def test_a_new_one_off_that_has_passed_everywhere_is_refused(world):
    body = {"title": "Once", "schedule": {"at": "2027-01-14T11:00"}}

    assert refusal(world, "PUT", "/v1/admin/defaults/once", body) == (422, "/schedule/at", "in_the_past")
