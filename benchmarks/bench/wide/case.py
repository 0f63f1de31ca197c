"""Times every route through the handler and every command over HTTP, at two sizes ten times apart."""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from rich.console import Console
from rich.table import Table

from benchmarks.bench.fixtures import Figures
from benchmarks.bench.wide import commands, routes
from benchmarks.bench.wide.population import DEFAULTS, LINK, NOW, NURSE, Size, lines
from daybell import wiring
from daybell.api import openapi
from daybell.api.routing import Route
from daybell.domain.users.user import MAX_REMINDERS
from daybell.local.aws import gateway
from daybell.local.aws.delay_queue import DelayQueue
from daybell.local.aws.runtime import invoke, set_up_database
from daybell.local.dev.exchange import Response
from daybell.local.dev.front import Front
from daybell.local.http_server import Request
from daybell.local.sandbox import Sandbox
from daybell.local.servers import MongoServer
from daybell.local.simulate.simulation import VIRTUAL_TIME_SETTINGS, Simulation, VirtualClock
from daybell.settings import Settings
from trials.lab import LabError

_ROUNDS, _SHOWN = 3, 12
_SENDS_FOR = timedelta(hours=3)
_MAY_FIND_FAULTS = ("status", "doctor")


def wide(users: int) -> Figures:
    """`timings` has each one's seconds at both sizes: a route's median, and a command's only run."""
    small, large = (_measure(Size(users // each, MAX_REMINDERS // each)) for each in (10, 1))
    timings = {name: (small[name], large[name]) for name in large}
    of_routes = {name: each for name, each in timings.items() if not name.startswith("daybell")}
    _print("The slowest routes", timings, sorted(of_routes, key=lambda name: -large[name]))
    _print("The slowest commands", timings, sorted(large.keys() - of_routes, key=lambda name: -large[name]))
    _print("The steepest growth", timings, sorted(large, key=lambda name: small[name] / large[name]))
    return {
        "worst_route_seconds": max(large[name] for name in of_routes),
        "worst_growth": max(large[name] / small[name] for name in large),
        "timings": timings,
    }


def _measure(size: Size) -> dict[str, float]:
    with _deployment() as deployment:
        deployment.fill(size)
        for number in range(_ROUNDS):
            deployment.play(routes.one_round(number))
        for name, arguments in commands.runs(deployment.folder, deployment.services.settings.database):
            deployment.run(name, *arguments)
        deployment.play(routes.erasures())
    _check_has_all({each.key for each in deployment.routes}, deployment.seconds)
    _check_has_all({f"daybell {each}" for each in commands.every_command()}, deployment.seconds)
    return {name: median(each) for name, each in deployment.seconds.items()}


class _Deployment:
    """The real handlers under a virtual clock."""

    def __init__(self, folder: Path, mongo_uri: str, expo_url: str, clock: VirtualClock) -> None:
        self.folder, self.url, queue = folder, "", DelayQueue()
        self._environment = os.environ | {"DAYBELL_MONGO_URI": mongo_uri, "DAYBELL_EXPO_URL": expo_url}
        settings = Settings.model_validate(
            {"mongo_uri": mongo_uri, "expo_url": expo_url} | VIRTUAL_TIME_SETTINGS
        )
        self.services = wiring.build(settings, clock=clock, broker=queue)
        set_up_database(self.services)
        self._simulation = Simulation(self.services, queue)
        paths = openapi.document()["paths"]
        self.routes = [Route(method.upper(), path) for path, own in paths.items() for method in own]
        self.seconds: defaultdict[str, list[float]] = defaultdict(list)

    def fill(self, size: Size) -> None:
        """Imports the users, and then sends for some hours, so that there are messages and watches too."""
        file, users = self.folder / "users.jsonl", list(lines(size))
        file.write_text("".join(json.dumps(each) + "\n" for each in users))
        self.run("import", str(file))
        for each in users[1::20]:
            self._call(routes.Request("PUT", f"/v1/users/{each['userId']}/caregivers/{NURSE}", LINK))
        for label, body in DEFAULTS.items():
            self._call(routes.Request("PUT", f"/v1/admin/defaults/{label}", body))
        self._simulation.all_arrive = self._simulation.keeps_up = True
        self._simulation.run_until(NOW)

    def play(self, story: routes.Story) -> None:
        self.services.clock.sleep_until(
            self.services.clock.now() + timedelta(minutes=1)
        )  # for the write limits
        answer = None
        with suppress(StopIteration):
            while True:
                answer = self._time(story.send(answer))

    def run(self, name: str, *arguments: str) -> None:
        command = [str(Path(sys.executable).with_name("daybell")), *name.split(), *arguments]
        environment, started = self._environment | {"DAYBELL_URL": self.url}, time.perf_counter()
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        self.seconds[f"daybell {name}"].append(time.perf_counter() - started)
        if done.returncode > (name in _MAY_FIND_FAULTS) or "Traceback" in done.stderr:
            raise LabError(f"daybell {name} exited with {done.returncode}: {done.stdout}{done.stderr}")

    def respond(self, request: Request) -> Response:
        response = Response.of_handler(invoke("api", gateway.http_event(*request), self.services))
        if request.target.endswith("/pings"):
            self._simulation.run("consumer")
        return response

    def _call(self, request: routes.Request) -> Any:
        method, target, body, user, _ = request
        status, answer = gateway.call(self.services, method, target, body, user=user)
        if status >= 300:
            raise LabError(f"{method} {target} answered {status}: {answer}")
        return answer

    def _time(self, request: routes.Request) -> Any:
        method, target, _, _, case = request
        path, started = target.partition("?")[0], time.perf_counter()
        answer = self._call(request)
        seconds = time.perf_counter() - started
        route = next(
            each for each in self.routes if each.method == method and each.parameters(path) is not None
        )
        self.seconds[f"{route.key} --{case}" if case else route.key].append(seconds)
        return answer


@contextmanager
def _deployment() -> Iterator[_Deployment]:
    clock = VirtualClock(NOW - _SENDS_FOR)
    with (
        TemporaryDirectory(prefix="daybell-bench-") as folder,
        MongoServer(Path(folder, "mongo"), expire=False) as mongo,
        Sandbox(clock.now) as sandbox,
    ):
        deployment = _Deployment(Path(folder), mongo.uri, sandbox.url, clock)
        with closing(deployment.services), Front(0, deployment.respond, clock.now) as front:
            deployment.url = front.url
            yield deployment


def _check_has_all(wanted: set[str], timed: Collection[str]) -> None:
    if missing := wanted - {name.partition(" --")[0] for name in timed}:
        raise LabError(f"the case wide doesn't time {', '.join(sorted(missing))}")


def _print(title: str, timings: dict[str, tuple[float, float]], names: list[str]) -> None:
    table = Table("", "Small, ms", "Large, ms", "Growth", title=title)
    for name in names[:_SHOWN]:
        small, large = timings[name]
        table.add_row(name, f"{1000 * small:,.0f}", f"{1000 * large:,.0f}", f"{large / small:.1f}")
    Console().print(table)
