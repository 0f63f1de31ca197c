"""The client for Expo's push service. It tells a request that was certainly refused from one that may have arrived."""

import ssl
from collections.abc import Callable, Sequence
from datetime import timedelta
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeVar

import requests
from exponent_server_sdk import PushClient
from pydantic.alias_generators import to_snake
from urllib3.exceptions import ConnectTimeoutError, NewConnectionError

from daybell.domain.errors import ConfigError, UnavailableError
from daybell.domain.sending.push_results import PushError, RequestError, RequestFailure

CONNECT_TIMEOUT_SECONDS = 3
RECEIPTS_PER_REQUEST = 1000
PROBE_TOKEN = "ExponentPushToken[daybell-probe-no-device]"

_T = TypeVar("_T")
_NEVER_CONNECTED = (NewConnectionError, ConnectTimeoutError, ssl.SSLCertVerificationError)
_ERRORS_BY_STATUS = {
    400: RequestError.INVALID,
    401: RequestError.CREDENTIALS,
    403: RequestError.CREDENTIALS,
    413: RequestError.INVALID,
    429: RequestError.THROTTLED,
}


class _Outgoing(NamedTuple):
    """Replaces the SDK's PushMessage, which lacks `collapseId` and `tag` and refuses ExpoPushToken[...]."""

    to: str
    payload: dict[str, Any]

    def get_payload(self) -> dict[str, Any]:
        return self.payload


class Expo:
    def __init__(self, url: str, access_token: Callable[[], str | None], *, timeout: float) -> None:
        self._url = url.rstrip("/")
        self._access_token = access_token
        self._timeout = timeout

    def send(self, payloads: Sequence[dict[str, Any]]) -> list[str | PushError] | RequestFailure:
        """Sends at most 100 pushes in one request. Returns each one's ticket id or error, in order."""
        outgoing = [_Outgoing(payload["to"], payload) for payload in payloads]
        return self._request(
            lambda client: [_push_error(t) or _ticket_id(t) for t in client.publish_multiple(outgoing)]
        )

    def receipts(self, tickets: Sequence[str]) -> dict[str, PushError | None] | RequestFailure:
        """Returns each ticket's error, or None for `ok`. A ticket that has no receipt yet is left out."""
        asked = [SimpleNamespace(id=ticket) for ticket in tickets]
        return self._request(
            lambda client: {r.id: _push_error(r) for r in client.check_receipts_multiple(asked)}
        )

    def _request(self, request: Callable[[PushClient], _T]) -> _T | RequestFailure:
        try:
            session = self._session()
        except (UnavailableError, ConfigError):
            return RequestFailure(RequestError.CREDENTIALS)
        responses: list[requests.Response] = []
        session.hooks["response"].append(lambda response, **_: responses.append(response))
        with session:
            try:
                return request(
                    PushClient(self._url, session=session, timeout=(CONNECT_TIMEOUT_SECONDS, self._timeout))
                )
            except Exception as error:  # on a malformed answer the SDK raises whatever its parsing runs into
                if responses:
                    return _failure_from(responses[0], getattr(error, "errors", None))
                return RequestFailure(
                    RequestError.UNREACHABLE if _never_connected(error) else RequestError.UNCONFIRMED
                )

    def _session(self) -> requests.Session:
        """Opens a new connection for each request.

        A reused connection that died while idle fails just like one that died mid-request, so its 100 pushes would
        end as unconfirmed. At six requests a second, the extra handshakes don't matter.
        """
        session = requests.Session()
        session.trust_env = False
        session.headers.update({"accept": "application/json", "content-type": "application/json"})
        if token := self._access_token():
            if not (token.isascii() and token.isprintable()):
                raise ConfigError("the Expo access token holds characters that no token has")
            session.headers["authorization"] = f"Bearer {token}"
        return session


def _push_error(answer: Any) -> PushError | None:
    if answer.status == "ok":
        return None
    name = answer.details.get("error") if isinstance(answer.details, dict) else None
    try:
        return PushError(to_snake(str(name)))
    except ValueError:
        return PushError.UNKNOWN_ERROR


def _ticket_id(ticket: Any) -> str:
    if not ticket.id or not isinstance(ticket.id, str):
        raise TypeError("an ok ticket has no id")
    return ticket.id


def _failure_from(response: requests.Response, errors: Any) -> RequestFailure:
    """Only a 4xx proves that nothing was accepted. Expo has delivered requests that it answered with a 504."""
    # guard: 5xx-is-unconfirmed
    if not 400 <= response.status_code < 500:
        return RequestFailure(RequestError.UNCONFIRMED)
    if projects := _projects(errors):
        return RequestFailure(RequestError.MIXED_PROJECTS, projects)
    seconds = response.headers.get("retry-after", "")
    retry_after = timedelta(seconds=min(int(seconds), 60)) if seconds.isdecimal() else None
    return RequestFailure(
        _ERRORS_BY_STATUS.get(response.status_code, RequestError.REFUSED), retry_after=retry_after
    )


def _projects(errors: Any) -> dict[str, list[str]]:
    match errors:
        case [{"code": "PUSH_TOO_MANY_EXPERIENCE_IDS", "details": dict(details)}, *_]:
            return {
                name: list(map(str, tokens)) for name, tokens in details.items() if isinstance(tokens, list)
            }
    return {}


def _never_connected(error: BaseException | None) -> bool:
    """Searches the wrapped errors, since `requests` raises ConnectionError whether or not anything was sent."""
    if error is None or isinstance(error, _NEVER_CONNECTED):
        return error is not None
    wrapped = [*error.args, getattr(error, "reason", None)]
    return any(_never_connected(inner) for inner in wrapped if isinstance(inner, BaseException))
