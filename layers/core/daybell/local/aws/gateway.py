"""Stands in for API Gateway: turns a request into the event that an HTTP API sends."""

import base64
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import parse_qs, unquote

if TYPE_CHECKING:
    from daybell.stages.invocation import Services

ADMIN_TOKEN = "dev-admin"
_USER_TOKEN_PREFIX = "dev:"
_SIGNATURE_VERSION_4 = "AWS4-HMAC-SHA256"


class ApiResponse(NamedTuple):
    status: int
    body: Any
    """The parsed JSON, or None if the response has no body."""


def http_event(
    method: str, target: str, headers: Mapping[str, str], body: bytes = b"", *, user_claim: str = "sub"
) -> dict[str, Any]:
    """Builds the Lambda event for a request.

    `target` is the path and query as they were sent. The path is percent-decoded here, as API Gateway does.
    """
    raw_path, _, query = target.partition("?")
    path = unquote(raw_path)
    headers = {name.lower(): value for name, value in headers.items()}
    http = {"method": method.upper(), "path": path, "protocol": "HTTP/1.1", "sourceIp": "127.0.0.1"}
    return {
        "version": "2.0",
        "rawPath": path,
        "rawQueryString": query,
        "queryStringParameters": {name: ",".join(values) for name, values in parse_qs(query).items()},
        "headers": headers,
        "requestContext": {"stage": "$default", "http": http} | _authorizer_context(headers, user_claim),
        "body": base64.b64encode(body).decode(),
        "isBase64Encoded": True,
    }


def call(
    services: "Services",
    method: str,
    target: str,
    body: Any = None,
    *,
    user: str | None = None,
    headers: Mapping[str, str] | None = None,
) -> ApiResponse:
    """Calls the API handler directly, without HTTP.

    The request comes from the backend or, if `user` is given, from that user's app. A body that isn't bytes is
    sent as JSON.
    """
    from daybell.local.aws.runtime import invoke  # Late, as the commands need only the names above.

    bearer = {"authorization": f"Bearer {_USER_TOKEN_PREFIX + user if user else ADMIN_TOKEN}"}
    raw = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
    event = http_event(
        method, target, bearer | dict(headers or {}), raw, user_claim=services.settings.user_claim
    )
    result = invoke("api", event, services)
    return ApiResponse(result["statusCode"], json.loads(result["body"]) if result["body"] else None)


def _authorizer_context(headers: Mapping[str, str], user_claim: str) -> dict[str, Any]:
    """Returns what API Gateway's authorizers would add for the caller, or nothing for an unknown one.

    No signature is verified.
    """
    scheme, _, token = headers.get("authorization", "").strip().partition(" ")
    if scheme == _SIGNATURE_VERSION_4 or (scheme.lower() == "bearer" and token == ADMIN_TOKEN):
        return {"authorizer": {"iam": {"userId": ADMIN_TOKEN}}}
    if scheme.lower() == "bearer" and token.startswith(_USER_TOKEN_PREFIX):
        claims = {user_claim: token.removeprefix(_USER_TOKEN_PREFIX), f"{user_claim}_verified": "true"}
        return {"authorizer": {"jwt": {"claims": claims}}}
    return {}
