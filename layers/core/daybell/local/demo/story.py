"""Six users, each with a reminder a few seconds away in their own zone."""

import time
from collections.abc import Callable
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from daybell.domain.errors import UnavailableError
from daybell.domain.messages.message import Message
from daybell.domain.time.zones import to_wall
from daybell.domain.users.device import Device
from daybell.local.aws.gateway import Answer
from daybell.local.aws.runtime import invoke
from daybell.local.dev import DevStack
from daybell.local.sandbox import Accepted
from daybell.telemetry import Metric

CallApi = Callable[[str, str, object], Answer]
"""Makes an HTTP request from a method, a path and a JSON body."""

LATE_LIMIT = timedelta(minutes=1)

_AHEAD = timedelta(seconds=4)
_SLACK = 5
"""The reminders are further ahead on a busy machine: by this many times what the logins took."""


class Twist(StrEnum):
    OPTS_OUT = "opts_out"
    UNINSTALLS = "uninstalls"


class City(NamedTuple):
    name: str
    zone: str
    title: str
    twist: Twist | None = None

    @property
    def user_id(self) -> str:
        return self.zone.partition("/")[2].lower()

    @property
    def token(self) -> str:
        return f"ExponentPushToken[{self.user_id}]"


# None has summer time. In the hour that a clock change repeats, a wall time a few seconds ahead has already rung.
CITIES = (
    City("Tokyo", "Asia/Tokyo", "Time to stretch"),
    City("Kathmandu", "Asia/Kathmandu", "Drink some water"),
    City("Nairobi", "Africa/Nairobi", "Log your meal", Twist.OPTS_OUT),
    City("Reykjavik", "Atlantic/Reykjavik", "How do you feel?"),
    City("Sao Paulo", "America/Sao_Paulo", "Go for a walk", Twist.UNINSTALLS),
    City("Honolulu", "Pacific/Honolulu", "Take a deep breath"),
)


class Outcome(NamedTuple):
    """What the database and the sandbox hold for a city. Only `due` comes from the story."""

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
        return not any(message.is_open or message.check_at for message in self.messages)


def play(stack: DevStack, call_api: CallApi, tell: Callable[[str], object]) -> list[Outcome]:
    clock = stack.services.clock
    began = clock.now()
    for city in CITIES:
        _write(call_api, city, "PUT", "/devices/phone", {"token": city.token, "timezone": city.zone})
    due = (clock.now() + _AHEAD + _SLACK * (clock.now() - began)).replace(microsecond=0)
    for city in CITIES:
        _write(call_api, city, "PUT", "/reminders/demo", _reminder(city, due))
    tell(f"{len(CITIES)} users set a reminder for {due:%H:%M:%S} UTC, each in local time")
    _twist(stack, call_api, tell)
    again = _plan_again(stack) + _plan_again(stack)
    tell(f"The creator went over the same reminders twice, and planned {again} more")
    return _wait_for_the_end(stack, due)


def _reminder(city: City, due: datetime) -> dict[str, object]:
    return {
        "title": city.title,
        "schedule": {"at": to_wall(due, city.zone).isoformat()},
        "lateLimitMinutes": LATE_LIMIT // timedelta(minutes=1),
    }


def _twist(stack: DevStack, call_api: CallApi, tell: Callable[[str], object]) -> None:
    for city in CITIES:
        if city.twist == Twist.OPTS_OUT:
            _write(call_api, city, "PATCH", "", {"enabled": False})
            tell(f"{city.name} opted out, with its message already planned")
        elif city.twist == Twist.UNINSTALLS:
            stack.sandbox.uninstall(city.token)
            tell(f"{city.name} uninstalled the app, and told nobody")


def _plan_again(stack: DevStack) -> int:
    """The cursors are put back first, as a creator that died would leave them, or it would pass everyone by."""
    services = stack.services
    services.db.users.touch_many([city.user_id for city in CITIES], services.clock.now())
    return int(invoke("creator", {}, services).get(Metric.PLANNED, 0))


def _write(call_api: CallApi, city: City, method: str, path: str, body: dict[str, object]) -> None:
    status, answer = call_api(method, f"/v1/users/{city.user_id}{path}", body)
    if status >= 300:
        raise UnavailableError(f"the API refused the demo's {method}: {answer['detail']} (HTTP {status})")


def _wait_for_the_end(stack: DevStack, due: datetime) -> list[Outcome]:
    """Past the late limit it returns whatever there is, for the verdict to fail."""
    clock = stack.services.clock
    clock.sleep_until(due)
    while True:
        outcomes = [_read_back(stack, city, due) for city in CITIES]
        if all(outcome.is_settled for outcome in outcomes) or clock.now() > due + LATE_LIMIT:
            return outcomes
        time.sleep(0.2)


def _read_back(stack: DevStack, city: City, due: datetime) -> Outcome:
    """Messages first: by the time one is settled, its push and its token's fate are there to be read."""
    db = stack.services.db
    messages = db.messages.recent([city.user_id], due - timedelta(days=1))
    pushes = [each for each in stack.sandbox.accepted if each.push["to"] == city.token]
    return Outcome(city, due, messages, pushes, db.devices.of_user(city.user_id))
