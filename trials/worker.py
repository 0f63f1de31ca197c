"""Plays one Lambda environment: a process that invokes one of the real handlers, with logs and metrics on."""

import json
import resource
import sys
import time
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import typer

from daybell import wiring
from daybell.adapters.aws_client import aws_client
from daybell.local.aws.consumers import ThreadedConsumers
from daybell.local.aws.runtime import invoke
from daybell.local.aws.trigger import Poller
from daybell.settings import read_settings
from daybell.stages.invocation import Services

READY = "worker: ready"
INVOKED = "worker: invoked"
MEASURED = "worker: measured "

app = typer.Typer(pretty_exceptions_enable=False)


class SkewedClock(wiring.SystemClock):
    def __init__(self, skew: timedelta) -> None:
        self._skew = skew

    def now(self) -> datetime:
        return super().now() + self._skew


@app.command()
def consume(queue: str, skew_ms: int = 0) -> None:
    services = wiring.build(read_settings(), clock=SkewedClock(timedelta(milliseconds=skew_ms)))
    services.db.operator_pauses.get()
    _start_as_on_lambda(services)

    def invoke_and_measure(event: dict[str, Any]) -> None:
        print(INVOKED, flush=True)
        started = time.process_time()
        invoke("consumer", event, services)
        used = {"processor_seconds": time.process_time() - started, "megabytes": peak_megabytes()}
        print(MEASURED + json.dumps(used | {"frames": len(event["messages"])}), flush=True)

    poller = Poller(services.settings.broker_urls[0], queue, invoke_and_measure)
    poller.start()
    poller.subscribed.wait()
    print(READY, flush=True)
    poller.join()


@app.command()
def repeat(function: str, seconds: float) -> None:
    services = ThreadedConsumers(wiring.build(read_settings())).services
    _start_as_on_lambda(services)
    print(READY, flush=True)
    while True:
        with suppress(Exception):  # The handler logs its own errors.
            invoke(function, {}, services)
        time.sleep(seconds)


@app.command()
def once(function: str) -> None:
    started = time.perf_counter()
    counts = invoke(function, {}, wiring.build(read_settings()))
    seconds = time.perf_counter() - started
    print(MEASURED + json.dumps({"seconds": seconds, "megabytes": peak_megabytes(), "counts": counts}))


def _start_as_on_lambda(services: Services) -> None:
    """On Lambda a function has already built a client to read its secret, so no event waits for boto3 to load."""
    if services.bus:
        aws_client("secretsmanager", timeout_seconds=2, attempts=1)


def peak_megabytes(pid: int | None = None) -> float:
    """Returns the peak memory of this process or, on Linux, of another.

    On Linux it reads VmHWM, because there `ru_maxrss` starts at the size of the parent process.
    """
    if sys.platform == "darwin" and pid is None:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    with Path("/proc", str(pid or "self"), "status").open() as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) * 1024 / 1e6


if __name__ == "__main__":
    app()
