"""The setting `discreet`, which keeps the team's text and data from every provider."""

import json

import pytest

from daybell.settings import shipped
from tests.loop import Loop

PRIVATE = {"body": "Warfarin", "url": "app://warfarin", "data": {"drug": "warfarin"}}


def every_kind_of_push(world):
    world.register()
    world.patch(vars={"name": "Warfarin"}, discreet=False)
    world.add_caregiver(name="Warfarin")
    world.pill(every=10, repeats=1, escalate=15, **PRIVATE)
    world.remind("07:30", template="lunch", vars={"name": "Warfarin"})
    world.backend("PUT", "/notifications/n1", {"category": "mood", "title": "Warfarin"} | PRIVATE)
    world.ok("POST", "/test")
    world.run_until("07:31")
    world.snooze_latest(5)
    world.run_until("09:00")
    return {push["data"]["daybell"]["kind"]: push for push in world.pushes()}


@pytest.mark.parametrize("discreet", [True, False])
def test_no_push_of_any_kind_holds_text_a_variable_a_url_or_data(make_world, tmp_path, discreet):
    greeting = '[templates.discreet.en]\nvars = { name = "there" }\nwordings = [{ title = "Hi $name" }]\n#'
    config = tmp_path / "daybell.toml"
    config.write_text(shipped("daybell.toml").read_text().replace("[templates.discreet.en]\n", greeting))
    world = make_world(Loop, discreet=discreet, config=config)
    pushes = every_kind_of_push(world)

    assert pushes.keys() == {"reminder", "snooze", "follow_up", "escalation", "notification", "test"}
    assert ("warfarin" in json.dumps(world.pushes()).lower()) != discreet
    if discreet:
        assert {kind: push["title"] for kind, push in pushes.items()} == {
            "reminder": "Important reminder",
            "follow_up": "Important reminder",
            "escalation": "Someone hasn't answered a reminder",
        } | dict.fromkeys(("snooze", "notification", "test"), "Hi there")
        assert all(push["data"].keys() == {"daybell"} for push in world.pushes())
        assert world.ok("GET", "/reminders/pill")["data"] == PRIVATE["data"]
