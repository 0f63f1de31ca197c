"""Finds a request's route, and refuses a request whose path was changed on its way here.

API Gateway decodes a path, and is reported to cut it at a decoded `?`. `DELETE /v1/users/a%3Fx/devices/d` would then
arrive as `DELETE /v1/users/a`, which erases another user.
"""

from collections.abc import Iterable
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import unquote, urlencode

from daybell.api.problems import HttpError
from daybell.api.request import ME, USERS


class Route(NamedTuple):
    method: str
    path: str
    """With parameters as API Gateway writes them: /v1/users/{userId}."""

    @property
    def key(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def reaches_a_patient(self) -> bool:
        return "{patientId}" in self.path

    def parameters(self, path: str) -> dict[str, str] | None:
        """Returns the value of each parameter in a request's path, or None if the path isn't this route's."""
        names, values = self.path.split("/"), path.rstrip("/").split("/")
        if len(names) != len(values):
            return None
        pairs = list(zip(names, values, strict=True))
        if any(name != value for name, value in pairs if not name.startswith("{")):
            return None
        return {name.strip("{}"): value for name, value in pairs if name.startswith("{")}


ERASURES = (Route("DELETE", ME), Route("DELETE", USERS + "/{userId}"))


def find_route(event: dict[str, Any], routes: Iterable[Route]) -> Route | None:
    method, path = event["requestContext"]["http"]["method"], event["rawPath"]
    return next(
        (each for each in routes if each.method == method and each.parameters(path) is not None), None
    )


def check_not_misrouted(event: dict[str, Any], route: Route | None) -> None:
    """`route` is the one that the event's path leads to."""
    if route is None:
        return
    if not _is_what_the_gateway_matched(event, route):
        detail = "the path isn't the one that the gateway routed; an id can't hold / ? # or %"
        raise HttpError(HTTPStatus.BAD_REQUEST, "path_mismatch", detail)
    query = event.get("rawQueryString") or urlencode(event.get("queryStringParameters") or {})
    if query and (route in ERASURES or (route.method != "GET" and _may_be_the_end_of_a_path(query))):
        detail = "this route takes no query string; an id can't hold / ? # or %"
        raise HttpError(HTTPStatus.BAD_REQUEST, "unexpected_query", detail)


def _may_be_the_end_of_a_path(query: str) -> bool:
    """A parameter that a write doesn't know, such as `trace=7`, is ignored. No write's own has a slash or a `?`."""
    return "/" in query or "?" in query or "=" not in query


def _is_what_the_gateway_matched(event: dict[str, Any], route: Route) -> bool:
    if (key := event.get("routeKey", "$default")) == "$default":
        return True
    ours, theirs = route.parameters(event["rawPath"]) or {}, event.get("pathParameters") or {}
    return key == route.key and all(
        _decoded(value) == _decoded(ours.get(name, "")) for name, value in theirs.items()
    )


def _decoded(value: str) -> str:
    """AWS doesn't say that it decodes a path and its parameters alike, so both are decoded in full."""
    return unquote(value).replace("+", " ")
