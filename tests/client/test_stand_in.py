"""The stand-in phone does what the stories rely on. Nothing here reaches a server."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.client.phone import Phone, Push, ThrownError, running_phones

START = datetime(2027, 1, 15, tzinfo=UTC)
HOUR = 3600
BOTH = pytest.mark.parametrize("os", ["android", "ios"])
SILENT = Push("expo", {"data": {"news": 1}, "_contentAvailable": True, "ttl": HOUR}, None)


@pytest.fixture(scope="module")
def phones(run):
    with running_phones("http://127.0.0.1:0", "UTC") as process:
        yield process


@pytest.fixture
def launched(phones):
    def launched(os="android", **fields):
        phone = Phone(phones)
        phone.do("setClock", START.isoformat())
        phone.set(**{"os": os, "permission": "granted", "exactAlarms": "granted"} | fields)
        phone.do("launch", {"backgroundTasks": True})
        return phone

    return launched


def shown(phone):
    """Each title, and the seconds after the start at which it was shown."""
    second = timedelta(seconds=1)
    return [(each["title"], (datetime.fromisoformat(each["at"]) - START) / second) for each in phone["shown"]]


def listed(phone):
    return [each["identifier"] for each in phone.do("scheduled")]


def alert(title, ttl=HOUR):
    return Push("expo", {"title": title, "data": {}, "tag": title, "ttl": ttl}, title)


def data_message(title):
    data = {"title": title, "body": json.dumps({}), "tag": title}
    return Push("fcm", {"data": data, "android": {"ttl": f"{HOUR}s"}}, title)


class TestPending:
    @BOTH
    def test_it_fires_once_at_its_latest_time_and_runs_no_javascript(self, launched, os):
        phone = launched(os, network="down")
        phone.do("scheduleOwn", "pill", 60)
        phone.do("scheduleOwn", "pill", 90)
        phone.do("kill")
        phone.wait(HOUR)
        assert (shown(phone), listed(phone), phone["tasksRun"]) == ([("pill", 90)], [], [])

    def test_android_ignores_a_past_date_and_ios_refuses_it(self, launched):
        android = launched()
        android.do("scheduleOwn", "pill", -1)
        assert listed(android) == []
        with pytest.raises(ThrownError, match="greater than 0"):
            launched("ios").do("scheduleOwn", "pill", -1)

    def test_ios_lists_a_date_as_an_interval_and_keeps_none_above_64(self, launched):
        phone = launched("ios")
        for number in range(64):
            phone.do("scheduleOwn", str(number), 60)
        assert [each["trigger"]["seconds"] for each in phone.do("scheduled")] == [60] * 64
        phone.do("scheduleOwn", "one more", 60)
        assert listed(phone) == []

    def test_android_lists_the_alarm_that_it_refused_above_500(self, launched):
        phone = launched()
        for number in range(500):
            phone.do("scheduleOwn", str(number), 60)
        with pytest.raises(ThrownError, match="Maximum limit"):
            phone.do("scheduleOwn", "one more", 60)
        assert (len(listed(phone)), len(phone.do("alarms"))) == (501, 500)

    @pytest.mark.parametrize(("lead", "fires"), [(400, 700), (10 * HOUR, 11 * HOUR)])
    def test_an_inexact_alarm_is_late_even_if_the_permission_comes_afterwards(self, launched, lead, fires):
        phone = launched(exactAlarms="denied")
        phone.do("scheduleOwn", "pill", lead, {"delivery": "alarmClock"})
        phone.set(exactAlarms="granted")
        phone.do("kill")
        phone.wait(12 * HOUR)
        assert shown(phone) == [("pill", fires)]

    @pytest.mark.parametrize("loss", ["forceStop", "revokeExactAlarms"])
    def test_android_still_lists_the_alarms_that_it_has_lost(self, launched, loss):
        phone = launched()
        phone.do("scheduleOwn", "pill", 60)
        phone.do(loss)
        phone.do("launch", {})
        phone.wait(HOUR)
        assert (shown(phone), listed(phone)) == ([], ["pill"])

    @BOTH
    def test_a_reboot_loses_only_what_fell_due_meanwhile(self, launched, os):
        phone = launched(os)
        phone.do("scheduleOwn", "early", 30)
        phone.do("scheduleOwn", "late", 90)
        phone.reboot(60)
        phone.wait(60)
        assert (shown(phone), listed(phone)) == ([("late", 90)], [])

    @pytest.mark.parametrize(("os", "fires"), [("android", 40), ("ios", 100)])
    def test_only_android_follows_a_change_of_the_clock(self, launched, os, fires):
        phone = launched(os)
        phone.do("scheduleOwn", "pill", 100)
        phone.do("kill")
        phone.do("shiftClock", 60)
        phone.wait(200)
        assert shown(phone) == [("pill", fires)]

    @BOTH
    def test_a_push_replaces_a_shown_one_and_leaves_a_pending_one(self, launched, os):
        phone = launched(os)
        phone.do("scheduleOwn", "pill", 60)
        phone.do("kill")
        phone.receive(alert("pill"))
        phone.wait(90)
        phone.receive(alert("pill"))
        drawn = [(each["by"], each["replaced"]) for each in phone["shown"]]
        assert (drawn, list(phone["tray"])) == ([("push", False), ("alarm", True), ("push", True)], ["pill"])


class TestPushes:
    @pytest.mark.parametrize(
        ("os", "pushes", "kept"),
        [
            ("android", [alert("a"), alert("b"), SILENT], ["b"]),
            ("android", [data_message("a"), data_message("b")], ["a", "b"]),
            ("android", [alert("a", ttl=59)], []),
            ("ios", [alert("a"), alert("b")], ["a"]),
            ("ios", [alert("a"), SILENT], []),
        ],
    )
    def test_what_is_kept_for_an_offline_phone(self, launched, os, pushes, kept):
        phone = launched(os, network="down", inFront=False)
        for push in pushes:
            phone.deliver(push)
        phone.wait(60)
        phone.set(network="up")
        assert shown(phone) == [(title, 60) for title in kept]

    @pytest.mark.parametrize(
        ("os", "fields", "runs"),
        [
            ("android", {}, 3),
            ("android", {"dropsSilentPushes": True}, 0),
            ("ios", {}, 2),
            ("ios", {"backgroundRefresh": False}, 0),
        ],
    )
    def test_a_silent_push_only_runs_the_task_if_it_isnt_dropped(self, launched, os, fields, runs):
        phone = launched(os, **fields)
        phone.do("kill")
        for _ in range(3):
            phone.deliver(SILENT)
        assert (len(phone["tasksRun"]), shown(phone)) == (runs, [])

    @pytest.mark.parametrize(("push", "runs"), [(data_message("a"), 1), (alert("a"), 0)])
    def test_a_visible_push_runs_the_task_unless_firebase_draws_it(self, launched, push, runs):
        phone = launched()
        phone.do("kill")
        phone.deliver(push)
        assert (len(phone["tasksRun"]), shown(phone)) == (runs, [("a", 0)])

    @pytest.mark.parametrize(("os", "titles"), [("android", []), ("ios", [("a", 0)])])
    def test_nothing_wakes_an_app_that_was_stopped_by_force(self, launched, os, titles):
        phone = launched(os)
        phone.do("forceStop")
        phone.deliver(SILENT)
        phone.deliver(alert("a"))
        assert (phone["tasksRun"], shown(phone)) == ([], titles)

    @pytest.mark.parametrize(("os", "seconds"), [("android", 15 * 60), ("ios", 24 * HOUR)])
    def test_the_periodic_task_waits_for_its_interval_and_for_a_network(self, launched, os, seconds):
        phone = launched(os)
        phone.do("kill")
        phone.wait(seconds - 1)
        phone.set(network="down")
        phone.wait(2)
        assert phone["tasksRun"] == []
        phone.set(network="up")
        assert len(phone["tasksRun"]) == 1

    def test_the_javascript_ends_two_seconds_after_its_task(self, launched):
        phone = launched()
        phone.do("kill")
        phone.deliver(SILENT)
        phone.wait(1)
        phone.do("scheduleOwn", "while it runs", HOUR)
        phone.wait(1)
        with pytest.raises(ThrownError, match="undefined"):
            phone.do("scheduleOwn", "afterwards", HOUR)
