"""`daybell pause` and `daybell resume`."""

from typing import Annotated, Any

import typer

from daybell.cli.client import ApiClient
from daybell.cli.common import DEFAULT_URL, AsJson, Url, out
from daybell.cli.reporting import print_json
from daybell.operations.remote import post
from daybell.operations.responses.pauses import Pauses

commands = typer.Typer()

Category = Annotated[str | None, typer.Argument(help="One category. Without it, everything.")]
Drop = Annotated[bool, typer.Option("--drop", help="End all that was held instead, and escalate none of it.")]


@commands.command(epilog="Example: daybell pause meal")
def pause(category: Category = None, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Stop sending. What falls due meanwhile is held until `daybell resume`, or until its late limit."""
    note = "Pushes are held. One that passes its late limit before `daybell resume` is never sent."
    _post_and_print(ApiClient(url), "pause", {"category": category}, note, as_json)


@commands.command(epilog="Example: daybell resume safety")
def resume(
    category: Category = None, drop: Drop = False, url: Url = DEFAULT_URL, as_json: AsJson = False
) -> None:
    """Send again, beginning with what was held. One category can be resumed while the others stay paused."""
    note = (
        "What was held is dropped." if drop else "What was held goes out now, if it is within its late limit."
    )
    _post_and_print(ApiClient(url), "resume", {"category": category, "drop": drop}, note, as_json)


def _post_and_print(remote: ApiClient, action: str, body: dict[str, Any], note: str, as_json: bool) -> None:
    pauses = post(remote, Pauses, f"/v1/admin/{action}", body)
    if as_json:
        print_json(pauses)
    else:
        out.print(pauses.in_words(), note, sep="\n")
