"""`daybell broadcasts`."""

from typing import Annotated, Any

import typer

from daybell.cli.client import ApiClient
from daybell.cli.common import DEFAULT_URL, AsJson, Url, out
from daybell.cli.reporting import print_heading, print_json, print_rows
from daybell.cli.shared.changes import check_name
from daybell.cli.shared.commands import commands_for, text_of
from daybell.cli.shared.kinds import BROADCASTS
from daybell.operations.remote import get
from daybell.operations.responses.broadcasts import CountedBroadcastView

_HEADERS = ("Id", "When", "Tag", "Category", "Text")


def _row(item: dict[str, Any]) -> tuple[str, ...]:
    local = f"{item['localAt']} local" if item["localAt"] else f"day {item['day']} at {item['time']}"
    when = (item["at"] or local) + (", cancelled" if item["cancelled"] else "")
    return item["id"], when, item["tag"] or "", item["category"], text_of(item)


commands = commands_for(
    BROADCASTS,
    summary="Send one push to every user, or to those with a tag.",
    example="launch",
    headers=_HEADERS,
    row=_row,
    deletions={
        "cancel": "Cancel a broadcast, also while it is being sent. It stays in the list, with its counts.",
        "delete": "The same as cancel.",
    },
)


@commands.command(epilog="Example: daybell broadcasts show launch")
def show(
    id_: Annotated[str, typer.Argument(metavar="ID")], url: Url = DEFAULT_URL, as_json: AsJson = False
) -> None:
    """Count a broadcast's messages by outcome. A message exists from half an hour before it is due."""
    check_name(BROADCASTS, id_)
    broadcast = get(ApiClient(url), CountedBroadcastView, BROADCASTS.path(id_))
    if as_json:
        print_json(broadcast)
        return
    print_rows([_row(broadcast.model_dump(mode="json"))], _HEADERS)
    print_heading("Messages")
    print_rows((count, status) for status, count in broadcast.messages.items())
    if broadcast.reasons:
        print_heading("Why they failed or were missed")
        print_rows((count, reason) for reason, count in broadcast.reasons.items())
    if broadcast.counted < 1:
        out.print(f"\nThere was time to count only {broadcast.counted:.0%} of them.")
