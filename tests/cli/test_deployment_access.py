"""The commands against a deployment, with signed requests over TLS."""

import os

import pytest

from daybell.cli.client import ApiClient, signer_for
from daybell.domain.errors import ConfigError
from tests.cli.iam_gateway import KEY_ID, REGION, SECRET, iam_gateway

USER = "auth0|a+b@c:d=e"


@pytest.fixture(autouse=True)
def aws(monkeypatch, tmp_path):
    """Sets the test's AWS credentials, and hides every other source of credentials."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "BOTO_"))]:
        if name != "AWS_EC2_METADATA_DISABLED":
            monkeypatch.delenv(name)
    for name in "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG":
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY_ID)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    monkeypatch.setenv("AWS_SESSION_TOKEN", "a/session+token=")
    monkeypatch.setenv("AWS_DEFAULT_REGION", REGION)


@pytest.fixture
def deployment(world, monkeypatch, tmp_path):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "gateway.pem"))
    monkeypatch.setenv("no_proxy", "*")
    world.register(USER)
    world.remind("09:00", user=USER)
    with iam_gateway(world, tmp_path / "gateway.pem") as server:
        yield server


def test_paths_queries_and_bodies_are_all_signed_as_they_are_sent(deployment, command):
    def run_json(*arguments):
        return command(deployment.url, *arguments, "--json").json

    assert run_json("explain", USER, "--label", "lunch")["user"]["userId"] == USER
    assert run_json("forecast")["pushes"] == 1
    assert run_json("pause", "meal")["paused"] == ["meal"]
    assert run_json("status")["pauses"]["paused"] == ["meal"]
    assert run_json("resume")["paused"] == []
    assert {c["name"]: c["result"] for c in run_json("doctor", "--wait", "0")["items"]}["broker"] == "ok"


@pytest.mark.parametrize("name", ["status", "doctor"])
def test_a_refused_signature_points_to_the_credentials(deployment, command, monkeypatch, name):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "another")

    ran = command(deployment.url, name)

    assert ran.code == 3
    assert "Forbidden (HTTP 403); check that your AWS credentials are current" in ran.err


def test_support_can_explain_with_the_backends_policy_but_not_pause(deployment, command):
    deployment.allowed = ("/v1/users/",)

    assert "lunch meal" in command(deployment.url, "explain", USER).text
    assert command(deployment.url, "pause").code == 3


def test_a_wrong_address_is_not_taken_for_an_unknown_user(deployment, command):
    ran = command(f"{deployment.url}/prod", "explain", USER)

    assert ran.code == 3
    assert "is the URL the deployment's ApiUrl" in ran.err


def test_a_certificate_that_is_not_trusted_stops_the_call(deployment, command, monkeypatch):
    monkeypatch.delenv("REQUESTS_CA_BUNDLE")

    ran = command(deployment.url, "pause")

    assert (ran.code, "SSLError" in ran.err) == (3, True)
    assert deployment.world.call("GET", "/v1/admin/pauses").body["paused"] == []


@pytest.mark.parametrize(
    ("unset", "cause"),
    [("AWS_ACCESS_KEY_ID", "set AWS_PROFILE"), ("AWS_DEFAULT_REGION", "set AWS_DEFAULT_REGION")],
)
def test_missing_credentials_or_region_are_named(command, closed_port, monkeypatch, unset, cause):
    monkeypatch.delenv(unset)

    ran = command(f"https://127.0.0.1:{closed_port}", "status")

    assert ran.code == 2
    assert cause in ran.err


def test_the_region_in_the_address_wins_over_the_profiles():
    assert signer_for("abc.execute-api.ap-south-1.invalid")._region_name == "ap-south-1"


@pytest.mark.parametrize("url", ["http://daybell.invalid", "127.0.0.1:1", "http://127.0.0.1:port", ""])
def test_an_address_that_is_neither_https_nor_this_machine_is_refused_before_any_call(url):
    with pytest.raises(ConfigError, match="https://"):
        ApiClient(url)
