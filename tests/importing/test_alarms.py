"""What an import does to the alarms that a phone has armed."""

import json

import pytest

from tests.importing.builders import phone
from tests.loop import TODAY, Loop
from tests.world import token

PILL = {
    "label": "pill",
    "category": "safety",
    "title": "Warfarin",
    "dose": "5 mg",
    "schedule": {"times": ["08:00"]},
}


def patient(device=None, pill=None, **fields):
    device = phone(lastSeenAt="2027-01-01T00:00Z") | (device or {})
    return {
        "userId": "u1",
        "timezone": "UTC",
        "devices": [device],
        "reminders": [PILL | (pill or {})],
    } | fields


@pytest.fixture
def world(make_world):
    return make_world(Loop)


@pytest.fixture
def armed(world, run_import):
    assert run_import([patient()]).code == 0
    assert world.arm() == []
    return lambda: world.devices()["d1"]["alarms"]


@pytest.mark.parametrize(
    ("row", "stale"),
    [
        (patient(), 0),
        (patient(pill={"title": "Coumadin"}), 3),
        (patient(pill={"dose": "4 mg"}), 3),
        (patient(pill={"schedule": {"times": ["09:00"]}}), 3),
        (patient(pill={"done": [f"{TODAY}/08:00"]}), 1),
        (patient(pill={"pause": {"from": TODAY, "until": "2027-01-16"}}), 2),
        (patient(pause={"from": "2027-01-17", "includeUrgent": True}), 1),
        (patient(timezone="America/New_York"), 3),
        (patient({"channels": {"safety": "loud"}}), 3),
        ({"userId": "u1", "label": "pill", "date": TODAY, "slot": "08:00", "state": "done"}, 1),
    ],
)
def test_an_import_has_the_alarms_reviewed_at_once_and_the_phone_told(world, armed, run_import, row, stale):
    assert run_import([row]).code == 0

    assert (armed()["count"], len(armed()["stale"])) == (3, stale)
    world.run_until("07:01")
    assert world.heard() == ["07:00 alarms_changed"] * bool(stale)


@pytest.mark.parametrize(
    ("device", "is_kept"),
    [
        ({"platform": "ios"}, True),
        ({"mutedCategories": ["meal"], "lastSeenAt": "2027-01-02T00:00Z"}, True),
        ({"token": token("new"), "lastSeenAt": "2027-01-02T00:00Z"}, False),
        ({"native": {"provider": "fcm", "token": "t"}}, False),
        ({"active": False}, False),
    ],
)
def test_a_changed_device_keeps_its_alarms_only_while_it_is_active_with_the_same_tokens(
    armed, run_import, device, is_kept
):
    before = armed()

    assert run_import([patient(device)]).counts("devices") == {"updated": 1}

    assert armed() == (before if is_kept else None)


def test_a_device_that_loses_its_token_to_another_user_loses_its_alarms(armed, run_import):
    run_import([patient({"lastSeenAt": "2027-01-02T00:00Z"}, userId="u2")])

    assert armed() is None


def test_the_file_of_an_export_has_no_alarms(armed, run_command, tmp_path):
    assert run_command("export", tmp_path / "all.jsonl").code == 0

    [device] = json.loads((tmp_path / "all.jsonl").read_text())["devices"]
    assert (armed()["count"], "alarms" in device) == (3, False)


def test_alarms_in_a_file_are_never_stored(world, armed, run_import):
    [device] = world.ok("GET", "/export")["devices"]

    row = patient({"token": token("u2"), "alarms": device["alarms"]}, userId="u2")
    assert run_import([row]).code == 0

    assert world.devices("u2")["d1"]["alarms"] is None
