"""A fresh MongoDB, broker and sandbox for each case, so that none inherits another's cache or backlog."""

import gc
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.lab import Lab, LabError, clock, open_lab
from benchmarks.population import Daily, Person
from daybell.local.servers import MongoServer

Figures = dict[str, Any]


@contextmanager
def fresh_lab(**settings: Any) -> Iterator[Lab]:
    with (
        tempfile.TemporaryDirectory(prefix="daybell-bench-") as folder,
        MongoServer(Path(folder, "mongo")) as mongo,
        open_lab(Path(folder), mongo.uri, **settings) as lab,
    ):
        gc.disable()  # the sandbox is in this process, where a collection would delay the arrivals that it times
        try:
            yield lab
        finally:
            gc.enable()


def after_setting_up(users: int) -> datetime:
    """A whole second by which that many users will be stored and planned."""
    return clock.now().replace(microsecond=0) + timedelta(seconds=8 + users // 900)


def check_ahead_of(due: datetime) -> None:
    if clock.now() > due - timedelta(seconds=1):
        raise LabError("setting up ran past the instant to be measured; is the machine busy?")


def crowd(size: int, due: datetime, *, first: int = 0, template: str | None = None) -> list[Person]:
    """Users who all chose the same minute and category, and so one queue."""
    return [Person(number, (Daily("lunch", "meal", due, template),)) for number in range(first, first + size)]
