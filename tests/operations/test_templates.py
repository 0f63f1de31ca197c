"""Stored templates, from the operator's routes to the push."""

import json

import pytest

from daybell.domain.templates import MAX_STORED_TEMPLATES
from daybell.stages.plan import plan
from daybell.telemetry import Metric
from tests.telemetry import audit_entries, captured_log

PATH = "/v1/admin/templates"
STREAK = {
    "en": {
        "vars": {"days": 1, "$a.b": "odd"},
        "wordings": [{"count": "days", "title": {"one": "$days day", "other": "$days days"}}],
    },
    "es-MX": {"wordings": [{"title": "Racha", "body": "Sigue así"}]},
}


def saying(title, **wording):
    return {"en": {"vars": {"n": 1, "name": "you"}, "wordings": [{"title": title} | wording]}}


def put(world, name, template):
    status, body = world.call("PUT", f"{PATH}/{name}", template)
    assert status == 200, body
    return body


def titles(world):
    return [push["title"] for push in world.pushes()]


def names_check(world):
    return next(
        each for each in world.call("GET", "/v1/admin/checks").body["items"] if each["name"] == "names"
    )


def test_a_template_reads_back_as_it_was_written_and_each_change_is_audited(world):
    with captured_log() as log:
        assert put(world, "streak", STREAK) == world.call("GET", f"{PATH}/streak").body == STREAK
        assert [world.call("DELETE", f"{PATH}/streak").status for _ in range(2)] == [204, 204]
        assert world.call("GET", f"{PATH}/streak").status == 404

    changes = [(each["route"], each["item"]) for each in audit_entries(log) if each["action"] == "change"]
    assert changes == [(f"{method} {PATH}/{{name}}", "streak") for method in ("PUT", "DELETE", "DELETE")]


def test_every_write_can_name_a_new_template_at_once_and_its_pushes_have_the_text(world):
    world.register()
    world.remind("00:01", label="patched")
    reminder = {"template": "streak", "schedule": {"times": ["00:01"]}}

    def write():
        imported = {"users": [{"userId": "u1", "reminders": [reminder | {"label": "imported"}]}]}
        return [
            world.call("PUT", "/v1/users/u1/reminders/put", reminder).status,
            world.call(
                "PATCH", "/v1/users/u1/reminders/patched", {"template": "streak", "title": None}
            ).status,
            world.call("PUT", "/v1/users/u1/notifications/n", {"template": "streak"}).status,
            [
                each["code"]
                for each in world.call("POST", "/v1/admin/import", imported).body["items"][0]["errors"]
            ],
        ]

    assert write() == [422, 422, 422, ["unknown_template"]]
    put(world, "streak", STREAK)
    assert write() == [200, 200, 200, []]
    world.run_until("00:02")

    assert titles(world) == ["1 day"] * 4
    assert names_check(world)["result"] == "ok"


def test_it_overrides_the_files_text_within_a_minute_until_it_is_deleted(world):
    world.register()
    world.remind("00:01", "00:02", "00:03", template="lunch")
    world.run_until("00:01:01")
    put(world, "lunch", saying("New"))
    world.run_until("00:02:01")
    assert world.call("DELETE", f"{PATH}/lunch").status == 204
    world.run_until("00:03:01")

    of_the_file = [each["title"] for each in world.call("GET", f"{PATH}/lunch").body["en"]["wordings"]]
    assert [title in of_the_file or title for title in titles(world)] == [True, "New", True]


def test_the_discreet_text_can_be_stored_too(world):
    put(world, "discreet", saying("Psst"))
    world.register()
    world.patch(discreet=True)
    world.remind("00:01")
    world.run_until("00:02")
    assert titles(world) == ["Psst"]


def test_a_template_that_was_just_found_missing_is_found_once_it_is_stored(world):
    store, now = world.services.db.templates, world.clock.now()
    assert store.recent((), ["streak"], now) == {}
    put(world, "streak", STREAK)
    assert list(store.recent((), ["streak"], now)) == ["streak"]


