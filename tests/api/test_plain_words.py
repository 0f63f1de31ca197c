"""Sends wrong values for every field and parameter of the OpenAPI document, and reads the errors as a user would."""

import json
import re
from urllib.parse import urlencode

import pytest

from daybell.api.openapi import document
from daybell.domain.plain_words import NOT_ALLOWED

DOCUMENT = document()
SCHEMAS = DOCUMENT["components"]["schemas"]
SECRET = "ExponentPushToken[private]"
WRONG_VALUES = [None, -1, 10**30, "", SECRET * 12, [], [SECRET] * 101, {"a b": []}]
WRONG_TEXTS = ["", "-1", "0.5", "9" * 30, SECRET * 12]
IDS = {
    "userId": "u1",
    "deviceId": "d1",
    "label": "lunch",
    "name": "tea",
    "date": "2027-01-15",
    "slot": "09:00",
}

NOT_PLAIN = re.compile(
    r"should|Field required|Extra inputs|Value error|a valid |unable to|extract|instance of|validation"
    r"|[Dd]ictionary|[Tt]uple|\b(None|True|False|str|int|float|bool|dict|datetime|[A-Z]\w+(Input|Patch))\b"
    rf"|\^|private|{NOT_ALLOWED}"
)
BRANCH = re.compile(r"/([A-Z][a-z]|[\w-]+\[|(str|int|float)\b)")
"""The name that pydantic gives to one type of a union."""


def wrong_values(schema, walked):
    """Yields values that are wrong in one place: as a whole, or in any field or item below."""
    yield from WRONG_VALUES
    yield from wrong_inside(schema, walked)


def wrong_inside(schema, walked):
    """A schema that several routes share is walked once."""
    if name := schema.get("$ref", "").rpartition("/")[2]:
        schema = {} if name in walked else SCHEMAS[name]
        walked.add(name)
    for choice in schema.get("anyOf", []):
        yield from wrong_inside(choice, walked)
    for name, field in schema.get("properties", {}).items():
        yield from ({name: value} for value in wrong_values(field, walked))
    for field in [schema.get("additionalProperties"), *schema.get("patternProperties", {}).values()]:
        if isinstance(field, dict):
            yield from ({"en": value} for value in wrong_values(field, walked))
    if "items" in schema:
        yield from ([value] for value in wrong_values(schema["items"], walked))


def wrong_requests(path, operation, walked):
    """Yields a target, a body and headers."""
    ids = {name: IDS.get(name, "a1") for name in re.findall(r"{(\w+)}", path)}
    target = path.format(**ids)
    for parameter in operation.get("parameters", []):
        if (key := json.dumps(parameter)) not in walked:
            walked.add(key)
            for given in ({parameter["name"]: text} for text in WRONG_TEXTS):
                yield {
                    "path": (path.format(**ids | given), {}, {}),
                    "query": (f"{target}?{urlencode(given)}", {}, {}),
                    "header": (target, {}, given),
                }[parameter["in"]]
    if body := operation.get("requestBody"):
        for value in [{"a b": 1}, *wrong_inside(body["content"]["application/json"]["schema"], walked)]:
            yield target, value, {}


@pytest.fixture
def world(make_world):
    world = make_world()
    world.register()
    world.remind("09:00")
    return world


def errors_from_every_route(world):
    walked = set()
    for path, methods in DOCUMENT["paths"].items():
        for method, operation in methods.items() if not path.startswith("/v1/me") else ():
            for target, body, headers in wrong_requests(path, operation, walked):
                answer = world.call(method.upper(), target, body, headers=headers)
                yield from answer.body["errors"] if answer.status >= 400 else ()


def not_plain(errors):
    return [each for each in errors if NOT_PLAIN.search(each["detail"]) or BRANCH.search(each["pointer"])]


def test_every_wrong_field_is_refused_in_plain_words(world):
    errors = list(errors_from_every_route(world))

    assert len({error["pointer"] for error in errors}) > 150
    assert not_plain(errors) == []


def test_an_import_refuses_the_fields_of_its_entries_in_plain_words(world):
    """The document leaves these open, so that one wrong entry doesn't refuse the batch."""
    entries = [
        {part: value if part == "user" else [value]}
        for part, name in (("user", "UserPatch"), ("devices", "DeviceInput"), ("reminders", "ReminderInput"))
        for value in list(wrong_inside(SCHEMAS[name], set()))[:: len(WRONG_VALUES) - 1]
    ]
    entries.append({"reminders": [{"schedule": {"progress": {}}}]})
    users = [{"userId": f"u{number}"} | entry for number, entry in enumerate(entries)]

    batches = [{"users": users[start : start + 20], "dryRun": True} for start in range(0, len(users), 20)]
    items = [item for batch in batches for item in world.admin("POST", "/import", batch)["items"]]
    errors = [error for item in items for error in item["errors"]]

    assert len(errors) > len(users) / 2
    assert not_plain(errors) == []


@pytest.mark.parametrize(
    ("path", "body", "pointer", "code", "detail"),
    [
        ("", {"quietHours": 1}, "/quietHours", "model_attributes_type", "must be a JSON object"),
        ("", {"dailyCap": 0}, "/dailyCap", "greater_than_equal", "must be at least 1"),
        ("", {"dailycap": 1}, "/dailycap", "extra_forbidden", "there is no such field"),
        ("/reminders/lunch", {"pause": 1}, "/pause", "dict_type", "must be a JSON object, or a list of them"),
    ],
)
def test_an_error_says_what_is_expected_and_keeps_its_code(world, path, body, pointer, code, detail):
    answer = world.call("PATCH", f"/v1/users/u1{path}", body)

    assert answer.body["errors"] == [{"pointer": pointer, "code": code, "detail": detail}]


def test_choices_are_written_as_in_json_and_a_wrong_key_is_told_from_a_wrong_value(world):
    body = {"token": SECRET, "platform": "palm", "channels": {"Meal": "meals"}}

    assert world.call("PUT", "/v1/users/u1/devices/d1", body).body["detail"].split("; ") == [
        "/channels/Meal: as a name, it must have 1 to 32 lowercase letters, digits and underscores, "
        "and begin with a letter",
        '/platform: must be "ios", "android" or "web"',
    ]
