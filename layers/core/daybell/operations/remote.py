"""Calls a deployment's API and parses its answers, for the operations that run on the operator's machine."""

from typing import Any, Protocol, TypeVar
from urllib.parse import quote, urlencode

from pydantic import ValidationError

from daybell.domain.plain_words import summarize
from daybell.domain.record import Record

_R = TypeVar("_R", bound=Record)

_GATEWAY_HINTS = {
    403: "; check that your AWS credentials are current, and have the deployment's operator policy",
    404: "; is the URL the deployment's ApiUrl, with no path after it?",
}


class Remote(Protocol):
    """An HTTP client for one deployment. The command line provides it."""

    def call(self, method: str, target: str, body: Any = None) -> tuple[int, Any]:
        """Returns the status and the parsed body. Raises UnavailableError if there is no answer in JSON."""


class ApiError(Exception):
    """The API answered with an error, or with a body that this version can't parse."""

    def __init__(self, message: str, problem_status: int | None = None) -> None:
        super().__init__(message)
        self.problem_status = problem_status
        """The HTTP status, if Daybell itself refused the request. None if, say, API Gateway did."""


def get(remote: Remote, model: type[_R], path: str, **query: object) -> _R:
    """Sends a GET and parses the answer as `model`. Query parameters that are None are left out."""
    return parse(model, successful_body(*remote.call("GET", _target(path, query))))


def post(remote: Remote, model: type[_R], path: str, body: Any, **query: object) -> _R:
    return parse(model, successful_body(*remote.call("POST", _target(path, query), body)))


def parse(model: type[_R], body: object) -> _R:
    try:
        return model.model_validate(body)
    except ValidationError as error:
        cause = f"the answer isn't what this version of Daybell expects ({summarize(error)})"
        raise ApiError(cause) from None


def successful_body(status: int, body: Any) -> Any:
    if status < 300:
        return body
    fields = body if isinstance(body, dict) else {}
    if "detail" in fields:  # only Daybell's own errors have this field
        raise ApiError(f"{fields['detail']} (HTTP {status})", status)
    refusal = f"{fields.get('message') or 'no reason given'} (HTTP {status})"
    raise ApiError(refusal + _GATEWAY_HINTS.get(status, ""))


def _target(path: str, query: dict[str, object]) -> str:
    given = urlencode({name: value for name, value in query.items() if value is not None}, quote_via=quote)
    return f"{path}?{given}" if given else path