def test_bad_input_names_its_field_and_stores_nothing(world):
    plural = {"one": "a", "other": "b"}
    refused = [
        (saying({"one": "a"}, count="n"), "/en/wordings/0/title/other"),
        (saying(plural | {"several": "c"}, count="n"), "/en/wordings/0/title/several"),
        (saying(plural | {"one": 1}, count="n"), "/en/wordings/0/title/one"),
        (saying(plural | {"one": ""}, count="n"), "/en/wordings/0/title/one"),
        (saying("a", body=plural), "/en/wordings/0/count"),
        (saying(plural, count="name"), "/en/wordings/0/count"),
        (saying(plural, count="nothing"), "/en/wordings/0/count"),
        (saying("a", body=plural | {"one": "$who"}, count="n"), "/en/wordings/0/body/one"),
        (saying("$5"), "/en/wordings/0/title"),
        (saying(["a"]), "/en/wordings/0/title"),
        (saying("a", body="é" * 1000), "/en/wordings/0/body"),
        (saying("a", bdoy="b"), "/en/wordings/0/bdoy"),
        ({"en": {"wordings": [{"title": "a"}, {"title": "a", "body": ""}]}}, "/en/wordings/1"),
        ({"en": {"wordings": []}}, "/en/wordings"),
        ({"en": {"vars": {"on": True}, "wordings": [{"title": "a"}]}}, "/en/vars/on"),
        ({"es": STREAK["es-MX"]}, "/en"),
        ({}, "/en"),
        (STREAK | {"not/a locale": STREAK["en"]}, "/not~1a locale"),
        (STREAK | {"es_mx": STREAK["en"]}, "/es_mx"),
    ]
    for path, body, pointer in [*(("t", *each) for each in refused), ("Big.Name", STREAK, "/name")]:
        status, problem = world.call("PUT", f"{PATH}/{path}", body)
        assert (status, [each["pointer"] for each in problem["errors"]]) == (422, [pointer])
    assert world.collection("Template").count_documents({}) == 0


def test_one_that_a_reminder_needs_cannot_be_deleted(world):
    put(world, "streak", STREAK)
    world.register()
    world.remind("09:00", template="streak", enabled=False)
    assert world.call("DELETE", f"{PATH}/streak").status == 409
    assert world.call("GET", f"{PATH}/streak").status == 200

    world.ok("DELETE", "/reminders/lunch")
    assert world.call("DELETE", f"{PATH}/streak").status == 204


def test_a_notification_needs_it_until_it_is_sent_even_if_it_waits_out_quiet_hours(world):
    put(world, "streak", STREAK)
    world.register()
    world.patch(quietHours={"from": "22:00", "to": "00:10"})
    for id_, minute in (("kept", "00:05"), ("cancelled", "23:00")):
        body = {"template": "streak", "at": f"2027-01-15T{minute}:00Z"}
        assert world.call("PUT", f"/v1/users/u1/notifications/{id_}", body).status == 200
    world.call("DELETE", "/v1/users/u1/notifications/cancelled")

    statuses = []
    for minute in ("00:01", "00:07", "00:11"):
        world.run_until(minute)
        statuses.append(world.call("DELETE", f"{PATH}/streak").status)

    assert (statuses, titles(world)) == ([409, 409, 204], ["1 day"])


def test_the_list_has_the_files_too_and_its_pages_fit_a_response_at_the_limits(world):
    large = {"en": {"vars": {"unused": "é" * 30_000}, "wordings": [{"title": "a"}]}}
    world.collection("Template").insert_many(
        {"_id": f"t{n:03}", "text": json.dumps(large if n < 40 else STREAK)}
        for n in range(MAX_STORED_TEMPLATES - 1)
    )
    put(world, "lunch", STREAK)
    assert world.call("PUT", f"{PATH}/more", STREAK).body["errors"][0]["code"] == "too_many_templates"
    put(world, "lunch", saying("It can still be changed"))

    pages = [world.call("GET", PATH).body]
    while cursor := pages[-1]["cursor"]:
        pages.append(world.call("GET", f"{PATH}?cursor={cursor}").body)

    listed = [(each["name"], each["source"]) for page in pages for each in page["items"]]
    assert len(listed) == MAX_STORED_TEMPLATES + len(world.services.catalog.templates) - 1
    assert listed == sorted(set(listed))
    assert {("lunch", "stored"), ("dinner", "file")} <= set(listed)
    assert max(len(json.dumps(page)) for page in pages) < 4_000_000
    assert names_check(world)["result"] == "ok"


@pytest.mark.parametrize("damage", [{"text": "{"}, {"text": 7}])
def test_a_damaged_one_stops_no_push_is_reported_and_can_be_replaced(world, damage):
    world.register()
    for name in ("streak", "test"):
        put(world, name, STREAK)
        world.remind("00:01", label=name, template=name, category="reminder")
    world.collection("Template").update_many({}, {"$set": damage})

    world.run_until("00:02")

    assert sorted(each["wording"].split(".")[0] for each in world.messages()) == ["discreet", "test"]
    assert world.call("GET", PATH).body["unreadable"] == ["streak", "test"]
    assert "template streak, template test" in names_check(world)["detail"]
    assert put(world, "streak", STREAK) == world.call("GET", f"{PATH}/streak").body


def test_planning_counts_a_template_as_missing_only_if_it_is_not_stored_either(world):
    world.register()
    for name in ("kept", "lost"):
        put(world, name, STREAK)
        world.remind("00:10", label=name, template=name)
    world.collection("Template").delete_one({"_id": "lost"})
    world.run_until("00:01")
    invocation = world.new_invocation()

    plan(invocation, [invocation.db.users.touch("u1", world.clock.now())])

    assert invocation.metrics.total(Metric.MISSING_NAMES) == 1
    assert "templates.lost (1 reminder)." in names_check(world)["detail"]
