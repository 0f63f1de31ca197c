"""A broadcast, from the operator's PUT to the phone."""

import pytest

from tests.stages.test_defaults import refusal
from tests.world import at


def put(world, id_="news", **fields):
    return world.admin("PUT", f"/broadcasts/{id_}", {"title": "News"} | fields)


def test_a_broadcast_reaches_everyone_once_as_a_notification_and_is_counted(world):
    for user in ("u1", "off", "quiet"):
        world.register(user)
    world.register(device="d2")
    world.register("zoneless", zone=None)
    world.patch("off", categories={"reminder": False})
    world.patch("quiet", quietHours={"from": "09:00", "to": "13:00"})
    world.run_until("09:58")
    stored = put(world, at="2027-01-15T09:58:00Z")
    world.run_until("10:10")
    world.register("later")
    world.patch("u1", timezone="America/New_York")
    world.run_until("2027-01-20T00:00")

    assert world.rung_at() == [at("10:00")] * 3 + [at("13:00")]
    assert {(each["kind"], each["label"]) for each in world.messages()} == {("notification", "news")}
    counted = world.admin("GET", "/broadcasts/news")
    assert counted["messages"] == {"pending": 0, "sending": 0, "success": 4, "failed": 0, "is_missed": 1}
    assert (counted["reasons"], counted["counted"]) == ({"opted_out": 1}, 1)
    assert world.admin("PUT", "/broadcasts/news", counted) == stored


@pytest.mark.parametrize(
    ("moves", "rings"),
    [
        pytest.param([], ["09:00"], id="at home"),
        pytest.param([("08:50", "America/New_York")], ["15:00"], id="west before it"),
        pytest.param([("09:30", "America/New_York")], ["09:00"], id="west after it"),
        pytest.param([("06:00", "Europe/Athens")], ["08:00"], id="east before it"),
        pytest.param([("07:00", "Asia/Tokyo")], ["07:00"], id="east over it"),
        pytest.param([("07:00", "Asia/Tokyo"), ("08:00", "Europe/Madrid")], ["07:00"], id="and back"),
    ],
)
def test_a_local_time_rings_once_through_travel_and_on_no_phone_that_is_new_since(world, moves, rings):
    world.register(zone="Europe/Madrid")
    put(world, localAt="2027-01-15T10:00")
    for time, zone in moves:
        world.run_until(time)
        world.patch(timezone=zone)
    world.run_until("10:00")
    if at(rings[0]) < at("10:00"):
        world.register(device="reinstalled", zone=None)
    world.run_until("2027-01-16T12:00")

    assert world.rung_at() == list(map(at, rings))


def test_a_programme_counts_from_each_users_tag_and_makes_up_for_no_day_that_is_long_past(world):
    for day in (1, 3):
        put(world, f"day-{day}", tag="trial", day=day, time="09:00")
    for user in ("early", "just-after", "afternoon", "untagged"):
        world.register(user)
    world.tag("early", trial="2027-01-14")
    world.run_until("09:20")
    world.tag("just-after", trial=True)
    world.run_until("15:00")
    world.tag("afternoon", trial=True)
    world.run_until("2027-01-19T00:00")

    assert world.rung_at() == [at("09:20"), at("2027-01-16T09:00"), *[at("2027-01-17T09:00")] * 2]
    assert world.tally() == {"success": 4}


def test_a_cancelled_broadcast_reaches_no_more_users_and_a_corrected_one_only_the_rest(world):
    zones = {"first": "Europe/Athens", "second": "Europe/Madrid", "third": "UTC"}
    for user, zone in zones.items():
        world.register(user, zone=zone)
    put(world, localAt="2027-01-15T10:00", title="Nwes")
    world.run_until("08:50")
    world.admin("DELETE", "/broadcasts/news")
    world.run_until("09:10")
    assert put(world, localAt="2027-01-15T10:00", title="Nwes")["cancelled"]
    assert world.tally() == {"success": 1, "cancelled": 1}

    assert not put(world, localAt="2027-01-15T10:00")["cancelled"]
    world.run_until("12:00")
    assert [push["title"] for push in world.pushes()] == ["Nwes", "News", "News"]
    assert world.tally() == {"success": 3}


@pytest.mark.parametrize("to", ["09:50", "11:00"])
def test_a_broadcast_that_is_planned_can_still_be_moved(world, to):
    world.register()
    put(world, at="2027-01-15T10:00:00Z")
    world.run_until("09:40")
    put(world, at=f"2027-01-15T{to}:00Z")
    world.run_until("12:00")

    assert world.rung_at() == [at(to)]
    assert world.messages()[0]["slot"] == world.pushes()[0]["data"]["daybell"]["slot"] == to


