"""API Gateway is reported to cut a path at a decoded `?`. Whatever it then passes on must reach no other record."""

import json
from urllib.parse import quote

import pytest

from daybell.api.app import routes
from daybell.api.routing import find_route
from daybell.local.aws.gateway import http_event
from daybell.local.aws.runtime import invoke


def through_the_gateway(world, method, target, bearer="dev-admin", **fields):
    event = http_event(method, target, {"authorization": f"Bearer {bearer}"}) | fields
    answer = invoke("api", event, world.services)
    return answer["statusCode"], json.loads(answer["body"] or "{}").get("errors", [{}])[0].get("code")


@pytest.fixture
def world(world):
    world.register("a")
    world.remind("08:00", user="a", label="pill")
    return world


@pytest.mark.parametrize(
    ("method", "target", "fields", "code"),
    [
        ("DELETE", "/v1/users/a?x/devices/d", {}, "unexpected_query"),
        ("DELETE", "/v1/users/a/?x", {}, "unexpected_query"),
        ("DELETE", "/v1/users/a?force=true", {"routeKey": "DELETE /v1/users/{userId}"}, "unexpected_query"),
        (
            "PATCH",
            "/v1/users/a?x=1/reminders/pill",
            {"body": '{"enabled": false}', "isBase64Encoded": False},
            "unexpected_query",
        ),
        ("DELETE", "/v1/users/a/reminders/pill?x/done/2027-01-15", {}, "unexpected_query"),
        ("DELETE", "/v1/users/a/reminders/pill?2", {}, "unexpected_query"),
        ("DELETE", "/v1/me?x", {"bearer": "dev:a"}, "unexpected_query"),
        (
            "DELETE",
            "/v1/users/a",
            {"routeKey": "DELETE /v1/users/{userId}/devices/{deviceId}"},
            "path_mismatch",
        ),
        (
            "DELETE",
            "/v1/me",
            {"routeKey": "DELETE /v1/me/devices/{deviceId}", "bearer": "dev:a"},
            "path_mismatch",
        ),
        (
            "DELETE",
            "/v1/users/a",
            {"routeKey": "DELETE /v1/users/{userId}", "pathParameters": {"userId": "a?"}},
            "path_mismatch",
        ),
        (
            "DELETE",
            "/v1/users/a/reminders/pill",
            {
                "routeKey": "DELETE /v1/users/{userId}/reminders/{label}",
                "pathParameters": {"userId": "a", "label": "pill?2"},
            },
            "path_mismatch",
        ),
        ("GET", "/v1/users/a%2Fexport", {"routeKey": "GET /v1/users/{userId}"}, "path_mismatch"),
    ],
)
def test_a_request_whose_path_was_changed_is_refused_and_changes_nothing(world, method, target, fields, code):
    before = world.ok("GET", "/export", user="a")
    assert through_the_gateway(world, method, target, **fields) == (400, code)
    assert world.ok("GET", "/export", user="a") == before


@pytest.mark.parametrize("user_id", ["a", "auth0|a+b@example.com"])
@pytest.mark.parametrize("spelling", [str, quote])
def test_a_plain_erasure_works_however_the_gateway_spells_its_parameter(world, user_id, spelling):
    world.register(user_id, token="ExponentPushToken[other]")
    routed = {"routeKey": "DELETE /v1/users/{userId}", "pathParameters": {"userId": spelling(user_id)}}
    assert through_the_gateway(world, "DELETE", f"/v1/users/{quote(user_id)}", **routed) == (204, None)
    assert world.collection("User").find_one({"_id": user_id}) is None


def test_any_other_write_still_ignores_an_ordinary_query(world):
    assert through_the_gateway(world, "DELETE", "/v1/users/a/reminders/pill?trace=7") == (204, None)


def test_each_path_leads_to_one_route_so_the_gateway_and_the_function_agree():
    for route in routes():
        event = http_event(route.method, route.path, {})
        assert find_route(event, routes()) == find_route(event, routes()[::-1]) == route
