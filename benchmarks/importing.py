"""Measures the time and peak memory of `daybell import`, against a `daybell dev` that it starts itself.

python -m benchmarks.importing [--users 200000] [--format csv|jsonl]
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from daybell.adapters.mongo.devices import DeviceStore
from daybell.adapters.mongo.users import UserStore
from daybell.local.dev import DevStack

TARGET_USERS, TARGET_SECONDS, TARGET_MEGABYTES = 200_000, 300, 300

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
    parser.add_argument("--users", type=int, default=TARGET_USERS)
    parser.add_argument("--format", choices=["csv", "jsonl"], default="csv")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory(prefix="daybell-import-") as folder,
        DevStack(Path(folder, "dev")) as stack,
    ):
        file = Path(folder, f"users.{options.format}")
        _write(file, _rows(options.users))
        seconds, megabytes = _measure(file, stack.url)
        _check_stored(stack, options.users)
        size = file.stat().st_size / 1e6
    print(f"{options.users:,} users from {size:.0f} MB of {options.format}, on {os.cpu_count()} cores")
    print(
        f"{seconds:.0f} s, {options.users / seconds:,.0f} users a second; the command's peak: {megabytes:.0f} MB"
    )
    if options.users >= TARGET_USERS and (seconds >= TARGET_SECONDS or megabytes >= TARGET_MEGABYTES):
        sys.exit(f"The target is under {TARGET_SECONDS} s and {TARGET_MEGABYTES} MB.")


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


def _measure(file: Path, url: str) -> tuple[float, float]:
    command = [Path(sys.executable).with_name("daybell"), "import", file, "--url", url]
    started = time.monotonic()
    done = subprocess.run(
        [sys.executable, "-c", _MEASURING_PROGRAM, *map(str, command)], stdout=subprocess.PIPE, text=True
    )
    seconds = time.monotonic() - started
    if done.returncode:
        sys.exit(f"daybell import exited with {done.returncode}:\n{done.stdout}")
    return seconds, int(done.stdout.split()[-1]) * _MAXRSS_BYTES / 1e6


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
