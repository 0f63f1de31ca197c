"""`daybell pause` and `daybell resume`."""

from typing import Annotated

import typer

from daybell.cli.client import ApiClient
from daybell.cli.common import DEFAULT_URL, AsJson, Url, out
from daybell.cli.reporting import print_json
from daybell.operations.pauses import Pauses
from daybell.operations.remote import post

commands = typer.Typer()

Category = Annotated[str | None, typer.Argument(help="One category. Without it, everything.")]


@commands.command(epilog="Example: daybell pause meal")
def pause(category: Category = None, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Stop sending. What falls due meanwhile is dropped, with the reason `paused`."""
    note = "A paused category's reminders are dropped, not kept for `daybell resume`."
    _post_and_print(ApiClient(url), "pause", category, note, as_json)


@commands.command(epilog="Example: daybell resume safety")
def resume(category: Category = None, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Send again, from now on. One category can be resumed while all the others stay paused."""
    _post_and_print(
        ApiClient(url), "resume", category, "Nothing that was due during a pause will be sent.", as_json
    )


def _post_and_print(remote: ApiClient, action: str, category: str | None, note: str, as_json: bool) -> None:
    pauses = post(remote, Pauses, f"/v1/admin/{action}", {"category": category})
    if as_json:
        print_json(pauses)
    else:
        out.print(pauses.in_words(), note, sep="\n")
