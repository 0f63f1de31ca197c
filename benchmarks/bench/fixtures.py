"""The set-up that the benchmark cases share."""

import gc
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from daybell import wiring
from daybell.adapters.mongo.messages import MessageStore
from daybell.local.aws import gateway
from daybell.local.aws.delay_queue import DelayQueue
from daybell.local.aws.runtime import set_up_database
from daybell.local.servers import MongoServer
from daybell.local.simulate.simulation import VirtualClock
from daybell.settings import Settings
from daybell.stages.invocation import Services
from trials.lab import Lab, LabError, clock, open_lab
from trials.population import Daily, Person

Figures = dict[str, Any]

NO_LIMIT = 1_000_000
"""A rate limit that no case reaches."""


@contextmanager
def fresh_lab(**settings: Any) -> Iterator[Lab]:
    """Starts a new MongoDB, broker and sandbox, so that no case inherits another's cache or backlog."""
    with (
        tempfile.TemporaryDirectory(prefix="daybell-bench-") as folder,
        MongoServer(Path(folder, "mongo")) as mongo,
        open_lab(Path(folder), mongo.uri, **settings) as lab,
        no_garbage_collection(),
    ):
        yield lab


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """The sandbox runs in this process, so a garbage collection would delay the arrivals that it times."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@contextmanager
def api_alone(now: datetime) -> Iterator[Services]:
    """Starts a new MongoDB for the API's handler, on a clock that stands still and with no broker."""
    with (
        tempfile.TemporaryDirectory(prefix="daybell-bench-") as folder,
        MongoServer(Path(folder, "mongo"), expire=False) as mongo,
    ):
        settings = Settings.model_validate({"mongo_uri": mongo.uri, "database_timeout_seconds": 60})
        with closing(wiring.build(settings, clock=VirtualClock(now), broker=DelayQueue())) as services:
            set_up_database(services)
            yield services


def call(services: Services, method: str, path: str, body: object = None, user: str = "u1") -> Any:
    """Makes a request as the user, and returns the answer's body."""
    answer = gateway.call(services, method, f"/v1/me{path}", body, user=user)
    if answer.status not in (200, 204):
        raise LabError(f"{method} {path} answered {answer.status}: {answer.body}")
    return answer.body


def database_operations(services: Services) -> int:
    """Counts the reads and writes since MongoDB started. Each statement of a bulk write counts as one."""
    status = server_status(services)
    commands = status["metrics"]["commands"]
    return int(
        sum(status["opcounters"][name] for name in ("query", "getmore", "insert", "update", "delete"))
        + sum(commands[name]["total"] for name in ("aggregate", "distinct", "findAndModify"))
    )


def server_status(services: Services) -> Figures:
    return services.db.collection(MessageStore.NAME).database.command("serverStatus")


def instant_after_setup(users: int) -> datetime:
    """Returns a whole second far enough ahead for that many users to be stored and planned first."""
    return clock.now().replace(microsecond=0) + timedelta(seconds=8 + users // 900)


def check_setup_finished_before(due: datetime) -> None:
    if clock.now() > due - timedelta(seconds=1):
        raise LabError("setting up ran past the instant to be measured; is the machine busy?")


def users_due_at(size: int, due: datetime, *, first: int = 0, template: str | None = None) -> list[Person]:
    """Returns users whose reminders all have the same time and category, and so share one queue."""
    return [Person(number, (Daily("lunch", "meal", due, template),)) for number in range(first, first + size)]
