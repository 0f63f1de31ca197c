import pytest

from tests.loop import TODAY


def notify(loop, id_="coach-1", at=None, **fields):
    when = {"at": at if "T" in at else f"{TODAY}T{at}:00Z"} if at else {}
    text = {} if "template" in fields else {"title": "Your coach replied"}
    return loop.backend("PUT", f"/notifications/{id_}", text | when | fields)


def test_it_goes_to_each_device_once_however_often_it_is_repeated(loop):
    loop.register(device="d2")
    for _ in range(2):
        answer = notify(loop, category="mood", url="app://chat", data={"thread": 7})
        notify(loop, title="Too late to change")
        loop.run_until("07:30")
    loop.register(device="d3")
    notify(loop)
    loop.run_until("12:00")

    assert answer == {
        "id": "coach-1",
        "category": "mood",
        "scheduledAt": f"{TODAY}T07:00:00Z",
        "cancelled": False,
    }
    assert loop.heard() == ["07:00 notification"] * 2
    push = loop.pushes()[0]
    assert (push["title"], push["channelId"], "categoryId" in push) == ("Your coach replied", "mood", False)
    assert (push["data"]["url"], push["data"]["thread"]) == ("app://chat", 7)
    assert {(each["label"], each["kind"]) for each in loop.messages()} == {("coach-1", "notification")}
    assert (loop.ok("GET", "/reminders")["items"], loop.occurrences()) == ([], [])


def test_a_later_one_goes_to_the_devices_of_that_time(loop):
    notify(loop, at="2027-03-01T09:00:00+01:00")
    notify(loop, "coach-2", at="2027-02-01T08:00:00Z")
    loop.ok("DELETE", "/devices/d1")
    loop.register(device="d2")
    loop.run_until("2027-04-01T00:00")

    assert [(each["deviceId"], each["sentAt"][:16]) for each in loop.messages()] == [
        ("d2", "2027-02-01T08:00"),
        ("d2", "2027-03-01T08:00"),
    ]


@pytest.mark.parametrize("new", ["07:10", "07:25", "11:00"])
def test_until_it_is_due_it_can_be_changed(loop, new):
    notify(loop, at="07:20")
    notify(loop, at=new, title="Changed")
    loop.run_until("12:00")

    assert (loop.heard(), loop.pushes()[0]["title"]) == ([f"{new} notification"], "Changed")
    assert [each["slot"] for each in loop.messages()] == [new]


@pytest.mark.parametrize("at", ["07:20", "11:00"])
def test_it_can_be_cancelled_and_its_id_used_again(loop, at):
    notify(loop, at=at)
    for id_ in ("coach-1", "coach-1", "unknown"):
        loop.backend("DELETE", f"/notifications/{id_}")
    loop.run_until("12:00")
    notify(loop, at="13:00")
    loop.run_until("14:00")
    loop.backend("DELETE", "/notifications/coach-1")

    assert notify(loop)["cancelled"]
    loop.run_until("15:00")
    assert loop.heard() == ["13:00 notification"]


@pytest.mark.parametrize(
    ("settings", "fields", "reason"),
    [
        ({"enabled": False}, {}, "opted_out"),
        ({"categories": {"mood": False}}, {"category": "mood"}, "opted_out"),
        ({"pause": {"until": TODAY}}, {}, "on_pause"),
        ({"quietHours": {"from": "06:00", "to": "09:00"}}, {"ignoreQuietHours": True}, None),
        ({}, {"at": "06:50", "lateLimitMinutes": 5}, "too_late"),
        ({}, {"at": "06:50"}, None),
        ({"timezone": None}, {}, None),
    ],
)
def test_it_obeys_the_users_choices_and_its_late_limit(loop, settings, fields, reason):
    loop.patch(**settings)
    notify(loop, **fields)
    loop.run_until("08:00")

    assert [found for _, found in loop.outcomes()] == [reason]


def test_it_uses_none_of_the_cap(loop):
    loop.patch(dailyCap=1)
    loop.remind("08:00")
    notify(loop)
    notify(loop, "coach-2", at="09:00")
    loop.run_until("12:00")

    assert len(loop.heard()) == 3


