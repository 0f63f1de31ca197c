"""`daybell report`: prints the engagement report, which has all users' totals by reminder, wording or date."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from typing import Annotated

import typer
from rich.text import Text

from daybell.cli.arguments import AsCsv, Span, check_one_format
from daybell.cli.bar_table import Bar, Row, Share, print_bar_table
from daybell.cli.client import ApiClient
from daybell.cli.common import DEFAULT_URL, AsJson, Url, err, out
from daybell.cli.reporting import print_heading, print_json
from daybell.cli.spreadsheet import print_csv
from daybell.domain.history.engagement import NO_PUSH, OWN_TEXT
from daybell.domain.history.reach import Reach
from daybell.operations.phrases import counted
from daybell.operations.remote import get
from daybell.operations.responses.engagement import By, Engagement, EngagementRow

commands = typer.Typer()

_PATH = "/v1/admin/report"
_DAYS = 30
_COUNTS = ("due", "rang", "opened", "done", "skipped")
_WHEN_COUNTED = "A date is counted within three days."
_KEYS_IN_WORDS = {OWN_TEXT: "(own text)", NO_PUSH: "(no push)"}


@commands.command(epilog="Example: daybell report --by wording --from 2027-01-01")
def report(
    first: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="DATE", help=f"The first date. By default, the report has {_DAYS} days."
        ),
    ] = None,
    last: Annotated[
        str | None,
        typer.Option("--to", metavar="DATE", help="The last date. By default, the last that is complete."),
    ] = None,
    by: Annotated[By, typer.Option(help="What each row is for.")] = "reminder",
    url: Url = DEFAULT_URL,
    as_csv: AsCsv = False,
    as_json: AsJson = False,
) -> None:
    """How much of what was due rang, was opened and was done, and how many users can be reached."""
    check_one_format(as_csv, as_json)
    client = ApiClient(url)
    span = Span.of(first, last, _DAYS, lambda: _last_complete_date(client))
    result = get(client, Engagement, _PATH, by=by, **span.as_query())
    if as_json:
        print_json(result)
    elif as_csv:
        _print_csv(result.items)
        for caveat in _caveats(result, span):
            err.print(caveat, soft_wrap=True)
    else:
        _show(result, span)


def _last_complete_date(client: ApiClient) -> date:
    """Before the first count there is none, and today stands in for it."""
    today = client.now().date()
    return get(client, Engagement, _PATH, by="date", **Span(today, today).as_query()).through or today


def _caveats(result: Engagement, span: Span) -> Iterator[str]:
    if result.through is None:
        yield f"Nothing has been counted yet. {_WHEN_COUNTED}"
    elif span.last > result.through:
        yield f"Dates after {result.through} are left out. {_WHEN_COUNTED}"
    elif not result.items:
        yield f"Nothing was counted on these dates. {_WHEN_COUNTED}"
    if result.uncounted:
        yield "Still counting late answers or imported history, so these totals will change."


def _show(result: Engagement, span: Span) -> None:
    complete = f", complete through {result.through}" if result.through else ""
    out.print(Text(f"By {result.by} {span}{complete}", "bold"))
    for caveat in _caveats(result, span):
        out.print(caveat, style="yellow")
    if result.items:
        _show_rows(result)
    if result.reach:
        _show_reach(result.reach)


def _show_rows(result: Engagement) -> None:
    def rows() -> Iterator[Row]:
        for row in result.items:
            name = _KEYS_IN_WORDS.get(row.key, row.key) if result.by == "wording" else row.key
            shares = Share(row.rang, row.due), Bar(row.opened, row.due), Bar(row.done, row.due)
            yield f"{name} ({row.source})" if row.source else name, [row.due, *shares]

    totals = (f"{sum(getattr(row, name) for row in result.items):,} {name}" for name in _COUNTS)
    out.print(f"{', '.join(totals)}\n")
    print_bar_table([result.by.capitalize(), "Due", "Rang", "Opened", "Done"], rows)
    if reasons := _not_rung(result.items):
        print_heading("Didn't ring")
        shown: list[Row] = [
            (reason, [count, Bar(count, reasons.total())]) for reason, count in reasons.most_common()
        ]
        print_bar_table(["Reason", "Due", "Share"], lambda: shown)


def _show_reach(reach: Reach) -> None:
    counts = {
        "Reachable": reach.reachable,
        "Switched off": reach.switched_off,
        "Permission denied": reach.permission_denied,
        "No device": reach.no_device,
    }
    users = sum(counts.values())
    print_heading(f"Reach: {counted(users, 'user')} as of {reach.as_of:%Y-%m-%d %H:%M} UTC")
    rows: list[Row] = [(name, [count, Bar(count, users)]) for name, count in counts.items()]
    print_bar_table(["", "Users", "Share"], lambda: rows)


def _print_csv(items: list[EngagementRow]) -> None:
    """Each reason not to ring that occurs has a column, such as `notRung.no_device`."""
    columns = {reason: f"notRung.{reason}" for reason in sorted(_not_rung(items))}
    rows = (
        row.model_dump(mode="json") | {name: row.not_rung.get(reason, 0) for reason, name in columns.items()}
        for row in items
    )
    print_csv(["key", "source", *_COUNTS, *columns.values()], rows)


def _not_rung(items: list[EngagementRow]) -> Counter[str]:
    return sum((Counter(row.not_rung) for row in items), Counter[str]())
