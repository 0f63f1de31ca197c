"""A device holds urgent reminders as alarms. It gets no push for one that is right, and is followed up as always."""

import pytest

from daybell.local.sandbox import Fault
from tests.loop import TODAY
from tests.world import at, token


def times(alarms):
    return [f"{each['at'][8:10]} {each['at'][11:16]}" for each in alarms]


def rung(loop):
    return [
        (each["label"], each["status"], each["provider"])
        for each in loop.messages()
        if each["kind"] == "reminder"
    ]


@pytest.fixture
def armed(loop):
    loop.pill()
    assert loop.arm() == []
    return loop


def test_the_list_has_the_urgent_reminders_that_next_has_for_72_hours(loop):
    loop.pill("06:00", "08:00", "20:00", pause={"from": "2027-01-16", "until": "2027-01-16"})
    loop.remind("12:00")
    loop.answer("20:00")

    listed = loop.ok("GET", "/devices/d1/alarms")

    assert listed["serverTime"] == f"{TODAY}T07:00:00Z"
    assert times(listed["items"]) == ["15 08:00", "17 06:00", "17 08:00", "17 20:00", "18 06:00"]
    assert times(listed["items"]) == loop.coming(5)


def test_a_slot_with_seconds_rings_at_its_second(loop):
    loop.pill(schedule={"at": f"{TODAY}T07:00:45"})
    assert loop.alarms()[0]["at"] == f"{TODAY}T07:00:45Z"
    loop.arm()

    loop.run_until("07:05")

    assert (loop.heard(), rung(loop)) == ([], [("pill", "success", "device")])


def test_the_list_has_the_48_soonest(loop):
    loop.pill(*(f"{hour:02}:00" for hour in range(24)))
    loop.drug("a", *(f"{hour:02}:30" for hour in range(24)))

    alarms = times(loop.alarms())

    assert (len(alarms), alarms[0], alarms[-1]) == (48, "15 07:30", "16 07:00")
    assert alarms == sorted(alarms)


@pytest.mark.parametrize("labels", ["a", "abc"])
def test_an_alarm_is_what_the_push_would_have_been(loop, labels):
    for label in labels:
        loop.drug(label, body="With water", url="app://today")
    alarm = loop.alarms()[0]

    loop.run_until("08:01")

    [push] = loop.pushes()
    shown = ("title", "body", "data", "channelId", "categoryId", "sound")
    assert [alarm["id"], *map(alarm.get, shown)] == [push["collapseId"], *map(push.get, shown)]


@pytest.mark.parametrize(
    ("change", "is_another"),
    [
        ({"title": "Heparin"}, True),
        ({"dose": "5 mg"}, True),
        ({"url": "app://pill"}, True),
        ({"timezone": "Europe/Lisbon"}, False),
        ({"timezone": "America/Sao_Paulo"}, True),
        ({"escalateAfterMinutes": 30, "lateLimitMinutes": 90}, False),
        ({"schedule": {"times": ["08:00", "21:00"]}}, False),
    ],
)
def test_the_revision_changes_exactly_with_the_time_or_the_content(loop, change, is_another):
    loop.pill()
    before = loop.alarms()[0]
    loop.run_until("07:40")

    loop.ok("PATCH", "/reminders/pill", change)

    after = loop.alarms()[0]
    assert (after["id"], after["revision"] != before["revision"]) == (before["id"], is_another)


def test_a_discreet_users_alarm_shows_no_drug(loop):
    loop.pill(dose="5 mg")
    loop.patch(discreet=True)

    assert not {"Warfarin", "5 mg"} & {loop.alarms()[0]["title"], loop.alarms()[0]["body"]}


def test_a_right_alarm_gets_no_push_and_one_follow_up_in_its_place(armed):
    alarm = armed.alarms()[0]

    armed.run_until("09:30")

    assert rung(armed) == [("pill", "success", "device")]
    assert armed.heard() == ["08:10 follow_up"]
    assert (armed.pushes()[0]["collapseId"], armed.pushes()[0]["title"]) == (alarm["id"], "Warfarin")
    assert (armed.shown("rang"), armed.shown("title")) == ([True], ["Warfarin"])


