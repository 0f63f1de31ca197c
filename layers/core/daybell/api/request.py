"""What is settled before routing: who is calling, and whether the body is JSON within the limits."""

import base64
import json
import re
from http import HTTPStatus
from typing import Any, NamedTuple

from aws_lambda_powertools.event_handler.api_gateway import BaseRouter
from pydantic_core import from_json

from daybell.api.models.fields import USER_ID_PATTERN
from daybell.api.problems import HttpError
from daybell.domain.decoding import NotUnicodeError, decode
from daybell.domain.errors import RefusedError
from daybell.stages.invocation import Invocation

ME = "/v1/me"
USERS = "/v1/users"
ADMIN = "/v1/admin"

MAX_BODY_BYTES = 64 * 1024
MAX_DEPTH = 16


class Call(NamedTuple):
    invocation: Invocation
    user_id: str
    """Empty on routes that are about no user."""


def current(router: BaseRouter) -> Call:
    """No route takes the user as an argument: Powertools would let `?userId=` fill it under /v1/me."""
    call: Call = router.context["call"]
    return call


def caller(event: dict[str, Any], user_claim: str) -> str:
    """The user whom the request may act on, from the authorizer's context alone."""
    path = event["rawPath"]
    if _is_under(path, ME):
        claims = _authorizer(event, "jwt").get("claims") or {}
        if not isinstance(claims.get(user_claim), str):
            raise HttpError(HTTPStatus.FORBIDDEN, "no_user_claim", f"the token has no {user_claim} claim")
        return _checked(claims[user_claim])
    if path != "/health":
        _authorizer(event, "iam")
    return _checked(path.split("/")[3]) if path.startswith(f"{USERS}/") else ""


def for_routing(event: dict[str, Any]) -> dict[str, Any]:
    """The event with a checked body, whatever content type it claimed.

    In the path, each character that no id may hold becomes `!`, so that it gets a 422 and not a 404.
    """
    headers = (event.get("headers") or {}) | {"content-type": "application/json"}
    path = re.sub(r"[^A-Za-z0-9/._@|:+= -]", "!", event["rawPath"])
    return event | {"rawPath": path, "headers": headers, "body": _body(event), "isBase64Encoded": False}


def _is_under(path: str, prefix: str) -> bool:
    return path == prefix or path.startswith(f"{prefix}/")


def _authorizer(event: dict[str, Any], kind: str) -> dict[str, Any]:
    authorizers = event["requestContext"].get("authorizer") or {}
    if found := authorizers.get(kind):
        return dict(found)
    if any(authorizers.values()):
        raise HttpError(HTTPStatus.FORBIDDEN, "wrong_caller", "these credentials aren't for this route")
    raise HttpError(HTTPStatus.UNAUTHORIZED, "no_caller", "the request has no credentials")


def _checked(user_id: str) -> str:
    if not re.fullmatch(USER_ID_PATTERN, user_id):
        raise RefusedError("string_pattern_mismatch", f"a user id must match {USER_ID_PATTERN}", "/userId")
    return user_id


def _body(event: dict[str, Any]) -> str | None:
    body = event.get("body") or ""
    raw = base64.b64decode(body) if event.get("isBase64Encoded") else body.encode(errors="surrogatepass")
    if len(raw) > MAX_BODY_BYTES:
        raise HttpError(HTTPStatus(413), "too_large", f"a body is at most {MAX_BODY_BYTES} bytes")
    if not raw.strip():
        return None
    try:
        value = from_json(decode(raw), allow_inf_nan=False)
    except ValueError as error:
        if "recursion limit" not in str(error):
            cause = "it isn't UTF-8" if isinstance(error, NotUnicodeError) else error
            raise HttpError(HTTPStatus.BAD_REQUEST, "not_json", f"the body isn't JSON: {cause}") from None
    else:
        if not isinstance(value, dict):
            raise RefusedError("object_type", "the body must be a JSON object")
        if _depth(value) <= MAX_DEPTH:
            return json.dumps(value)
    raise RefusedError("too_deep", f"a body is nested at most {MAX_DEPTH} deep")


def _depth(value: object) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)
