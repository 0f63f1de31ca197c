"""A request for every route. Each round leaves the data much as it found it."""

from collections.abc import Generator
from itertools import product
from typing import Any, NamedTuple

from benchmarks.bench.wide.population import FIRST_DATE, GROUP, LINK, NURSE, SUBJECTS, TODAY, WALK, token
from daybell.api.request import ADMIN, ME, USERS
from daybell.domain.time.schedule import DAY


class Request(NamedTuple):
    method: str
    target: str
    body: Any = None
    user: str | None = None
    """Whose app makes it. None for the backend."""
    case: str = ""
    """Tells apart the requests to one route."""


Story = Generator[Request, Any, None]
"""It is sent the body of each answer."""

SHARED: dict[str, dict[str, Any]] = {
    "templates": {"en": {"wordings": [{"title": "Hello", "body": "Log it"}]}},
    "defaults": {"title": "Stretch", "schedule": {"times": ["10:30"]}},
    "broadcasts": {"title": "News", "localAt": f"{TODAY + DAY}T09:00"},
}

_MONTH = f"from={FIRST_DATE}&to={TODAY}"


class _Caller(NamedTuple):
    kind: str
    user: str

    def __call__(self, method: str, path: str, body: Any = None, case: str = "") -> Request:
        if self.kind == "app":
            return Request(method, ME + path, body, self.user, case)
        return Request(method, f"{USERS}/{self.user}{path}", body, case=case)


def one_round(number: int) -> Story:
    for kind, subject in SUBJECTS.items():
        own = _Caller(kind, subject)
        yield from _reading(own)
        yield from _answering(own, "")
        yield from _caring(_Caller(kind, NURSE), own)
        yield from _editing(own, number)
        yield from _with_a_device(own, number)
    yield from _operating()
    yield from _sharing(number)


def erasures() -> Story:
    for kind, subject in SUBJECTS.items():
        yield _Caller(kind, subject)("DELETE", "")


def _reading(own: _Caller) -> Story:
    for path in ("", "/categories", "/devices", "/caregivers", "/reminders", "/reminders/r0", "/export"):
        yield own("GET", path)
    yield own("GET", f"/occurrences?from={TODAY}&to={TODAY}", case="today")
    yield own("GET", f"/occurrences?{_MONTH}")
    yield own("GET", f"/adherence?{_MONTH}")
    yield own("GET", "/messages")
    sent = (yield own("GET", "/messages?status=success&label=r1", case="filtered"))["items"][0]
    yield own("POST", f"/messages/{sent['id']}/opened")
    yield own("POST", f"/messages/{sent['id']}/snooze", {"minutes": 120})
    yield own("POST", "/test")


def _answering(caller: _Caller, prefix: str) -> Story:
    for label, state, slot, method in product(
        ("r0", GROUP), ("done", "skipped"), ("/14:00", ""), ("PUT", "DELETE")
    ):
        path = f"{prefix}/reminders/{label}/{state}/{TODAY}{slot}"
        yield caller(method, path, case="group" if label == GROUP else "")


def _caring(nurse: _Caller, patient: _Caller) -> Story:
    prefix, backend = f"/patients/{patient.user}", patient._replace(kind="backend")
    yield backend("PUT", f"/caregivers/{NURSE}", LINK)
    for path in ("/patients", f"{prefix}/occurrences?{_MONTH}", f"{prefix}/adherence?{_MONTH}"):
        yield nurse("GET", path)
    yield from _answering(nurse, prefix)
    yield patient("DELETE", f"/caregivers/{NURSE}")
    yield backend("PUT", "/notifications/visit", {"title": "A visit", "at": f"{TODAY + DAY}T10:00:00Z"})
    yield backend("DELETE", "/notifications/visit")


def _editing(own: _Caller, number: int) -> Story:
    yield own("PATCH", "", {"vars": {"name": f"Ana {number}"}})
    yield own("PATCH", "", {"timezone": ("Europe/Lisbon", "Europe/Madrid")[number % 2]}, "zone")
    yield own("PATCH", "/reminders/r0", {"dose": f"{number} mg"})
    yield own("PATCH", "/reminders/lunch", {"schedule": {"times": ["13:00"]}}, "default")
    yield own("POST", "/reminders/lunch/reset")
    yield own("DELETE", "/reminders/r3")
    yield own("PUT", "/reminders/r3", WALK | {"schedule": {"times": [f"19:{number:02}"]}})


def _with_a_device(own: _Caller, number: int) -> Story:
    yield own("PUT", "/devices/phone-0", {"token": token(own.user, 0)})
    yield own("PUT", "/devices/tablet", {"token": token(own.user, 9)}, "new")
    listed = (yield own("GET", "/devices/tablet/alarms"))["items"]
    armed = [{"id": each["id"], "revision": each["revision"]} for each in listed]
    yield own("PUT", "/devices/tablet/alarms", {"sequence": number + 1, "armed": armed})
    for method in ("PUT", "DELETE"):
        yield own(method, f"/reminders/r0/done/{TODAY}/20:00", case="with alarms")
    yield own("DELETE", "/devices/tablet")


def _operating() -> Story:
    yield Request("GET", "/health")
    for path in (
        *("status", "pauses", "checks", "checks/expo", "checks/direct/apns", "users", "history", "shared"),
        *("forecast", "forecast/sample", "adherence", f"report?{_MONTH}", "defaults/walk/adoption", *SHARED),
    ):
        yield Request("GET", f"{ADMIN}/{path}")
    for path in ("pause", "resume", "defaults/diary/adoption"):
        yield Request("POST", f"{ADMIN}/{path}", {})
    ping = yield Request("POST", f"{ADMIN}/pings", {})
    yield Request("GET", f"{ADMIN}/pings/{ping['nonce']}")


def _sharing(number: int) -> Story:
    for kind, body in SHARED.items():
        path, name = f"{ADMIN}/{kind}/new_{number}", f"imported_{number}"
        yield Request("POST", f"{path}/preview", body)
        yield Request("PUT", path, body)
        yield from (Request("GET", each) for each in (path, f"{path}/deletion-preview"))
        yield Request("DELETE", path)
        exported = body | ({"nonce": number + 1} if kind == "broadcasts" else {})
        yield Request("POST", f"{ADMIN}/import/{kind}", {"name": name, "body": exported})
        yield Request("DELETE", f"{ADMIN}/{kind}/{name}")
    ids = [f"imported-{number}-{each}" for each in range(20)]
    user = {"user": {"timezone": "Asia/Tokyo"}, "reminders": [WALK | {"label": "own"}]}
    yield Request("POST", f"{ADMIN}/import", {"users": [user | {"userId": each} for each in ids]})
    answers = [
        {"localDate": str(FIRST_DATE + day * DAY), "slot": "18:00", "state": "done"} for day in range(25)
    ]
    entries = [{"userId": each, "label": "own", "answers": answers} for each in ids]
    yield Request("POST", f"{ADMIN}/import/history", {"entries": entries})
