"""`daybell doctor`: runs the checks in operations/doctor and prints their results."""

from datetime import timedelta
from typing import Annotated

import typer

from daybell.cli.client import ApiClient
from daybell.cli.common import DEFAULT_URL, AsJson, Exit, Url, err, out
from daybell.cli.reporting import print_checks, print_json
from daybell.operations.checks import Checks
from daybell.operations.doctor.run_checks import run_checks
from daybell.operations.phrases import counted

commands = typer.Typer()


@commands.command(epilog="Example: daybell doctor --wait 60")
def doctor(
    wait: Annotated[float, typer.Option(min=0, max=3600, help="Seconds to wait for the consumers.")] = 30,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Check the database, the broker, the consumers, Expo and tzdata, and say how to fix what fails."""
    remote = ApiClient(url)
    with err.status("Checking"):
        checks = list(run_checks(remote, timedelta(seconds=wait)))
    failures = sum(check.result == "failed" for check in checks)
    if as_json:
        print_json(Checks(items=checks))
    else:
        print_checks(checks)
        out.print(f"\n{counted(failures, 'check')} failed." if failures else "\nNo check failed.")
    if failures:
        raise typer.Exit(Exit.FINDINGS)
