"""Measures the time and peak memory of `daybell import` and `daybell export`, against a `daybell dev` that it starts.

It imports generated users, exports them, imports the export into a second database, and exports that. The two exports
must be the same, but for the history of what fell due meanwhile.

With --history each user has 90 days of answers. It runs at a tenth of the users and then at all of them, and each
user's adherence must be the same in both databases.

python -m benchmarks.importing [--users 200000] [--format csv|jsonl]
python -m benchmarks.importing --history [--users 2000]
"""

import argparse
import csv
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from daybell.adapters.mongo.devices import DeviceStore
from daybell.adapters.mongo.users import UserStore
from daybell.cli.client import ApiClient
from daybell.domain.rules.operator_pauses import EVERYTHING
from daybell.local.dev import DevStack
from daybell.wiring import SystemClock

TARGET_USERS, TARGET_SECONDS, TARGET_MEGABYTES = 200_000, 300, 300
HISTORY_USERS, HISTORY_DAYS = 1000, 90
_MOST_GROWTH = 1.5
"""Of a command's memory, for ten times the history."""

_ZONES = ["America/Los_Angeles", "America/New_York", "Europe/Madrid", "Asia/Kolkata", "Asia/Tokyo"]
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024

# A child's reported peak memory starts at the size of its parent, and this process is large because it runs the
# API. So the command is started by this small program instead.
_MEASURING_PROGRAM = """
import resource, subprocess, sys
code = subprocess.run(sys.argv[1:]).returncode
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int)
    parser.add_argument("--history", action="store_true")
    parser.add_argument("--format", choices=["csv", "jsonl"], default="csv")
    options = parser.parse_args()
    if options.history:
        _with_history(options.users or HISTORY_USERS)
        return
    options.users = options.users or TARGET_USERS
    print(f"{options.users:,} users, on {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory(prefix="daybell-import-") as folder:
        source, first, second = (
            Path(folder, name) for name in (f"users.{options.format}", "1.jsonl", "2.jsonl")
        )
        _write(source, _rows(options.users))
        figures = [
            *_in_and_out(source, first, options.users),
            *_in_and_out(first, second, options.users, is_export=True),
        ]
        if any(a != b for a, b in zip(_without_history(first), _without_history(second), strict=True)):
            sys.exit("The export of the copy differs from the export that it was made from.")
    print("The two exports have the same users.")
    if options.users >= TARGET_USERS and any(
        s >= TARGET_SECONDS or mb >= TARGET_MEGABYTES for s, mb in figures
    ):
        sys.exit(f"The target for each command is under {TARGET_SECONDS} s and {TARGET_MEGABYTES} MB.")


def _without_history(export: Path) -> Iterator[dict[str, Any]]:
    with export.open(encoding="utf-8") as file:
        yield from (json.loads(line) | {"history": None} for line in file)


def _with_history(users: int) -> None:
    few, many = (_history_in_and_out(size) for size in (users // 10, users))
    if users >= HISTORY_USERS and any(b > _MOST_GROWTH * a for a, b in zip(few, many, strict=True)):
        sys.exit(f"A command's memory grew more than {_MOST_GROWTH} times, for ten times the history.")


def _history_in_and_out(users: int) -> list[float]:
    """Returns the peak memory of the CSV's import, of the export, and of the export's import."""
    print(f"{users:,} users with {HISTORY_DAYS} days of two doses, on {os.cpu_count()} cores")
    last = SystemClock().now().date() - timedelta(days=2)  # It has ended in every zone.
    days = [last - timedelta(days=n) for n in reversed(range(HISTORY_DAYS))]
    with tempfile.TemporaryDirectory(prefix="daybell-import-") as folder:
        source, exported = Path(folder, "history.csv"), Path(folder, "history.jsonl")
        _write(source, _rows_with_history(users, days))
        with DevStack(Path(folder, "first")) as stack:
            figures = [_measure("import", source, stack.url), _measure("export", exported, stack.url)]
            before = _adherence(stack, users, days)
        with DevStack(Path(folder, "second")) as stack:
            stack.services.db.operator_pauses.pause(EVERYTHING)
            figures.append(_measure("import", exported, stack.url))
            after = _adherence(stack, users, days)
    due, done = (sum(each[name] for each in before) for name in ("due", "done"))
    if after != before or due != users * HISTORY_DAYS * 2:
        sys.exit(f"Adherence differs in the copy, or {due:,} isn't the number of doses that were due.")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MAXRSS_BYTES / 1e6
    print(
        f"Each user's adherence is the same: {done:,} done of {due:,}. The API's process peaked at {peak:.0f} MB."
    )
    return [megabytes for _, megabytes in figures]


def _rows_with_history(users: int, days: list[date]) -> Iterator[dict[str, Any]]:
    """A tenth of the doses have no answer, and a tenth have one at another time."""
    rng, no_answer = random.Random(2), dict.fromkeys(("localDate", "slot", "state", "answeredAt"))
    for user in _rows(users):
        yield user | {"times": "08:00 20:00"} | no_answer
        for day in days:
            for hour in (8, 20):
                if (chance := rng.random()) > 0.1 or (day, hour) == (days[0], 8):
                    yield {"userId": user["userId"], "label": user["label"], "localDate": str(day)} | {
                        "slot": f"{hour:02}:{20 if chance > 0.9 else 0:02}",
                        "state": "skipped" if 0.1 < chance < 0.15 else "done",
                        "answeredAt": f"{day} {hour + rng.randrange(3):02}:{rng.randrange(20, 60)}",
                    }


def _adherence(stack: DevStack, users: int, days: list[date]) -> list[dict[str, Any]]:
    client, query = ApiClient(stack.url), f"adherence?from={days[0]}&to={days[-1]}"
    return [client.call("GET", f"/v1/users/{user['userId']}/{query}").body for user in _rows(users)]


def _in_and_out(
    source: Path, exported: Path, users: int, *, is_export: bool = False
) -> list[tuple[float, float]]:
    with DevStack(exported.with_suffix(".dev")) as stack:
        if is_export:  # An export is imported only while nothing is sent.
            stack.services.db.operator_pauses.pause(EVERYTHING)
        imported = _measure("import", source, stack.url)
        _check_stored(stack, users)
        return [imported, _measure("export", exported, stack.url, "--no-history")]


def _rows(users: int) -> Iterator[dict[str, Any]]:
    """Yields users in random id order, with reminders spread over the day so that some are planned at once."""
    rng = random.Random(1)
    for _ in range(users):
        yield {
            "userId": rng.randbytes(12).hex(),
            "timezone": rng.choice(_ZONES),
            "deviceId": rng.randbytes(8).hex(),
            "token": f"ExponentPushToken[{rng.randbytes(11).hex()}]",
            "platform": rng.choice(["ios", "android"]),
            "label": "lunch",
            "category": "meal",
            "title": "Lunch time 🥗",
            "body": "Log your lunch",
            "times": f"{rng.randrange(24):02}:{rng.randrange(0, 60, 15):02}",
        }


def _write(path: Path, rows: Iterator[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
            return
        first = next(rows)
        writer = csv.DictWriter(file, first)
        writer.writeheader()
        writer.writerow(first)
        writer.writerows(rows)


def _measure(verb: str, file: Path, url: str, *options: str) -> tuple[float, float]:
    command = [Path(sys.executable).with_name("daybell"), verb, file, "--url", url, *options]
    started = time.monotonic()
    done = subprocess.run(
        [sys.executable, "-c", _MEASURING_PROGRAM, *map(str, command)], stdout=subprocess.PIPE, text=True
    )
    seconds = time.monotonic() - started
    if done.returncode:
        sys.exit(f"daybell {verb} exited with {done.returncode}:\n{done.stdout}")
    megabytes = int(done.stdout.split()[-1]) * _MAXRSS_BYTES / 1e6
    size = file.stat().st_size / 1e6
    print(
        f"{verb}, {size:.0f} MB of {file.suffix[1:]}: {seconds:.0f} s; the command's peak: {megabytes:.0f} MB"
    )
    return seconds, megabytes


def _check_stored(stack: DevStack, users: int) -> None:
    collection = stack.services.db.collection
    planned = collection(UserStore.NAME).count_documents(
        {"reminders.label": "lunch", "cursor": {"$ne": None}}
    )
    devices = collection(DeviceStore.NAME).count_documents({"active": True})
    if (planned, devices) != (users, users):
        sys.exit(f"Of {users:,} users, {planned:,} have a planned reminder and {devices:,} an active device.")


if __name__ == "__main__":
    main()
