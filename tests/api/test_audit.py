import json
import re

import pytest

from daybell.api.app import routes
from daybell.local.aws.gateway import http_event
from daybell.local.aws.runtime import invoke
from tests.telemetry import audit_entries, captured_log

SUPPORT = "arn:aws:sts::123456789012:assumed-role/support/kim"


@pytest.fixture
def log():
    with captured_log() as stream:
        yield stream


def summary(log):
    return [(each["action"], each["userIds"], each["status"]) for each in audit_entries(log)]


def test_an_entry_says_who_did_what_to_whom_and_when(world, log):
    world.register("ana")
    event = http_event("GET", "/v1/users/ana/devices", {})
    event["requestContext"]["authorizer"] = {"iam": {"userArn": SUPPORT, "userId": "AROA123:kim"}}
    invoke("api", event, world.services)
    assert audit_entries(log) == [
        {
            "at": "2027-01-15T00:00:00Z",
            "caller": SUPPORT,
            "action": "read",
            "userIds": ["ana"],
            "route": "GET /v1/users/{userId}/devices",
            "status": 200,
        }
    ]


def test_reading_changing_exporting_and_erasing_are_told_apart_and_hold_no_health_text(world, log):
    world.register("ana")
    world.register("leo")
    pill = {"category": "safety", "title": "Lithium", "schedule": {"times": ["08:00"]}}
    world.call("PUT", "/v1/users/ana/reminders/lithium", pill)
    world.call("GET", "/v1/users/ana/messages?label=lithium")
    world.call("PUT", "/v1/users/ana/caregivers/leo", {"name": "Lithium"})
    world.call("GET", "/v1/users/ana/export")
    world.call("GET", "/v1/users/takes%20lithium")
    world.call("DELETE", "/v1/users/ana", headers={"if-match": '"stale"'})
    world.call("DELETE", "/v1/users/ana")
    assert summary(log) == [
        ("change", ["ana"], 200),
        ("read", ["ana"], 200),
        ("change", ["ana", "leo"], 200),
        ("export", ["ana"], 200),
        ("read", [], 422),
        ("erase", ["ana"], 412),
        ("erase", ["ana"], 204),
    ]
    assert "lithium" not in log.getvalue().lower()


def test_every_route_of_the_backend_and_the_operators_is_logged_and_of_the_apps_those_that_reach_further(
    world, log
):
    for route in routes():
        is_the_apps = route.path.startswith("/v1/me")
        event = http_event(route.method, re.sub(r"{\w+}", "a1", route.path), {})
        caller = {"jwt": {"claims": {"sub": "a1"}}} if is_the_apps else {"iam": {"userArn": SUPPORT}}
        event["requestContext"]["authorizer"] = None if route.path == "/health" else caller
        invoke("api", event, world.services)
    as_a_caregiver = [route.key for route in routes() if route.path.startswith("/v1/me/patients")]
    signed = {route.key: SUPPORT for route in routes() if route.path.startswith(("/v1/users", "/v1/admin"))}
    assert {each["route"]: each["caller"] for each in audit_entries(log)} == signed | dict.fromkeys(
        [*as_a_caregiver, "DELETE /v1/me", "DELETE /v1/me/caregivers/{caregiverId}"], "self"
    )


def test_an_import_and_an_export_name_every_user_in_lines_of_a_bounded_size(world, log):
    ids = [f"u{number:03}" for number in range(150)]
    for part in (ids[:75], ids[75:]):
        users = [{"userId": each, "user": {"timezone": "UTC"}} for each in [*part, "not an id"]]
        assert world.call("POST", "/v1/admin/import", {"users": users}).status == 200
    world.call("GET", "/v1/admin/users?limit=200")
    assert summary(log) == [
        ("change", ids[:75], 200),
        ("change", ids[75:], 200),
        ("export", ids[:100], 200),
        ("export", ids[100:], 200),
    ]
    assert all(map(json.loads, log.getvalue().splitlines()))
