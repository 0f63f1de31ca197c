"""The demo's script: six users each have a reminder a few seconds ahead, in their own time zone."""

import time
from collections.abc import Callable
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from daybell.domain.errors import UnavailableError
from daybell.domain.messages.message import Message
from daybell.domain.time.zones import to_wall
from daybell.domain.users.device import Device
from daybell.local.aws.gateway import ApiResponse
from daybell.local.aws.runtime import invoke
from daybell.local.dev import DevStack
from daybell.local.sandbox import Accepted
from daybell.telemetry import Metric

CallApi = Callable[[str, str, object], ApiResponse]
"""Makes an HTTP request from a method, a path and a JSON body."""

LATE_LIMIT = timedelta(minutes=1)
DEFAULT_TITLE = "Drink some water"

_MINIMUM_LEAD = timedelta(seconds=4)
_LEAD_PER_LOGIN_TIME = 5
"""The time that the logins took is multiplied by this and added to the lead, to allow for a busy machine."""


class Twist(StrEnum):
    """Something that a user does after their reminder has been planned."""

    OPTS_OUT = "opts_out"
    UNINSTALLS = "uninstalls"


class City(NamedTuple):
    name: str
    zone: str
    title: str | None
    """That of their own reminder. With None, they follow the default."""
    twist: Twist | None = None

    @property
    def user_id(self) -> str:
        return self.zone.partition("/")[2].lower()

    @property
    def token(self) -> str:
        return f"ExponentPushToken[{self.user_id}]"


# None of these zones has daylight saving time. When clocks go back an hour repeats, and during its second pass a
# wall time a few seconds ahead would count as already past.
CITIES = (
    City("Tokyo", "Asia/Tokyo", "Time to stretch"),
    City("Kathmandu", "Asia/Kathmandu", None),
    City("Nairobi", "Africa/Nairobi", "Log your meal", Twist.OPTS_OUT),
    City("Reykjavik", "Atlantic/Reykjavik", None),
    City("Sao Paulo", "America/Sao_Paulo", "Go for a walk", Twist.UNINSTALLS),
    City("Honolulu", "Pacific/Honolulu", "Take a deep breath"),
)
_MOVES_THE_DEFAULT, _KEEPS_THE_DEFAULT = (city for city in CITIES if not city.title)


class DemoResult(NamedTuple):
    """What the database and the sandbox hold for one city, with the time at which its reminder was due."""

    city: City
    due: datetime
    messages: list[Message]
    pushes: list[Accepted]
    devices: list[Device]

    @property
    def lateness(self) -> list[timedelta]:
        return [push.at - self.due for push in self.pushes]

    @property
    def is_settled(self) -> bool:
        """Whether every message has ended and no receipt is still to be checked."""
        return not any(message.is_open or message.check_at for message in self.messages)


def play(stack: DevStack, call_api: CallApi, report: Callable[[str], object]) -> list[DemoResult]:
    """Runs the script, passing a line of progress to `report` at each step, and returns each city's outcome."""
    clock = stack.services.clock
    began = clock.now()
    for city in CITIES:
        _call_as_backend(
            call_api, city, "PUT", "/devices/phone", {"token": city.token, "timezone": city.zone}
        )
    due = (clock.now() + _MINIMUM_LEAD + _LEAD_PER_LOGIN_TIME * (clock.now() - began)).replace(microsecond=0)
    _set_reminders(stack, call_api, due, report)
    _apply_twists(stack, call_api, report)
    again = _plan_again(stack) + _plan_again(stack)
    report(f"The creator went over the same reminders twice, and planned {again} more")
    return _wait_until_settled(stack, due)


def _set_reminders(
    stack: DevStack, call_api: CallApi, due: datetime, report: Callable[[str], object]
) -> None:
    keeps, moves, owners = _KEEPS_THE_DEFAULT, _MOVES_THE_DEFAULT, [city for city in CITIES if city.title]
    _call(call_api, "PUT", "/v1/admin/defaults/demo", _reminder(keeps, due))
    _call_as_backend(
        call_api, moves, "PATCH", "/reminders/demo", {"schedule": _reminder(moves, due)["schedule"]}
    )
    for city in owners:
        _call_as_backend(call_api, city, "PUT", "/reminders/demo", _reminder(city, due))
    invoke("creator", {}, stack.services)  # It reaches the user who has done nothing.
    report(f"All got a default. {keeps.name} kept it, and {moves.name} changed only its time")
    report(f"The other {len(owners)} set their own. Each is for {due:%H:%M:%S} UTC, in local time")


def _reminder(city: City, due: datetime) -> dict[str, object]:
    return {
        "title": city.title or DEFAULT_TITLE,
        "schedule": {"at": to_wall(due, city.zone).isoformat()},
        "lateLimitMinutes": LATE_LIMIT // timedelta(minutes=1),
    }


def _apply_twists(stack: DevStack, call_api: CallApi, report: Callable[[str], object]) -> None:
    for city in CITIES:
        if city.twist == Twist.OPTS_OUT:
            _call_as_backend(call_api, city, "PATCH", "", {"enabled": False})
            report(f"{city.name} opted out, with its message already planned")
        elif city.twist == Twist.UNINSTALLS:
            stack.sandbox.uninstall(city.token)
            report(f"{city.name} uninstalled the app, and told nobody")


def _plan_again(stack: DevStack) -> int:
    """Runs the creator again and returns how many messages it planned.

    The users' cursors are moved back first, to where a crashed creator would have left them. Otherwise the
    creator would skip these users as already planned.
    """
    services = stack.services
    services.db.users.touch_many([city.user_id for city in CITIES], services.clock.now())
    return int(invoke("creator", {}, services).get(Metric.PLANNED, 0))


def _call_as_backend(call_api: CallApi, city: City, method: str, path: str, body: dict[str, object]) -> None:
    _call(call_api, method, f"/v1/users/{city.user_id}{path}", body)


def _call(call_api: CallApi, method: str, path: str, body: dict[str, object]) -> None:
    status, answer = call_api(method, path, body)
    if status >= 300:
        raise UnavailableError(f"the API refused the demo's {method}: {answer['detail']} (HTTP {status})")


def _wait_until_settled(stack: DevStack, due: datetime) -> list[DemoResult]:
    """Returns the outcomes once all are settled, or as they are once the late limit has passed."""
    clock = stack.services.clock
    clock.sleep_until(due)
    while True:
        outcomes = [_read_back(stack, city, due) for city in CITIES]
        if all(outcome.is_settled for outcome in outcomes) or clock.now() > due + LATE_LIMIT:
            return outcomes
        time.sleep(0.2)


def _read_back(stack: DevStack, city: City, due: datetime) -> DemoResult:
    """Reads a city's outcome.

    Messages are read first: once a message is settled, its push and any retirement of its token have already
    been recorded, so the later reads can't miss them.
    """
    db = stack.services.db
    messages = db.messages.newest(city.user_id, 100)
    pushes = [each for each in stack.sandbox.accepted if each.push["to"] == city.token]
    return DemoResult(city, due, messages, pushes, db.devices.of_user(city.user_id))
