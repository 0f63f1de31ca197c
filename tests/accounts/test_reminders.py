"""PATCH, ETags, variables, pauses, and making room at the limit."""

import json

import pytest

from daybell.local.aws import gateway
from daybell.local.aws.runtime import invoke
from tests.world import at

USER = "/v1/users/u1"
LUNCH = f"{USER}/reminders/lunch"


@pytest.fixture(autouse=True)
def _registered(world):
    world.register()


def days_rung(world, until):
    world.run_until(f"2027-01-{until}T00:00")
    return [instant.day for instant in world.rung_at()]


def test_a_patch_changes_only_what_it_names(world):
    schedule = {"times": ["08:00"], "weekdayTimes": {"sat": ["09:00"], "sun": ["10:00"]}}
    before = world.remind(schedule=schedule, body="Eat", data={"a": {"b": 1, "c": None}}, lateLimitMinutes=5)
    patch = {
        "body": None,
        "lateLimitMinutes": None,
        "data": {"a": {"b": 2}},
        "schedule": {"weekdayTimes": {"Saturday": None}, "endDate": "2027/6/1"},
    }
    after = world.ok("PATCH", "/reminders/lunch", patch)
    assert {
        name: value for name, value in after.items() if before[name] != value and name not in ("next", "etag")
    } == {
        "body": None,
        "lateLimitMinutes": 60,
        "data": {"a": {"b": 2, "c": None}},
        "schedule": {"times": ["08:00"], "weekdayTimes": {"sun": ["10:00"]}, "endDate": "2027-06-01"},
    }
    assert world.ok("PATCH", "/reminders/lunch", after | {"data": {}}) == after


@pytest.mark.parametrize(
    ("patch", "pointer"),
    [
        ({"schedule": {"times": ["25:00"]}}, "/schedule/times/0"),
        ({"schedule": {"at": "2027-02-01T09:00"}}, "/schedule"),
        ({"schedule": {"wekdays": ["mon"]}}, "/schedule/wekdays"),
        ({"schedule": None}, "/schedule"),
        ({"title": None}, "/title"),
        ({"titel": None}, "/titel"),
        ({"category": "food"}, "/category"),
        ({"vars": {"dose": True}}, "/vars/dose"),
        ({"pause": {"from": "2027-02-02", "until": "2027-02-01"}}, "/pause/until"),
    ],
)
def test_a_patch_with_an_invalid_result_is_refused_and_changes_nothing(world, patch, pointer):
    before = world.remind("08:00")
    status, problem = world.call("PATCH", LUNCH, patch)
    assert (status, problem["errors"][0]["pointer"]) == (422, pointer)
    assert world.ok("GET", "/reminders/lunch") == before


def test_a_patch_creates_nothing(world):
    paths = [LUNCH, "/v1/users/nobody/reminders/lunch"]
    assert [world.call("PATCH", path, {"title": "Lunch"}).status for path in paths] == [404, 404]
    assert world.collection("User").count_documents({}) == 1


def test_a_reminder_whose_category_is_gone_can_still_be_switched_off(world):
    world.remind("08:00")
    world.collection("User").update_one({}, {"$set": {"reminders.0.category": "gone"}})
    assert world.ok("PATCH", "/reminders/lunch", {"enabled": False})["next"] == []


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("PUT", LUNCH, {"title": "Mine", "schedule": {"times": ["10:00"]}}),
        ("PATCH", LUNCH, {"title": "Mine"}),
        ("DELETE", LUNCH, None),
        ("PATCH", USER, {"dailyCap": 9}),
        ("DELETE", USER, None),
    ],
)
def test_a_stale_if_match_is_refused_and_the_present_one_is_not(world, method, path, body):
    world.remind("08:00")
    stale = world.call("GET", path).body["etag"]
    present = world.call("PATCH", path, {"enabled": False}).body

    status, problem = world.call(method, path, body, headers={"If-Match": stale})

    assert (status, problem["errors"][0]["code"]) == (412, "stale")
    assert world.call("GET", path).body == present
    assert world.call(method, path, body, headers={"If-Match": f"{stale}, W/{present['etag']}"}).status < 300


@pytest.mark.parametrize("method", ["PUT", "DELETE"])
def test_if_match_does_not_bring_back_a_deleted_reminder(world, method):
    shown = world.remind("08:00")
    world.ok("DELETE", "/reminders/lunch")
    assert [
        world.call(method, LUNCH, shown, headers={"If-Match": tag}).status for tag in (shown["etag"], "*")
    ] == [412] * 2


