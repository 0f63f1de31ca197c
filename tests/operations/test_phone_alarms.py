"""How `explain`, `status`, `forecast` and the metrics show the alarms that phones hold."""

from collections import Counter

import pytest

from daybell.local.aws.runtime import invoke
from daybell.local.simulate.simulation import Simulation
from tests.world import at, token


@pytest.fixture
def explained(loop, daybell):
    return lambda: daybell(loop, "explain", "u1").text


@pytest.fixture
def status(loop, daybell):
    def run(*arguments):
        for name in ("creator", "sweeper"):
            loop.simulation.run(name)
        return daybell(loop, "status", "--hours", "24", *arguments)

    return run


def change(loop, user="u1", **fields):
    loop.backend("PATCH", "/reminders/pill", fields, user=user)


def test_explain_tells_what_each_device_holds_and_what_rang_as_an_alarm(loop, explained):
    loop.register(device="tablet")
    loop.pill("08:00")
    loop.arm()
    loop.run_until("08:01")

    text = explained()

    assert "07:00. It holds 2 alarms, until Sun 17 Jan 08:00. tablet Active" in text
    assert text.count("It holds") == 1
    assert "pill d1 The device held it as an alarm, so no push was sent." in text
    assert "tablet The push service accepted it at 08:00:00." in text


def test_explain_follows_a_stale_alarm_from_the_change_to_the_next_sync(loop, explained):
    loop.pill("08:00", "20:00", dose="5 mg")
    loop.arm()
    change(loop, dose="4 mg")
    assert (
        "Stale, and will ring wrongly unless the app syncs first: "
        "Fri 15 Jan 08:00, Fri 15 Jan 20:00, Sat 16 Jan 08:00 and 3 more. A warning is due on Fri 15 Jan 07:15."
    ) in explained()

    loop.run_until("08:01")
    text = explained()
    assert "Stale, and may have rung all the same: Fri 15 Jan 08:00." in text
    assert "A warning was sent on Fri 15 Jan 07:15." in text
    assert "07:15 a warning that an alarm is stale d1 The push service accepted it" in text
    assert "07:00 a silent push, asking the app to renew its alarms d1 The push service accepted it" in text
    assert " mg" not in text

    loop.arm()
    assert "will ring wrongly" not in explained()


def test_explain_tells_a_new_wording_from_a_wrong_dose_and_why_a_silent_push_stayed_unsent(loop, explained):
    loop.pill("08:00")
    loop.arm()
    change(loop, title="Coumadin")
    assert "Stale only in wording: Fri 15 Jan 08:00, Sat 16 Jan 08:00, Sun 17 Jan 08:00. Rings" in explained()

    loop.arm()
    loop.run_until("07:01")
    assert "d1 Not sent. It was no longer needed, as when the app has renewed its alarms" in explained()


def test_a_silent_push_is_not_taken_for_one_that_the_phone_hid(loop, explained):
    loop.pill("08:00")
    loop.arm()
    change(loop, title="Coumadin")
    loop.run_until("07:30")

    assert loop.messages()[0]["receipt"] == "ok"
    assert "If it still wasn't seen" not in explained()


def a_morning(loop):
    """One alarm rings and is answered, after a silent push and a needless warning. One group's is followed up."""
    loop.register("u2")
    loop.pill("08:00", dose="5 mg")
    for label in "ab":
        loop.drug(label, user="u2")
    loop.arm()
    loop.arm(user="u2")
    change(loop, dose="4 mg")
    loop.run_until("07:01")
    loop.arm()
    loop.run_until("08:02")
    loop.answer()
    loop.run_until("08:30")


def test_status_counts_alarms_apart_and_leaves_out_what_only_keeps_them_right(loop, status):
    a_morning(loop)
    change(loop, dose="3 mg")

    report = status("--json").json

    assert (report["findings"], report["phoneAlarms"]) == ([], {"devices": 2, "stale": 1})
    recent = report["recent"]
    assert (recent["phoneAlarms"], recent["kinds"], recent["providers"]) == (2, {"follow_up": 1}, {"expo": 1})
    assert recent["counts"] == [{"category": "safety", "status": "success", "reason": None, "count": 5}]
    assert "Phone alarms Armed on 2 devices, and stale on 1." in status().text
    assert "2 rang on the phone, and needed no push." in status().text


def test_status_stops_counting_a_device_whose_alarms_have_all_passed(loop, status):
    loop.pill(schedule={"at": "2027-01-15T08:00"}, dose="5 mg")
    loop.arm()
    change(loop, dose="4 mg")
    assert status("--json").json["phoneAlarms"] == {"devices": 1, "stale": 1}

    loop.run_until("08:01")
    assert status("--json").json["phoneAlarms"] == {"devices": 0, "stale": 0}


def test_a_silent_push_that_fails_is_no_lost_reminder_but_a_warning_is(loop, status):
    loop.pill("12:00", dose="5 mg")
    loop.arm()
    loop.sandbox.fail_receipt(token("u1-d1"), "ProviderError", 2)
    change(loop, dose="4 mg")

    loop.run_until("07:21")
    assert ("failed", "provider_error") in loop.outcomes()
    assert status("--json").json["findings"] == []

    loop.run_until("07:40")
    assert [each["detail"] for each in status("--json").json["findings"]] == [
        "1 of 1 recent message lost: 1 provider_error."
    ]


def test_metrics_count_alarms_and_silent_pushes_apart_and_no_miss_for_an_answered_alarm(loop):
    totals = Counter()

    def counting(*arguments):
        totals.update(counts := invoke(*arguments))
        return counts

    loop.simulation = Simulation(loop.services, loop.queue, counting)
    a_morning(loop)

    names = ("PhoneAlarmsRung", "SilentPushes", "Accepted", "Messages", "Unsent", "StalePhoneAlarms")
    assert [totals[name] for name in names] == [2, 1, 2, 3, 0, 0]
    assert sum(status == "is_missed" for status, _ in loop.outcomes()) == 2


def test_the_forecast_leaves_out_of_the_load_just_the_pushes_that_alarms_then_spare(loop, daybell):
    loop.register(device="tablet")
    loop.pill("08:00", every=5, repeats=1)
    for label in "ab":
        loop.drug(label, "09:00")
    loop.drug("c", "10:00", group=None)
    loop.arm()
    loop.backend("PATCH", "/reminders/c", {"title": "Reworded"})

    forecast, text = daybell(loop, "forecast", "--json").json, daybell(loop, "forecast").text
    loop.run_until("11:00")

    pushed = Counter(each[:5] for each in loop.heard() if each.endswith("reminder"))
    assert {each["minute"][11:16]: each["pushes"] for each in forecast["minutes"]} == pushed
    assert (pushed, forecast["phoneAlarms"]) == ({"08:00": 1, "09:00": 1, "10:00": 2}, 2)
    assert forecast["ifUnanswered"]["followUps"] == sum("follow_up" in each for each in loop.heard()) == 3
    assert "2 phone alarms will ring as well, with no push." in text


def test_registering_again_answers_with_the_alarms_as_that_has_left_them(loop):
    loop.pill("08:00")
    loop.arm()

    device = loop.register(zone="America/New_York")

    assert (device, len(device["alarms"]["stale"])) == (loop.devices()["d1"], 3)


def test_a_users_export_has_what_is_armed(loop):
    loop.pill("08:00")
    loop.arm()

    [device] = loop.ok("GET", "/export")["devices"]

    exported = [(each["id"], at(each["at"][:16])) for each in device["alarms"]["alarms"]]
    assert exported == [(each["id"], at(each["at"][:16])) for each in loop.alarms()]
    assert len(exported) == 3
