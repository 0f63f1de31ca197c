import json
import os
import signal
import socket
from contextlib import closing, suppress
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from daybell.cli.client import DEV_PORT, ApiClient
from daybell.local.http_server import HttpServer
from daybell.local.sandbox import Fault, Sandbox
from daybell.local.sandbox.direct import ApnsSandbox, FcmSandbox, loopback_tls
from daybell.wiring import SystemClock
from tests.local.command import Command, Dev
from tests.waiting import until

ADMIN = {"Authorization": "Bearer dev-admin"}
SIGNED = "AWS4-HMAC-SHA256 Credential=testing/20270115/us-east-1/execute-api/aws4_request, Signature=00"
NATIVE = {"apns": {"provider": "apns", "token": "ab" * 32}, "fcm": {"provider": "fcm", "token": "pixel"}}


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    with Dev(tmp_path_factory.mktemp("dev"), "--port", 0) as running:
        yield running


@pytest.fixture
def connection(dev):
    with closing(HTTPConnection(urlsplit(dev.url).netloc, timeout=60)) as opened:
        yield opened


def exchange(connection, method, target, body=None, headers=ADMIN):
    connection.request(method, target, body, headers)
    response = connection.getresponse()
    return response.status, json.loads(response.read() or "null")


def pushes_to(dev, token):
    return [each["push"] for each in dev.call("GET", f"/dev/pushes?to={token}")["items"]]


def test_a_reminder_goes_through_activemq_to_the_built_in_sandbox(dev):
    token = dev.add_user("ana")
    dev.ring_soon("ana", "water", title="Drink up")

    assert [push["title"] for push in until(lambda: pushes_to(dev, token))] == ["Drink up"]
    assert dev.says("Broker +ActiveMQ")
    assert set(dev.servers()) == {"mongod", "java"}


def test_a_native_token_goes_to_its_own_sandbox(dev):
    dev.call("PUT", "/v1/users/nat/devices/phone", {"native": NATIVE["fcm"], "timezone": "UTC"})
    dev.call("POST", "/v1/users/nat/test")

    [item] = until(lambda: dev.call("GET", "/dev/pushes?to=pixel")["items"])
    assert (item["provider"], item["push"]["message"]["token"]) == ("fcm", "pixel")
    assert item["content"]["data"]["daybell"]["kind"] == "test"


def test_pushes_can_be_read_on_from_an_earlier_answer(dev):
    token = dev.add_user("reader")
    dev.call("POST", "/v1/users/reader/test")
    until(lambda: pushes_to(dev, token))
    since = dev.call("GET", "/dev/pushes")["next"]

    [second] = dev.call("POST", "/v1/users/reader/test")["items"]

    [new] = until(lambda: dev.call("GET", f"/dev/pushes?since={since}")["items"])
    assert new["push"]["data"]["daybell"]["messageId"] == second["id"]
    assert ApiClient(dev.url).call("GET", "/dev/pushes?since=-1").status == 422


