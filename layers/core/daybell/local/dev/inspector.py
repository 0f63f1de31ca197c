"""The routes under /dev, which let the page and a team's own tests look inside `daybell dev`."""

import re
from collections.abc import Callable
from datetime import datetime
from http import HTTPStatus
from importlib.resources import files
from typing import Any
from urllib.parse import parse_qsl, unquote

from pydantic import StrictBool

from daybell.adapters.mongo.devices import DeviceStore
from daybell.adapters.mongo.documents import Document, driver_errors
from daybell.adapters.mongo.users import UserStore
from daybell.api.models.fields import Input
from daybell.api.models.ids import USER_ID
from daybell.api.problems import HttpError
from daybell.domain.errors import NotFoundError, RefusedError
from daybell.domain.providers import ProviderName
from daybell.domain.time.zones import parse_zone, to_wall
from daybell.local.aws.bus import LocalBus
from daybell.local.dev.adherence_calendar import adherence_calendar
from daybell.local.dev.exchange import Response, parse_body
from daybell.local.dev.next_due import next_due
from daybell.local.dev.phones import Phones
from daybell.local.dev.snapshot import category_names, snapshot
from daybell.local.dev.titles import Titles
from daybell.local.http_server import Request
from daybell.settings import TIMEOUTS
from daybell.stages.invocation import Invocation, Services

Query = dict[str, str]

_USERS_PER_LIST = 100
_DEVICE = "/dev/users/([^/]+)/devices/([^/]+)"


class _Switches(Input):
    online: StrictBool | None = None
    alarms: StrictBool | None = None


class Inspector:
    def __init__(self, services: Services, phones: Phones, bus: LocalBus, titles: Titles) -> None:
        self._bus = bus
        self._services = services
        self._phones = phones
        self._routes: dict[str, Callable[..., object]] = {
            "GET /dev/pushes": self._pushes,
            "GET /dev/events": self._events,
            "GET /dev/user-id": self._user_id,
            "GET /dev/users": self._users,
            "GET /dev/users/([^/]+)": lambda _, user_id: snapshot(
                self._invocation(), phones, bus, titles, user_id
            ),
            "GET /dev/users/([^/]+)/adherence": lambda request, user_id: adherence_calendar(
                self._invocation(), user_id, _query(request).get("month", "")
            ),
            "GET /dev/users/([^/]+)/next-due": lambda _, user_id: {
                "at": next_due(self._invocation(), user_id)
            },
            "GET /dev/categories": lambda _: category_names(self._invocation()),
            f"PATCH {_DEVICE}": self._switch,
            f"PUT {_DEVICE}/tray/([^/]+)/done": self._press_done,
            f"PUT {_DEVICE}/app": lambda _, *device: phones.install(*device),
            f"DELETE {_DEVICE}/app": lambda _, *device: phones.uninstall(*device),
            "GET /dev/zones": lambda _: {"items": _zone_names()},
        }

    def respond(self, request: Request) -> Response:
        for pattern, route in self._routes.items():
            if match := re.fullmatch(pattern, f"{request.method} {request.path}"):
                answer = route(request, *map(unquote, match.groups()))
                if isinstance(answer, Response):
                    return answer
                return Response(HTTPStatus.NO_CONTENT, {}) if answer is None else Response.of_json(answer)
        raise HttpError(HTTPStatus.NOT_FOUND, "no_route", "there is no such route")

    def _invocation(self) -> Invocation:
        return self._services.start_invocation(TIMEOUTS["api"])

    def _switch(self, request: Request, user_id: str, device_id: str) -> None:
        switches = parse_body(_Switches, request)
        self._phones.switch(user_id, device_id, online=switches.online, alarms=switches.alarms)

    def _press_done(self, _: Request, user_id: str, device_id: str, message_id: str) -> Response:
        status, body = self._phones.press_done(user_id, device_id, message_id)
        return Response(status, {}) if body is None else Response.of_json(body, status)

    def _pushes(self, request: Request) -> dict[str, Any]:
        if ProviderName.EXPO in self._phones.elsewhere and not self._has_a_native_token():
            raise NotFoundError("pushes go to --expo-url, so the sandbox has none")
        since = _position(query := _query(request))
        accepted = self._phones.pushes.kept.all(since)
        wanted = [
            each
            for each in accepted
            if query.get("to") in (None, each.token) and query.get("userId") in (None, each.user_id)
        ]
        return {"items": wanted, "next": since + len(accepted)}

    @driver_errors()
    def _has_a_native_token(self) -> bool:
        devices = self._services.db.collection(DeviceStore.NAME)
        return devices.find_one({"native": {"$type": "object"}}) is not None

    def _events(self, request: Request) -> dict[str, Any]:
        since = _position(query := _query(request))
        events = self._bus.events_since(since)
        wanted = [each.detail() for each in events if query.get("userId") in (None, each.user_id)]
        return {"items": wanted, "next": since + len(events)}

    def _user_id(self, request: Request) -> dict[str, bool]:
        """Checks an id that was typed. It comes in the query, because a browser rewrites a path such as `/..`."""
        user_id = USER_ID.check(_query(request).get("userId", ""))
        return {"exists": bool(self._services.db.users.existing([user_id]))}

    @driver_errors()
    def _users(self, request: Request) -> dict[str, Any]:
        prefix, now = _query(request).get("prefix", ""), self._services.clock.now()
        found = self._services.db.collection(UserStore.NAME).find(
            {"_id": {"$gte": prefix, "$lt": f"{prefix}\uffff"}}, {"timezone": 1}, sort=[("_id", 1)]
        )
        items = [{"userId": user["_id"]} | _clock_of(user, now) for user in found.limit(_USERS_PER_LIST + 1)]
        return {"items": items[:_USERS_PER_LIST], "more": len(items) > _USERS_PER_LIST}


def _clock_of(user: Document, now: datetime) -> dict[str, Any]:
    """A user whose stored zone is missing or damaged is listed without one."""
    try:
        zone = parse_zone(str(user.get("timezone")))
    except RefusedError:
        return {}
    return {"timezone": zone, "nowLocal": to_wall(now, zone)}


def _query(request: Request) -> Query:
    return dict(parse_qsl(request.target.partition("?")[2]))


def _position(query: Query) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", since := query.get("since", "0")):
        raise RefusedError("int_parsing", "give the `next` of an earlier answer", "/since")
    return int(since)


def _zone_names() -> list[str]:
    """Returns the IANA zones to offer on the page: one for each region of a country, without old aliases."""
    rows = files("tzdata.zoneinfo").joinpath("zone.tab").read_text(encoding="utf-8").splitlines()
    return sorted(row.split("\t")[2] for row in rows if not row.startswith("#"))
