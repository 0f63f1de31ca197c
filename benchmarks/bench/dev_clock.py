"""Times what a backend's tests wait for under `daybell dev --clock`, over HTTP, and the start of the command."""

import resource
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.bench.fixtures import Figures
from daybell.cli.client import ApiClient
from daybell.local.dev import DevStack
from trials.lab import LabError

_START = datetime(2027, 1, 15, 7, 1, tzinfo=UTC)
_ZONES = (
    *("Australia/Sydney", "Asia/Tokyo", "Asia/Kolkata", "Africa/Nairobi", "Europe/Kyiv", "Europe/Madrid"),
    *("UTC", "America/Sao_Paulo", "America/New_York", "America/Los_Angeles"),
)
_MEALS = {
    label: {"category": "meal", "title": label, "schedule": {"times": [slot]}}
    for label, slot in (("breakfast", "08:00"), ("lunch", "12:30"), ("dinner", "19:00"))
}
_PILL = {
    "category": "safety",
    "title": "Pill",
    "schedule": {"times": ["09:15"]},
    "followUp": {"everyMinutes": 10, "times": 2},
    "escalateAfterMinutes": 30,
}


def dev_clock(*, runs: int = 5) -> Figures:
    """Returns medians. Each day is followed by a reset."""
    days: dict[str, tuple[Sequence[str], dict[str, Any], int]] = {
        "one_zone": (["UTC"] * 10, _MEALS, 30),
        "day": (_ZONES, _MEALS, 30),
        "pills": (_ZONES, _MEALS | {"pill": _PILL}, 60),
        "hundred": (_ZONES * 10, _MEALS, 300),
    }
    seconds: defaultdict[str, list[float]] = defaultdict(list)
    with TemporaryDirectory() as folder, DevStack(Path(folder), clock=_START) as stack:
        api = ApiClient(stack.url)
        for name, (zones, reminders, pushes) in [*days.items()] * runs:
            for number, zone in enumerate(zones):
                _add_user(api, f"user-{number}", zone, reminders)
            seconds[name].append(_timed(api, "/dev/clock", {"advanceMinutes": 24 * 60}))
            if (sent := len(_call(api, "GET", "/dev/pushes")["items"])) != pushes:
                raise LabError(f"{name}: {sent} pushes were sent in a day, not {pushes}")
            seconds[f"{name}_reset"].append(_timed(api, "/dev/reset"))
    seconds["help_processor"] = [_processor_time_of_help() for _ in range(runs)]
    return {f"{name}_seconds": median(each) for name, each in seconds.items()}


def _add_user(api: ApiClient, user_id: str, zone: str, reminders: dict[str, Any]) -> None:
    device = {"token": f"ExponentPushToken[{user_id}]", "timezone": zone}
    _call(api, "PUT", f"/v1/users/{user_id}/devices/phone", device)
    for label, reminder in reminders.items():
        _call(api, "PUT", f"/v1/users/{user_id}/reminders/{label}", reminder)


def _timed(api: ApiClient, path: str, body: object = None) -> float:
    started = time.perf_counter()
    _call(api, "POST", path, body)
    return time.perf_counter() - started


def _call(api: ApiClient, method: str, path: str, body: object = None) -> Any:
    status, answer = api.call(method, path, body)
    if status >= 300:
        raise LabError(f"{method} {path} answered {status}: {answer}")
    return answer


def _processor_time_of_help() -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([Path(sys.executable).with_name("daybell"), "--help"], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
