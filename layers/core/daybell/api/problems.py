"""Turns any error into an HTTP response with an RFC 9457 problem document."""

import math
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from aws_lambda_powertools.event_handler.openapi.exceptions import RequestValidationError
from pydantic import Field, ValidationError

from daybell.domain.errors import (
    AlreadyExistsError,
    ConflictError,
    CorruptError,
    ForbiddenError,
    LimitReachedError,
    NotFoundError,
    OutdatedSequenceError,
    RefusedError,
    StaleError,
    UnavailableError,
    WrongFormatError,
    json_pointer,
)
from daybell.domain.plain_words import IN_A_KEY, in_plain_words
from daybell.domain.record import Record
from daybell.telemetry import log_crash, logger

CONTENT_TYPE = "application/problem+json"

_MAX_ERRORS = 20
_RETRY_UNAVAILABLE_SECONDS = 2


class Cause(Record):
    pointer: str = Field(description="A JSON Pointer into the body, or to the name of a parameter.")
    code: str
    detail: str


class Problem(Record):
    type: str
    title: str
    status: int
    detail: str
    errors: list[Cause]
    sequence: int | None = Field(
        None, exclude_if=lambda value: value is None, description="With `outdated_sequence`: the stored one."
    )


class HttpError(Exception):
    """An error that has its own HTTP status, such as a missing credential or an oversized body."""

    def __init__(self, status: HTTPStatus, code: str, detail: str) -> None:
        super().__init__(detail)
        self.status = status
        self.code = code


class InvalidBodyError(Exception):
    """The body that results from a patch isn't valid."""

    def __init__(self, error: ValidationError) -> None:
        self.causes = causes(error.errors())


def problem_for(error: Exception) -> dict[str, Any]:
    match error:
        case RequestValidationError():
            return _problem(HTTPStatus.UNPROCESSABLE_ENTITY, causes(error.errors(), skip=1))
        case InvalidBodyError():
            return _problem(HTTPStatus.UNPROCESSABLE_ENTITY, error.causes)
        case RefusedError():
            cause = Cause(pointer=error.pointer, code=error.code, detail=str(error))
            return _problem(HTTPStatus.UNPROCESSABLE_ENTITY, [cause])
        case LimitReachedError():
            cause = Cause(pointer="", code=error.code, detail=str(error))
            return _problem(HTTPStatus.TOO_MANY_REQUESTS, [cause], math.ceil(error.wait.total_seconds()))
        case OutdatedSequenceError():
            cause = Cause(pointer="/sequence", code="outdated_sequence", detail=str(error))
            return _problem(HTTPStatus.CONFLICT, [cause], sequence=error.sequence)
    status, code, detail = _status_code_and_detail(error)
    retry_after = _RETRY_UNAVAILABLE_SECONDS if status == HTTPStatus.SERVICE_UNAVAILABLE else None
    return _problem(status, [Cause(pointer="", code=code, detail=detail)], retry_after)


def causes(errors: Sequence[Mapping[str, Any]], skip: int = 0) -> list[Cause]:
    """Converts pydantic's errors, dropping the first `skip` steps of each one's location.

    Powertools starts each location with `body`, `path` or `query`, so its errors need `skip=1`.
    """
    return [_cause(error, json_pointer(*error["loc"][skip:])) for error in errors[:_MAX_ERRORS]]


def _cause(error: Mapping[str, Any], pointer: str) -> Cause:
    detail = in_plain_words(error)
    if isinstance(refusal := error.get("ctx", {}).get("error"), RefusedError):
        return Cause(pointer=pointer + refusal.pointer, code=refusal.code, detail=detail)
    return Cause(pointer=pointer, code=error["type"], detail=detail)


def _status_code_and_detail(error: Exception) -> tuple[HTTPStatus, str, str]:
    match error:
        case HttpError():
            return error.status, error.code, str(error)
        case ForbiddenError():
            return HTTPStatus.FORBIDDEN, error.code, str(error)
        case NotFoundError():
            return HTTPStatus.NOT_FOUND, "not_found", str(error)
        case AlreadyExistsError():
            return HTTPStatus.PRECONDITION_FAILED, "already_exists", str(error)
        case ConflictError():
            return HTTPStatus.CONFLICT, error.code, str(error)
        case StaleError():
            return HTTPStatus.PRECONDITION_FAILED, "stale", str(error)
        case WrongFormatError():
            return HTTPStatus.SERVICE_UNAVAILABLE, "unavailable", str(error)
        case UnavailableError():
            logger.warning("a request failed", cause=str(error))
            return (
                HTTPStatus.SERVICE_UNAVAILABLE,
                "unavailable",
                "the database didn't answer; repeat the request",
            )
        case CorruptError():
            log_crash(error)
            return HTTPStatus.INTERNAL_SERVER_ERROR, "corrupt", str(error)
    log_crash(error)
    return (
        HTTPStatus.INTERNAL_SERVER_ERROR,
        "unexpected",
        "an unexpected error; the function's log says where",
    )


def _problem(
    status: HTTPStatus, errors: list[Cause], retry_after: int | None = None, *, sequence: int | None = None
) -> dict[str, Any]:
    detail = "; ".join(map(_with_its_place, errors))
    problem = Problem(
        type="about:blank",
        title=status.phrase,
        status=status,
        detail=detail,
        errors=errors,
        sequence=sequence,
    )
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    headers["Content-Type"] = CONTENT_TYPE
    return {"statusCode": status.value, "headers": headers, "body": problem.model_dump_json()}


def _with_its_place(cause: Cause) -> str:
    place = cause.pointer.removesuffix(json_pointer(IN_A_KEY))
    return f"{place}: {cause.detail}" if place else cause.detail
