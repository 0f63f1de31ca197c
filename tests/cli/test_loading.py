"""The `daybell` command imports only what the command that is run needs."""

import subprocess
import sys

import pytest
import typer

from daybell.cli.main import app
from tests.commands import loaded_commands, run_command

PROGRAM = """
import atexit, sys
from daybell.cli.main import main
atexit.register(lambda: print(*sys.modules))
main()
"""
DRIVERS = {"pymongo", "botocore", "stomp", "aws_lambda_powertools"}


def modules_loaded_by(*arguments):
    ran = subprocess.run([sys.executable, "-c", PROGRAM, *arguments], capture_output=True, text=True)
    return set(ran.stdout.splitlines()[-1].split())


def below(package, modules):
    return {name.removeprefix(f"{package}.") for name in modules if name.startswith(f"{package}.")}


def test_the_help_loads_no_command():
    modules = modules_loaded_by("--help")

    assert below("daybell", modules) == {"cli", "cli.main", "cli.listing"}
    assert not modules & {"pydantic", "requests", *DRIVERS}


@pytest.mark.parametrize(
    ("command", "unneeded"),
    [
        *((name, DRIVERS) for name in ("adherence", "broadcasts", "defaults", "explain", "export", "report")),
        ("status", DRIVERS | {"daybell.api", "daybell.local.servers", "daybell.wiring"}),
    ],
)
def test_a_command_does_not_load_what_only_others_need(command, unneeded):
    modules = modules_loaded_by(command, "--help")

    assert below("daybell.cli.commands", modules) == {command}
    assert not modules & unneeded


def test_the_help_lists_each_command_with_the_first_line_of_its_own_help():
    listed = {name: command.help for name, command in typer.main.get_command(app).commands.items()}

    assert listed == {name: command.help.splitlines()[0] for name, command in loaded_commands().items()}


def test_a_mistyped_command_gets_a_suggestion():
    ran = run_command("statu")

    assert ran.code == 2
    assert "Did you mean 'status'?" in ran.text
