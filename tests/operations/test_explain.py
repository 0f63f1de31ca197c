import pytest

from daybell.local.sandbox import Fault
from tests.operations.drugs import take_together
from tests.world import token


@pytest.fixture
def run_explain(world, daybell):
    return lambda *arguments: daybell(world, "explain", *arguments)


def titles(ran):
    return [(found["localTime"], found["title"]) for found in ran.json["occurrences"]]


def test_a_day_is_told_in_the_users_local_time_with_a_reason_for_each_device(world, run_explain):
    world.register(device="phone", zone="Asia/Tokyo", platform="ios")
    world.register(device="tablet", zone="Asia/Tokyo")
    world.sandbox.uninstall(token("u1-tablet"))
    world.patch(quietHours={"from": "22:00", "to": "07:00"})
    world.remind("12:30")
    world.remind("22:30", label="bed")
    world.run_until("14:00")

    ran = run_explain("u1")

    assert world.sandbox.unfired_faults == []
    assert ran.code == 0
    assert "u1, with times in Asia/Tokyo" in ran.text
    assert "Quiet hours 22:00 to 07:00" in ran.text
    assert "tablet Gets nothing since Fri 15 Jan 12:45. Apple or Google no longer knows" in ran.text
    assert "lunch meal Sat 16 Jan 12:30, Sun 17 Jan 12:30, Mon 18 Jan 12:30" in ran.text
    assert "bed meal Never: each of its times is in quiet hours" in ran.text
    assert (
        "Fri 15 Jan 22:30 bed phone Not sent. It fell inside the quiet hours chosen in the settings. "
        "Fri 15 Jan 12:30 lunch "
        "phone The push service accepted it at 12:30:00. Apple or Google took it for delivery. "
        "tablet The push service accepted it at 12:30:00. It wasn't delivered. Apple or Google no longer knows"
    ) in ran.text
    assert [line for line in ran.out.splitlines() if line != line.rstrip()] == []


@pytest.mark.parametrize(
    ("inject_fault", "expected"),
    [
        (lambda sandbox: sandbox.fail(Fault.ACCEPT_THEN_504), "may or may not have arrived"),
        (
            lambda sandbox: sandbox.fail(Fault.THROTTLE, 2),
            "tried 3 times. The last setback: The push service was",
        ),
        (
            lambda sandbox: sandbox.uninstall(token("u1-d1"), at_once=True),
            "Not delivered. Apple or Google no",
        ),
        (lambda sandbox: None, "The receipt from Apple or Google hasn't been fetched yet."),
    ],
    ids=["unconfirmed", "retried", "refused", "receipt awaited"],
)
def test_what_expo_did_is_told(world, run_explain, inject_fault, expected):
    world.register()
    world.remind("00:10")
    inject_fault(world.sandbox)
    world.run_until("00:15")

    assert world.sandbox.unfired_faults == []
    assert expected in run_explain("u1").text


def test_pauses_and_a_finished_course_are_told(world, run_explain):
    world.register(zone="Asia/Tokyo")
    world.patch(pause={"from": "2027-02-01", "until": "2027-02-07"})
    world.remind("12:30", pause={"until": "2027-01-16"})
    world.remind(schedule={"intervalMinutes": 60, "startAt": "2027-01-15T01:00Z", "count": 1}, label="course")
    world.run_until("04:00")

    text = run_explain("u1").text

    assert "On pause from 2027-02-01 until 2027-02-07, except urgent reminders" in text
    assert "Tue 19 Jan 12:30. On pause until 2027-01-16." in text
    assert "course meal Its schedule has ended." in text
    assert "lunch d1 Not sent. The reminder, or the whole account, had been paused" in text


def test_a_message_that_is_stuck_and_then_late_says_for_how_long(world, run_explain):
    world.register()
    world.remind("00:10")
    world.simulation.stopped = {"consumer", "sweeper"}
    world.run_until("00:17")
    assert "Still waiting to be sent, 7 min after its time." in run_explain("u1").text

    world.simulation.stopped.clear()
    world.run_until("00:18")
    assert "accepted it at 00:17:00, 7 min late." in run_explain("u1").text


def test_an_open_a_snooze_a_test_and_a_pinned_zone_are_named(world, run_explain):
    world.register()
    world.remind("09:10", timezone="Asia/Tokyo")
    world.run_until("00:11")
    path = f"/messages/{world.messages()[0]['id']}"
    world.ok("POST", f"{path}/opened")
    world.ok("POST", f"{path}/snooze", {"minutes": 10})
    world.ok("POST", "/test")

    assert titles(run_explain("u1", "--json")) == [
        ("Fri 15 Jan 00:21", "lunch, snoozed from 09:10"),
        ("Fri 15 Jan 00:11", "a test"),
        ("Fri 15 Jan 00:10", "lunch (09:10 in Asia/Tokyo)"),
    ]
    assert "It was opened on Fri 15 Jan 00:11, so it did arrive." in run_explain("u1").text