def test_an_edit_between_the_check_and_the_write_is_not_overwritten(world, monkeypatch):
    etag, users = world.remind("08:00")["etag"], world.services.db.users
    save, stored = users.save, world.collection("User")

    def save_after_a_rival(*arguments, **options):
        stored.update_one({}, {"$set": {"reminders.0.title": "The clinician's", "revision": "rival"}})
        return save(*arguments, **options)

    monkeypatch.setattr(users, "save", save_after_a_rival)
    assert world.call("PATCH", LUNCH, {"title": "Mine"}, headers={"If-Match": etag}).status == 412
    assert stored.find_one()["reminders"][0]["title"] == "The clinician's"


def test_the_header_has_the_etag_and_ringing_and_answers_leave_it(world):
    def etags():
        events = (
            gateway.http_event("GET", path, {"authorization": "Bearer dev-admin"}) for path in (USER, LUNCH)
        )
        answers = [invoke("api", event, world.services) for event in events]
        assert all(answer["headers"]["ETag"] == json.loads(answer["body"])["etag"] for answer in answers)
        return [answer["headers"]["ETag"] for answer in answers]

    world.patch(dailyCap=3)
    world.remind("08:00", template="lunch")
    before = etags()
    world.run_until("09:00")
    world.ok("PUT", "/reminders/lunch/done/2027-01-15")
    world.register()
    world.remind("09:00", label="other")
    assert len(world.pushes()) == 1
    assert etags() == before


def test_a_reminders_variables_win_over_the_users(world):
    world.patch(vars={"name": "Ana"})
    world.remind("08:00", template="lunch", vars={"name": "Mum"})
    world.run_until("2027-01-25T00:00")
    assert "Mum" in str(world.pushes())
    assert "Ana" not in str(world.pushes())


def test_a_paused_reminder_skips_its_dates_and_says_why(world):
    shown = world.remind("08:00", category="safety", pause={"from": "2027-01-16", "until": "2027-01-17"})
    assert [instant[8:10] for instant in shown["next"][:2]] == ["15", "18"]
    assert days_rung(world, 19) == [15, 18]
    assert world.tally() == {"success": 2, "on_pause": 2}


def test_a_users_pause_begins_at_once_and_spares_urgent_reminders(world):
    world.remind("08:00")
    world.run_until("07:59")
    assert world.patch(pause={"until": "2027-01-16"})["notSending"] == ["on_pause"]
    world.remind("09:00", label="pill", category="safety")
    assert world.ok("GET", "")["notSending"] == []
    assert days_rung(world, 18) == [15, 16, 17, 17]


def test_a_pause_ends_when_it_is_removed(world):
    world.remind("08:00", pause={"until": "2027-02-01"})
    world.run_until("2027-01-16T07:59")
    world.ok("PATCH", "/reminders/lunch", {"pause": None})
    assert days_rung(world, 17) == [16]


def test_next_looks_beyond_a_pause_of_years(world):
    world.patch(dailyCap=1)
    assert world.remind("08:00", pause={"until": "2150-12-31"})["next"][0] == "2151-01-01T08:00:00Z"


def test_at_the_limit_the_oldest_one_off_that_is_over_makes_room(world):
    for label, time in {"snoozed": "08:00", "second": "08:20", "first": "08:10", "ahead": "12:00"}.items():
        world.remind(schedule={"at": f"2027-01-15T{time}"}, label=label)
    for number in range(46):
        world.remind("23:00", label=f"daily{number}")
    world.run_until("08:30")
    world.ok("POST", f"/messages/{world.messages()[0]['id']}/snooze", {"minutes": 120})

    def one_offs_after_adding(label):
        body = {"title": "More", "schedule": {"times": ["23:00"]}}
        status = world.call("PUT", f"{USER}/reminders/{label}", body).status
        return status, [r["label"] for r in world.ok("GET", "/reminders")["items"] if "at" in r["schedule"]]

    assert one_offs_after_adding("a") == (200, ["snoozed", "second", "ahead"])
    assert one_offs_after_adding("b") == (200, ["snoozed", "ahead"])
    assert one_offs_after_adding("c") == (422, ["snoozed", "ahead"])
    world.run_until("10:31")
    assert one_offs_after_adding("c") == (200, ["ahead"])
    assert world.rung_at()[-1] == at("10:30")
