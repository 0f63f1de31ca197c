"""Lists the commands without importing them, and loads the one that is used."""

from functools import cache
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

# By name: the module in commands/, and the first line of the command's own help, which a test keeps alike.
_COMMANDS = {
    "demo": (
        "demo",
        "Ring six cities at their local time, follow up a dose, and check the promises. Exits 1 if one broke.",
    ),
    "dev": ("dev", "Run the API, the pipeline and a page that shows the pushes, until Ctrl-C."),
    "simulate": (
        "simulate",
        "Play a scenario through the real handlers and a temporary MongoDB, under a virtual clock.",
    ),
    "import": (
        "importer",
        "Bring in users, devices, reminders and history. Safe to run again. Exits with 1 if rows were rejected.",
    ),
    "export": (
        "export",
        "Write every user, their history and all that is shared. Exits with 1 if something couldn't be read.",
    ),
    "explain": (
        "explain",
        "What a user was sent, what not and why, and what rings next. Exits with 1 for an unknown user.",
    ),
    "status": ("status", "Are reminders going out on time? Exits with 1 when something needs attention."),
    "forecast": (
        "forecast",
        "Chart the next 24 hours' pushes, and how late the peak will be. Exits with 1 if any would be missed.",
    ),
    "report": (
        "report",
        "How much of what was due rang, was opened and was done, and how many users can be reached.",
    ),
    "adherence": (
        "adherence",
        "How much of what was due a user has done. Without a user, lists all who are below a rate.",
    ),
    "pause": (
        "pause",
        "Stop sending. What falls due meanwhile is held until `daybell resume`, or until its late limit.",
    ),
    "resume": (
        "pause",
        "Send again, beginning with what was held. One category can be resumed while the others stay paused.",
    ),
    "doctor": (
        "doctor",
        "Check the database, the broker, the consumers, Expo and tzdata, and say how to fix what fails.",
    ),
    "restore": (
        "restore",
        "Prepare a restored backup, so that it repeats no push and brings back no erased user or withdrawn right.",
    ),
    "defaults": ("defaults", "Manage the reminders that every user has, or those with a tag."),
    "broadcasts": ("broadcasts", "Send one push to every user, or to those with a tag."),
    "templates": ("templates", "Change the text of pushes without a deploy."),
}


class LazyGroup(TyperGroup):
    """Holds only each command's name and summary, which is all that `--help` and a mistyped name need."""

    def __init__(self, **attributes: Any) -> None:
        super().__init__(**attributes)
        for name, (_, summary) in _COMMANDS.items():
            self.add_command(TyperCommand(name, help=summary))

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        return name, name and _load(name), rest


def _load(name: str) -> Any:
    module, _ = _COMMANDS[name]
    parent = typer.Typer()
    parent.add_typer(_commands_in(module))
    return _with_checked_arguments(typer.main.get_group(parent).commands[name])


@cache
def _commands_in(module: str) -> Any:
    from daybell.cold_start import starting_up

    with starting_up():
        return import_module(f"daybell.cli.commands.{module}").commands


def _with_checked_arguments(command: Any) -> Any:
    for parameter in command.params:
        parameter.callback = _checked
    for each in getattr(command, "commands", {}).values():
        _with_checked_arguments(each)
    return command


def _checked(_: object, parameter: Any, value: object) -> object:
    """Refuses text that can't be sent or stored. A file's name may hold any bytes."""
    from daybell.cli.common import CommandError

    for each in value if isinstance(value, list | tuple) else [value]:
        # Python turns a byte that isn't UTF-8 into a lone surrogate.
        if isinstance(each, str) and any("\ud800" <= character <= "\udfff" for character in each):
            raise CommandError(f"{parameter.opts[0]} holds a byte that isn't UTF-8")
    return value
