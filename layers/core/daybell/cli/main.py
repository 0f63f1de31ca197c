"""The entry point of the `daybell` command: registers the subcommands, and turns errors into exit codes."""

import io
import sys
from typing import Any, NoReturn

import typer

from daybell.cli.commands import (
    adherence,
    broadcasts,
    defaults,
    demo,
    dev,
    doctor,
    explain,
    export,
    forecast,
    importer,
    pause,
    report,
    restore,
    simulate,
    status,
    templates,
)
from daybell.cli.common import CommandError, Exit, err, printable
from daybell.domain.errors import ConfigError, UnavailableError
from daybell.local.servers import ServerError
from daybell.operations.remote import ApiError

_EXIT_BY_PROBLEM_STATUS: dict[int | None, Exit] = {
    404: Exit.FINDINGS,
    400: Exit.BAD_INPUT,
    409: Exit.BAD_INPUT,
    413: Exit.BAD_INPUT,
    422: Exit.BAD_INPUT,
}

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for module in (
    demo,
    dev,
    simulate,
    importer,
    export,
    explain,
    status,
    forecast,
    report,
    adherence,
    pause,
    doctor,
    restore,
    defaults,
    broadcasts,
    templates,
):
    app.add_typer(module.commands)


@app.callback()
def daybell() -> None:
    """Daily reminders as Expo pushes: at the right local minute, once, and never to a dead device."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Titles have emoji, and not every terminal is UTF-8.
    try:
        _with_checked_arguments(typer.main.get_command(app))()
    except CommandError as error:
        _fail(error, error.code)
    except ApiError as error:
        _fail(error, _EXIT_BY_PROBLEM_STATUS.get(error.problem_status, Exit.UNAVAILABLE))
    except ConfigError as error:
        _fail(error, Exit.BAD_INPUT)
    except (ServerError, UnavailableError) as error:
        _fail(error, Exit.UNAVAILABLE)
    except OSError as error:
        if error.filename is None:
            raise
        _fail(CommandError(f"{error.filename}: {error.strerror}"), Exit.BAD_INPUT)


def _with_checked_arguments(command: Any) -> Any:
    for parameter in command.params:
        parameter.callback = _checked
    for each in getattr(command, "commands", {}).values():
        _with_checked_arguments(each)
    return command


def _checked(_: object, parameter: Any, value: object) -> object:
    """Refuses text that can't be sent or stored. A file's name may hold any bytes."""
    for each in value if isinstance(value, list | tuple) else [value]:
        # Python turns a byte that isn't UTF-8 into a lone surrogate.
        if isinstance(each, str) and any("\ud800" <= character <= "\udfff" for character in each):
            raise CommandError(f"{parameter.opts[0]} holds a byte that isn't UTF-8")
    return value


def _fail(error: Exception, code: Exit) -> NoReturn:
    err.print("\n".join(map(printable, f"daybell: {error}".splitlines())), soft_wrap=True)
    sys.exit(code)
