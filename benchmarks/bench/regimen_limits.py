"""Regimens at their limits: the fields of a reminder that reaches all of them, and the time to refuse more."""

import time
from collections.abc import Iterator
from datetime import UTC, date, datetime
from http import HTTPStatus
from statistics import median
from typing import Any

from benchmarks.bench.fixtures import Figures, api_alone, call
from daybell.domain.time.schedule import DAY
from daybell.local.aws import gateway
from daybell.stages.invocation import Services
from trials.lab import LabError

Json = dict[str, Any]

DATES, TIMES_A_DATE, COUNT, DOSES, DOSE_LENGTH, PAUSES = 400, 6, 2000, 100, 100, 10

_NOW = datetime(2027, 6, 15, tzinfo=UTC)


def date_times(first: date, dates: int = DATES, times: int = TIMES_A_DATE) -> dict[str, list[str]]:
    """Neighbouring dates have different times, as those of a fast do."""
    return {
        str(first + number * DAY): [
            f"{turn // 2:02}:{turn % 2 * 30 + number % 30:02}" for turn in range(times)
        ]
        for number in range(dates)
    }


def doses(first: date, entries: int = DOSES) -> list[Json]:
    """Before `first`, only the last entry matches."""
    dated = [
        {"text": f"{number} mg".ljust(DOSE_LENGTH, ".")}
        | dict.fromkeys(("from", "until"), str(first + number * DAY))
        for number in range(entries - 1)
    ]
    return [*dated, {"text": "5 mg"}]


def pauses(first: date, entries: int = PAUSES) -> list[Json]:
    return [dict.fromkeys(("from", "until"), str(first + 2 * number * DAY)) for number in range(entries)]


def refusals(*, runs: int = 5) -> Figures:
    """Returns the median processor time of each request, through the API's handler."""
    with api_alone(_NOW) as services:
        call(services, "PATCH", "", {"timezone": "Europe/Madrid"})
        call(services, "PUT", "/reminders/pill", _reminder())
        seconds = {
            name: median(_seconds_to_refuse(services, method, path, body) for _ in range(runs))
            for name, method, path, body in _requests()
        }
    return {"worst_refusal_seconds": max(seconds.values()), "each": seconds}


def _reminder(schedule: Json | None = None, **fields: Any) -> Json:
    return at_every_limit(_NOW.date(), schedule, **fields)


def at_every_limit(first: date, schedule: Json | None, **fields: Any) -> Json:
    """Returns a reminder whose dates begin at `first`. The other arguments can take it past a limit."""
    course = {"times": ["08:00"], "dateTimes": date_times(first), "startAt": f"{first}T08:00", "count": COUNT}
    return {
        "title": "Pill",
        "schedule": course | (schedule or {}),
        "dose": doses(first),
        "pause": pauses(first),
    } | fields


def _requests() -> Iterator[tuple[str, str, str, Json]]:
    today = _NOW.date()
    one_more = {str(today): date_times(today, 1, TIMES_A_DATE + 1)[str(today)]}
    reminders = {
        "401 dates": _reminder({"dateTimes": date_times(today) | {str(today - DAY): []}}),
        "2,401 times": _reminder({"dateTimes": date_times(today) | one_more}),
        "a body full of dates": _reminder({"dateTimes": date_times(today, 2800, 0)}, dose=None),
        "a body full of times": _reminder({"dateTimes": date_times(today, 110, 48)}, dose=None),
        "a count of 2,001": _reminder({"count": COUNT + 1}),
        "every 121 months": _reminder({"everyMonths": 121, "startDate": str(today)}),
        "a day that starts at 12:01": _reminder({"dayStartsAt": "12:01"}),
        "101 doses": _reminder(dose=doses(today, DOSES + 1)),
        "a body full of doses": _reminder(dose=[{"text": "5"}] * 2000),
        "a dose of 101 characters": _reminder(dose="5" * (DOSE_LENGTH + 1)),
        "11 pauses": _reminder(pause=pauses(today, PAUSES + 1)),
    }
    for name, body in reminders.items():
        yield name, "PUT", "/reminders/pill", body
    yield "11 pauses of a user", "PATCH", "", {"pause": pauses(today, PAUSES + 1)}
    yield "a body full of pauses", "PATCH", "", {"pause": pauses(today, 1300)}


def _seconds_to_refuse(services: Services, method: str, path: str, body: Json) -> float:
    started = time.process_time()
    answer = gateway.call(services, method, f"/v1/me{path}", body, user="u1")
    seconds = time.process_time() - started
    if answer.status != HTTPStatus.UNPROCESSABLE_ENTITY:
        raise LabError(f"{method} {path} answered {answer.status} instead of 422")
    return seconds