def test_a_device_that_arms_nothing_is_treated_as_always(loop):
    loop.register(device="tablet")
    loop.pill(every=30, repeats=1)
    loop.arm()

    loop.run_until("09:00")

    to_the_tablet = [push["to"] == token("u1-tablet") for push in loop.pushes()]
    assert sorted(zip(loop.heard(), to_the_tablet, strict=True)) == [
        ("08:00 reminder", True),
        ("08:10 follow_up", False),
        ("08:30 follow_up", False),
        ("08:30 follow_up", True),
    ]


@pytest.mark.parametrize(("every", "expected"), [(5, ["08:05", "08:10"]), (10, ["08:10", "08:20"])])
def test_a_reminders_own_follow_up_is_enough_if_it_comes_as_soon(loop, every, expected):
    loop.pill(every=every, repeats=2)
    loop.arm()

    loop.run_until("09:00")

    assert loop.heard() == [f"{time} follow_up" for time in expected]


def test_an_unanswered_alarm_escalates(loop):
    loop.add_caregiver()
    loop.pill(escalate=30)
    loop.arm()

    loop.run_until("09:00")

    assert loop.heard() == ["08:10 follow_up", "08:30 escalation"]


@pytest.mark.parametrize("device", ["d1", "tablet"])
def test_a_tap_on_any_device_stops_a_groups_early_follow_up(loop, device):
    loop.register(device="tablet")
    for label in "ab":
        loop.drug(label)
    loop.arm()
    id_ = loop.alarms(device)[0]["id"]
    loop.run_until("08:02")

    loop.ok("POST", f"/messages/{id_}/opened")

    loop.run_until("09:00")
    assert loop.heard() == ["08:00 reminder"]


def test_a_group_is_one_alarm_and_its_follow_up_has_what_is_unanswered(loop):
    for label in "abc":
        loop.drug(label)
    id_ = loop.alarms()[0]["id"]
    loop.arm()
    loop.run_until("08:02")

    loop.answer(label="a")

    loop.run_until("09:00")
    assert rung(loop) == [("morning", "success", "device")]
    assert (loop.named(), loop.pushes()[0]["collapseId"]) == (["08:10 morning b,c"], id_)


def test_a_rider_that_a_dead_consumer_left_behind_isnt_pushed(loop):
    for label in "ab":
        loop.drug(label)
    loop.arm()
    loop.run_until("07:59")
    rider = loop.collection("Message").find_one({"label": "b"})
    loop.run_until("08:00")
    loop.collection("Message").replace_one({"_id": rider["_id"]}, rider)

    loop.run_until("08:09")

    assert (loop.heard(), loop.shown("rang")) == ([], [True, True])


def test_a_report_that_overtakes_the_consumer_causes_no_second_ring(armed):
    armed.run_until("07:59")
    armed.clock.sleep_until(at("08:00:02"))

    armed.arm()

    armed.run_until("08:05")
    assert (armed.heard(), rung(armed)) == ([], [("pill", "success", "device")])


def test_an_alarm_has_rung_on_time_however_late_the_consumer_is(armed):
    armed.run_until("07:59")
    armed.clock.sleep_until(at("11:00"))

    armed.run_until("11:05")

    assert (armed.heard(), armed.messages()[0]["sentAt"]) == ([], f"{TODAY}T08:00:00Z")


def test_an_operators_pause_lists_nothing_and_its_resume_doesnt_repeat_an_alarm(armed):
    armed.operate("07:30", "pause")
    assert armed.alarms() == []

    armed.operate("08:05", "resume")

    armed.run_until("08:30")
    assert armed.heard() == ["08:10 follow_up"]


def test_a_snooze_is_an_alarm_too_even_if_it_overtakes_the_consumer(armed):
    id_ = armed.alarms()[0]["id"]
    armed.run_until("07:59")
    armed.clock.sleep_until(at("08:00:03"))

    snooze = armed.ok("POST", f"/messages/{id_}/snooze", {"minutes": 20})

    alarm = armed.alarms()[0]
    assert (alarm["id"], alarm["at"], alarm["body"]) == (snooze["id"], f"{TODAY}T08:20:03Z", None)
    armed.arm()
    armed.run_until("09:00")
    assert (armed.heard(), armed.pushes()[0]["collapseId"]) == (["08:30 follow_up"], snooze["id"])


