"""What happens when an alarm that a device holds is no longer right."""

import pytest

from daybell.local.sandbox import Fault
from tests.loop import TODAY

CAUTION = "Check the app before taking anything."
STALE = "device.alarms_stale"


@pytest.fixture
def armed(loop):
    loop.pill("12:00", dose="5 mg")
    loop.arm()
    return loop


def edit(loop, **fields):
    loop.backend("PATCH", "/reminders/pill", fields)


def reported(loop):
    return [each["at"][11:19] for each in loop.events(STALE)]


MISLEADING = {
    "time": lambda loop: edit(loop, schedule={"times": ["13:00"]}),
    "zone": lambda loop: loop.backend("PATCH", "", {"timezone": "America/New_York"}),
    "dose": lambda loop: edit(loop, dose="10 mg"),
    "answer": lambda loop: loop.answer("12:00"),
    "deletion": lambda loop: loop.backend("DELETE", "/reminders/pill"),
    "pause": lambda loop: edit(loop, pause={"from": "2027-01-17"}),
    "opt-out": lambda loop: loop.patch(enabled=False),
}


@pytest.mark.parametrize("change", MISLEADING)
def test_a_phone_that_doesnt_arm_anew_gets_a_silent_push_and_then_one_warning(armed, change):
    MISLEADING[change](armed)

    armed.run_until("11:59")

    assert armed.heard() == ["07:00 alarms_changed", "07:15 alarms_stale"]
    assert [each.is_silent for each in armed.sandbox.accepted] == [True, False]
    assert (armed.pushes()[1]["body"], armed.pushes()[1].get("categoryId")) == (CAUTION, None)
    [event] = armed.events(STALE)
    assert (event["at"], event["userId"], event["deviceId"]) == (f"{TODAY}T07:15:00Z", "u1", "d1")


def test_a_change_of_wording_gets_no_warning_but_the_dose_is_pushed_with_a_caution(armed):
    edit(armed, title="Heparin")

    armed.run_until("12:30")

    assert (armed.heard(), reported(armed)) == (["07:00 alarms_changed", "12:00 reminder"], [])
    assert (armed.pushes()[1]["title"], armed.pushes()[1]["body"]) == ("Heparin", f"{CAUTION}\n5 mg")


def test_a_change_that_touches_no_armed_alarm_sends_nothing(armed):
    armed.remind("13:00")
    edit(armed, escalateAfterMinutes=30, schedule={"times": ["12:00", "21:00"]})

    armed.run_until("12:05")

    assert armed.heard() == []


@pytest.mark.parametrize(("when", "expected"), [("07:00:02", []), ("07:14", ["07:00 alarms_changed"])])
@pytest.mark.parametrize("mend", [lambda loop: loop.arm(), lambda loop: edit(loop, dose="5 mg")])
def test_arming_anew_or_undoing_the_change_calls_off_what_is_still_to_come(armed, mend, when, expected):
    edit(armed, dose="10 mg")
    armed.run_until(when)

    mend(armed)

    armed.run_until("12:05")
    assert (armed.heard(), reported(armed)) == (expected, [])


@pytest.mark.parametrize(("when", "expected"), [("11:45", "11:55:00"), ("11:58", "11:58:30")])
def test_the_warning_comes_five_minutes_before_a_near_alarm(armed, when, expected):
    armed.run_until(when)

    armed.answer("12:00")

    armed.run_until("12:30")
    assert (armed.heard()[1:], reported(armed)) == ([f"{expected[:5]} alarms_stale"], [expected])


def test_a_later_change_to_a_nearer_alarm_brings_the_one_warning_forward(armed):
    armed.run_until("11:45")
    armed.answer("12:00", day="2027-01-17")
    armed.run_until("11:50")

    armed.answer("12:00")

    armed.run_until("13:00")
    assert [each for each in armed.heard() if "stale" in each] == ["11:55 alarms_stale"]
    assert reported(armed) == ["11:55:00"]


@pytest.mark.parametrize(("end", "expected"), [("09:00", "09:00"), ("14:00", "11:55")])
def test_the_warning_waits_out_quiet_hours_while_it_can_and_the_event_doesnt(armed, end, expected):
    armed.patch(quietHours={"from": "06:00", "to": end})
    armed.answer("12:00")
    armed.run_until("08:00")
    armed.answer("12:00", day="2027-01-16")

    armed.run_until("15:00")

    assert [each for each in armed.heard() if "stale" in each] == [f"{expected} alarms_stale"]
    assert reported(armed) == ["07:16:00", "08:16:00"]


def test_the_backend_is_told_even_while_no_consumer_runs(armed):
    armed.simulation.stopped.add("consumer")
    armed.answer("12:00")

    armed.run_until("07:30")

    assert reported(armed) == ["07:16:00"]


def test_there_are_three_silent_pushes_an_hour_and_the_last_change_isnt_lost(armed):
    for minute in range(0, 50, 10):
        armed.run_until(f"07:{minute:02}")
        edit(armed, title=f"Title {minute}")

    armed.run_until("11:00")

    assert armed.heard() == [f"{time} alarms_changed" for time in ("07:00", "07:10", "07:20", "08:00")]