def test_a_broadcast_and_a_notification_with_one_id_are_two_pushes(world):
    world.register()
    put(world, at="2027-01-15T00:20:00Z")
    world.run_until("00:10")
    for title in ("First", "Second"):
        body = {"title": title, "at": "2027-01-15T00:20:00Z"}
        assert world.call("PUT", "/v1/users/u1/notifications/news", body).status == 200
    world.run_until("01:00")

    assert sorted(push["title"] for push in world.pushes()) == ["News", "Second"]


def test_a_past_broadcast_is_put_away_and_its_id_stays_used(world):
    world.register()
    world.remind("08:00")
    put(world, at="2027-01-15T10:00:00Z")
    put(world, "another", at="2027-02-01T10:00:00Z")
    world.run_until("2027-01-17T09:00")

    assert [each["id"] for each in world.collection("Control").find_one("shared")["broadcasts"]] == [
        "another"
    ]
    assert [each["id"] for each in world.admin("GET", "/broadcasts")["items"]] == ["another", "news"]
    body = {"title": "News", "at": "2027-01-18T10:00:00Z"}
    assert refusal(world, "PUT", "/v1/admin/broadcasts/news", body) == (409, "", "already_sent")


@pytest.mark.parametrize(
    ("fields", "pointer", "code"),
    [
        ({}, "/at", "missing"),
        ({"at": "2027-01-14T23:59:00Z"}, "/at", "in_the_past"),
        ({"localAt": "2027-01-14T11:00"}, "/localAt", "in_the_past"),
        ({"localAt": "2029-01-14T11:00"}, "/localAt", "too_far_ahead"),
        ({"at": "2027-02-01T10:00:00Z", "localAt": "2027-02-01T10:00"}, "/localAt", "invalid_timing"),
        ({"at": "2027-01-15T00:00:00Z", "lateLimitMinutes": 2}, "/lateLimitMinutes", "too_short"),
        ({"day": 1, "time": "09:00"}, "/tag", "missing"),
        ({"day": 1, "tag": "trial"}, "/time", "missing"),
        ({"day": 0, "time": "09:00", "tag": "trial"}, "/day", "greater_than_equal"),
        ({"at": "2027-02-01T10:00:00Z", "title": None, "template": "nope"}, "/template", "unknown_template"),
    ],
)
def test_a_bad_broadcast_is_refused_and_nothing_is_stored(world, fields, pointer, code):
    assert refusal(world, "PUT", "/v1/admin/broadcasts/news", {"title": "News"} | fields) == (
        422,
        pointer,
        code,
    )
    assert world.admin("GET", "/broadcasts")["items"] == []


def test_a_user_who_never_had_it_gets_it_when_its_time_comes_in_the_west(world):
    put(world, localAt="2027-01-15T10:00")
    world.run_until("15:00")
    world.patch(timezone="UTC")
    world.register(zone="America/Los_Angeles")
    world.run_until("20:00")

    assert world.rung_at() == [at("18:00")]


def test_a_broadcast_that_gets_another_time_follows_a_traveller_again(world):
    world.register(zone="Europe/Madrid")
    world.patch(quietHours={"from": "09:00", "to": "20:00"})
    put(world, localAt="2027-01-15T10:00")
    world.run_until("09:30")
    world.patch(timezone="Europe/London")
    put(world, localAt="2027-01-16T21:00")
    world.run_until("2027-01-17T00:00")

    assert world.rung_at() == [at("2027-01-16T21:00")]
    assert world.messages()[0]["localDate"] == "2027-01-16"


def test_a_tag_that_is_set_before_the_phone_registers_begins_on_the_users_own_date(world):
    put(world, tag="trial", day=1, time="19:00")
    world.run_until("01:00")
    world.tag(trial=True)
    world.register(zone="America/Los_Angeles")
    world.run_until("2027-01-16T06:00")

    assert (world.tag(trial=True), world.rung_at()) == ({"trial": "2027-01-14"}, [at("03:00")])


def test_the_preview_of_a_cancellation_counts_those_who_may_still_be_waiting(world):
    world.register("quiet")
    world.register()
    world.patch("quiet", quietHours={"from": "23:00", "to": "07:00"})
    put(world, at="2027-01-15T00:00:00Z")

    def reach():
        return world.admin("GET", "/broadcasts/news/deletion-preview")["reach"]

    world.clock.sleep_until(at("00:01"))
    assert reach() == {"reached": 2}
    world.run_until("02:00")
    assert reach() == {"reached": 1, "passed": 1}
