"""`daybell forecast`: prints the forecast that operations/forecast builds, as a chart and a table."""

import math
from datetime import datetime, timedelta
from typing import Annotated

import typer
from rich.text import Text

from daybell.cli.client import ApiClient
from daybell.cli.common import DEFAULT_URL, AsJson, CommandError, Exit, Url, out
from daybell.cli.progress import progress_of
from daybell.cli.reporting import print_heading, print_json, print_rows
from daybell.domain.alarms.ringing import FOLLOW_UP_AFTER
from daybell.domain.errors import RefusedError
from daybell.domain.time.zones import parse_zone, to_wall
from daybell.operations.forecast.counts import SPAN
from daybell.operations.forecast.predict_lateness import MINUTE, Minute
from daybell.operations.forecast.sum_pages import Forecast, build_forecast
from daybell.operations.phrases import counted, duration

commands = typer.Typer()

_HOUR = timedelta(hours=1)


@commands.command(epilog="Example: daybell forecast --zone America/New_York --sample 50000")
def forecast(
    zone: Annotated[str, typer.Option(help="The zone in which to show times.")] = "UTC",
    sample: Annotated[int | None, typer.Option(min=1, help="Estimate from this many random users.")] = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Chart the next 24 hours' pushes, and how late the peak will be. Exits with 1 if any would be missed."""
    try:
        zone = parse_zone(zone)
    except RefusedError as error:
        raise CommandError(f"--zone: {error}") from None
    with progress_of("Reading users") as on_progress:
        result = build_forecast(ApiClient(url), sample, on_progress=on_progress)
    if as_json:
        print_json(result)
    else:
        _show(result, zone)
    if result.missed:
        raise typer.Exit(Exit.FINDINGS)


def _show(result: Forecast, zone: str) -> None:
    pushes = f"{result.pushes:,} push{'' if result.pushes == 1 else 'es'}"
    users = counted(result.total_users if result.estimated else result.users_read, "user")
    out.print(
        Text(f"{'About ' if result.estimated else ''}{pushes} in the next 24 hours, for {users}.", "bold")
    )
    if result.estimated:
        out.print(
            f"Estimated from {result.users_read:,} drawn at random: small minutes are rough, or absent."
        )
    if result.unreadable:
        out.print(f"{counted(result.unreadable, 'unreadable user')} left out.")
    if result.phone_alarms:
        out.print(
            f"{counted(result.phone_alarms, 'phone alarm')} will ring as well, with no push. Each that is neither "
            f"answered nor tapped gets a follow-up within {duration(FOLLOW_UP_AFTER)}, which the chart leaves out."
        )
    if (more := result.if_unanswered).follow_ups or more.escalations:
        follow_ups, escalations = (
            counted(more.follow_ups, "follow-up"),
            counted(more.escalations, "escalation"),
        )
        out.print(f"If nobody answered, they would lead to {follow_ups} and {escalations}.")
    if result.minutes:
        _show_chart(result, zone)
        if len(result.providers) > 1:
            _show_providers(result)
        _show_worst(result, zone)


def _show_chart(result: Forecast, zone: str) -> None:
    """Prints a row for each hour and a column for each minute, so that 24 hours fit into 80 columns."""
    minutes = {minute.minute: minute for minute in result.minutes}
    peak = max(minute.pushes for minute in result.minutes)
    print_heading(f"By minute from {_local_time(result.start, zone)}, {zone} (the tallest bar is {peak:,})")
    out.print(
        " " * 8 + "".join(f":{minute:02}".ljust(10) for minute in range(0, 60, 10)) + "   Pushes", style="dim"
    )
    hour = result.start.replace(second=0, microsecond=0) - to_wall(result.start, zone).minute * MINUTE
    while hour < result.start + SPAN:
        row = [hour + offset * MINUTE for offset in range(60)]
        total = sum(minutes[at].pushes for at in row if at in minutes)
        bars = (_bar(minutes.get(at), peak) if result.covers(at) else (" ", "") for at in row)
        out.print(Text.assemble(f"  {to_wall(hour, zone):%H:%M} ", *bars, f"{total:9,}"), soft_wrap=True)
        hour += _HOUR


def _bar(minute: Minute | None, peak: int) -> tuple[str, str]:
    """Returns the character and the style for one minute of the chart."""
    blank, *bars = list(".12345678" if out.options.ascii_only else "·▁▂▃▄▅▆▇█")
    if minute is None:
        return blank, "dim"
    style = "red" if minute.missed else "yellow" if minute.late_seconds > 60 else "green"
    return bars[math.ceil(len(bars) * minute.pushes / peak) - 1], style


def _show_providers(result: Forecast) -> None:
    print_heading("By provider")
    rows = (
        (name.shown, each.pushes, each.rate_limit, f"{each.pushes_per_second:,.1f}")
        for name, each in result.providers.items()
    )
    print_rows(rows, ["Provider", "Pushes", "Rate limit", "Sent a second"])


def _show_worst(result: Forecast, zone: str) -> None:
    providers = list(result.providers) if len(result.providers) > 1 else []
    rate = f", at {result.pushes_per_second:,.1f} a second (the rate limit is {result.rate_limit:,})"
    print_heading("Worst minutes" + ("" if providers else rate))
    rows: list[list[str | int]] = [
        [
            _local_time(m.minute, zone),
            m.pushes,
            *(m.by_provider.get(name, 0) for name in providers),
            _lateness_in_words(m),
            m.missed,
        ]
        for m in result.worst
    ]
    shares = (name.shown for name in providers)
    print_rows(rows, ["Minute", "Pushes", *shares, "Last one late by", "Past late limit"])
    first = result.worst[0]
    if first.late_seconds < 1 and not first.missed:
        out.print("\nNo push will wait as much as a second for the rate limit.")
    elif first.missed < first.pushes:
        out.print(
            f"\nThe last push of {_local_time(first.minute, zone)} will be about {_lateness_in_words(first)} late."
        )
    if result.missed:
        advice = "Spread these reminders over more minutes, or raise their late limits or the rate limit."
        out.print(f"{result.missed:,} would pass their late limit and be dropped. {advice}", style="red")


def _local_time(instant: datetime, zone: str) -> str:
    return f"{to_wall(instant, zone):%a %H:%M}"


def _lateness_in_words(minute: Minute) -> str:
    return (
        duration(timedelta(seconds=minute.late_seconds)) if minute.missed < minute.pushes else "none is sent"
    )