def test_every_obstacle_to_sending_comes_first(world, run_explain):
    world.register(permission="denied")
    world.patch(enabled=False)
    world.remind("09:00")

    reasons = [found["reason"] for found in run_explain("u1", "--json").json["notSending"]]

    assert reasons == ["opted_out", "no_device", "permission_denied"]
    assert run_explain("u1").text.startswith(
        "u1, with times in UTC Nothing is being sent The reminder, its category"
    )


def test_each_reminder_that_will_not_ring_says_why(world, daybell, run_explain):
    world.register()
    world.patch(categories={"mood": False})
    world.remind("09:00", label="off", enabled=False)
    world.remind("09:00", label="unwanted", category="mood")
    world.remind("09:00", label="paused", category="sleep")
    world.remind(label="over", schedule={"at": "2027-01-15T00:05"})
    world.remind(label="far", schedule={"at": "2028-03-01T09:00"})
    world.run_until("00:06")
    daybell(world, "pause", "sleep")

    assert {found["label"]: found["note"] for found in run_explain("u1", "--json").json["reminders"]} == {
        "off": "Switched off.",
        "unwanted": "Its category is switched off.",
        "paused": "Only if its category is resumed by then: sending is paused.",
        "over": "Its schedule has ended.",
        "far": None,
    }
    assert "far meal Wed 01 Mar 2028 09:00" in run_explain("u1").text


def test_the_options_narrow_the_history(world, run_explain):
    world.register()
    world.remind("09:00")
    world.remind("10:00", label="walk")
    world.run_until("2027-01-16T11:00")

    narrowed = run_explain("u1", "--label", "lunch", "--date", "2027-01-15", "--json")

    assert titles(narrowed) == [("Fri 15 Jan 09:00", "lunch")]
    assert [found["label"] for found in narrowed.json["reminders"]] == ["lunch"]
    assert "There are older messages" in run_explain("u1", "--limit", "3").text
    assert "There are older messages" not in run_explain("u1", "--limit", "4").text
    assert "No stored message matches." in run_explain("u1", "--label", "dinner").text


def test_no_reminder_text_or_token_is_shown(world, run_explain):
    world.register("auth0|a+b@c", token=token("zqx"))
    world.patch("auth0|a+b@c", vars={"name": "zqx"})
    world.remind("00:10", user="auth0|a+b@c", title="zqx", body="zqx", url="zqx", data={"zqx": 1})
    world.run_until("00:11")

    for ran in run_explain("auth0|a+b@c"), run_explain("auth0|a+b@c", "--json"):
        assert "accepted it" in ran.text
        assert "zqx" not in ran.text


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["nobody"], 1, "there is no such user"),
        (["u1/export"], 2, "a user id has"),
        (["u1", "--date", "01/02/2027"], 2, "with the year first"),
    ],
)
def test_a_mistake_is_named(world, run_explain, arguments, code, cause):
    world.register()

    ran = run_explain(*arguments)

    assert (ran.code, ran.out) == (code, "")
    assert cause in ran.err


def test_a_reminder_that_cannot_be_read_is_named(world, daybell):
    world.register()
    world.remind("09:00", label="pill")
    world.collection("User").update_one({}, {"$set": {"reminders.0.timezone": 7}})

    assert "pill Its stored data is damaged" in daybell(world, "explain", "u1").text


def test_backing_off_is_told(world, daybell):
    world.register()
    world.remind("09:00", backOff={"afterDays": 7, "everyDays": 3})

    text = daybell(world, "explain", "u1").text

    assert "If unanswered, it rings at most every 3 days once it has been ignored on 7 days in a row." in text


def test_an_early_answer_that_was_undone_is_not_said_to_stand(loop, daybell):
    loop.pill("08:00")
    loop.answer()
    loop.run_until("10:00")
    loop.undo()

    text = daybell(loop, "explain", "u1").text

    assert "Not answered. It didn't ring, because it had an answer when it was due." in text


def test_answers_follow_ups_and_caregivers_are_told(loop, daybell):
    loop.add_caregiver()
    loop.pill("08:00", "09:30", "20:00", every=10, repeats=1, escalate=30)
    loop.backend("PUT", "/notifications/hello", {"title": "Hello"})
    loop.run_until("09:35")
    loop.answer(at="2027-01-15T08:40:00Z")
    loop.run_until("09:36")

    text = daybell(loop, "explain", "u1").text

    assert "Caregivers leo" in text
    assert "If unanswered, it rings again every 10 min, up to 1 time and is escalated after 30 min." in text
    assert (
        "Answers on 2027-01-15 Fri 15 Jan 08:00 pill Done on Fri 15 Jan 08:40. Escalated on Fri 15 Jan 08:30. "
        "Fri 15 Jan 09:30 pill Not answered. Fri 15 Jan 20:00 pill Still to come."
    ) in text
    assert "08:10 pill, follow-up to 08:00 d1" in text
    assert "07:00 the notification hello" in text
    assert "Warfarin" not in text
    leos = daybell(loop, "explain", "leo").text
    assert "08:30 as a caregiver, about someone's 08:00 reminder" in leos
    assert "09:35 as a caregiver, the all-clear for someone's 08:00 reminder" in leos
    assert daybell(loop, "status", "--json").json["recent"]["kinds"]["all_clear"] == 1


