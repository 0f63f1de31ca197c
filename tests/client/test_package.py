"""What can be checked without running the client."""

import json
import re
import sys
import tomllib
import wave
from array import array
from pathlib import Path

ROOT = Path(__file__).parents[2]
CLIENT = ROOT / "client"
PACKAGES = ["package.json", "example/package.json"]
SOUNDS = [
    category["sound"]
    for category in tomllib.loads((ROOT / "daybell.toml").read_text("utf-8"))["categories"].values()
]


def samples(path):
    with wave.open(str(path)) as file:
        return array("h", file.readframes(file.getnframes()))


def test_the_client_and_its_example_type_check_and_misuse_does_not(run):
    assert run("node", "node_modules/typescript/bin/tsc") == ""


def test_the_types_are_those_of_the_openapi_document(run):
    committed = (CLIENT / "src/schema.ts").read_text("utf-8")
    assert run("node", "scripts/types.mjs") == committed, "run `make openapi`"


def test_the_lock_names_no_registry_and_pins_each_package_by_its_digest():
    packages = json.loads((CLIENT / "package-lock.json").read_text("utf-8"))["packages"]
    assert [
        name for name, entry in packages.items() if name and ("resolved" in entry or "integrity" not in entry)
    ] == []


def test_each_category_has_a_short_sound_of_its_own_that_the_script_makes(run, tmp_path):
    run(sys.executable, "scripts/sounds.py", tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(SOUNDS)
    shipped = {name: samples(CLIENT / "sounds" / name) for name in SOUNDS}
    assert len({sound.tobytes() for sound in shipped.values()}) == len(SOUNDS)
    for name, sound in shipped.items():
        # Another machine's sine may round the other way.
        assert max(abs(a - b) for a, b in zip(sound, samples(tmp_path / name), strict=True)) <= 1
        assert (sound[0], sound[-1], max(sound) > 16_000, len(sound) < 2 * 22_050) == (0, 0, True, True)


def test_the_example_installs_this_version_and_every_peer():
    client, example = (json.loads((CLIENT / name).read_text("utf-8")) for name in PACKAGES)
    assert example["dependencies"]["daybell-client"] == f"file:../daybell-client-{client['version']}.tgz"
    assert client["peerDependencies"].keys() <= example["dependencies"].keys()


def test_a_task_manager_whose_background_requests_hang_is_ruled_out():
    client = json.loads((CLIENT / "package.json").read_text("utf-8"))
    least = client["peerDependencies"]["expo-task-manager"].removeprefix(">=")
    assert tuple(map(int, least.split("."))) >= (58, 0, 14)


def test_the_example_and_the_manual_bundle_every_sound():
    for path in (CLIENT / "example/app.json", ROOT / "docs/client.md"):
        assert re.findall(r'"\./node_modules/daybell-client/sounds/(.+?)"', path.read_text("utf-8")) == SOUNDS
