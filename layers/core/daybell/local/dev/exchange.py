"""Reads the body of a request under /dev, and builds the responses that `daybell dev` sends."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, NamedTuple, Self, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from daybell.api.problems import InvalidBodyError, problem_for
from daybell.api.request import validated_body
from daybell.local.aws.gateway import http_event
from daybell.local.http_server import Request

_Body = TypeVar("_Body", bound=BaseModel)


def parse_body(model: type[_Body], request: Request) -> _Body:
    """Refuses a body with the same problems as the API."""
    try:
        return model.model_validate(json.loads(validated_body(http_event(*request)) or "{}"))
    except ValidationError as error:
        raise InvalidBodyError(error) from None


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes = b""

    @classmethod
    def of_handler(cls, result: Mapping[str, Any]) -> Self:
        return cls(int(result["statusCode"]), result.get("headers") or {}, (result["body"] or "").encode())

    @classmethod
    def of_json(cls, value: object, status: int = HTTPStatus.OK) -> Self:
        body = json.dumps(value, default=to_jsonable_python).encode()
        return cls(status, {"Content-Type": "application/json"}, body)

    @classmethod
    def of_error(cls, error: Exception) -> Self:
        return cls.of_handler(problem_for(error))
