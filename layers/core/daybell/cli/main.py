"""The entry point of the `daybell` command. It imports little, so that `daybell --help` is quick."""

import io
import sys

import typer

from daybell.cli.listing import LazyGroup

app = typer.Typer(cls=LazyGroup, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def daybell() -> None:
    """Daily reminders as Expo pushes: at the right local minute, once, and never to a dead device."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Titles have emoji, and not every terminal is UTF-8.
    try:
        typer.main.get_command(app)()
    except Exception as error:
        from daybell.cli.failures import exit_if_expected

        exit_if_expected(error)
        raise
