"""`daybell status`: fetches the report that operations/status builds, and prints it."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Annotated

import typer
from rich.text import Text

from daybell.cli.client import ApiClient
from daybell.cli.common import DEFAULT_URL, AsJson, Exit, Url, out
from daybell.cli.reporting import print_findings, print_heading, print_json, print_rows
from daybell.domain.providers import ProviderName
from daybell.operations.phrases import counted, duration
from daybell.operations.remote import get
from daybell.operations.status.outcomes import Outcomes
from daybell.operations.status.report import Report

commands = typer.Typer()


@commands.command(epilog="Example: daybell status --hours 24")
def status(
    hours: Annotated[int, typer.Option(min=1, max=720, help="How far back the outcomes go.")] = 1,
    late_after: Annotated[
        int, typer.Option(min=1, max=86400, help="Seconds after which a push is late.")
    ] = 60,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Are reminders going out on time? Exits with 1 when something needs attention."""
    report = get(ApiClient(url), Report, "/v1/admin/status", hours=hours, lateAfter=late_after)
    (print_json if as_json else _show)(report)
    if report.findings:
        raise typer.Exit(Exit.FINDINGS)


def _show(report: Report) -> None:
    if report.findings:
        out.print(Text("Something needs attention.", "bold red"))
        print_findings(report.findings)
    elif report.recent.lateness or report.recent.phone_alarms:
        out.print(Text("Reminders are going out on time.", "bold green"))
    else:
        out.print(Text("Nothing needs attention, and nothing has been sent lately.", "bold"))
    print_heading(f"Now ({report.environment}, {report.at:%Y-%m-%d %H:%M} UTC)")
    print_rows(_state_rows(report))
    if_truncated = "the newest " if report.recent.messages == report.count_limit else ""
    print_heading(
        f"Due since {report.since:%Y-%m-%d %H:%M} UTC: {if_truncated}{counted(report.recent.messages, 'message')}"
    )
    if report.recent.messages:
        _show_outcomes(report.recent)
    if any(count for _, count in report.answers):
        print_heading("Answers")
        print_rows(
            [tuple(count for _, count in report.answers)], [name.capitalize() for name, _ in report.answers]
        )


def _state_rows(report: Report) -> Iterator[tuple[str, str]]:
    def count(number: int) -> str:
        return f"{number:,}{'+' if number == report.count_limit else ''}"

    users, messages = report.users, report.messages
    yield "Pause", report.pauses.in_words()
    for provider, until in {ProviderName.EXPO: report.breaker_open_until, **report.direct_holds}.items():
        yield provider.shown, "Held back after a failed request." if until else "No hold."
    for name, last in report.last_runs.items():
        yield name.capitalize(), f"Finished {duration(report.at - last)} ago." if last else "Never finished."
    planning = f"{count(users.unplanned)} to plan, {count(users.overdue)} overdue"
    yield "Users", f"{users.total:,} stored, {planning}, {count(users.set_aside)} set aside."
    yield "Messages", f"{count(messages.open)} open, {count(messages.overdue)} overdue."
    if (alarms := report.phone_alarms).devices:
        holders = counted(alarms.devices, "device", report.count_limit)
        yield "Phone alarms", f"Armed on {holders}, and stale on {count(alarms.stale)}."
    if report.events:
        yield "Events", f"{count(report.events.unpublished)} unpublished."


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in sorted(counts.items()))


def _show_outcomes(recent: Outcomes) -> None:
    counts = ((found.category, found.status, found.reason or "", found.count) for found in recent.counts)
    print_rows(counts, ["Category", "Status", "Reason", "Messages"])
    if recent.phone_alarms:
        print_heading("Phone alarms")
        print_rows([[f"{recent.phone_alarms:,} rang on the phone, and needed no push."]])
    if recent.lateness:
        went_direct = recent.providers.keys() - {ProviderName.EXPO}
        print_heading("Accepted" if went_direct else "Accepted by Expo")
        lateness = ", ".join(
            f"{name} {duration(timedelta(seconds=value))}" for name, value in recent.lateness
        )
        tallies = {
            "Providers": recent.providers if went_direct else {},
            "Receipts": recent.receipts,
            "Kinds": recent.kinds,
        }
        print_rows(
            [("Lateness", lateness), *((name, _listed(each)) for name, each in tallies.items() if each)]
        )
    if recent.wordings:
        print_heading("Opens")
        opens = ((w.wording, w.sent, w.opened, f"{w.opened / w.sent:.0%}") for w in recent.wordings)
        print_rows(opens, ["Wording", "Sent", "Opened", "Share"])