def test_a_held_dose_an_extra_one_and_an_unreachable_caregiver_are_told(loop, daybell):
    loop.add_caregiver()
    loop.ok("DELETE", "/devices/d1", user="leo")
    loop.pill("08:00", "20:00")
    loop.allow("view", "answer")
    loop.ok("PUT", "/patients/u1/reminders/pill/done/2027-01-15/06:00", user="leo")
    loop.fly("11:30", "Asia/Tokyo")
    loop.run_until("11:35")

    text = daybell(loop, "explain", "u1").text
    assert "Caregivers leo (no active device) leo can view and answer in the urgent categories" in text
    assert "The caregiver leo answered." in text
    assert "23:00 pill, moved from 20:00" in text
    assert "An extra dose, taken" in text


def test_it_says_how_each_default_stands_for_the_user_and_names_a_broadcast(world, run_explain):
    world.register()
    world.tag(trial="2027-01-14")
    for label, tag in (("lunch", None), ("plain", None), ("moved", "trial"), ("gone", None), ("vip", "paid")):
        body = {"category": "meal", "title": "Hi", "schedule": {"times": ["12:00"]}, "tag": tag}
        world.admin("PUT", f"/defaults/{label}", body)
    world.remind("13:00")
    world.ok("PATCH", "/reminders/moved", {"schedule": {"times": ["14:00"]}})
    world.ok("DELETE", "/reminders/gone")
    world.admin("PUT", "/broadcasts/news", {"title": "News", "at": "2027-01-15T00:10Z"})
    world.run_until("00:11")

    text = run_explain("u1").text

    for expected in (
        "Tags trial from 2027-01-14",
        "13:00. The user's own, in place of the default.",
        "12:00. A default. ",
        "14:00. A default, with the user's own schedule.",
        "gone meal A default that the user has removed.",
        "vip meal A default for the tag paid, which the user lacks.",
        "00:10 the broadcast news",
    ):
        assert expected in text


class TestRegimens:
    def test_a_groups_push_is_told_once_with_its_drugs_and_without_their_text(self, world, run_explain):
        world.register()
        take_together(world, "00:10", followUp={"everyMinutes": 10, "times": 1})
        world.remind("00:10")
        world.run_until("00:15")
        world.ok("PUT", "/reminders/aspirin/done/2027-01-15/00:10")
        world.run_until("00:40")
        pushes = [
            ("Fri 15 Jan 00:20", "pills (ramipril, warfarin), follow-up to 00:10"),
            ("Fri 15 Jan 00:10", "pills (aspirin, ramipril, warfarin)"),
        ]

        whole = run_explain("u1", "--json")
        group, member = (run_explain("u1", "--label", label, "--json") for label in ("pills", "warfarin"))

        assert titles(whole) == [*pushes, ("Fri 15 Jan 00:10", "lunch")]
        assert titles(group) == titles(member) == pushes
        assert [len(ran.json["answers"]) for ran in (whole, group, member)] == [4, 3, 1]
        assert [len(ran.json["reminders"]) for ran in (whole, group, member)] == [4, 3, 1]
        assert "Apple or Google took it" in member.json["occurrences"][1]["devices"][0]["explanation"]
        assert "tablets" not in whole.out
        assert " mg" not in whole.out
        assert run_explain("u1", "--label", "warfarin", "--limit", "1", "--json").json["hasOlder"]

    def test_pauses_locks_and_the_new_schedules_are_put_into_words(self, world, run_explain):
        world.register()
        stay = {"from": "2027-02-01", "until": "2027-02-03", "includeUrgent": True}
        world.patch(pause=[stay, {"from": "2027-03-01"}])
        world.remind("09:00", label="stopped", pause=[{"from": "2027-01-02", "until": "2027-01-03"}, {}])
        world.remind(label="pain", schedule={"asNeeded": True})
        course = {"times": ["00:30"], "dayStartsAt": "04:00", "startAt": "2027-01-15T00:00", "count": 1}
        body = {"title": "Pill", "schedule": course, "locked": True, "group": "night"}
        assert world.call("PUT", "/v1/users/u1/reminders/course", body).status == 200
        world.admin("PUT", "/defaults/night", {"title": "Sleep", "schedule": {"times": ["23:00"]}})
        world.run_until("00:31")

        text = run_explain("u1").text

        assert "On pause from 2027-02-01 until 2027-02-03, including urgent reminders" in text
        assert "On pause from 2027-03-01 until further notice, except urgent reminders" in text
        assert "stopped meal On pause until further notice." in text
        assert "pain meal Taken when needed, so it never rings." in text
        assert (
            "Its schedule has ended. In the group night. A course of 1 dose. "
            "Times before 04:00 belong to the date before. Locked: the app can answer it, but not change it."
        ) in text
        assert "A default, which gives way to the user's group of that name." in text
        assert "Fri 15 Jan 00:30 night (course) d1 The push service accepted it" in text