def test_a_silent_push_that_fails_has_no_event(armed):
    armed.sandbox.fail(Fault.ERROR_503)
    edit(armed, title="Heparin")

    armed.run_until("07:10")

    assert (armed.outcomes(), armed.events()) == ([("failed", "unconfirmed")], [])


def test_a_phones_own_changes_use_up_none_of_them(armed):
    for minute in range(4):
        armed.run_until(f"07:0{minute}")
        edit(armed, title=f"Title {minute}")
        armed.arm()

    edit(armed, title="From elsewhere")

    armed.run_until("07:10")
    assert armed.heard() == ["07:03 alarms_changed"]


def test_all_that_rings_for_a_dose_after_its_stale_alarm_says_to_check_the_app(armed):
    edit(armed, schedule={"times": ["13:00"]}, followUp={"everyMinutes": 10, "times": 1})

    armed.run_until("13:30")

    assert armed.heard()[2:] == ["13:00 reminder", "13:10 follow_up"]
    assert [push["body"] for push in armed.pushes()[2:]] == [f"{CAUTION}\n5 mg"] * 2


def test_so_does_its_push_on_another_device(armed):
    armed.register(device="tablet")
    armed.run_until("12:05")
    edit(armed, schedule={"times": ["13:00"]})

    armed.run_until("2027-01-16T13:05")

    on_the_tablet = [push["body"] for push in armed.pushes() if "tablet" in push["to"]]
    assert on_the_tablet == ["5 mg", f"{CAUTION}\n5 mg"]


def test_so_does_its_new_alarm_and_no_other(armed):
    edit(armed, schedule={"times": ["13:00"]})
    armed.run_until("12:30")

    assert [each["body"] for each in armed.alarms()] == [f"{CAUTION}\n5 mg", "5 mg", "5 mg"]
    assert armed.arm() == []
    armed.run_until("13:05")
    assert armed.rings() == []


def test_so_does_the_dose_of_a_reminder_that_was_deleted_and_made_again(armed):
    armed.backend("DELETE", "/reminders/pill")
    armed.pill("13:00", "21:00", dose="5 mg")

    armed.run_until("21:05")

    assert [push["body"] for push in armed.pushes()[2:]] == [f"{CAUTION}\n5 mg", "5 mg"]


def test_so_does_every_dose_that_an_answer_has_put_later(loop):
    loop.pill(schedule={"intervalMinutes": 240, "startAt": f"{TODAY}T08:00", "fromLastDone": True})
    loop.arm()
    loop.run_until("09:00")

    loop.answer()

    loop.run_until("17:05")
    assert loop.rings() == ["15 13:00", "15 17:00"]
    assert [push.get("body") for push in loop.pushes()[-2:]] == [CAUTION] * 2


def test_a_dose_that_comes_before_its_stale_alarm_needs_no_caution(armed):
    edit(armed, schedule={"times": ["11:00"]})

    armed.run_until("11:30")

    assert (armed.rings(), armed.pushes()[-1]["body"]) == (["15 11:00"], "5 mg")


def test_a_group_that_has_lost_its_lead_is_pushed_with_the_caution(loop):
    for label in "abc":
        loop.drug(label)
    loop.arm()
    loop.answer(label="a")

    loop.run_until("08:05")

    assert (loop.named()[-1], loop.pushes()[-1]["body"].splitlines()[0]) == ("08:00 morning b,c", CAUTION)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"locale": "es"}, "Consulta la app antes de tomar nada."),
        ({"discreet": True}, "Check the app first."),
    ],
)
def test_the_warning_is_in_the_users_language_and_can_be_discreet(armed, settings, expected):
    armed.patch(**settings)
    armed.answer("12:00")

    armed.run_until("07:30")

    assert armed.pushes()[-1]["body"] == expected


def test_a_moved_snooze_is_stale(loop):
    loop.pill()
    loop.run_until("08:01")
    loop.snooze_latest(30)
    loop.arm()

    loop.snooze_latest(60)

    loop.run_until("08:20")
    assert loop.heard()[1:] == ["08:01 alarms_changed", "08:16 alarms_stale"]


def test_a_change_to_a_template_reaches_the_phone(loop):
    loop.admin("PUT", "/templates/own", {"en": {"wordings": [{"title": "Old"}]}})
    loop.remind("12:00", category="safety", template="own")
    loop.arm()
    loop.run_until("07:30")
    assert loop.heard() == []

    loop.admin("PUT", "/templates/own", {"en": {"wordings": [{"title": "New"}]}})

    loop.run_until("07:36")
    assert [each[6:] for each in loop.heard()] == ["alarms_changed"]


def test_a_request_that_dies_after_its_write_is_made_up_for(armed, monkeypatch):
    armed.run_until("07:03")
    with monkeypatch.context() as patch:
        patch.setattr("daybell.accounts.answers.plan_after_write", lambda *_: None)
        armed.answer("12:00")

    armed.run_until("07:10")

    assert armed.heard() == ["07:06 alarms_changed"]


def test_an_alarm_is_left_alone_while_its_reminder_cant_be_read(armed):
    armed.collection("User").update_one({"_id": "u1"}, {"$set": {"reminders.0.schedule": 7}})

    armed.patch(dailyCap=3)

    armed.run_until("08:00")
    assert armed.heard() == []