@pytest.mark.parametrize(
    ("target", "credentials", "status"),
    [
        ("/health", None, 200),
        ("/v1/me", None, 401),
        ("/v1/me", "Bearer dev:bo", 200),
        ("/v1/users/bo", "Bearer dev:bo", 403),
        ("/v1/users/bo", "Bearer dev-admin", 200),
        ("/v1/users/bo", SIGNED, 200),
        ("/v1/me", SIGNED, 403),
    ],
)
def test_the_credentials_say_who_calls(dev, connection, target, credentials, status):
    dev.add_user("bo")
    headers = {"Authorization": credentials} if credentials else {}

    assert exchange(connection, "GET", target, headers=headers)[0] == status


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8787"}, 200),
        ({"Host": "10.0.2.2:8787"}, 200),
        ({"Host": "localhost.example.com"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_only_requests_from_this_machine_and_its_own_page_are_answered(connection, headers, status):
    assert exchange(connection, "GET", "/dev/users", headers=headers)[0] == status


def test_one_connection_carries_chunked_empty_and_refused_requests(connection):
    chunks = iter([b'{"timezone":', b' "Europe/Oslo"}'])

    assert exchange(connection, "PATCH", "/v1/users/cy", chunks)[1]["timezone"] == "Europe/Oslo"
    first = connection.sock
    assert exchange(connection, "PATCH", "/v1/users/cy", b"{")[0] == 400
    assert exchange(connection, "DELETE", "/v1/users/cy") == (204, None)
    assert exchange(connection, "GET", "/dev/page/../stack.py")[0] == 404
    assert connection.sock is first


@pytest.mark.parametrize("body", [b" " * 5_000_000, [b" " * 50_000] * 100], ids=["whole", "in chunks"])
def test_a_body_that_is_too_large_gets_a_problem_document(connection, body):
    assert exchange(connection, "PATCH", "/v1/users/cy", body)[1]["status"] == 413


@pytest.mark.parametrize("header", [b"Content-Length: two", b"Transfer-Encoding: chunked"])
def test_a_request_that_is_not_valid_http_gets_400(connection, header):
    """It is sent in one write, as a body that arrives after the server has closed would reset the connection."""
    connection.send(b"PATCH /v1/users/cy HTTP/1.1\r\nHost: localhost\r\n%b\r\n\r\n{}\r\n" % header)
    assert connection.sock.recv(100).startswith(b"HTTP/1.1 400")


def test_a_second_runs_beside_the_first_with_a_port_and_data_of_its_own(dev, tmp_path):
    dev.add_user("first")
    with socket.socket() as occupant:
        occupant.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        with suppress(OSError):  # If the port is already taken, that serves just as well.
            occupant.bind(("127.0.0.1", DEV_PORT))
            occupant.listen()
        with Dev(tmp_path, "--no-activemq") as second:
            token = second.add_user("second")
            second.call("POST", "/v1/users/second/test")
            until(lambda: pushes_to(second, token))

            assert f"Port {DEV_PORT} is taken" in second.err
            assert second.says("Broker +an in-process queue")
            assert [user["userId"] for user in second.call("GET", "/dev/users")["items"]] == ["second"]
            assert second.stop(signal.SIGTERM) == 0

    assert dev.call("GET", "/v1/users/first")["userId"] == "first"
    assert pushes_to(dev, token) == []


def test_a_data_folder_or_a_port_that_is_in_use_is_refused(dev, tmp_path):
    same_folder = Command(tmp_path / "a", "dev", "--port", 0, "--data-dir", dev.folder / ".daybell")
    same_port = Command(tmp_path / "b", "dev", "--port", urlsplit(dev.url).port)

    with same_folder, same_port:
        assert (same_folder.exit_code(), same_port.exit_code()) == (3, 3)
    assert "in use by another `daybell dev`" in same_folder.err
    assert "Pass another --port" in same_port.err
    assert ApiClient(dev.url).call("GET", "/health").status == 200


def test_a_broker_that_dies_is_started_again(dev):
    token = dev.add_user("patient")

    os.kill(dev.servers()["java"], signal.SIGKILL)
    until(lambda: "ActiveMQ had died, and is running again." in dev.err)
    until(lambda: ApiClient(dev.url).call("GET", "/health").status == 200)

    dev.call("POST", "/v1/users/patient/test")
    assert len(until(lambda: pushes_to(dev, token))) == 1


def test_a_restart_keeps_the_data_and_sends_what_was_still_to_go(tmp_path):
    with Sandbox(SystemClock().now) as expo:
        options = ("--port", 0, "--data-dir", tmp_path / "my data", "--expo-url", expo.url)
        expo.fail(Fault.REFUSE)
        with Dev(tmp_path / "first", *options) as first:
            token = first.add_user("ana")
            first.ring_soon("ana", "water")
            assert first.stop(signal.SIGTERM) == 0

        expo.recover()
        with Dev(tmp_path / "second", *options) as second:
            until(lambda: second.call("GET", "/v1/users/ana/messages?status=success")["items"])
            assert second.call("GET", "/v1/users/ana/reminders/water")["title"] == "water"
            assert ApiClient(second.url).call("GET", "/dev/pushes").status == 404
            assert second.stop(signal.SIGINT) == 0

        assert [each.push["to"] for each in expo.accepted] == [token]
    assert "Traceback" not in first.err + second.err


def test_while_it_starts_it_is_not_healthy_and_can_be_interrupted(tmp_path, mongod_that_hangs):
    with Command(tmp_path, "dev", "--port", 0, env=mongod_that_hangs) as starting:
        url = starting.says(r"Starting Daybell at (\S+)\n")[1]
        until(lambda: set(starting.servers()) == {"sleep", "java"})

        assert ApiClient(url).call("GET", "/health").status == 503
        assert starting.stop(signal.SIGINT) == 0
    assert starting.err == ""


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--expo-url", "127.0.0.1", "--expo-url must be an address"),
        ("--fcm-url", "ftp://127.0.0.1", "--fcm-url: the address of APNs or FCM is"),
        ("--clock", "2027-01-15T07:00", "--clock: write an instant with its offset"),
        ("--config", "broken.toml", "broken.toml"),
        ("--data-dir", "broken.toml", "can't be the data folder: it is a file"),
    ],
)
def test_a_wrong_option_is_named_before_any_server_starts(tmp_path, option, value, cause):
    (tmp_path / "broken.toml").write_text("[categories")

    with Command(tmp_path, "dev", "--port", 0, option, value) as refused:
        assert refused.exit_code() == 2
    assert cause in refused.err
    assert not (tmp_path / ".daybell").exists()


