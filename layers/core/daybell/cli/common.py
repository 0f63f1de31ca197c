"""The options, output and exit codes that the commands share."""

from enum import IntEnum
from typing import Annotated

import typer
from rich.console import Console

from daybell.cli.client import DEV_PORT

DEFAULT_URL = f"http://127.0.0.1:{DEV_PORT}"

Url = Annotated[str, typer.Option(envvar="DAYBELL_URL", help="`daybell dev`, or a deployment's ApiUrl.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON for a program to read.")]

# Markup is off, so that "[red]" in a user's text is printed as it is. Use rich.text.Text for styles.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


class Exit(IntEnum):
    FINDINGS = 1
    """The command ran and found something wrong: a failed check, a rejected row or an unknown user."""
    BAD_INPUT = 2
    UNAVAILABLE = 3
    """A server couldn't be reached or started, or refused the caller."""


class CommandError(Exception):
    """Ends the command with this message and exit code."""

    def __init__(self, message: str, code: Exit = Exit.BAD_INPUT) -> None:
        super().__init__(message)
        self.code = code


def printable(text: object) -> str:
    """Replaces control characters by spaces, so that a user's text can't send commands to the terminal."""
    return "".join(c if c >= " " and not "\x7f" <= c <= "\x9f" else " " for c in str(text))
