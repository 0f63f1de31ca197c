"""One user's morning, and their caregiver's, which calls every route that concerns a user."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from daybell.local.simulate.simulation import Simulation
from trials.sharded.rig import START

USER, CAREGIVER = "ana", "leo"

Call = Callable[[str, str, str, object], Any]
"""Takes a user, a method, a path below that user and a body. Returns the response's body."""

_Own = Callable[..., Any]

_TODAY = START.date().isoformat()
_SPAN = f"from={START.date() - timedelta(days=7)}&to={_TODAY}"
_PILL = {
    "category": "safety",
    "title": "Warfarin",
    "schedule": {"times": ["07:10"]},
    "followUp": {"everyMinutes": 5, "times": 2},
    "escalateAfterMinutes": 15,
}


def tell(call: Call, simulation: Simulation) -> None:
    """The default `walk` must exist."""

    def own(method: str, path: str, body: object = None) -> Any:
        return call(USER, method, path, body)

    _sign_up(call, own)
    simulation.run_until(START + timedelta(minutes=11))
    _snooze(own)
    simulation.run_until(START + timedelta(minutes=50))  # The caregiver has been alerted by now.
    _answer(call, own)
    _edit_read_and_leave(own)


def _sign_up(call: Call, own: _Own) -> None:
    for user in (USER, CAREGIVER):
        call(user, "PUT", "/devices/phone", {"token": f"ExponentPushToken[{user}]", "timezone": "UTC"})
    own("PUT", f"/caregivers/{CAREGIVER}", {"name": "Mum", "can": ["view", "answer"]})
    own("PUT", "/reminders/pill", _PILL)
    own("PUT", "/reminders/vitamin", _PILL | {"group": "morning"})
    own("PATCH", "/reminders/walk", {"title": "A long walk"})
    own("POST", "/reminders/walk/reset")
    own("POST", "/test")
    for title in ("Results", "Your results"):
        own("PUT", "/notifications/results", {"title": title, "at": f"{_TODAY}T07:20:00Z"})
    own("DELETE", "/notifications/results")


def _snooze(own: _Own) -> None:
    for label in ("pill", "morning"):
        [message] = own("GET", f"/messages?label={label}&localDate={_TODAY}")["items"]
        own("POST", f"/messages/{message['id']}/opened")
        for minutes in (5, 10):
            own("POST", f"/messages/{message['id']}/snooze", {"minutes": minutes})


def _answer(call: Call, own: _Own) -> None:
    for user, prefix in ((USER, ""), (CAREGIVER, f"/patients/{USER}")):
        for ending in (f"{state}/{_TODAY}{slot}" for state in ("done", "skipped") for slot in ("", "/07:10")):
            for method in ("PUT", "DELETE"):
                call(user, method, f"{prefix}/reminders/pill/{ending}", None)
        for path in ("occurrences", "adherence"):
            call(user, "GET", f"{prefix}/{path}?{_SPAN}", None)
    call(CAREGIVER, "GET", "/patients", None)
    own("PUT", f"/reminders/morning/done/{_TODAY}/07:10")


def _edit_read_and_leave(own: _Own) -> None:
    own("PATCH", "/reminders/pill", {"schedule": {"times": ["08:00"]}})
    own("PATCH", "", {"timezone": "Europe/Madrid"})
    armed = [
        {"id": each["id"], "revision": each["revision"]}
        for each in own("GET", "/devices/phone/alarms")["items"]
    ]
    own("PUT", "/devices/phone/alarms", {"sequence": 1, "armed": armed})
    for path in ("", "/categories", "/devices", "/reminders", "/reminders/pill", "/caregivers", "/messages"):
        own("GET", path)
    cursor = own("GET", "/export").get("cursor")
    while cursor:
        cursor = own("GET", f"/export?cursor={cursor}").get("cursor")
    for path in ("/reminders/pill", f"/caregivers/{CAREGIVER}", "/devices/phone", ""):
        own("DELETE", path)