def test_native_pushes_go_to_the_given_hosts(tmp_path):
    tls, ca_file = loopback_tls(tmp_path)
    env = {"DAYBELL_DIRECT_CA_FILE": str(ca_file)}
    with (
        ApnsSandbox(SystemClock().now, tls=tls) as apns,
        FcmSandbox(SystemClock().now) as fcm,
        Dev(
            tmp_path, "--port", 0, "--no-activemq", "--apns-url", apns.url, "--fcm-url", fcm.url, env=env
        ) as dev,
    ):
        for name, native in NATIVE.items():
            dev.call("PUT", f"/v1/users/ana/devices/{name}", {"native": native, "timezone": "UTC"})
        dev.call("POST", "/v1/users/ana/test")

        assert [each.token for each in apns.wait_for(1) + fcm.wait_for(1)] == ["ab" * 32, "pixel"]
        assert dev.call("GET", "/dev/pushes")["items"] == []
        refused = ApiClient(dev.url).call("DELETE", "/dev/users/ana/devices/fcm/app")
        assert (refused.status, "--fcm-url" in refused.body["detail"]) == (404, True)


def test_events_are_listed_and_posted_until_the_backend_takes_them(tmp_path):
    posted = []

    def backend(request):
        posted.append(json.loads(request.body))
        return 204 if len(posted) > 1 else 500, {}, b""

    server = HttpServer(backend, 0)
    server.start()
    try:
        with Dev(tmp_path, "--port", 0, "--no-activemq", "--events-url", f"{server.url}/hook") as dev:
            dev.add_user("ana")
            dev.call("DELETE", "/v1/users/ana")
            until(lambda: len(posted) == 2)
            listed = dev.call("GET", "/dev/events")
            assert dev.call("GET", f"/dev/events?since={listed['next']}")["items"] == []
    finally:
        server.stop()

    assert [(each["source"], each["detail-type"]) for each in posted] == [("daybell", "user.erased")] * 2
    assert listed["items"] == [posted[1]["detail"]]


def test_in_real_time_the_clock_cannot_be_moved_and_a_reset_keeps_the_pipeline_running(dev):
    refused = ApiClient(dev.url).call("POST", "/dev/clock", {"advanceMinutes": 1})
    assert (refused.status, "--clock" in refused.body["detail"]) == (409, True)

    dev.call("POST", "/dev/reset")

    assert dev.call("GET", "/dev/users")["items"] == dev.call("GET", "/dev/pushes")["items"] == []
    token = dev.add_user("ana")
    dev.call("POST", "/v1/users/ana/test")
    assert len(until(lambda: pushes_to(dev, token))) == 1
