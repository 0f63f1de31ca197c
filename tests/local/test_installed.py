"""Tests Daybell as pip installs it, outside the checkout."""

import json
import subprocess
from pathlib import Path
from zipfile import ZipFile

import pytest

from daybell.local.servers import find_mongod
from tests.local.command import Command
from tests.wheel import CHECKOUT, build, copy_source, install, run


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return copy_source(tmp_path_factory.mktemp("source"))


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    return build(source, tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """The `daybell` command in a new environment, installed without the `local` extra."""
    return [install(wheel, tmp_path_factory.mktemp("environment")) / "daybell"]


def test_the_demo_runs_from_an_installed_wheel(installed, tmp_path):
    env = {"DAYBELL_MONGOD": str(find_mongod()), "PYTHONPATH": ""}
    with Command(tmp_path, "demo", "--json", "--no-activemq", program=installed, env=env) as demo:
        assert demo.exit_code() == 0, demo.out + demo.err

    report = json.loads(demo.out)
    assert (report["kept"], report["broker"]) == (True, "an in-process queue")
    assert [city["pushes"] for city in report["cities"]] == [1, 1, 0, 1, 1, 1]


def test_without_mongodb_or_the_extra_the_demo_says_what_to_install(installed, tmp_path):
    bare = {"PATH": str(tmp_path), "DAYBELL_CACHE_DIR": str(tmp_path), "DAYBELL_MONGOD": ""}
    with Command(tmp_path, "demo", program=installed, env=bare) as demo:
        assert demo.exit_code() == 3

    assert "pip install 'daybell[local]'" in demo.err
    assert "Traceback" not in demo.err


def test_without_its_extra_the_library_says_what_to_install(installed):
    done = subprocess.run(
        [installed[0].with_name("python"), "-c", "import daybell.cdk"], capture_output=True, text=True
    )
    assert "pip install 'daybell[cdk]'" in done.stderr


def test_the_wheel_carries_the_page_and_declares_the_extra(wheel):
    page = {file.name for file in (CHECKOUT / "layers/core/daybell/local/dev/page").iterdir()}
    with ZipFile(wheel) as archive:
        names = archive.namelist()
        metadata = archive.read(next(name for name in names if name.endswith("/METADATA"))).decode()

    assert {Path(name).name for name in names if name.startswith("daybell/local/dev/page/")} == page
    assert not [name for name in names if name.endswith(".pyc")]
    assert [line for line in metadata.splitlines() if "py-rattler" in line and "extra == 'local'" in line]


def test_a_git_url_gives_the_same_wheel(source, wheel, tmp_path):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "--no-verify", "--message", "All of it"]):
        run(*git, *step, cwd=source)

    assert build(f"git+{source.as_uri()}", tmp_path).read_bytes() == wheel.read_bytes()
