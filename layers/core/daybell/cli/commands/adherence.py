"""`daybell adherence`: prints one user's adherence by label, or the users who are below a rate."""

import json
from datetime import date
from functools import cache
from typing import Annotated
from urllib.parse import quote

import typer
from rich.text import Text

from daybell.accounts.adherence_views import Adherence
from daybell.cli.arguments import AsCsv, Span, check_one_format, rate_of, user_id_of
from daybell.cli.bar_table import Bar, Row, Share, print_bar_table
from daybell.cli.client import ApiClient
from daybell.cli.common import DEFAULT_URL, AsJson, CommandError, Exit, Url, out, printable
from daybell.cli.reporting import print_json
from daybell.cli.spreadsheet import print_csv
from daybell.cli.users_below import UsersBelow, find_users_below
from daybell.domain.history.adherence import LONGEST_SPAN, AdherenceCounts
from daybell.domain.time.zones import to_wall
from daybell.operations.phrases import counted
from daybell.operations.remote import get
from daybell.views import UserView

commands = typer.Typer()

_DAYS = 14
_BELOW = "80%"
_COUNTS = list(AdherenceCounts.model_fields)
_WITH_A_USER, _WITHOUT_A_USER = "With a user", "Without a user"


@commands.command(epilog="Example: daybell adherence --below 80% --category safety")
def adherence(
    user: Annotated[
        str | None, typer.Argument(help="A user's id. Put -- before one that begins with a hyphen.")
    ] = None,
    days: Annotated[
        int | None,
        typer.Option(min=1, max=LONGEST_SPAN.days, help=f"How many days to count. By default, {_DAYS}."),
    ] = None,
    category: Annotated[str | None, typer.Option(help="Only this category, such as safety.")] = None,
    first: Annotated[
        str | None,
        typer.Option("--from", metavar="DATE", help="The first local date.", rich_help_panel=_WITH_A_USER),
    ] = None,
    last: Annotated[
        str | None,
        typer.Option(
            "--to", metavar="DATE", help="The last. By default, today.", rich_help_panel=_WITH_A_USER
        ),
    ] = None,
    label: Annotated[
        str | None, typer.Option(help="Only this reminder.", rich_help_panel=_WITH_A_USER)
    ] = None,
    below: Annotated[
        str | None,
        typer.Option(metavar="RATE", help=f"By default, {_BELOW}.", rich_help_panel=_WITHOUT_A_USER),
    ] = None,
    url: Url = DEFAULT_URL,
    as_csv: AsCsv = False,
    as_json: AsJson = False,
) -> None:
    """How much of what was due a user has done. Without a user, lists all who are below a rate."""
    check_one_format(as_csv, as_json)
    if user is None:
        if (first, last, label) != (None, None, None):
            raise CommandError(
                "--from, --to and --label need a user. For all users, give --days or --category."
            )
        rate = rate_of("--below", _BELOW if below is None else below)
        with find_users_below(ApiClient(url), rate, days or _DAYS, category) as found:
            (_print_users_json if as_json else _print_users_csv if as_csv else _show_users)(found)
        _fail_if_any_unreadable(found)
        return
    if below is not None:
        raise CommandError("--below lists all users, so give it without a user")
    if first is not None and days:
        raise CommandError("give --from or --days, not both")
    client, user_id = ApiClient(url), user_id_of(user)
    path = f"/v1/users/{quote(user_id, safe='')}"
    read_user = cache(lambda: get(client, UserView, path))
    span = Span.of(first, last, days or _DAYS, lambda: _today_of(read_user(), client))
    read_user()  # It fails for an unknown user, whose adherence would read as nothing due.
    result = get(client, Adherence, f"{path}/adherence", label=label, category=category, **span.as_query())
    if as_json:
        print_json(result)
    elif as_csv:
        print_csv(["label", *_COUNTS], ({"label": name} | dict(each) for name, each in result.labels.items()))
    else:
        _show_user(result, f"{user_id} {span}{_only(label, category)}")


def _today_of(user: UserView, client: ApiClient) -> date:
    return to_wall(client.now(), user.timezone or "UTC").date()


def _only(*filters: str | None) -> str:
    return f", only {' in '.join(given)}" if (given := [each for each in filters if each]) else ""


def _show_user(result: Adherence, title: str) -> None:
    out.print(Text(printable(title), "bold"))
    if result.due:
        late = f", {result.late:,} of them late" if result.late else ""
        out.print(f"{result.done:,} of {result.due:,} done ({Share(result.done, result.due)}){late}.")
    else:
        out.print("Nothing was due.")
    if result.paused or result.extra:
        out.print(f"Not counted: {result.paused:,} paused and {result.extra:,} extra.")
    rows: list[Row] = [
        (label, [Bar(each.done, each.due), each.due, each.done, each.skipped, each.unanswered, each.silenced])
        for label, each in result.labels.items()
    ]
    if rows:
        out.print()
        print_bar_table(["Label", "Rate", "Due", "Done", "Skipped", "Unanswered", "Silenced"], lambda: rows)


def _show_users(found: UsersBelow) -> None:
    share = f"{found.count:,} of {counted(found.examined, 'user')} below {found.rate * 100:g}%"
    out.print(
        Text(printable(f"{share} in the last {counted(found.days, 'day')}{_only(found.category)}"), "bold")
    )
    if found.count:
        out.print()
        print_bar_table(
            ["User", "Rate", "Due", "Done", "Silenced"],
            lambda: (
                (each.user_id, [Bar(each.done, each.due), each.due, each.done, each.silenced])
                for each in found.lowest_first()
            ),
        )


def _fail_if_any_unreadable(found: UsersBelow) -> None:
    if found.unreadable:
        more = ", ..." if found.unreadable > len(found.first_unreadable) else ""
        users = f"{counted(found.unreadable, 'user')}: {', '.join(found.first_unreadable)}{more}"
        raise CommandError(f"left out as unreadable: {users}", Exit.FINDINGS)


def _print_users_csv(found: UsersBelow) -> None:
    print_csv(
        ["userId", "from", "to", *_COUNTS], (each.model_dump(mode="json") for each in found.lowest_first())
    )


def _print_users_json(found: UsersBelow) -> None:
    """Prints one object with a line for each user, without holding them all."""
    about = {"below": found.rate, "days": found.days, "category": found.category}
    about |= {"examined": found.examined, "unreadable": found.unreadable}
    print(json.dumps(about).removesuffix("}") + ', "items": [', end="")
    for number, each in enumerate(found.lowest_first()):
        print(",\n " if number else "\n ", json.dumps(each.model_dump(mode="json")), end="")
    print("\n]}")
