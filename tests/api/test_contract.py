from concurrent.futures import ThreadPoolExecutor

import pytest

from daybell.accounts.users import edit_user
from daybell.domain.time.schedule import Schedule
from daybell.domain.users.reminder import ReminderDefinition
from daybell.wiring import SystemClock
from tests.world import COLLECTIONS, token

LUNCH = {"category": "meal", "title": "Lunch", "schedule": {"times": ["12:30"]}}


def refusal(answer):
    return answer.status, answer.body["errors"][0]["pointer"], answer.body["errors"][0]["code"]


def test_a_merge_patch_keeps_what_it_leaves_out_and_null_resets(world):
    world.patch(
        timezone="Europe/Madrid", enabled=False, dailyCap=3, categories={"meal": False, "mood": False},
        quietHours={"from": "22:00", "to": "07:00"}, vars={"name": "Ana", "goal": 8},
    )  # fmt: skip

    user = world.patch(
        enabled=None, dailyCap=None, categories={"meal": None}, quietHours={"to": "8 AM"}, vars={"name": None}
    )

    assert user == {
        "etag": user["etag"],
        "pause": None, "tags": {},
        "userId": "u1", "timezone": "Europe/Madrid", "locale": None, "localeChosen": False, "enabled": True,
        "categories": {"mood": False},
        "quietHours": {"from": "22:00", "to": "08:00"}, "dailyCap": None, "vars": {"goal": 8}, "discreet": False,
        "todayVars": {}, "todayDate": None, "sendFrom": None, "notSending": ["no_device", "no_reminders"],
    }  # fmt: skip


def test_what_get_returns_can_be_sent_back(world):
    world.register(platform="iOS")
    world.patch(sendFrom="2027-01-15T01:00:00+01:00", quietHours={"from": "23:00", "to": "24:00"})
    world.remind(
        schedule={"everyMinutes": 90, "from": "08:00", "to": "20:00", "weekdays": ["Friday"]}, data={"a": [1]}
    )
    user, reminder, device = world.ok("GET", ""), world.ok("GET", "/reminders/lunch"), world.devices()["d1"]

    assert world.ok("PATCH", "", user) == user
    assert world.ok("PUT", "/reminders/lunch", reminder) == reminder
    assert world.ok("PUT", "/devices/d1", device | {"token": token("u1-d1")}) == device


def test_the_user_says_why_nothing_is_being_sent(world):
    world.register()
    world.remind("09:00")
    assert world.ok("GET", "")["notSending"] == []

    user = world.patch(categories={"meal": False}, sendFrom="2027-02-01T00:00:00Z")

    assert user["notSending"] == ["opted_out", "before_send_from"]
    assert [c["id"] for c in world.ok("GET", "/categories")["items"] if not c["enabled"]] == ["meal"]


def test_if_none_match_creates_only(world):
    world.register()
    create = {"If-None-Match": "*"}

    first = world.call("PUT", "/v1/users/u1/reminders/lunch", LUNCH, headers=create)
    second = world.call("PUT", "/v1/users/u1/reminders/lunch", LUNCH | {"title": "Default"}, headers=create)

    assert (first.status, second.status) == (200, 412)
    assert world.ok("GET", "/reminders/lunch")["title"] == "Lunch"


def test_utc_is_never_assumed(world):
    assert refusal(world.call("PUT", "/v1/users/u1/reminders/a", LUNCH)) == (422, "/timezone", "no_zone")
    assert world.call("GET", "/v1/users/u1").status == 404

    world.patch(timezone="UTC")
    world.remind("09:00")
    assert refusal(world.call("PATCH", "/v1/users/u1", {"timezone": None})) == (422, "/timezone", "no_zone")


def test_a_user_has_at_most_50_reminders_and_can_still_edit_them(world):
    world.patch(timezone="UTC")
    for number in range(50):
        world.remind("09:00", label=f"r{number}")

    assert refusal(world.call("PUT", "/v1/users/u1/reminders/more", LUNCH)) == (422, "", "too_many_reminders")
    assert world.call("PUT", "/v1/users/u1/reminders/r0", LUNCH).status == 200


def test_concurrent_edits_of_one_user_all_land(make_world):
    world = make_world(clock=SystemClock())
    now = world.clock.now()

    def add(number):
        schedule = Schedule(times=["09:00"])
        reminder = ReminderDefinition(label=f"r{number}", category="meal", schedule=schedule, timezone="UTC")
        edit_user(world.new_invocation(), "u1", lambda user: user.with_reminder(reminder, now), create=True)

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(add, range(12)))

    assert len(world.ok("GET", "/reminders")["items"]) == 12


@pytest.mark.parametrize("path", ["", "/devices/d1", "/reminders/lunch"])
def test_a_delete_can_be_repeated(world, path):
    world.register()
    world.remind("09:00")

    assert [world.call("DELETE", f"/v1/users/u1{path}") for _ in range(2)] == [(204, None)] * 2


def test_messages_come_newest_first_in_pages_and_can_be_filtered(world):
    world.register()
    world.register(device="d2")
    world.remind("08:00", "12:00")
    world.remind("12:00", label="off", enabled=False)
    world.run_until("2027-01-16T09:00")

    paged, cursor = [], ""
    while cursor is not None:
        page = world.ok("GET", f"/messages?limit=3{cursor and '&cursor=' + cursor}")
        paged, cursor = paged + page["items"], page["cursor"]

    assert paged == world.messages()[::-1]
    assert [m["scheduledAt"] for m in paged] == sorted((m["scheduledAt"] for m in paged), reverse=True)
    queries = ["label=off", "localDate=2027-01-16", "status=success", "label=off&status=success"]
    assert [len(world.ok("GET", f"/messages?{query}")["items"]) for query in queries] == [2, 2, 6, 0]


def test_export_shows_and_erase_removes_what_every_collection_holds(world):
    world.call("PUT", "/v1/admin/templates/tea", {"en": {"wordings": [{"title": "Tea"}]}})
    world.crowd(2, "09:00", data={"plan": 7})
    world.sandbox.fail_receipt(token("u1-d1"), "ProviderError")
    world.run_until("10:00")

    assert world.sandbox.unfired_faults == []
    export = world.ok("GET", "/export")
    world.ok("DELETE", "")

    assert [len(export[part]) for part in ("reminders", "devices", "counters", "messages")] == [1, 1, 1, 1]
    assert (export["devices"][0]["token"], export["reminders"][0]["data"]) == (token("u1-d1"), {"plan": 7})
    db = world.collection("User").database
    assert {f"Notification{name}" for name in COLLECTIONS} == set(db.list_collection_names()) - {
        "system.profile"
    }
    stored = str([list(world.collection(name).find()) for name in COLLECTIONS])
    assert "'u1" not in stored
    assert "'u0" in stored
