"""Reads Expo's errors. Above all, it tells a request that was certainly refused from one that may have arrived."""

import re
from http import HTTPStatus
from typing import Any

import requests
from pydantic.alias_generators import to_snake
from urllib3.exceptions import ConnectTimeoutError, NewConnectionError

from daybell.adapters.push.provider import read_retry_after
from daybell.domain.occurrences.reasons import PushError, RequestError
from daybell.domain.sending.provider_replies import Failure, NotSent, Unknown

_ERRORS_BY_STATUS = {
    401: RequestError.CREDENTIALS,
    403: RequestError.CREDENTIALS,
    429: RequestError.THROTTLED,
}
_LONGEST_RETRY_AFTER_SECONDS = 60

_NEVER_FORWARDED = re.compile(
    rb"no healthy upstream\s*$"
    rb"|upstream connect error or disconnect/reset before headers\. reset reason: "
    rb"((local |remote )?connection failure|connection timeout|overflow)"
)
"""What Envoy, the proxy in front of Expo, says of a request that it never passed on.

Its replies that say "retried and the latest reset reason" don't match: an earlier try may have got through.
"""


def push_error(answer: Any) -> PushError | None:
    """Returns the error of a ticket or a receipt, or None if it is `ok`."""
    if answer.status == "ok":
        return None
    name = answer.details.get("error") if isinstance(answer.details, dict) else None
    try:
        return PushError(to_snake(str(name)))
    except ValueError:
        return PushError.UNKNOWN_ERROR


def failure_of(error: Exception, response: requests.Response | None) -> Failure:
    """Classifies a failed request. `error` is what the SDK raised, and `response` the reply if there was one."""
    if response is None:
        return NotSent(RequestError.UNREACHABLE) if never_connected(error) else Unknown()
    status = response.status_code
    if status == HTTPStatus.SERVICE_UNAVAILABLE and _was_never_forwarded(response, error):
        return NotSent(RequestError.UNREACHABLE)
    # Expo has delivered requests that it answered with a 504.
    # guard: 5xx-is-unconfirmed
    if not 400 <= response.status_code < 500:
        return Unknown()
    if projects_named_in(error):
        return NotSent(RequestError.MIXED_PROJECTS)
    match getattr(error, "errors", None):
        case [{"code": "VALIDATION_ERROR"}, *_] if status == HTTPStatus.BAD_REQUEST:
            return NotSent(RequestError.INVALID)  # A gateway's 400 says nothing about the pushes.
    wait = read_retry_after(response.headers, _LONGEST_RETRY_AFTER_SECONDS)
    return NotSent(_ERRORS_BY_STATUS.get(status, RequestError.REFUSED), wait)


def projects_named_in(error: Exception) -> dict[str, list[str]]:
    """If Expo refused a request for mixing projects, returns its tokens by project."""
    match getattr(error, "errors", None):
        case [{"code": "PUSH_TOO_MANY_EXPERIENCE_IDS", "details": dict(details)}, *_]:
            return {
                name: list(map(str, tokens)) for name, tokens in details.items() if isinstance(tokens, list)
            }
    return {}


def _was_never_forwarded(response: requests.Response, error: Exception) -> bool:
    """The SDK raises HTTPError once it has read a whole body that isn't JSON. After other errors there may be none."""
    return isinstance(error, requests.HTTPError) and bool(_NEVER_FORWARDED.match(response.content))


def never_connected(error: BaseException) -> bool:
    """Searches the wrapped errors, since `requests` raises ConnectionError whether or not anything was sent."""
    wrapped = [*error.args, getattr(error, "reason", None)]
    return isinstance(error, NewConnectionError | ConnectTimeoutError) or any(
        never_connected(inner) for inner in wrapped if isinstance(inner, BaseException)
    )
