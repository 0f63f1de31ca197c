"""Today's code still serves each release's API, commands and settings."""

import copy
import json

import pytest

from daybell.settings import read_catalog
from stacks.environment_settings import read_deployments
from tests.upgrade.compatibility import breaks
from tests.upgrade.fixtures import read
from trials.upgrade.fixture import folder_of
from trials.upgrade.surface import describe, without_prose
from trials.upgrade.versions import FIRST_RELEASE

RELEASED = read(FIRST_RELEASE, "surface.json")
REMOVE = object()


@pytest.fixture(scope="module")
def offered_today():
    return describe()


def test_everything_that_the_release_offered_is_still_offered(release, offered_today):
    """The changelog has an upgrade step for the one default that changed, and for the new shapes of `pause`."""
    found = breaks(read(release, "surface.json"), offered_today)
    wider = ("pause: may now be array", "pause until: may now be null", "pause until: may now be absent")

    [changed] = (each for each in found if not each.endswith(wider))
    assert "resend_unconfirmed: default" in changed


def test_the_released_daybell_toml_still_loads(release):
    assert read_catalog(folder_of(release) / "daybell.toml").category("safety").resend_unconfirmed


def test_the_released_cdk_json_still_loads(release):
    context = json.loads((folder_of(release) / "cdk.json").read_text())["context"]
    dev, prod = read_deployments(context | {"environment": "dev,prod"})
    assert (dev.brokers, prod.brokers) == (1, 2)


def test_a_field_named_title_is_not_taken_for_prose():
    schema = {"title": "Reminder", "properties": {"title": {"type": "string", "title": "Title"}}}
    assert without_prose(schema) == {"properties": {"title": {"type": "string"}}}


def edited(path, value):
    """The release's surface with one value set or removed. The path's steps are separated by spaces."""
    surface = parent = copy.deepcopy(RELEASED)
    *steps, last = (int(step) if step.isdigit() else step.replace("~", " ") for step in path.split())
    for step in steps:
        parent = parent[step]
    if value is REMOVE:
        del parent[last]
    else:
        parent[last] = value
    return surface


SCHEMAS = "openapi schemas"
MESSAGES = "openapi paths /v1/me/messages get"


@pytest.mark.parametrize(
    ("path", "value", "complaint"),
    [
        ("openapi paths /v1/me/test", REMOVE, "POST /v1/me/test: removed"),
        ("openapi paths /health get security", [{"iam": []}], "GET /health: asks for other credentials"),
        (f"{MESSAGES} security", [{"iam": []}], "asks for other credentials"),
        (f"{MESSAGES} parameters 0", REMOVE, "query label: removed"),
        (f"{MESSAGES} parameters 0 required", True, "query label: now required"),
        (f"{MESSAGES} parameters 3 schema maximum", 999, "query limit: maximum is now 999"),
        (f"{MESSAGES} parameters 3 schema default", 20, "query limit: default is now 20"),
        (f"{MESSAGES} responses", {}, "200 application/json: removed"),
        (f"{SCHEMAS} ReminderInput properties title", REMOVE, "title: removed"),
        (f"{SCHEMAS} ReminderInput required", ["schedule", "url"], "url: now required"),
        (f"{SCHEMAS} ReminderInput properties url", {"type": "string"}, "url: can no longer be null"),
        (f"{SCHEMAS} ReminderInput properties body anyOf 0 maxLength", 99, "body: maxLength is now 99"),
        (f"{SCHEMAS} ReminderInput properties category enum", ["meal"], "category: now takes only"),
        (f"{SCHEMAS} ReminderInput properties category pattern", "^a", "category: pattern is now"),
        (f"{SCHEMAS} ReminderInput properties data anyOf 0 additionalProperties", False, "now refuses other"),
        (f"{SCHEMAS} ScheduleInput properties monthDays anyOf 0 items minimum", 2, "item: minimum is now 2"),
        (
            f"{SCHEMAS} DeviceInput properties platform anyOf 0 enum",
            ["ios", "android"],
            "platform: lost 'web'",
        ),
        (f"{SCHEMAS} MessageView properties slot", REMOVE, "items item slot: removed"),
        (f"{SCHEMAS} MessageView properties attempts type", "string", "attempts: can no longer be integer"),
        (f"{SCHEMAS} MessageView properties attempts type", "number", "attempts: may now be number"),
        (f"{SCHEMAS} MessageView properties localDate format", "date-time", "localDate: format is now"),
        (f"{SCHEMAS} MessageView required", [], "slot: may now be absent"),
        (f"{SCHEMAS} Status enum", ["pending", "sending", "success", "failed"], "status: lost 'is_missed'"),
        (f"{SCHEMAS} Cause properties pointer", REMOVE, "pointer: removed"),
        ("commands doctor", REMOVE, "doctor: removed"),
        ("commands import properties --encoding", REMOVE, "import --encoding: removed"),
        ("commands pause required", ["argument 1"], "pause argument 1: now required"),
        ("commands status properties --url envvar", REMOVE, "status --url: envvar is now None"),
        (
            "settings environment~variables properties DAYBELL_RATE_LIMIT",
            REMOVE,
            "DAYBELL_RATE_LIMIT: removed",
        ),
        ("settings daybell.toml $defs Category properties urgent", REMOVE, "urgent: removed"),
        ("settings cdk.json properties shards maximum", 8, "cdk.json shards: maximum is now 8"),
        ("names metrics", [], "metrics Planned: removed"),
        ("names make~targets", [], "make targets chaos: removed"),
        ("names client~exports", [], "client exports pushOf: removed"),
    ],
)
def test_a_removal_or_a_tightening_is_found(path, value, complaint):
    assert complaint in "\n".join(breaks(RELEASED, edited(path, value)))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("openapi paths /v1/me/answers", {"get": {}}),
        (f"{MESSAGES} parameters 3 schema maximum", 5000),
        (f"{SCHEMAS} ReminderInput properties followUp", {"type": "integer"}),
        (f"{SCHEMAS} ReminderInput required", []),
        (f"{SCHEMAS} MessageView properties kind", {"type": "string"}),
        (f"{SCHEMAS} DeviceInput properties platform anyOf 0 enum", ["ios", "android", "web", "watch"]),
        ("commands doctor properties --fix", {"type": "boolean"}),
    ],
)
def test_an_addition_is_allowed(path, value):
    assert breaks(RELEASED, edited(path, value)) == []
