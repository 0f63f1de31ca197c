"""The response that `daybell dev` sends, and the ways to build one."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, NamedTuple, Self

from pydantic_core import to_jsonable_python

from daybell.api.problems import problem_for


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes = b""

    @classmethod
    def of_handler(cls, result: Mapping[str, Any]) -> Self:
        return cls(int(result["statusCode"]), result.get("headers") or {}, (result["body"] or "").encode())

    @classmethod
    def of_json(cls, value: object) -> Self:
        body = json.dumps(value, default=to_jsonable_python).encode()
        return cls(HTTPStatus.OK, {"Content-Type": "application/json"}, body)

    @classmethod
    def of_error(cls, error: Exception) -> Self:
        return cls.of_handler(problem_for(error))
