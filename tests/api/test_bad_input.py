import json

import pytest

from daybell.local.aws.gateway import http_event
from daybell.local.aws.runtime import invoke

LUNCH = {"category": "meal", "title": "Lunch", "schedule": {"times": ["09:00"]}}
MONGO_OPERATOR = {"$ne": None}


@pytest.fixture
def world(make_world):
    world = make_world()
    world.register()
    return world


def nested(depth):
    return (
        b'{"title": "t", "schedule": {"times": ["09:00"]}, "data": '
        + b'{"a":' * (depth - 1)
        + b"1"
        + b"}" * depth
    )


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        pytest.param(b"", 400, "not_json", id="empty"),
        pytest.param(b"{title: 1}", 400, "not_json", id="unquoted"),
        pytest.param(b'{"title": "caf\xe9"}', 400, "not_json", id="latin-1"),
        pytest.param(b'{"title": "\\ud800"}', 400, "not_json", id="lone surrogate"),
        pytest.param(b'{"data": {"n": NaN}}', 400, "not_json", id="NaN"),
        pytest.param(json.dumps([LUNCH]).encode(), 422, "object_type", id="array"),
        pytest.param(nested(17), 422, "too_deep", id="17 deep"),
        pytest.param(b"[" * 60_000, 422, "too_deep", id="60,000 deep"),
        pytest.param(nested(2).replace(b"1", b"1e999"), 422, "finite_number", id="infinite"),
        pytest.param(b" " * 65_537, 413, "too_large", id="oversized"),
    ],
)
def test_a_body_that_cannot_be_read_says_why(world, body, status, code):
    answer = world.call("PUT", "/v1/users/u1/reminders/lunch", body)

    assert (answer.status, answer.body["status"], answer.body["errors"][0]["code"]) == (status, status, code)


@pytest.mark.parametrize(
    "body", [nested(16), json.dumps(LUNCH).encode("utf-8-sig"), json.dumps(LUNCH).encode("utf-16")]
)
def test_a_body_is_read_whatever_type_it_claims_and_however_it_was_saved(world, body):
    curl = {"Content-Type": "application/x-www-form-urlencoded"}

    assert world.call("PUT", "/v1/users/u1/reminders/lunch", body, headers=curl).status == 200


@pytest.mark.parametrize(
    ("method", "path", "body", "pointer"),
    [
        ("PUT", "/reminders/a", LUNCH | {"titel": "x"}, "/titel"),
        ("PUT", "/reminders/a", LUNCH | {"late_limit_minutes": 5}, "/late_limit_minutes"),
        ("PUT", "/reminders/a", LUNCH | {"category": "meals"}, "/category"),
        ("PUT", "/reminders/a", LUNCH | {"title": " "}, "/title"),
        ("PUT", "/reminders/a", LUNCH | {"template": "lunch"}, "/template"),
        ("PUT", "/reminders/a", LUNCH | {"title": None, "template": "brunch"}, "/template"),
        ("PUT", "/reminders/a", LUNCH | {"data": []}, "/data"),
        ("PUT", "/reminders/a", LUNCH | {"body": "🥗" * 1024}, "/body"),
        ("PUT", "/reminders/a", LUNCH | {"lateLimitMinutes": 0}, "/lateLimitMinutes"),
        ("PUT", "/reminders/a", LUNCH | {"lateLimitMinutes": 721}, "/lateLimitMinutes"),
        ("PUT", "/reminders/a", LUNCH | {"lateLimitMinutes": True}, "/lateLimitMinutes"),
        ("PUT", "/reminders/a", LUNCH | {"enabled": "no"}, "/enabled"),
        ("PUT", "/reminders/a", LUNCH | {"title": MONGO_OPERATOR}, "/title"),
        ("PUT", "/reminders/a", LUNCH | {"schedule": {"times": [3600]}}, "/schedule/times/0"),
        ("PUT", "/reminders/.hidden", LUNCH, "/label"),
        ("PUT", "/reminders/almuerzo-🥗", LUNCH, "/label"),
        ("PUT", "/reminders/a/done/15-01-2027", None, "/date"),
        ("PUT", "/devices/d1", {"token": MONGO_OPERATOR}, "/token"),
        ("PUT", "/devices/d1", {"token": "fcm:APA91b"}, "/token"),
        ("PUT", "/devices/d1", {}, "/token"),
        ("PUT", f"/devices/{'d' * 129}", {"token": "ExpoPushToken[a]"}, "/deviceId"),
        ("PATCH", "", {"categories": {"meal.$x": False}}, "/categories/meal.$x"),
        ("PATCH", "", {"quietHours": {"from": "22:00"}}, "/quietHours"),
        ("PATCH", "", {"quietHours": {"from": "22:00", "to": "10 PM"}}, "/quietHours"),
        ("PATCH", "", {"sendFrom": "2027-01-15T09:00"}, "/sendFrom"),
        ("PATCH", "", {"vars": {"a/b": MONGO_OPERATOR}}, "/vars/a~1b"),
        ("PATCH", "", {"vars": {"name": "x" * 9000}}, "/vars"),
        ("PATCH", "", {"$set": {"enabled": False}}, "/$set"),
        ("GET", "/messages?status[$ne]=x&status=sent", None, "/status"),
        ("GET", "/messages?cursor=%7B%7D", None, "/cursor"),
        ("GET", "/messages?limit=0", None, "/limit"),
    ],
)
def test_a_bad_value_is_named_and_changes_nothing(world, method, path, body, pointer):
    before = world.ok("GET", "/export")

    answer = world.call(method, f"/v1/users/u1{path}", body)

    assert (answer.status, [error["pointer"] for error in answer.body["errors"]]) == (422, [pointer])
    assert world.ok("GET", "/export") == before


def test_keys_with_dots_and_dollars_are_data_and_nothing_else(world):
    data = {"$where": "1", "a.b": MONGO_OPERATOR, "$set": {"enabled": False}, "\x00": 2**70, "": None}
    variables = {"$inc": "1", "reminders.0.title": "$title"}

    assert world.patch(vars=variables)["vars"] == variables
    assert world.remind("09:00", title="$title", data=data)["data"] == data
    world.run_until("09:01")

    [push] = world.pushes()
    assert push["title"] == "$title"
    assert push["data"] == data | {"daybell": push["data"]["daybell"]}


def test_an_error_is_a_problem_document(world):
    result = invoke(
        "api", http_event("GET", "/v1/users/nobody", {"Authorization": "Bearer dev-admin"}), world.services
    )

    assert result["headers"]["Content-Type"] == "application/problem+json"
    assert json.loads(result["body"]) == {
        "type": "about:blank",
        "title": "Not Found",
        "status": 404,
        "detail": "there is no such user",
        "errors": [{"pointer": "", "code": "not_found", "detail": "there is no such user"}],
    }
