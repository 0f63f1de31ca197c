"""Runs the doctor's checks in order, from the operator's machine.

The api function makes each check, because only it can reach the private network. The waiting for pings is done
here, so that no request is held open.
"""

import time
from collections.abc import Iterator
from datetime import timedelta
from http import HTTPStatus

from daybell.domain.errors import UnavailableError
from daybell.domain.providers import ProviderName
from daybell.operations.checks import Check, Checks, failed, skipped
from daybell.operations.doctor.ping import (
    Arrivals,
    Ping,
    check_broker,
    check_consumers,
    check_delay,
    measurable_delay,
)
from daybell.operations.remote import ApiError, Remote, get, parse, post

_POLL_SECONDS = 0.25
_FIX_API_FUNCTION = (
    "If it has only just started, try again. Otherwise read its log: it can't start while the MongoDB "
    "secret is missing, can't be read or holds no valid connection string."
)


def run_checks(remote: Remote, wait: timedelta) -> Iterator[Check]:
    """Yields the result of each check. `wait` is how long a consumer may take to receive a ping."""
    status, body = remote.call("GET", "/v1/admin/checks")
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        yield failed("api", f"The api function fails (HTTP {status}).", _FIX_API_FUNCTION)
        return
    # After any other error, such as a 403, repeating the request with `get` raises the usual ApiError.
    state = parse(Checks, body) if status == HTTPStatus.OK else get(remote, Checks, "/v1/admin/checks")
    yield from state.items
    results = {check.name: check.result for check in state.items}
    has_database = results["database"] == "ok" and results["schema"] != "failed"
    try:
        yield from get(remote, Checks, "/v1/admin/checks/expo").items
        for name in (ProviderName.APNS, ProviderName.FCM):
            yield from get(remote, Checks, f"/v1/admin/checks/direct/{name}").items
        yield from _ping_checks(remote, wait, has_database=has_database)
    except (ApiError, UnavailableError) as error:  # the results so far are still worth showing
        yield failed("api", f"The checks broke off: {error}.", "Run `daybell doctor` again.")


def _ping_checks(remote: Remote, wait: timedelta, *, has_database: bool) -> Iterator[Check]:
    """Checks the broker and the consumers with an immediate ping, then the scheduler with a delayed one."""
    ping = _request_ping(remote, timedelta())
    yield check_broker(ping)
    if ping.failure or not has_database:  # consumers report a ping's arrival through the database
        needed = "broker" if ping.failure else "database"
        yield from (skipped(name, f"Needs the {needed}.") for name in ("consumers", "delay"))
        return
    arrivals = _wait_for_arrivals(remote, ping, len(ping.queues), wait)
    yield check_consumers(ping, arrivals, wait)
    if not arrivals.queues:
        yield skipped("delay", "Needs a consumer.")
    elif (delayed := _request_ping(remote, measurable_delay(ping, arrivals))).failure:
        yield check_broker(delayed).model_copy(update={"name": "delay"})
    elif delayed.sent_at == ping.sent_at:
        yield skipped("delay", "Needs a clock that runs, and this one is stopped.")
    else:
        yield check_delay(delayed, _wait_for_arrivals(remote, delayed, 1, wait))


def _request_ping(remote: Remote, delay: timedelta) -> Ping:
    return post(remote, Ping, "/v1/admin/pings", {"delaySeconds": delay.total_seconds()})


def _wait_for_arrivals(remote: Remote, ping: Ping, queue_count: int, wait: timedelta) -> Arrivals:
    """Polls until the ping has arrived on `queue_count` queues, or is overdue by `wait`."""
    deadline = time.monotonic() + (ping.due - ping.sent_at + wait).total_seconds()
    while True:
        is_last_poll = time.monotonic() >= deadline
        arrivals = get(remote, Arrivals, f"/v1/admin/pings/{ping.nonce}")
        if len(arrivals.queues) >= queue_count or is_last_poll:
            return arrivals
        time.sleep(_POLL_SECONDS)
