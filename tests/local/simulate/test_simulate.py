import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from daybell.cli.simulation_lines import line
from daybell.local.aws.bus import LocalBus
from daybell.local.sandbox.combined import Sandboxes
from daybell.local.simulate.playback import Playback
from daybell.local.simulate.scenario import Scenario, ScenarioError, read_scenario
from daybell.local.simulate.simulator import Simulator, simulator
from tests.telemetry import telemetry_restored
from tests.world import at, token

ROOT = Path(__file__).parents[3]
SCENARIOS = ROOT / "examples/scenarios"


def manual(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def simulate(*arguments, **environment):
    command = [Path(sys.executable).with_name("daybell"), "simulate", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=os.environ | environment)


def step(time="00:00", method="GET", path="/v1/users/u1", **fields):
    return {"at": f"2027-01-15T{time}Z", "method": method, "path": path} | fields


def scenario(*steps, **fields):
    return {"start": "2027-01-15T00:00Z", "end": "2027-01-16T00:00Z", "steps": steps} | fields


def user(name="u1", title="Lunch", **schedule):
    device = {"token": token(name), "timezone": "UTC"}
    reminder = {"title": title, "schedule": {"times": ["09:00"]} | schedule}
    return [
        step("00:00", "PUT", f"/v1/users/{name}/devices/d1", body=device),
        step("00:00", "PUT", f"/v1/users/{name}/reminders/lunch", body=reminder),
    ]


@pytest.fixture
def world(make_world):
    return make_world(bus=LocalBus())


@pytest.fixture
def play(world):
    sandboxes = Sandboxes(world.sandbox, world.services.clock.now)
    playback = Playback(Simulator(world.services, sandboxes, world.simulation, world.services.bus))
    return lambda document: list(playback.play(Scenario.model_validate(document)))


def shipped(name):
    return json.loads((SCENARIOS / name).read_text(encoding="utf-8"))


def test_the_command_prints_the_timeline_in_the_manual_and_leaves_nothing_behind(tmp_path):
    result = simulate(SCENARIOS / "clock-change.json", TMPDIR=str(tmp_path))
    assert (result.returncode, result.stderr, list(tmp_path.iterdir())) == (0, "", [])
    assert f"clock-change.json\n{result.stdout}```" in manual("time.md")


@pytest.mark.parametrize(
    ("name", "page"),
    [
        ("travel.json", "time.md"),
        ("preferences.json", "simulator.md"),
        ("everyone.json", "simulator.md"),
        ("regimen.json", "simulator.md"),
        ("caregivers.json", "simulator.md"),
        ("alarms.json", "simulator.md"),
    ],
)
def test_the_manual_shows_what_a_shipped_scenario_does(play, name, page):
    timeline = "".join(f"{line(entry, 3).plain}\n" for entry in play(shipped(name)))
    assert f"\n\n{timeline}```" in manual(page)


def test_json_lines_tell_the_story_of_every_preference_whatever_the_environment_names():
    result = simulate(SCENARIOS / "preferences.json", "--json", DAYBELL_MONGO_URI="not a uri")
    entries = [json.loads(text) for text in result.stdout.splitlines()]
    responses = [entry for entry in entries if entry["type"] == "response"]
    assert [(entry["step"], entry["status"] < 300) for entry in responses] == [(n, True) for n in range(8)]
    assert responses[2]["body"]["next"][0] == "2027-06-01T08:00:00Z"
    told = [
        (e["at"], e.get("reason") or e["push"]["title"])
        for e in entries
        if "deviceId" in e and "step" not in e
    ]
    first, second, third = "Water break 💧", "Thirsty?", "Top up"
    assert told == [
        ("2027-06-01T08:00:00Z", first),
        ("2027-06-01T08:17:00Z", first),
        ("2027-06-01T12:00:00Z", "already_done"),
        ("2027-06-01T16:00:00Z", third),
        ("2027-06-01T20:00:00Z", "quiet_hours"),
        ("2027-06-02T08:00:00Z", second),
        ("2027-06-02T12:00:00Z", "Reminder"),
        ("2027-06-02T16:00:00Z", "daily_cap"),
        ("2027-06-02T20:00:00Z", "quiet_hours"),
        ("2027-06-03T08:00:00Z", "Reminder"),
        ("2027-06-03T08:15:00Z", "device_not_registered"),
        ("2027-06-03T08:15:00Z", "device_not_registered"),
    ]


def test_a_groups_push_and_its_failure_are_one_entry_each_with_the_slot_that_the_api_shows(play):
    night = {"group": "night", "schedule": {"times": ["00:30"], "dayStartsAt": "04:00"}}
    drugs = [step("00:00", "PUT", f"/v1/users/u1/reminders/{x}", body=night | {"title": x}) for x in "ab"]
    uninstall = {"at": "2027-01-15T00:00Z", "uninstall": token("u1")}

    entries = play(scenario(user()[0], *drugs, uninstall, end="2027-01-15T01:00Z"))

    told = [each.model_dump(mode="json") for each in entries if each.type in ("push", "failed")]
    assert [[each[name] for name in ("type", "label", "labels", "localDate", "slot")] for each in told] == [
        [kind, "night", ["a", "b"], "2027-01-14", "00:30"] for kind in ("push", "failed")
    ]


def test_native_devices_get_their_pushes_directly_and_can_mute_and_uninstall():
    devices = {
        "iphone": {"native": {"provider": "apns", "token": "AB" * 32}},
        "pixel": {
            "token": token("u1"),
            "native": {"provider": "fcm", "token": "Pixel:1"},
            "mutedCategories": ["meal", "safety"],
        },
    }
    reminders = {"lunch": ("meal", ["09:25"]), "pill": ("safety", ["09:35", "20:00"])}
    document = scenario(
        *(
            step("00:00", "PUT", f"/v1/users/u1/devices/{name}", body=device | {"timezone": "UTC"})
            for name, device in devices.items()
        ),
        *(
            step(
                "00:00",
                "PUT",
                f"/v1/users/u1/reminders/{label}",
                body={"title": label.title(), "category": category, "schedule": {"times": times}},
            )
            for label, (category, times) in reminders.items()
        ),
        *({"at": "2027-01-15T12:00Z", "uninstall": each} for each in ("AB" * 32, token("u1"))),
    )
    with telemetry_restored(), simulator(at("00:00")) as running:
        entries = list(Playback(running).play(Scenario.model_validate(document)))

    pushes = [entry for entry in entries if entry.type == "push"]
    assert sorted(line(entry, 2).plain.partition("push     ")[2] for entry in pushes) == [
        "lunch 09:25 to iphone by apns: Lunch",
        "pill 09:35 to iphone by apns: Pill",
        "pill 09:35 to pixel by fcm, on a blocked channel: Pill",
    ]
    assert pushes[0].push["aps"]["alert"] == {"title": "Lunch"}
    assert sorted(
        (entry.type, entry.device_id, entry.reason) for entry in entries if hasattr(entry, "reason")
    ) == [
        ("failed", "iphone", "device_not_registered"),
        ("failed", "pixel", "device_not_registered"),
        ("retired", "iphone", "device_not_registered"),
        ("retired", "pixel", "device_not_registered"),
        ("skipped", "pixel", "muted"),
    ]


def phone(time, **fields):
    return {"at": f"2027-01-15T{time}Z", "phone": token("u1")} | fields


PILL = {"title": "Pill", "category": "safety", "schedule": {"times": ["09:00"]}}
ARMED = [
    user()[0],
    step("00:00", "PUT", "/v1/users/u1/reminders/pill", body=PILL),
    phone("00:00", alarms=True),
]


@pytest.mark.parametrize(
    ("steps", "told"),
    [
        ([step("09:01", "POST", "/v1/users/u1/messages/{lastMessageId}/opened")], ["09:00 alarm"]),
        ([phone("08:00", alarms=False)], ["08:00 armed", "09:00 push"]),
        ([step("08:00", "DELETE")], ["08:00 silent"]),
        ([step("08:00", "DELETE", "/v1/users/u1/devices/d1")], ["08:00 silent"]),
        ([phone("07:00", online=False), step("08:00", "DELETE")], ["08:00 silent", "09:00 alarm"]),
        (
            [phone("07:00", online=False), step("08:00", "DELETE"), phone("08:30", online=True)],
            ["08:00 silent", "08:30 armed"],
        ),
    ],
)
def test_a_phone_rings_what_it_holds_until_it_learns_otherwise(play, steps, told):
    entries = play(scenario(*ARMED, *steps, end="2027-01-15T10:00Z"))

    own = [
        f"{each.at:%H:%M} {each.type}" for each in entries if each.type not in ("response", "phone", "event")
    ]
    assert own == ["00:00 armed", *told]


def test_a_phone_syncs_daily_and_so_never_runs_out_of_alarms(play):
    entries = play(scenario(*ARMED, end="2027-01-19T09:00Z"))

    assert [each.at.day for each in entries if each.type == "alarm"] == [15, 16, 17, 18, 19]
    assert {each.kind for each in entries if each.type == "push"} == {"follow_up"}


def test_a_terminal_without_emoji_still_gets_the_timeline(tmp_path):
    file = tmp_path / "salad.json"
    file.write_text(json.dumps(scenario(*user(title="Lunch 🥗"))))
    assert simulate(file, PYTHONIOENCODING="ascii").stdout.endswith("to d1: Lunch ?\n")


def test_idle_time_costs_no_invocation(world):
    world.register()
    world.remind(schedule={"times": ["09:00"], "monthDays": [1]})
    runs = list(world.simulation.runs_until(at("2028-01-15T00:00")))
    assert len(world.pushes()) == 12
    assert len(runs) <= 12 * len(["creator", "consumer", "receipts"]) + 1


def test_receipts_are_fetched_together_and_a_step_sees_those_that_were_due(world, play):
    reads = [step(time, path="/v1/users/u1/messages?status=success") for time in ("12:14", "12:15")]

    timeline = play(scenario(*user(times=["09:00", "10:00", "11:00", "12:00"]), *reads))

    receipts = [[message["receipt"] for message in entry.body["items"]] for entry in timeline[-2:]]
    assert receipts == [[None, "ok", "ok", "ok"], ["ok"] * 4]
    assert sum(each.route != "send" for each in world.sandbox.answered) == 2


def test_a_step_sees_the_push_of_its_own_instant_and_can_act_as_the_app(play):
    opened = step(
        "09:00", "post ", "/v1/me/messages/{lastMessageId}/opened", headers={"Authorization": "Bearer dev:u1"}
    )
    *_, push, response, published = play(scenario(*user(), opened))
    assert published.type == "event"
    assert (response.body["id"], response.body["openedAt"]) == (push.message_id, "2027-01-15T09:00:00Z")


def test_a_refused_step_is_shown_with_its_cause_and_the_story_goes_on(play):
    entries = play(scenario(step(path="/nowhere"), *user(times=["25:00"]), *user()))
    lost, _, refused, *_, push = (line(entry, 2).plain for entry in entries)
    assert "GET /nowhere -> 404" in lost
    assert "-> 422 /schedule/times/0: a time runs from 00:00 to 24:00" in refused
    assert "push" in push


def test_a_users_text_cannot_drive_the_terminal(play):
    *_, push = play(scenario(*user(title="[red]a\x1b[2J\nb")))
    assert line(push, 2).plain.endswith("[red]a [2J b")


def test_two_runs_at_one_instant_tell_each_retirement_once(world, play):
    world.sandbox.uninstall(token("u1"))
    world.sandbox.uninstall(token("u2"), at_once=True)
    entries = play(scenario(*user("u1"), *user("u2", times=["09:15"])))
    retired = [(entry.user_id, entry.at) for entry in entries if entry.type == "retired"]
    assert sorted(retired) == [("u1", at("09:15")), ("u2", at("09:15"))]


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (step(path="/v1/users/u1/messages/{lastMessageId}/opened"), "step 1: path has .* no push yet"),
        ({"at": "2027-01-15T00:00Z", "uninstall": token("x")}, "step 1: uninstall: no device has this token"),
        ({"at": "2027-01-15T00:00Z", "phone": token("x")}, "step 1: phone: no device has this token"),
    ],
)
def test_a_step_that_cannot_be_played_is_named(play, broken, cause):
    with pytest.raises(ScenarioError, match=cause):
        play(scenario(step(), broken))


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (scenario(step(), step(method="FETCH")), 'step 1: method: must be "GET"'),
        (scenario(step(), step(at="2027-01-15T09:00")), "step 1: at: write an instant with its offset"),
        (scenario(step("09:00"), step("08:00")), "step 1: at is before that of step 0"),
        (scenario(step(at="2027-01-14T00:00Z")), "step 0: at is before start"),
        (scenario(step(at="2027-01-17T00:00Z")), "step 0: at is after end"),
        (scenario(step(path="v1/users/u1")), "step 0: path: must begin with a slash"),
        (scenario(step(path="/v1/users/{userId}")), "step 0: path: the only placeholder"),
        (scenario(step(bdy={})), "step 0: bdy: there is no such field"),
        (
            scenario({"at": "2027-01-15T00:00Z", "phone": "t", "online": "no"}),
            "step 0: online: must be true or false",
        ),
        (scenario(step(), "GET /"), "step 1: must be a JSON object"),
        (scenario(end="2027-01-01T00:00Z"), "end is before start"),
        ({"start": "2027-01-15T00:00Z", "steps": {}}, "end: is missing\nsteps: must be a list"),
        ([], "must be a JSON object"),
        (b'{"steps": [],\n}', "isn't JSON: trailing comma at line 2"),
        (b'{\n"description": "caf\xe9"}', "line 2 isn't UTF-8"),
        (b"", "isn't JSON"),
    ],
)
def test_a_broken_scenario_names_the_step_and_the_cause(tmp_path, document, cause):
    file = tmp_path / "broken.json"
    file.write_bytes(document if isinstance(document, bytes) else json.dumps(document).encode())
    with pytest.raises(ScenarioError, match=cause):
        read_scenario(file)


def test_the_command_exits_with_2_for_a_scenario_that_it_cannot_read(tmp_path):
    result = simulate(tmp_path / "absent.json", "--json")
    assert (result.returncode, result.stdout) == (2, "")
    assert "absent.json: No such file" in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_scenario_reads_the_same_as_windows_saves_it(tmp_path, encoding):
    document, file = scenario(*user(title="Café 🥗")), tmp_path / "saved.json"
    file.write_text(json.dumps(document, ensure_ascii=False, indent=1), encoding, newline="\r\n")
    assert read_scenario(file) == Scenario.model_validate(document)
