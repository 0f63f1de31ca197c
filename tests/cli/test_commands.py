"""Runs the installed `daybell` command as a shell would."""

import subprocess
import sys
from pathlib import Path

import pytest

DAYBELL = Path(sys.executable).with_name("daybell")


@pytest.mark.parametrize(
    ("arguments", "code", "printed"),
    [
        (["explain", "u0"], 0, "The push service accepted it at 00:10:00."),
        (["status"], 0, "Reminders are going out on time."),
        (["forecast"], 0, "1 push in the next 24 hours, for 1 user."),
        (["adherence"], 0, "0% .........."),
        (["report"], 0, "Nothing has been counted yet."),
        (["pause", "meal"], 0, "Paused: meal."),
        (["resume"], 0, "Nothing is paused."),
        (["doctor", "--wait", "0"], 1, "Nothing took a frame"),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_each_command_finds_daybell_by_its_variable_and_prints_to_a_plain_terminal(
    world, serve, monkeypatch, arguments, code, printed
):
    world.crowd(1, "00:10")
    world.run_until("00:11")
    world.simulation.run("creator")
    world.simulation.run("sweeper")
    monkeypatch.setenv("DAYBELL_URL", serve(world))
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")

    done = subprocess.run([DAYBELL, *arguments], capture_output=True, text=True, timeout=120)

    assert (done.returncode, done.stderr) == (code, "")
    assert printed in done.stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ["explain", "u1"],
        ["status"],
        ["forecast"],
        ["report"],
        ["adherence"],
        ["pause"],
        ["resume"],
        ["doctor"],
    ],
)
def test_each_command_has_an_example_and_says_when_nothing_answers(command, closed_port, arguments):
    url = f"http://127.0.0.1:{closed_port}"

    ran = command(url, *arguments)

    assert (ran.code, ran.out) == (3, "")
    assert "is `daybell dev` running there?" in ran.err
    assert f"Example: daybell {arguments[0]}" in command(url, *arguments, "--help").text