def test_a_template_is_filled_in_and_a_discreet_user_sees_none_of_it(loop):
    notify(loop, template="medication", vars={"medication": "aspirin"})
    loop.run_until("07:01")
    loop.patch(discreet=True)
    notify(loop, "coach-2")
    loop.run_until("07:02")

    assert [push["body"] for push in loop.pushes()] == ["Have you taken aspirin?", "Open the app to see it."]


def test_the_501st_of_a_day_is_refused_and_a_repeat_is_not(loop):
    notify(loop)
    filled = [{"at": loop.clock.now(), "key": str(number)} for number in range(499)]
    loop.collection("User").update_one({}, {"$push": {"recentRequests.notifications": {"$each": filled}}})

    assert loop.refusal("PUT", "/notifications/more", {"title": "x"}) == (429, "too_many_notifications")
    assert notify(loop)["id"] == "coach-1"


def test_many_for_one_instant_are_spread(loop):
    due = [notify(loop, f"n{number}", at="11:00")["scheduledAt"][11:19] for number in range(21)]

    assert due == ["11:00:00"] * 10 + ["11:00:01"] * 10 + ["11:00:02"]


@pytest.mark.parametrize(
    ("id_", "body", "refusal"),
    [
        ("a", {}, (422, "missing")),
        ("a", {"template": "nope"}, (422, "unknown_template")),
        ("a", {"title": "x", "category": "nope"}, (422, "unknown_category")),
        ("a", {"title": "x", "at": "2027-01-15T09:00"}, (422, "invalid_instant")),
        ("a", {"title": "x", "at": "2029-01-15T09:00:00Z"}, (422, "too_far_ahead")),
        ("a", {"title": "x" * 4000}, (422, "push_too_big")),
        ("a", {"title": "x", "schedule": {}}, (422, "extra_forbidden")),
        ("a b", {"title": "x"}, (422, "string_pattern_mismatch")),
    ],
)
def test_a_bad_one_is_refused_with_its_cause(loop, id_, body, refusal):
    assert loop.refusal("PUT", f"/notifications/{id_}", body) == refusal


def test_only_the_backend_can_send_one_and_only_to_a_user(loop):
    assert loop.call("PUT", "/v1/me/notifications/a", {"title": "x"}, user="u1").status == 404
    assert loop.refusal("PUT", "/notifications/a", {"title": "x"}, user="nobody") == (404, "not_found")


@pytest.mark.parametrize(("to", "ends"), [("13:00", "13:00"), ("24:00", "00:00")])
def test_it_waits_for_the_end_of_quiet_hours_and_its_late_limit_counts_from_then(loop, to, ends):
    loop.patch(quietHours={"from": "06:00", "to": to})
    notify(loop, at="07:30")
    assert [each["minute"][11:16] for each in loop.call("GET", "/v1/admin/forecast").body["loads"]] == [ends]
    loop.run_until("2027-01-16T05:00")

    assert loop.heard() == [f"{ends} notification"]
    assert loop.pushes()[0]["ttl"] > 3500


@pytest.mark.parametrize(
    ("change", "sent"),
    [
        ({"quietHours": None}, "10:00"),
        ({"timezone": "GMT+02:00"}, "11:00"),
        ({"timezone": "GMT-02:00"}, "15:00"),
    ],
)
def test_one_that_waits_follows_a_change_of_the_hours_or_of_the_zone(loop, change, sent):
    loop.patch(quietHours={"from": "06:00", "to": "13:00"})
    notify(loop)
    loop.run_until("10:00")
    loop.patch(**change)
    loop.run_until("20:00")

    assert loop.heard() == [f"{sent} notification"]


def test_one_that_an_outage_pushes_into_quiet_hours_waits_too(loop):
    loop.patch(quietHours={"from": "07:30", "to": "13:00"})
    notify(loop)
    loop.simulation.stopped = {"consumer"}
    loop.run_until("07:40")
    loop.simulation.stopped = set()
    loop.run_until("20:00")

    assert loop.heard() == ["13:00 notification"]
