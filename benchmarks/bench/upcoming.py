"""Times `GET /reminders` through the API's handler, for the users whose `next` is hardest to work out.

Each has 50 reminders of 48 slots, which seldom or never ring. It needs MongoDB, and no broker.
"""

import time
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from statistics import median
from typing import Any, NamedTuple

from benchmarks.bench.fixtures import Figures, api_alone, call
from daybell.domain.time.schedule import due_slot
from daybell.domain.time.schedule_checks import MAX_TIMES_PER_DAY
from daybell.domain.users.user import MAX_REMINDERS
from daybell.stages.invocation import Services

_NOW = datetime(2027, 2, 20, 12, tzinfo=UTC)
"""The 60 dates that follow have clock changes in Europe, America and Australia."""

_ZONES = ("America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu", "America/Santiago", "Europe/London")
_QUIET = {"quietHours": {"from": "00:00", "to": "24:00"}}


class Shape(NamedTuple):
    user: dict[str, Any]
    reminder: Callable[[int], dict[str, Any]]
    """Makes the reminder of that number."""


def _reminder(
    number: int, *, last: str | None = None, zone: str | None = None, **days: Any
) -> dict[str, Any]:
    """Returns a reminder with a slot in each half hour. Each number gets a different list of them."""
    minutes = (half * 30 + (number + half * (number // 29)) % 29 for half in range(MAX_TIMES_PER_DAY))
    times = [f"{minute // 60:02}:{minute % 60:02}" for minute in minutes]
    return {
        "title": "Water",
        "timezone": zone,
        "schedule": {"times": [*times[:-1], last or times[-1]], **days},
    }


def _yearly(number: int) -> dict[str, Any]:
    return _reminder(number, everyDays=366, startDate=str(date(2027, 1, 1) + timedelta(days=number)))


SHAPES = {
    "quiet, same slots": Shape(_QUIET, lambda _: _reminder(0)),
    "quiet, distinct slots": Shape(_QUIET, _reminder),
    "quiet but for one slot": Shape(
        {"quietHours": {"from": "00:00", "to": "23:59"}}, lambda number: _reminder(number, last="23:59")
    ),
    "quiet, pinned": Shape(_QUIET, lambda number: _reminder(number, zone=_ZONES[number % len(_ZONES)])),
    "quiet, everyDays 366": Shape(_QUIET, _yearly),
    "quiet, monthDays": Shape(_QUIET, lambda number: _reminder(number, monthDays=[number % 31 + 1])),
    "quiet, Sundays": Shape(_QUIET, lambda number: _reminder(number, weekdays=["sun"])),
    "quiet, monthly rule": Shape(
        _QUIET,
        lambda number: _reminder(number, rrule="FREQ=MONTHLY;BYDAY=1TH", startDate=f"{1970 + number}-01-01"),
    ),
    "quiet, interval": Shape(
        _QUIET,
        lambda number: {
            "title": "Water",
            "schedule": {"intervalMinutes": 15 + number, "startAt": "2027-01-01T00:00"},
        },
    ),
    "cap 1": Shape({"dailyCap": 1}, _reminder),
}


def next_ringings(*, runs: int = 5) -> Figures:
    """Returns the median CPU time of a request for each shape, and the worst of those."""
    with api_alone(_NOW) as services:
        seconds = {name: _measure(services, shape, runs) for name, shape in SHAPES.items()}
    worst = max(seconds, key=lambda name: seconds[name])
    return {"worst_seconds": seconds[worst], "worst_shape": worst, "each_shape_seconds": seconds}


def _measure(services: Services, shape: Shape, runs: int) -> float:
    call(services, "DELETE", "")
    call(services, "PATCH", "", {"timezone": "Europe/Madrid"})
    for number in range(MAX_REMINDERS):
        call(services, "PUT", f"/reminders/r{number}", shape.reminder(number))
    call(services, "PATCH", "", shape.user)
    return median(_cpu_seconds_to_list(services) for _ in range(runs))


def _cpu_seconds_to_list(services: Services) -> float:
    due_slot.cache_clear()  # A user's request seldom follows their last one in the same process.
    started = time.process_time()
    call(services, "GET", "/reminders")
    return time.process_time() - started
