"""Runs the recipe for Python backends as docs/integrating.md prints it."""

import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import ModuleType

import pytest
from botocore.credentials import Credentials

from tests.cli.iam_gateway import KEY_ID, REGION, SECRET, iam_gateway
from tests.docs.manual import blocks, read, sections
from tests.world import token

CLIENT, FIXTURES, TEST = (
    each.code for each in blocks(sections(read("docs/integrating.md"))["Python backends"])
)
PHONE = {"token": token("u1-d1"), "timezone": "UTC"}

recipe = ModuleType("daybell_api")
exec(CLIENT, vars(recipe))


@pytest.fixture
def gateway(world, monkeypatch, tmp_path):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "gateway.pem"))
    monkeypatch.setenv("no_proxy", "*")
    with iam_gateway(world, tmp_path / "gateway.pem") as server:
        yield server


@pytest.fixture
def client(gateway):
    return recipe.Daybell(gateway.url, REGION, Credentials(KEY_ID, SECRET, "a session's token"))


@pytest.fixture
def refusing(monkeypatch):
    """Returns a function that gives the error of a call to a server that always sends one reply."""
    monkeypatch.setenv("no_proxy", "*")

    def error_of(status, message, headers=()):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response_only(status)
                for name, value in headers:
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(json.dumps({"message": message}).encode())

        with HTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            url = f"http://127.0.0.1:{server.server_port}"
            try:
                with pytest.raises(recipe.DaybellError) as refused:
                    recipe.Daybell(url, REGION, Credentials(KEY_ID, SECRET)).call("GET", "/v1/users/u1")
            finally:
                server.shutdown()
        return refused.value

    return error_of


def test_awkward_ids_queries_and_bodies_are_signed_as_they_are_sent(client):
    user_id, device_id = "auth0|o'neil+a=b:~@x", ' Ana\'s "phone" (2) & [*]; {a,b}\\'
    lunch = {"title": "Café 🥗", "schedule": {"times": ["12:30"]}}

    device = client.call("PUT", "/v1/users/{}/devices/{}", user_id, device_id, body=PHONE)
    reminder = client.call("PUT", "/v1/users/{}/reminders/lunch", user_id, body=lunch)
    query = {"to": "2027-01-15", "from": "2027-01-15", "trace": "a b+c/é"}
    occurrences = list(client.items("/v1/users/{}/occurrences", user_id, query=query))

    assert (device["deviceId"], reminder["title"], len(occurrences)) == (device_id, "Café 🥗", 1)
    assert client.call("GET", "/v1/users/{}", user_id)["userId"] == user_id
    assert client.call("DELETE", "/v1/users/{}", user_id) is None


def test_a_refusal_by_the_gateway_has_a_status_and_no_code(gateway):
    with pytest.raises(recipe.DaybellError) as refused:
        recipe.Daybell(gateway.url, REGION, Credentials(KEY_ID, "wrong")).call("GET", "/v1/users/u1")

    assert (refused.value.status, refused.value.code) == (403, None)


def test_an_error_leaves_out_the_request_that_the_gateway_quotes(refusing):
    error = refusing(403, "The signature does not match.\n\n'GET\nx-amz-security-token:hidden'")

    assert "does not match" in str(error)
    assert "hidden" not in str(error)


@pytest.mark.parametrize(("seconds", "expected"), [("30", [30, 30, 30]), ("31", [])])
def test_only_a_short_limit_is_waited_for(refusing, monkeypatch, seconds, expected):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)

    assert refusing(429, "Too many", [("Retry-After", seconds)]).status == 429
    assert waits == expected


def test_an_id_that_would_change_the_path_is_not_sent(world, client):
    world.register()

    for device_id in ["", ".", "..", "../..", "a?b", "a#b", "%2e"]:
        with pytest.raises(ValueError, match="an id can't"):
            client.call("DELETE", "/v1/users/{}/devices/{}", "u1", device_id)


def test_an_update_never_creates_a_user(world, client):
    world.register()

    assert client.update_user("u1", {"dailyCap": 3})["dailyCap"] == 3
    with pytest.raises(recipe.DaybellError, match="must be at least 1"):
        client.update_user("u1", {"dailyCap": 0})
    client.call("DELETE", "/v1/users/{}", "u1")
    assert client.update_user("u1", {"dailyCap": 3}) is None
    with pytest.raises(recipe.DaybellError, match="no such user"):
        client.call("PUT", "/v1/users/u1/devices/d1", body=PHONE, query={"createUser": "false"})
    assert world.call("GET", "/v1/users/u1").status == 404


def test_items_come_from_every_page(world, client):
    world.crowd(5, "09:00")

    users = client.items("/v1/admin/users", query={"limit": 2})

    assert [user["userId"] for user in users] == ["u0", "u1", "u2", "u3", "u4"]


def test_a_write_whose_answer_is_lost_is_repeated_but_a_test_push_is_not(world, gateway, client):
    gateway.lost_answers = 1
    assert client.call("PUT", "/v1/users/u1/devices/d1", body=PHONE)["active"]
    assert gateway.lost_answers == 0

    gateway.lost_answers = 1
    with pytest.raises(recipe.DaybellError, match="504"):
        client.call("POST", "/v1/users/u1/test")
    assert len(world.messages()) == 1


def test_the_first_push_of_a_deployment_is_signed_with_the_usual_credentials(world, gateway, monkeypatch):
    (script,) = blocks(sections(read("docs/deploy.md"))["6. Send a push"])
    monkeypatch.setitem(sys.modules, "daybell_api", recipe)
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    keys = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}
    for name, value in (keys | {"AWS_REGION": REGION, "DAYBELL_URL": gateway.url}).items():
        monkeypatch.setenv(name, value)

    exec(script.code, {})

    assert [message["kind"] for message in world.messages("trial")] == ["test"]
    assert world.ok("GET", "/reminders/lunch", user="trial")["next"]


def test_the_fixtures_and_the_test_pass_in_a_project_of_their_own(tmp_path):
    for name, code in {"daybell_api": CLIENT, "conftest": FIXTURES, "test_lunch": TEST}.items():
        (tmp_path / f"{name}.py").write_text(code)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "no_proxy": "127.0.0.1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    command = [sys.executable, "-m", "pytest", "-W", "error", "--basetemp", tmp_path / "temporary"]
    ran = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "1 passed" in ran.stdout
