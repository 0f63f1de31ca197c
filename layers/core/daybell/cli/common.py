"""The options, output and exit codes that the commands share."""

from enum import IntEnum
from typing import Annotated, Any

import typer
from rich.console import Console

from daybell.cli.client import DEV_PORT, ApiClient

DEFAULT_URL = f"http://127.0.0.1:{DEV_PORT}"

Url = Annotated[str, typer.Option(envvar="DAYBELL_URL", help="`daybell dev`, or a deployment's ApiUrl.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON for a program to read.")]

# Markup is off, so that a user's text stays text. Style with rich.text.Text.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)

_GATEWAY_HINTS = {
    403: "; check that your AWS credentials are current, and have the deployment's operator policy",
    404: "; is the URL the deployment's ApiUrl, with no path after it?",
}


class Exit(IntEnum):
    FINDINGS = 1
    """It ran, and found something wrong: a failed check, a rejected row, an unknown user."""
    BAD_INPUT = 2
    UNAVAILABLE = 3
    """A server couldn't be reached or started, or refused the caller."""


class CommandError(Exception):
    def __init__(self, message: str, code: Exit = Exit.BAD_INPUT) -> None:
        super().__init__(message)
        self.code = code


def ask(remote: ApiClient, method: str, target: str, body: Any = None) -> Any:
    """The body of a successful answer."""
    status, answer = remote.call(method, target, body)
    if status < 300:
        return answer
    fields = answer if isinstance(answer, dict) else {}
    if "detail" not in fields:  # the gateway's refusal, or another server's
        refusal = f"{fields.get('message') or 'no reason given'} (HTTP {status})"
        raise CommandError(refusal + _GATEWAY_HINTS.get(status, ""), Exit.UNAVAILABLE)
    code = {404: Exit.FINDINGS, 400: Exit.BAD_INPUT, 422: Exit.BAD_INPUT}.get(status, Exit.UNAVAILABLE)
    raise CommandError(f"{fields['detail']} (HTTP {status})", code)


def printable(text: object) -> str:
    """A user's text without the control characters that would drive a terminal."""
    return "".join(c if c >= " " and not "\x7f" <= c <= "\x9f" else " " for c in str(text))
