"""Generates the OpenAPI document. `make openapi` writes it to docs/openapi.json."""

import json
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from daybell.api.app import resolver
from daybell.api.models.ids import USER_ID
from daybell.api.problems import CONTENT_TYPE, Problem
from daybell.api.request import ADMIN, ME, USERS
from daybell.api.routing import Route
from daybell.api.write_limits import is_limited

_SCHEMAS = "#/components/schemas/"
_PROBLEM_STATUSES = (400, 401, 403, 404, 412, 413, 422, 503)
_LIMITED_ROUTES = ("/test", "/messages/{id}/snooze", "/notifications/{id}")
_CONFLICTING = (
    *(Route("PUT", prefix + "/devices/{deviceId}") for prefix in (ME, USERS + "/{userId}")),
    *(Route("PUT", prefix + "/devices/{deviceId}/alarms") for prefix in (ME, USERS + "/{userId}")),
    Route("DELETE", ADMIN + "/templates/{name}"),
    Route("PUT", ADMIN + "/broadcasts/{id}"),
    Route("GET", ADMIN + "/templates/{name}/deletion-preview"),
    Route("POST", ADMIN + "/broadcasts/{id}/preview"),
)
_RETRY_AFTER = {"description": "The seconds until a request is allowed", "schema": {"type": "integer"}}
_USER_ID = {
    "name": "userId",
    "in": "path",
    "required": True,
    "schema": USER_ID.schema(),
}
_WITH_ETAG = ("UserView", "ReminderView")
_ETAG = {"description": "To send as `If-Match`", "schema": {"type": "string"}}
_CALLERS = {ME: "app", USERS: "backend", ADMIN: "operator"}
_SECURITY = {
    "jwt": {"type": "http", "scheme": "bearer", "description": "Under `daybell dev`: `dev:<userId>`"},
    "iam": {
        "type": "apiKey",
        "in": "header",
        "name": "Authorization",
        "description": "AWS Signature Version 4. Under `daybell dev`: `Bearer dev-admin`",
    },
}
_RELEASED_NAMES = {
    "OutcomeCount": "daybell__domain__outcomes__Outcome",
    "ImportOutcome": "daybell__stages__importing__arrival__Outcome",
}
"""The name that a schema was released under, for each class that has since been renamed or moved.

Generated clients name their types after the schemas, so those names must not change.
"""


def document() -> dict[str, Any]:
    """Returns the document that Powertools derives from the routes, with authentication and errors added."""
    derived = _with_released_names(
        resolver().get_openapi_json_schema(title="Daybell", version=version("daybell"))
    )
    for path, operations in derived["paths"].items():
        for method, operation in operations.items():
            _add_security_and_problems(operation, Route(method.upper(), path))
    schemas = derived["components"]["schemas"]
    for name in ("HTTPValidationError", "ResponseValidationError", "ValidationError"):
        schemas.pop(name, None)
    problem = Problem.model_json_schema(ref_template=_SCHEMAS + "{model}")
    schemas |= problem.pop("$defs") | {"Problem": problem}
    content = {CONTENT_TYPE: {"schema": {"$ref": f"{_SCHEMAS}Problem"}}}
    responses = {
        "Problem": {"description": "An RFC 9457 problem document", "content": content},
        "LimitReached": {
            "description": "The user has reached a limit, which the problem document names",
            "headers": {"Retry-After": _RETRY_AFTER},
            "content": content,
        },
    }
    derived["components"] |= {"securitySchemes": _SECURITY, "responses": responses}
    return derived


def _with_released_names(text: str) -> dict[str, Any]:
    for name, released in _RELEASED_NAMES.items():
        text = text.replace(f'"{_SCHEMAS}{name}"', f'"{_SCHEMAS}{released}"')
    derived: dict[str, Any] = json.loads(text)
    schemas = derived["components"]["schemas"]
    for name, released in _RELEASED_NAMES.items():
        schemas[released] = schemas.pop(name) | {"title": released.rpartition("__")[2]}
    return derived


def _add_security_and_problems(operation: dict[str, Any], route: Route) -> None:
    path = route.path
    caller = next((name for prefix, name in _CALLERS.items() if path.startswith(prefix)), None)
    operation["security"] = [{"jwt" if caller == "app" else "iam": []}] if caller else []
    operation["tags"] = [caller or "open"]
    if route.reaches_a_patient:
        operation["parameters"] = [_USER_ID | {"name": "patientId"}, *operation.get("parameters", [])]
    if path.startswith(USERS):
        operation["parameters"] = [_USER_ID, *operation.get("parameters", [])]
    responses = operation["responses"]
    responses.pop("422", None)
    returned = responses.get("200", {}).get("content", {}).get("application/json", {}).get("schema", {})
    if returned.get("$ref", "").removeprefix(_SCHEMAS) in _WITH_ETAG:
        responses["200"]["headers"] = {"ETag": _ETAG}
    if "204" in responses:
        responses["204"] = {"description": "Done"}
    for status in _PROBLEM_STATUSES if caller else [HTTPStatus.SERVICE_UNAVAILABLE.value]:
        responses[str(status)] = {"$ref": "#/components/responses/Problem"}
    if route in _CONFLICTING:
        responses["409"] = {"$ref": "#/components/responses/Problem"}
    if path.endswith(_LIMITED_ROUTES) or is_limited(route):
        responses["429"] = {"$ref": "#/components/responses/LimitReached"}


if __name__ == "__main__":
    print(json.dumps(document(), indent=1, ensure_ascii=False))
