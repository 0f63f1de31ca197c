"""`daybell dev --clock`, as a backend's tests use it."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from unittest import mock

import pytest
import requests

from daybell.cli.client import ApiClient
from daybell.domain.errors import ConfigError, RefusedError, UnavailableError
from daybell.local.dev.folder_time import FolderTime
from daybell.local.dev.memory import Memory
from daybell.local.dev.moves import Move
from daybell.local.http_server import Disconnect, HttpServer
from tests.local.command import Command, Dev
from tests.local.dev.sites import site_over
from tests.waiting import until
from tests.world import at

START = "2027-01-15T07:00:00Z"
PILL = {"category": "safety", "title": "Pill", "schedule": {"times": ["08:00"]}}
LUNCH = {"category": "meal", "title": "Lunch", "schedule": {"times": ["12:30"]}}
PHONE = "/dev/users/ana/devices/phone"


class Backend:
    """Takes the events. `handle` may do something with one, and return another status or a `Disconnect`."""

    def __init__(self):
        self.events, self.handle = [], lambda event: None

    def respond(self, request):
        self.events.append(event := json.loads(request.body)["detail"])
        outcome = self.handle(event) or 204
        return outcome if isinstance(outcome, Disconnect) else (outcome, {}, b"")


@pytest.fixture(scope="module")
def backend():
    backend = Backend()
    server = HttpServer(backend.respond, 0)
    server.start()
    backend.url = server.url
    yield backend
    server.stop()


@pytest.fixture(scope="module")
def started(tmp_path_factory, backend):
    options = ("--port", 0, "--clock", "2027-01-15T07:00Z", "--events-url", backend.url)
    slow = {"DAYBELL_RATE_LIMIT": "16"}
    with Dev(tmp_path_factory.mktemp("dev"), *options, env=slow) as running:
        yield running
    assert "Traceback" not in running.err


@pytest.fixture
def dev(started, backend):
    """Ana has a phone in UTC."""
    assert started.call("POST", "/dev/reset") == {"now": START}
    backend.__init__()
    started.add_user("ana", "UTC")
    return started


def move_to(dev, time):
    return dev.call("POST", "/dev/clock", {"to": at(time).isoformat()})


def pushes(dev, query=""):
    listed = dev.call("GET", f"/dev/pushes{query}")["items"]
    return [(each["at"][11:16], each["content"]["title"]) for each in listed if not each["silent"]]


def tray(dev):
    [device] = dev.call("GET", "/dev/users/ana")["devices"]
    return device["tray"]


def shown(dev):
    return [(each["arrivedLocal"][11:16], each["kind"], each["isAlarm"]) for each in tray(dev)]


def kinds(backend):
    return [(each["at"][11:16], each["type"]) for each in backend.events]


class TestTheClock:
    def test_a_move_answers_once_the_pushes_are_sent_and_the_events_posted(self, dev, backend):
        more = {"followUp": {"everyMinutes": 10, "times": 1}, "escalateAfterMinutes": 30}
        dev.call("PUT", "/v1/users/ana/reminders/pill", PILL | more)

        assert dev.call("POST", "/dev/clock", {"advanceMinutes": 59.5}) == {"now": "2027-01-15T07:59:30Z"}
        assert pushes(dev) == []
        assert move_to(dev, "08:30") == {"now": "2027-01-15T08:30:00Z"}

        assert pushes(dev, "?userId=ana") == [("08:00", "Pill"), ("08:10", "Pill")]
        assert pushes(dev, "?userId=bo") == []
        assert kinds(backend) == [("08:30", "occurrence.unanswered")]
        assert dev.call("GET", "/dev/clock") == {"now": "2027-01-15T08:30:00Z", "stopped": True}
        assert requests.get(f"{dev.url}/v1/me").headers["Date"] == "Fri, 15 Jan 2027 08:30:00 GMT"
        assert set(dev.servers()) == {"mongod"}

    def test_what_a_request_makes_due_has_happened_when_it_is_answered(self, dev):
        dev.call("PUT", "/v1/users/ana/notifications/reply", {"title": "Your coach replied"})

        assert pushes(dev) == [("07:00", "Your coach replied")]

    def test_a_handler_can_call_the_api_and_the_clock_waits_for_it(self, dev, backend):
        more = {"followUp": {"everyMinutes": 10, "times": 3}, "escalateAfterMinutes": 15}
        dev.call("PUT", "/v1/users/ana/reminders/pill", PILL | more)

        def phone_her(event):
            dev.call("PUT", f"/v1/users/ana/reminders/pill/done/{event['localDate']}")

        backend.handle = phone_her
        move_to(dev, "10:00")

        assert kinds(backend) == [("08:15", "occurrence.unanswered"), ("08:15", "occurrence.done")]
        assert pushes(dev) == [("08:00", "Pill"), ("08:10", "Pill")]

    def test_an_event_that_is_refused_is_counted_and_posted_again_by_the_next_move(self, dev, backend):
        backend.handle = lambda event: 500
        dev.call("DELETE", "/v1/users/ana")
        assert move_to(dev, "07:01") == {"now": "2027-01-15T07:01:00Z", "unpostedEvents": 1}

        backend.handle = lambda event: None
        assert move_to(dev, "07:01") == {"now": "2027-01-15T07:01:00Z"}
        assert {each["id"] for each in backend.events} == {dev.call("GET", "/dev/events")["items"][0]["id"]}

    def test_an_event_that_gets_no_answer_holds_up_no_other(self, dev, backend):
        backend.handle = lambda event: Disconnect() if event["userId"] == "ana" else None
        dev.add_user("bo", "UTC")
        for user_id in ("ana", "bo"):
            dev.call("DELETE", f"/v1/users/{user_id}")

        assert move_to(dev, "07:00") == {"now": START, "unpostedEvents": 1}
        assert {each["userId"] for each in backend.events} == {"ana", "bo"}

    def test_a_reset_ends_a_move_whose_handler_causes_events_for_ever(self, dev, backend):
        dev.call("PUT", "/v1/users/ana/reminders/pill", PILL | {"escalateAfterMinutes": 5})

        def contradict(event):
            method = "DELETE" if event["type"] == "occurrence.done" else "PUT"
            dev.call(method, "/v1/users/ana/reminders/pill/done/2027-01-15")

        backend.handle = contradict
        with ThreadPoolExecutor() as pool:
            move = pool.submit(ApiClient(dev.url).call, "POST", "/dev/clock", {"advanceMinutes": 120})
            until(lambda: len(backend.events) > 3)

            assert dev.call("POST", "/dev/reset") == {"now": START}

        assert (move.result().status, move.result().body["errors"][0]["code"]) == (409, "reset")
        assert (dev.call("GET", "/dev/clock")["now"], dev.call("GET", "/dev/events")["items"]) == (START, [])

    def test_a_wait_for_the_rate_limit_does_not_move_the_clock_that_a_test_sees(self, dev):
        for number in range(12):
            dev.call("PUT", f"/v1/users/ana/notifications/n{number}", {"title": "Hello"})

        assert dev.call("GET", "/dev/pushes")["items"][-1]["at"] != START
        assert len(pushes(dev)) == 12
        assert move_to(dev, "07:00") == {"now": START}
        assert dev.call("POST", "/dev/clock", {"advanceMinutes": 1}) == {"now": "2027-01-15T07:01:00Z"}

    def test_the_reports_follow_the_clock_although_no_receipt_is_due(self, dev):
        native = {"provider": "fcm", "token": "pixel"}
        dev.call("PUT", "/v1/users/ana/devices/phone", {"native": native})
        dev.call("PUT", "/v1/admin/defaults/lunch", LUNCH)
        move_to(dev, "2027-01-19T07:00")

        report = dev.call("GET", "/v1/admin/report?by=date&from=2027-01-15&to=2027-01-19")
        assert (report["through"], len(report["items"])) == ("2027-01-16", 2)

    @pytest.mark.parametrize(
        ("command", "line"),
        [
            (["explain", "ana"], "2027-01-15"),
            (["adherence", "ana", "--days", "1"], "2027-01-15"),
            (["status"], "going out on time"),
            (["doctor"], "this one is stopped"),
        ],
    )
    def test_the_commands_go_by_it(self, dev, tmp_path, command, line):
        dev.call("PUT", "/v1/users/ana/reminders/pill", PILL)
        move_to(dev, "09:00")

        with Command(tmp_path, *command, "--url", dev.url) as running:
            assert running.exit_code() == 0
        assert line in running.out

    @pytest.mark.parametrize(
        ("body", "status", "cause"),
        [
            ({"to": "2027-01-15T06:59Z"}, 422, "is at 2027-01-15T07:00:00Z, and can't move backwards"),
            ({"to": "2027-01-15T09:00"}, 422, "/to: write an instant with its offset"),
            ({"advanceMinutes": "70"}, 422, "/advanceMinutes"),
            ({"minutes": 70}, 422, "/minutes"),
            ([70], 422, "must be a JSON object"),
            (None, 422, "give either"),
        ],
    )
    def test_a_wrong_move_is_refused_with_its_cause(self, started, body, status, cause):
        now = started.call("POST", "/dev/reset")["now"]

        refused = ApiClient(started.url).call("POST", "/dev/clock", body)

        assert (refused.status, cause in refused.body["detail"]) == (status, True), refused
        assert started.call("GET", "/dev/clock")["now"] == now


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ({"advanceMinutes": -0.001}, "backwards"),
        ({"advanceMinutes": 31 * 1440 + 1}, "too_far"),
        ({"advanceMinutes": 1e308}, "too_far"),
        ({"to": "2027-02-15T07:00:01Z"}, "too_far"),
        ({"to": START, "advanceMinutes": 0}, "one_of"),
    ],
)
def test_a_move_has_limits(body, code):
    assert Move.model_validate({"advanceMinutes": 31 * 1440}).end(at("07:00")) == at("2027-02-15T07:00")
    with pytest.raises(RefusedError) as refusal:
        Move.model_validate(body).end(at("07:00"))
    assert refusal.value.code == code


def test_a_reset_forgets_everything_so_the_same_day_can_be_played_again(dev, backend):
    def play():
        dev.call("PUT", "/v1/admin/defaults/lunch", LUNCH)
        move_to(dev, "13:00")
        dev.call("DELETE", f"{PHONE}/app")
        dev.call("DELETE", "/v1/users/ana")
        dev.call("POST", "/v1/admin/pause", {})
        return [each["delivered"] for each in dev.call("GET", "/dev/pushes")["items"]], pushes(dev)

    first = play()
    assert dev.call("POST", "/dev/reset") == {"now": START}

    for path in ("/dev/users", "/dev/pushes", "/dev/events", "/v1/admin/defaults"):
        assert dev.call("GET", path)["items"] == []
    dev.add_user("ana", "UTC")
    assert play() == first == ([True], [("12:30", "Lunch")])


def test_a_reset_that_has_failed_can_be_tried_again(loop):
    wipe = mock.Mock(side_effect=[UnavailableError("MongoDB: AutoReconnect"), None])
    with site_over(loop, wipe) as url:
        call = ApiClient(url).call

        assert call("POST", "/dev/reset").status == 503
        assert "POST /dev/reset again" in call("GET", "/dev/users").body["detail"]
        assert (call("POST", "/dev/reset").status, call("GET", "/dev/users").status) == (200, 200)


class TestAPhone:
    def test_in_flight_mode_it_gets_a_push_later_unless_that_has_expired(self, dev):
        dev.call("PUT", "/v1/users/ana/reminders/pill", PILL)
        dev.call(
            "PUT",
            "/v1/users/ana/reminders/water",
            LUNCH | {"schedule": {"times": ["07:30"]}, "lateLimitMinutes": 5},
        )
        dev.call("PATCH", PHONE, {"online": False})
        move_to(dev, "08:05")
        assert (len(pushes(dev)), tray(dev)) == (2, [])

        dev.call("PATCH", PHONE, {"online": True})

        assert [(each["label"], each["arrivedLocal"][11:16]) for each in tray(dev)] == [("pill", "08:05")]

    def test_with_alarms_it_rings_offline_and_its_done_arrives_later_with_its_own_time(self, dev, backend):
        dev.call("PATCH", PHONE, {"alarms": True})
        dev.call("PUT", "/v1/users/ana/reminders/pill", PILL)
        dev.call("PATCH", PHONE, {"online": False})
        move_to(dev, "08:02")
        assert (shown(dev), pushes(dev)) == ([("08:00", "reminder", True)], [])

        dev.call("PUT", f"{PHONE}/tray/{tray(dev)[0]['id']}/done")
        move_to(dev, "08:05")
        assert (tray(dev)[0]["doneWaits"], backend.events) == (True, [])

        dev.call("PATCH", PHONE, {"online": True})
        [dose] = dev.call("GET", "/v1/users/ana/occurrences?from=2027-01-15&to=2027-01-15")["items"]
        assert (dose["state"], dose["answeredAt"][11:16], tray(dev)[0]["answer"]) == ("done", "08:02", "done")

    def test_with_alarms_it_renews_them_for_as_long_as_it_is_online(self, dev):
        dev.call("PUT", "/v1/users/ana/reminders/pill", PILL)
        dev.call("PATCH", PHONE, {"alarms": True})
        move_to(dev, "2027-01-20T08:05")

        assert shown(dev) == [("08:00", "reminder", True)] + [("08:10", "follow_up", False)] * 5

    def test_installed_again_it_has_an_empty_tray_and_rings_again(self, dev):
        dev.call("PUT", "/v1/users/ana/reminders/pill", PILL)
        dev.call("PATCH", PHONE, {"alarms": True})
        dev.call("POST", "/v1/users/ana/test")
        dev.call("DELETE", f"{PHONE}/app")
        assert ApiClient(dev.url).call("PATCH", PHONE, {"online": False}).status == 409

        dev.call("PUT", f"{PHONE}/app")
        assert tray(dev) == []
        move_to(dev, "08:00")
        assert shown(dev) == [("08:00", "reminder", True)]

    def test_it_is_forgotten_with_its_user(self, dev):
        dev.call("POST", "/v1/users/ana/test")
        dev.call("PATCH", PHONE, {"online": False})
        dev.call("DELETE", "/v1/users/ana")
        dev.add_user("ana", "UTC")

        [device] = dev.call("GET", "/dev/users/ana")["devices"]
        assert (device["tray"], device["online"]) == ([], True)


def test_a_restart_shows_the_same_and_goes_on_from_there(tmp_path):
    @contextmanager
    def start(name, clock=START):
        with Dev(tmp_path / name, "--port", 0, "--clock", clock, "--data-dir", tmp_path / "data") as running:
            yield running
            assert running.stop(signal.SIGTERM) == 0

    def everything(dev):
        return [
            dev.call("GET", f"/dev/{path}") for path in ("users/ana", "users/bo", "pushes", "events", "clock")
        ]

    with start("first") as first:
        for user_id in ("ana", "bo"):
            first.add_user(user_id, "UTC")
            first.call("PUT", f"/v1/users/{user_id}/reminders/pill", PILL | {"escalateAfterMinutes": 5})
        first.call("PUT", "/v1/admin/defaults/lunch", LUNCH)
        move_to(first, "12:20")
        first.call("DELETE", "/v1/users/ana/reminders/pill")
        first.call("DELETE", "/dev/users/bo/devices/phone/app")
        first.add_user("cy", "UTC")
        first.call("DELETE", "/dev/users/cy/devices/phone/app")
        for user_id in ("ana", "cy"):  # Their receipts are read only after the restart.
            first.call("PUT", f"/v1/users/{user_id}/notifications/hello", {"title": "Hello"})
        before = everything(first)

    with start("second") as second:
        assert everything(second) == before
        assert (before[0]["titles"], len(before[0]["events"])) == ({"lunch": "Lunch", "pill": "Pill"}, 1)
        assert "12:20 UTC, where this data was left" in second.out
        move_to(second, "12:40")
        assert second.call("GET", "/v1/users/ana/messages?label=hello")["items"][0]["receipt"] == "ok"
        assert second.call("GET", "/v1/users/cy/devices")["items"][0]["active"] is False
        move_to(second, "13:00")
        assert [each["label"] for each in tray(second)] == ["lunch", "hello", "pill"]
        assert second.call("GET", "/v1/users/bo/devices")["items"][0]["active"] is False

    with Command(
        tmp_path / "third",
        "dev",
        "--clock",
        "2027-01-15T12:59Z",
        "--data-dir",
        tmp_path / "data",
        "--port",
        0,
    ) as refused:
        assert refused.exit_code() == 2
    assert "has reached 2027-01-15T13:00:00Z" in refused.err


def test_a_folder_is_never_opened_at_a_time_before_its_data(tmp_path):
    folder, real = FolderTime(Memory(":memory:")), at("07:00")

    def begin(clock):
        return folder.begin(clock, real, used_folder=tmp_path)

    with pytest.raises(ConfigError, match="another --data-dir"):
        begin(real - timedelta(seconds=1))
    assert begin(at("09:00")) == at("09:00")
    with pytest.raises(ConfigError, match="has reached 2027-01-15T09:00:00Z"):
        begin(None)
    real = at("10:00")
    assert begin(None) == real
    with pytest.raises(ConfigError):
        begin(at("09:00"))
