"""`daybell doctor`. The api function makes the checks; the waiting is done here, so that no request is held open."""

import time
from collections.abc import Iterator
from datetime import timedelta
from http import HTTPStatus
from typing import Annotated

import typer

from daybell.cli.client import ApiClient
from daybell.cli.common import DEFAULT_URL, AsJson, CommandError, Exit, Url, ask, err, out
from daybell.cli.reporting import fetch, parse, print_checks, print_json
from daybell.domain.errors import UnavailableError
from daybell.domain.queues import QUEUES
from daybell.operations.checks import Check, Checks, failed, skipped
from daybell.operations.doctor.ping import (
    Arrivals,
    Ping,
    check_broker,
    check_consumers,
    check_delay,
    telling_delay,
)
from daybell.operations.phrases import counted

commands = typer.Typer()

_POLL_SECONDS = 0.25
_MEND_THE_FUNCTION = (
    "If it has only just started, try again. Otherwise read its log: it can't start while the MongoDB "
    "secret is missing, can't be read or holds no valid connection string."
)


@commands.command(epilog="Example: daybell doctor --wait 60")
def doctor(
    wait: Annotated[float, typer.Option(min=0, max=3600, help="Seconds to wait for the consumers.")] = 30,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Check the database, the broker, the consumers, Expo and tzdata, and say how to fix what fails."""
    remote = ApiClient(url)
    with err.status("Checking"):
        checks = list(_examine(remote, timedelta(seconds=wait)))
    failures = sum(check.result == "failed" for check in checks)
    if as_json:
        print_json(Checks(items=checks))
    else:
        print_checks(checks)
        out.print(f"\n{counted(failures, 'check')} failed." if failures else "\nNo check failed.")
    if failures:
        raise typer.Exit(Exit.FINDINGS)


def _examine(remote: ApiClient, wait: timedelta) -> Iterator[Check]:
    status, answer = remote.call("GET", "/v1/admin/checks")
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        yield failed("api", f"The api function fails (HTTP {status}).", _MEND_THE_FUNCTION)
        return
    # Asking again turns a refusal into the usual error.
    state = parse(Checks, answer) if status == HTTPStatus.OK else fetch(remote, Checks, "/v1/admin/checks")
    yield from state.items
    has_database = any(check.name == "database" and check.result == "ok" for check in state.items)
    try:
        yield from fetch(remote, Checks, "/v1/admin/checks/expo").items
        yield from _examine_broker(remote, wait, has_database=has_database)
    except (CommandError, UnavailableError) as error:  # what has been found so far is still worth showing
        yield failed("api", f"The checks broke off: {error}.", "Run `daybell doctor` again.")


def _examine_broker(remote: ApiClient, wait: timedelta, *, has_database: bool) -> Iterator[Check]:
    ping = _send_ping(remote, timedelta())
    yield check_broker(ping)
    if ping.failure or not has_database:
        needed = "broker" if ping.failure else "database"
        yield from (skipped(name, f"Needs the {needed}.") for name in ("consumers", "delay"))
        return
    arrivals = _await(remote, ping, len(QUEUES), wait)
    yield check_consumers(arrivals, wait)
    if not arrivals.queues:
        yield skipped("delay", "Needs a consumer.")
    elif (delayed := _send_ping(remote, telling_delay(ping, arrivals))).failure:
        yield check_broker(delayed).model_copy(update={"name": "delay"})
    else:
        yield check_delay(delayed, _await(remote, delayed, 1, wait))


def _send_ping(remote: ApiClient, delay: timedelta) -> Ping:
    return parse(Ping, ask(remote, "POST", "/v1/admin/pings", {"delaySeconds": delay.total_seconds()}))


def _await(remote: ApiClient, ping: Ping, wanted: int, wait: timedelta) -> Arrivals:
    """Once `wanted` queues have answered, or the ping is `wait` overdue."""
    deadline = time.monotonic() + (ping.due - ping.sent_at + wait).total_seconds()
    while True:
        is_last = time.monotonic() >= deadline
        arrivals = fetch(remote, Arrivals, f"/v1/admin/pings/{ping.nonce}")
        if len(arrivals.queues) >= wanted or is_last:
            return arrivals
        time.sleep(_POLL_SECONDS)
