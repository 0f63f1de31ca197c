"""Plays one Lambda environment: a process that invokes one of the real handlers, with logs and metrics on."""

import json
import resource
import sys
import time
from contextlib import suppress

import typer

from daybell import wiring
from daybell.local.aws.runtime import invoke
from daybell.local.aws.trigger import Poller
from daybell.settings import read_settings

READY = "worker: ready"
MEASURED = "worker: measured "

app = typer.Typer(pretty_exceptions_enable=False)


@app.command()
def consume(queue: str) -> None:
    services = wiring.build(read_settings())
    services.db.control.switches()
    poller = Poller(
        services.settings.broker_urls[0], queue, lambda event: invoke("consumer", event, services)
    )
    poller.start()
    poller.subscribed.wait()
    print(READY, flush=True)
    poller.join()


@app.command()
def repeat(function: str, seconds: float) -> None:
    services = wiring.build(read_settings())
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


def peak_megabytes() -> float:
    """Returns this process's peak memory.

    On Linux it reads VmHWM, because there `ru_maxrss` starts at the size of the parent process.
    """
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    with open("/proc/self/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) * 1024 / 1e6


if __name__ == "__main__":
    app()
