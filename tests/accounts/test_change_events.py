"""The events that tell the backend what the app has changed."""

import pytest

from daybell.adapters.mongo.users import UserStore
from daybell.domain.users.user import MAX_REMINDERS
from tests.loop import CHANGES, TODAY
from tests.world import token

WALK = {"title": "Walk", "schedule": {"times": ["18:00"]}}
PILL = {"label": "pill"}


@pytest.fixture
def loop(loop):
    loop.admin("PUT", "/defaults/walk", WALK)
    loop.register()
    loop.add_caregiver()
    loop.backend("PUT", "/reminders/pill", WALK | {"category": "safety", "dose": "5 mg"})
    loop.backend(
        "PUT",
        "/reminders/water",
        {"title": "Water", "schedule": {"intervalMinutes": 600, "startAt": f"{TODAY}T09:00"}},
    )
    loop.backend("PATCH", "/reminders/walk", {"title": "Stroll"})
    return loop


def changes(loop):
    return [{name: each[name] for name in each.keys() - {"id", "at"}} for each in loop.events(*CHANGES)]


WRITES = [
    (
        "PATCH /reminders/pill",
        {"enabled": False, "dose": "3 mg"},
        "reminder.changed",
        PILL | {"fields": ["dose", "enabled"]},
    ),
    ("PUT /reminders/pill", WALK | {"category": "safety"}, "reminder.changed", PILL | {"fields": ["dose"]}),
    (
        "PUT /reminders/new",
        WALK,
        "reminder.changed",
        {"label": "new", "fields": ["category", "schedule", "title"]},
    ),
    ("DELETE /reminders/pill", None, "reminder.deleted", PILL),
    (
        "PATCH /reminders/walk",
        {"enabled": False},
        "reminder.changed",
        {"label": "walk", "fields": ["enabled"]},
    ),
    ("POST /reminders/walk/reset", None, "reminder.changed", {"label": "walk", "fields": ["title"]}),
    ("DELETE /reminders/walk", None, "reminder.deleted", {"label": "walk"}),
    (
        "PATCH ",
        {"categories": {"safety": False}, "dailyCap": 3},
        "user.changed",
        {"fields": ["categories", "dailyCap"]},
    ),
    ("PATCH ", {"todayVars": {"glasses": 2}, "enabled": True}, "user.changed", {"fields": ["todayVars"]}),
    (
        "PUT /devices/d1",
        {"token": token("t"), "timezone": "Asia/Tokyo"},
        "user.changed",
        {"fields": ["timezone"]},
    ),
    ("DELETE /caregivers/leo", None, "caregiver.unlinked", {"caregiverId": "leo"}),
]


@pytest.mark.parametrize(("request_line", "body", "type_", "detail"), WRITES)
def test_a_change_has_one_event_without_values_and_a_repeat_has_none(loop, request_line, body, type_, detail):
    for _ in range(2):
        loop.ok(*request_line.split(" "), body)

    assert changes(loop) == [{"type": type_, "userId": "u1"} | detail]


def test_the_backends_changes_and_the_apps_refused_ones_have_none(loop):
    for request_line, body, *_ in WRITES:
        loop.backend(*request_line.split(" "), body)
    loop.backend("PATCH", "/reminders/water", {"locked": True})

    assert loop.call("DELETE", "/v1/me/reminders/water", user="u1").status == 403
    assert changes(loop) == []


def test_a_write_that_creates_its_user_has_its_event_and_one_that_loses_a_race_has_only_one(
    loop, monkeypatch
):
    loop.patch("new", enabled=False)
    save, raced = UserStore.save, []

    def after_another_write(store, *arguments, **options):
        if not raced:
            raced.append(store.touch("u1", loop.clock.now()))
        return save(store, *arguments, **options)

    monkeypatch.setattr(UserStore, "save", after_another_write)
    loop.patch(enabled=False)

    assert (len(raced), [each["userId"] for each in changes(loop)]) == (1, ["new", "u1"])


def test_a_finished_one_off_that_makes_room_is_reported_as_deleted(loop):
    reminders = [WALK | {"label": f"r{number}"} for number in range(MAX_REMINDERS - 3)]
    loop.admin("POST", "/import", {"users": [{"userId": "u1", "reminders": reminders}]})
    loop.backend("PUT", "/reminders/once", {"title": "Once", "schedule": {"at": f"{TODAY}T07:01"}})
    loop.run_until("07:05")

    loop.ok("PUT", "/reminders/new", WALK)

    assert [(each["type"], each["label"]) for each in changes(loop)] == [
        ("reminder.changed", "new"),
        ("reminder.deleted", "once"),
    ]
