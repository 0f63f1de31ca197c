import json

import pytest

from daybell.api.app import routes
from daybell.domain.errors import ConfigError
from daybell.local.aws.gateway import http_event
from daybell.local.aws.runtime import invoke
from daybell.settings import read_settings

AUTHENTICATED_ROUTES = [route for route in routes() if route[1] != "/health"]
BODIES = {
    "devices": {"token": "ExponentPushToken[thief]"},
    "alarms": {"sequence": 1, "armed": []},
    "reminders": {"title": "Mine", "timezone": "UTC", "schedule": {"times": ["10:00"]}},
    "snooze": {"minutes": 5},
    "/done/": {},
    "/skipped/": {},
}


def with_parameters(path, message_id="abc"):
    ids = {
        "userId": "u1",
        "caregiverId": "u1",
        "patientId": "u1",
        "deviceId": "d1",
        "id": message_id,
        "nonce": "abc",
    }
    return path.format(label="lunch", date="2027-01-15", slot="09:00", provider="apns", name="lunch", **ids)


def status_of(world, method, path, headers):
    return invoke("api", http_event(method, with_parameters(path), headers), world.services)["statusCode"]


def test_only_health_answers_without_a_caller(world):
    assert {status_of(world, method, path, {}) for method, path in AUTHENTICATED_ROUTES} == {401}
    assert status_of(world, "GET", "/health", {}) == 200


def test_each_prefix_takes_its_own_kind_of_caller_alone(world):
    def wrong(path):
        return {"Authorization": "Bearer dev-admin" if path.startswith("/v1/me") else "Bearer dev:u1"}

    assert {status_of(world, method, path, wrong(path)) for method, path in AUTHENTICATED_ROUTES} == {403}


def test_no_user_can_read_or_change_anothers_data(world):
    world.register()
    world.remind("09:00", title="Private words")
    world.run_until("09:30")
    before, message_id = world.ok("GET", "/export"), world.messages()[0]["id"]

    answers = []
    for method, path in sorted(routes(), reverse=True):
        if path.startswith("/v1/me"):
            body = next(
                (body for word, body in reversed(BODIES.items()) if word in path),
                {"userId": "u1", "enabled": False},
            )
            target = f"{with_parameters(path, message_id)}?userId=u1&user_id=u1&from=2027-01-15&to=2027-01-15"
            answers.append(world.call(method, target, body, user="u2", headers={"userId": "u1"}))

    assert world.ok("GET", "/export") == before
    assert {answer.status for answer in answers} == {200, 204, 400, 404}  # The 400 is the erasure's.
    assert not any(secret in json.dumps(answers) for secret in ("Private words", message_id, "u1-d1"))


@pytest.mark.parametrize(
    "path", ["/v1/users/u1/", "/v1/users/u1//", "/v1/users/u1/devices/", "/v1/users/u1%0A"]
)
def test_a_path_with_an_empty_part_erases_nothing(world, path):
    world.register()

    assert world.call("DELETE", path).status in (404, 422)
    assert world.devices()["d1"]["active"]


@pytest.mark.parametrize("user_id", ["auth0|5f7c", "ana+test@example.com", "us-east-1:3f=", "A" * 255])
def test_both_prefixes_reach_the_same_user(world, user_id):
    world.register(user_id, token="ExponentPushToken[a]", zone="Europe/Madrid")

    answer = world.call("GET", f"/v1/users/{user_id.replace('|', '%7C').replace('@', '%40')}")

    assert (answer.body["userId"], answer.body["timezone"]) == (user_id, "Europe/Madrid")


@pytest.mark.parametrize("user_id", ["$where", "a b", "A" * 256, "é"])
def test_a_user_id_outside_the_pattern_is_refused_on_both_prefixes(world, user_id):
    answers = [
        world.call("PATCH", "/v1/me", {}, user=user_id),
        world.call("PATCH", f"/v1/users/{user_id}", {}),
    ]

    assert [(status, body["errors"][0]["pointer"]) for status, body in answers] == [(422, "/userId")] * 2


def test_the_user_comes_from_the_configured_claim(make_world):
    world = make_world(user_claim="uid")
    with_sub_only = http_event("GET", "/v1/me", {"Authorization": "Bearer dev:u1"})

    assert world.patch("u7")["userId"] == "u7"
    assert invoke("api", with_sub_only, world.services)["statusCode"] == 403


@pytest.mark.parametrize(
    ("claim", "user_id"),
    [
        ("email", "ana@example.com"),
        ("phone_number", "353850000000"),
        ("https://a.example/email", "ana@example.com"),
    ],
)
def test_an_address_or_a_number_names_its_user_only_once_it_is_verified(make_world, claim, user_id):
    world = make_world(user_claim=claim)
    assert world.patch(user_id)["userId"] == user_id

    def erase(**claims):
        event = http_event("DELETE", "/v1/me", {})
        event["requestContext"]["authorizer"] = {"jwt": {"claims": {claim: user_id} | claims}}
        return invoke("api", event, world.services)["statusCode"]

    assert [erase(), erase(**{f"{claim}_verified": "false"}), erase(phone_verified="true")] == [403] * 3
    assert world.call("GET", "/v1/me", user=user_id).status == 200
    assert erase(**{f"{claim}_verified": "true"}) == 204


def test_the_functions_refuse_a_claim_that_users_choose():
    with pytest.raises(ConfigError, match="users can choose their own nickname"):
        read_settings(user_claim="nickname")
