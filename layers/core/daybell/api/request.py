"""Checks a request before it is routed: who is calling, and whether the body is JSON within the limits."""

import base64
import json
import re
from collections.abc import Iterable
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote

from aws_lambda_powertools.event_handler.api_gateway import BaseRouter
from pydantic_core import from_json

from daybell.adapters.mongo.user_documents import UserAsRead
from daybell.api.models.ids import USER_ID
from daybell.api.problems import HttpError
from daybell.domain.decoding import NotUnicodeError, decode
from daybell.domain.errors import RefusedError
from daybell.domain.history.grant import Grant
from daybell.domain.users.user import User
from daybell.domain.users.user_claim import verification_of
from daybell.stages.invocation import Invocation

ME = "/v1/me"
USERS = "/v1/users"
ADMIN = "/v1/admin"

MAX_BODY_BYTES = 64 * 1024
MAX_DEPTH = 16
HISTORY_IMPORT = f"{ADMIN}/import/history"
MAX_HISTORY_BYTES = 1024 * 1024
"""For that route alone. One date of one reminder can take more than any other body may."""


class RequestContext(NamedTuple):
    invocation: Invocation
    user_id: str
    """The user that the request acts on. Empty for /health and the operator's routes."""


def audit_users(router: BaseRouter, user_ids: Iterable[str]) -> None:
    """Names users in the audit log whom the request reaches, besides the one in its path."""
    router.context["audited"].user_ids.extend(user_ids)


def audit_item(router: BaseRouter, name: str) -> None:
    """Names in the audit log the shared item that an operator's request changes. Call it before the change."""
    router.context["audited"].item = name


def is_from_the_app(router: BaseRouter) -> bool:
    return _is_under(router.current_event.path, ME)


def set_etag(router: BaseRouter, etag: str) -> None:
    router.context["response_headers"]["ETag"] = etag


def counted_user(router: BaseRouter) -> UserAsRead | None:
    """Returns the user as they were read when the request was counted, if they were."""
    user: UserAsRead | None = router.context["counted_user"]
    return user


def user_to_edit(router: BaseRouter) -> User | None:
    """Returns the counted user with the latest defaults, which saves an edit its first read."""
    counted = counted_user(router)
    return counted.with_latest_defaults() if counted else None


def current_grant(router: BaseRouter) -> Grant | None:
    """Under /patients/{patientId}, returns what the user may reach of that patient. `current` still gives the user."""
    grant: Grant | None = router.context["grant"]
    return grant


def current(router: BaseRouter) -> RequestContext:
    """Returns the invocation and the user of the request that is being handled.

    Routes get the user from here, never as an argument. Under /v1/me, Powertools would fill such an argument from
    `?userId=`, and so let one user act as another.
    """
    request: RequestContext = router.context["request_context"]
    return request


def authorized_user_id(event: dict[str, Any], user_claim: str) -> str:
    """Checks that the caller may use this path, and returns the user that the request acts on, or "".

    Under /v1/me that is the user in the verified JWT. Under /v1/users, which needs IAM credentials, it is in the
    path.
    """
    path = event["rawPath"]
    if _is_under(path, ME):
        return _validated_user_id(_claimed_user_id(_authorizer(event, "jwt").get("claims") or {}, user_claim))
    if path != "/health":
        _authorizer(event, "iam")
    return _validated_user_id(path.split("/")[3]) if path.startswith(f"{USERS}/") else ""


def normalize_event(event: dict[str, Any]) -> dict[str, Any]:
    """Returns the event ready for routing, with its body validated and marked as JSON whatever type it claimed.

    API Gateway has decoded the path. It is quoted again, because the router matches only some characters: a device
    id with a quotation mark would get a 404, as would a bad id that should get a 422 with the cause.
    """
    _check_create_user(event.get("rawQueryString") or "")
    headers = (event.get("headers") or {}) | {"content-type": "application/json"}
    path = quote(event["rawPath"], safe="/@|:+= ", errors="replace")
    return event | {
        "rawPath": path,
        "headers": headers,
        "body": validated_body(event),
        "isBase64Encoded": False,
    }


def _check_create_user(query: str) -> None:
    """Other misspelt or empty parameters are ignored. Ignoring this one could bring back an erased user."""
    for name, value in parse_qsl(query, keep_blank_values=True):
        if re.fullmatch("create[_-]?user", name, re.IGNORECASE) and (name != "createUser" or not value):
            raise RefusedError("bool_parsing", "write createUser=false or createUser=true", "/createUser")


def _is_under(path: str, prefix: str) -> bool:
    return path == prefix or path.startswith(f"{prefix}/")


def _authorizer(event: dict[str, Any], kind: str) -> dict[str, Any]:
    """Returns what API Gateway's "jwt" or "iam" authorizer verified. Raises 403 for the other kind, 401 for none."""
    authorizers = event["requestContext"].get("authorizer") or {}
    if found := authorizers.get(kind):
        return dict(found)
    if any(authorizers.values()):
        raise HttpError(HTTPStatus.FORBIDDEN, "wrong_caller", "these credentials aren't for this route")
    raise HttpError(HTTPStatus.UNAUTHORIZED, "no_caller", "the request has no credentials")


def _claimed_user_id(claims: dict[str, Any], user_claim: str) -> str:
    if not isinstance(user_id := claims.get(user_claim), str):
        raise HttpError(HTTPStatus.FORBIDDEN, "no_user_claim", f"the token has no {user_claim} claim")
    # API Gateway passes true on as text.
    if (verification := verification_of(user_claim)) and claims.get(verification) not in ("true", True):
        raise HttpError(
            HTTPStatus.FORBIDDEN, "unverified_user_claim", f"the token's {verification} isn't true"
        )
    return user_id


def _validated_user_id(user_id: str) -> str:
    return USER_ID.check(user_id, "/userId")


def validated_body(event: dict[str, Any]) -> str | None:
    """Returns the body as JSON text, or None if it is empty. It must be an object within the size and depth limits."""
    body = event.get("body") or ""
    raw = base64.b64decode(body) if event.get("isBase64Encoded") else body.encode(errors="surrogatepass")
    if len(raw) > (limit := MAX_HISTORY_BYTES if event["rawPath"] == HISTORY_IMPORT else MAX_BODY_BYTES):
        raise HttpError(HTTPStatus(413), "too_large", f"a body is at most {limit} bytes")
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
        if depth(value) <= MAX_DEPTH:
            return json.dumps(value)
    raise RefusedError("too_deep", f"a body is nested at most {MAX_DEPTH} deep")


def depth(value: object) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(depth, value.values() if isinstance(value, dict) else value), default=0)
