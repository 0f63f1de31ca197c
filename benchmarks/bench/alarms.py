"""Times listing and arming a phone's alarms through the handler, and what armed alarms add to a write."""

import time
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from http import HTTPStatus
from statistics import median

from benchmarks.bench.fixtures import Figures, api_alone, call, database_operations
from benchmarks.bench.regimen_limits import at_every_limit, pauses
from daybell.domain.time.schedule import DAY, due_slot
from daybell.domain.time.schedule_checks import MAX_TIMES_PER_DAY
from daybell.domain.users.device import MAX_ACTIVE_DEVICES
from daybell.domain.users.user import MAX_REMINDERS
from daybell.local.simulate.arming import Arming, ListedAlarm
from daybell.stages.invocation import Services
from trials.lab import LabError

_NOW = datetime(2027, 6, 15, 5, tzinfo=UTC)
_TODAY = _NOW.date()
_DRUGS = {"ramipril": ["08:00"], "metformin": ["08:00", "14:00", "20:00"], "warfarin": ["20:00"]}
_HALF_HOURS = [f"{half // 2:02}:{half % 2 * 30:02}" for half in range(MAX_TIMES_PER_DAY)]


def alarms(*, runs: int = 21) -> Figures:
    """Returns each request's median time and database operations. Each run has usual users of its own."""
    with api_alone(_NOW) as services:
        timer, figures = _Timer(services), Figures()
        _add_user_at_the_limits(services, "heavy")
        heavy = Arming(services, "heavy", "phone-0")
        for run in range(runs):
            plain, armed = f"plain-{run}", f"armed-{run}"
            for user in (plain, armed):
                _add_usual_user(services, user)
            usual = Arming(services, armed, "phone-0")
            figures |= {
                "usual_alarms": _sync(timer, "usual", usual),
                "heavy_alarms": _sync(timer, "heavy", heavy),
            }
            for name, method, path, body in (
                ("answer", "PUT", f"/reminders/warfarin/done/{_TODAY}/20:00", None),
                ("edit", "PATCH", "/reminders/ramipril", {"dose": "10 mg"}),
            ):
                timer.time(f"plain_{name}", partial(call, services, method, path, body, plain))
                timer.time(f"armed_{name}", partial(call, services, method, path, body, armed))
                _arm(usual, _listed(usual))
    return figures | timer.medians()


class _Timer:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._samples: defaultdict[str, list[float]] = defaultdict(list)

    def time(self, name: str, request: Callable[[], object]) -> None:
        due_slot.cache_clear()  # A user's request seldom follows their last one in the same process.
        before, started = database_operations(self._services), time.perf_counter()
        request()
        self._samples[f"{name}_seconds"].append(time.perf_counter() - started)
        self._samples[f"{name}_operations"].append(database_operations(self._services) - before)

    def medians(self) -> Figures:
        return {name: median(each) for name, each in self._samples.items()}


def _sync(timer: _Timer, name: str, device: Arming) -> int:
    """Returns how many alarms it armed."""
    listed: list[ListedAlarm] = []
    timer.time(f"{name}_list", lambda: listed.extend(_listed(device)))
    timer.time(f"{name}_arm", partial(_arm, device, listed))
    return len(listed)


def _listed(device: Arming) -> list[ListedAlarm]:
    status, body = device.fetch()
    if status != HTTPStatus.OK or not body["items"]:
        raise LabError(f"the list of alarms answered {status}: {body}")
    return list(body["items"])


def _arm(device: Arming, listed: list[ListedAlarm]) -> None:
    status, body = device.report(listed)
    if status != HTTPStatus.OK or body["stale"]:
        raise LabError(f"arming answered {status}: {body}")


def _register(services: Services, user: str, devices: int) -> None:
    for number in range(devices):
        device = {"token": f"ExponentPushToken[{user}-{number}]", "timezone": "Europe/Madrid"}
        call(services, "PUT", f"/devices/phone-{number}", device, user)


def _add_usual_user(services: Services, user: str) -> None:
    _register(services, user, 1)
    drug = {"category": "safety", "dose": "5 mg", "followUp": {"everyMinutes": 10, "times": 2}}
    for label, times in _DRUGS.items():
        call(
            services,
            "PUT",
            f"/reminders/{label}",
            drug | {"title": label, "schedule": {"times": times}},
            user,
        )
    for label, slot in (("lunch", "13:00"), ("walk", "18:00")):
        call(services, "PUT", f"/reminders/{label}", {"title": label, "schedule": {"times": [slot]}}, user)


def _add_user_at_the_limits(services: Services, user: str) -> None:
    """Their dated times, doses and pauses lie ahead, so every half hour of the three days has an alarm for each."""
    _register(services, user, MAX_ACTIVE_DEVICES)
    for number in range(MAX_REMINDERS):
        course = {"times": _HALF_HOURS, "startAt": f"{_TODAY}T00:00"}
        body = at_every_limit(_TODAY + (4 + number) * DAY, course, category="safety", group="pills")
        call(services, "PUT", f"/reminders/drug-{number}", body, user)
    call(services, "PATCH", "", {"pause": pauses(_TODAY + 4 * DAY)}, user)
