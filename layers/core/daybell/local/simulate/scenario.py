"""Reads a scenario file: the period to simulate, and what API callers and phones do during it."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import unquote

from pydantic import Discriminator, Field, StrictBool, Tag, ValidationError, model_validator
from pydantic_core import from_json

from daybell.api.models.fields import Input, Moment, parsed_by
from daybell.domain.decoding import NotUnicodeError, decode
from daybell.domain.plain_words import in_plain_words, place_of
from daybell.domain.time.parsing import tidy
from daybell.settings import read_whole

LAST_MESSAGE = "{lastMessageId}"

_MAX_ERRORS_SHOWN = 10


class ScenarioError(Exception):
    """A scenario can't be read or played. The message gives the cause and the step, counted from 0."""


def _parse_method(text: str) -> str:
    return tidy(text).upper()


def _checked_path(path: str) -> str:
    if not path.startswith("/"):
        raise ValueError("must begin with a slash, as /v1/users/u1 does")
    if "{" in path.replace(LAST_MESSAGE, ""):
        raise ValueError(f"the only placeholder is {LAST_MESSAGE}")
    return path


class Request(Input):
    at: Moment
    method: Annotated[Literal["GET", "PUT", "POST", "PATCH", "DELETE"], parsed_by(_parse_method)]
    path: Annotated[str, parsed_by(_checked_path)]
    body: Any = None
    headers: dict[str, str] = Field(default_factory=dict)
    note: str | None = None

    @property
    def user_id(self) -> str | None:
        """The user that the request is about: the one in its path, or else the one in its `dev:` bearer token."""
        found = re.match(r"/v1/users/([^/?]+)", self.path)
        bearers = (
            value.partition("dev:")[2] for name, value in self.headers.items() if _is_authorization(name)
        )
        return unquote(found[1]) if found else next(bearers, "").strip() or None


class Uninstall(Input):
    """A step that removes the app from a phone. Daybell only finds out at the next push."""

    at: Moment
    uninstall: Annotated[str, parsed_by(str.strip)]
    """Either of the device's tokens."""
    note: str | None = None


class PhoneChange(Input):
    """A step that switches a phone's network or its alarms on or off. With neither, the phone only syncs."""

    at: Moment
    phone: Annotated[str, parsed_by(str.strip)]
    """Either of the device's tokens."""
    online: StrictBool | None = None
    alarms: StrictBool | None = None
    note: str | None = None


def _is_authorization(header: str) -> bool:
    return header.lower() == "authorization"


def _kind(step: object) -> str:
    return next(
        (name for name in ("uninstall", "phone") if isinstance(step, dict) and name in step), "request"
    )


Step = Annotated[
    Annotated[Request, Tag("request")]
    | Annotated[Uninstall, Tag("uninstall")]
    | Annotated[PhoneChange, Tag("phone")],
    Discriminator(_kind),
]


class Scenario(Input):
    description: str | None = None
    start: Moment
    end: Moment
    steps: tuple[Step, ...]

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.end < self.start:
            raise ValueError("end is before start")
        earliest, what = self.start, "start"
        for number, step in enumerate(self.steps):
            if step.at < earliest:
                raise ValueError(f"step {number}: at is before {what}; steps run in order")
            if step.at > self.end:
                raise ValueError(f"step {number}: at is after end, so it would never run")
            earliest, what = step.at, f"that of step {number}"
        return self


def read_scenario(path: Path) -> Scenario:
    try:
        return Scenario.model_validate(_read_json(path))
    except ValidationError as error:
        raise ScenarioError("\n".join(map(_describe_error, error.errors()[:_MAX_ERRORS_SHOWN]))) from None


def _read_json(path: Path) -> object:
    try:
        return from_json(decode(read_whole(path)), allow_inf_nan=False)
    except OSError as error:
        raise ScenarioError(error.strerror) from None
    except NotUnicodeError as error:
        raise ScenarioError(str(error)) from None
    except ValueError as error:
        cause = "it is nested too deep" if "recursion limit" in str(error) else f"it isn't JSON: {error}"
        raise ScenarioError(cause) from None


def _describe_error(error: Mapping[str, Any]) -> str:
    match place_of(error):
        case ("steps", number, _, *fields):
            place = [f"step {number}", *fields]
        case fields:
            place = list(fields)
    return ": ".join([*place, in_plain_words(error)])