def test_a_dose_that_a_flight_holds_rings_as_an_alarm_at_its_later_time(loop):
    loop.pill("08:00", "20:00")
    loop.fly("08:30", "Asia/Tokyo")
    assert times(loop.alarms())[0] == "15 14:00"
    loop.arm()

    loop.run_until("14:05")

    assert (loop.rings(), rung(loop)[1]) == (["15 08:00"], ("pill", "success", "device"))


def test_drugs_that_a_flight_puts_after_their_group_are_alarms_of_their_own(loop):
    for label, late_limit in (("a", 60), ("b", 60), ("c", 180)):
        loop.drug(label, "12:00", lateLimitMinutes=late_limit)
    loop.fly("07:30", "Asia/Dhaka")

    loop.arm()

    loop.run_until("07:35")
    assert loop.named() == ["07:30 morning c"]
    assert sorted(rung(loop))[:2] == [("a", "success", "device"), ("b", "success", "device")]


def test_an_older_sequence_is_refused_with_the_stored_one(loop):
    statuses = [
        loop.call("PUT", "/v1/me/devices/d1/alarms", {"sequence": each, "armed": []}, user="u1")
        for each in (7, 7, 6)
    ]

    assert [each.status for each in statuses] == [200, 200, 409]
    assert (statuses[-1].body["sequence"], statuses[-1].body["errors"][0]["code"]) == (7, "outdated_sequence")


@pytest.mark.parametrize(
    ("device", "body", "expected"),
    [
        ("other", {"sequence": 1, "armed": []}, (404, "not_found")),
        ("d1", {"sequence": -1, "armed": []}, (422, "greater_than_equal")),
        ("d1", {"sequence": 1, "armed": [{"id": "a", "revision": "b"}] * 2}, (422, "duplicate")),
        (
            "d1",
            {"sequence": 1, "armed": [{"id": str(n), "revision": "b"} for n in range(49)]},
            (422, "too_long"),
        ),
    ],
)
def test_a_bad_report_is_refused_and_changes_nothing(armed, device, body, expected):
    assert armed.refusal("PUT", f"/devices/{device}/alarms", body) == expected

    armed.run_until("08:05")
    assert armed.heard() == []


def test_a_report_names_what_is_stale(loop):
    loop.pill()
    first, second, third = loop.alarms()
    loop.answer(day="2027-01-16")

    stale = loop.arm(alarms=[first, second, third | {"revision": "made up"}])

    assert stale == [second["id"], third["id"]]


@pytest.mark.parametrize(
    ("registrations", "expected"),
    [
        ([{"locale": "en"}], []),
        ([{"token": token("new")}], ["08:00 reminder"]),
        ([{"permission": "denied"}, {}], ["08:00 reminder"]),
    ],
)
def test_only_a_new_token_or_a_retirement_clears_what_is_armed(armed, registrations, expected):
    for fields in registrations:
        armed.register(**fields)

    armed.run_until("08:05")

    assert armed.heard() == expected


@pytest.mark.parametrize("path", ["/devices/d1", ""])
def test_a_logout_and_an_erasure_send_a_last_silent_push_to_a_device_with_alarms(armed, path):
    armed.register(device="tablet")

    armed.backend("DELETE", path)

    [push] = armed.pushes()
    assert (armed.heard(), push["to"], push["ttl"]) == (["07:00 alarms_ended"], token("u1-d1"), 72 * 3600)
    assert armed.sandbox.accepted[0].is_silent


def test_an_erasure_succeeds_while_the_provider_is_down(armed):
    armed.sandbox.fail(Fault.ERROR_503)

    armed.backend("DELETE", "")

    assert armed.collection("Token").count_documents({}) == 0


def test_a_retired_device_lists_and_arms_nothing(armed):
    alarms = armed.alarms()
    armed.register(permission="denied")

    assert (armed.alarms(), armed.arm(alarms=alarms)) == ([], [each["id"] for each in alarms])
