"""BullMQ, with a daily job scheduler for each reminder. Its scripts are in benchmarks/bullmq/.

A job holds its token and text. It reads no preference and stores no outcome, so it has less to do than a consumer.
"""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path

from benchmarks.bench.fixtures import (
    Figures,
    check_setup_finished_before,
    instant_after_setup,
    no_garbage_collection,
    users_due_at,
)
from benchmarks.bench.redis_server import RedisServer
from benchmarks.bench.sending import arrivals
from daybell.domain.time.zones import to_wall
from daybell.local.sandbox import Sandbox
from daybell.local.servers import Child, find_node
from trials.lab import EXPO_LATENCY_SECONDS, Process, clock
from trials.population import TEXT, URL, Person

_SCRIPTS = Path(__file__).parents[1] / "bullmq"
_WORKERS = 2


def bullmq(size: int) -> Figures:
    _install()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="daybell-bench-")))
        redis = stack.enter_context(RedisServer(folder / "redis"))
        sandbox = stack.enter_context(Sandbox(clock.now))
        sandbox.latency = EXPO_LATENCY_SECONDS
        stack.enter_context(no_garbage_collection())
        variables = [f"REDIS_PORT={redis.port}", f"EXPO_BASE_URL={sandbox.url}", "NODE_ENV=production"]
        for number in range(_WORKERS):
            stack.enter_context(_node(folder / f"worker-{number}.log", variables, "worker.js")).line("ready")

        due, reminders = instant_after_setup(size), folder / "reminders.json"
        reminders.write_text(json.dumps([_job_scheduler(person) for person in users_due_at(size, due)]))
        with _node(folder / "schedule.log", variables, "schedule.js", reminders) as scheduling:
            scheduling.line("scheduled", timeout=600)
        check_setup_finished_before(due)

        clock.sleep_until(due - timedelta(seconds=1))
        return arrivals(sandbox.wait_for(size, timeout=60 + size / 200), due) | {"workers": _WORKERS}


def _install() -> None:
    path = f"{find_node()}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["npm", "ci", "--silent"], cwd=_SCRIPTS, env=os.environ | {"PATH": path}, check=True)


@contextmanager
def _node(log: Path, variables: list[str], *arguments: str | Path) -> Iterator[Process]:
    child = Child(["env", *variables, find_node() / "node", *arguments], log=log, cwd=_SCRIPTS)
    try:
        yield Process(child, log)
    finally:
        child.kill()


def _job_scheduler(person: Person) -> dict[str, object]:
    (daily,), (token,) = person.reminders, person.tokens
    local = to_wall(daily.instant, person.zone)
    return {
        "id": f"{person.id}-{daily.label}",
        "pattern": f"{local.second} {local.minute} {local.hour} * * *",
        "tz": person.zone,
        "data": {"token": token, **TEXT, "url": URL, "label": daily.label, "category": daily.category},
    }
