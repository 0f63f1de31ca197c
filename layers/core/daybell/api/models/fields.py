"""The field types of request bodies. Most accept several spellings and give one: "9:05 PM" becomes "21:05"."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from daybell.domain.errors import RefusedError, json_pointer
from daybell.domain.record import Record
from daybell.domain.sending.notification import MAX_TOKEN_LENGTH
from daybell.domain.time import parsing
from daybell.domain.time.zones import parse_zone

ONLY_KNOWN_FIELDS = ConfigDict(extra="forbid", validate_by_name=False)

_T = TypeVar("_T")
_TOKEN = re.compile(r"Expo(nent)?PushToken\[[!-Z^-~]+\]|[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")


class Input(Record):
    """The base of request bodies. Unknown fields are refused.

    Those in READ_ONLY are dropped instead, so that a client can send back what a GET returned.
    """

    model_config = ONLY_KNOWN_FIELDS

    READ_ONLY: ClassVar[frozenset[str]] = frozenset()

    @model_validator(mode="before")
    @classmethod
    def _without_read_only(cls, body: Any) -> Any:
        if isinstance(body, dict):
            return {name: value for name, value in body.items() if name not in cls.READ_ONLY}
        return body


def _plain_values(values: Any) -> Any:
    for name, value in values.items() if isinstance(values, dict) else ():
        if isinstance(value, bool | dict | list):
            raise RefusedError("invalid_variable", "a variable is a string or a number", json_pointer(name))
    return values


def parsed_by(parse: Callable[[str], object]) -> BeforeValidator:
    """Returns a validator that requires a string and passes it to `parse`."""

    def validate(value: object) -> object:
        if not isinstance(value, str):
            raise RefusedError("string_type", "must be a string")
        return parse(value)

    return BeforeValidator(validate)


def _none_if_invalid(parse: Callable[[str], _T]) -> AfterValidator:
    """Returns a validator that gives None for a value it can't parse.

    So a phone that reports its zone as "Etc/Unknown" still gets its token registered.
    """

    def validate(text: str | None) -> _T | None:
        with suppress(RefusedError):
            return parse(text) if text else None
        return None

    return AfterValidator(validate)


def _parse_token(text: str) -> str:
    token = text.strip()
    if len(token) > MAX_TOKEN_LENGTH or not _TOKEN.fullmatch(token):
        detail = "not an Expo push token such as ExponentPushToken[...]; one of APNs or FCM goes in `native`"
        raise RefusedError("invalid_token", detail)
    return token


def parse_instant(text: str) -> datetime:
    """Parses an instant with an offset, and returns it in UTC, cut to the milliseconds that MongoDB stores."""
    with suppress(ValueError):
        instant = datetime.fromisoformat(text.strip().upper())
        if instant.tzinfo and instant.year in parsing.YEARS:
            return instant.astimezone(UTC).replace(microsecond=instant.microsecond // 1000 * 1000)
    raise RefusedError("invalid_instant", "write an instant with its offset, such as 2027-01-15T09:00:00Z")


def _parse_word(text: str) -> str:
    return parsing.tidy(text).lower()


Whole = Annotated[int, Field(strict=True)]
Word = parsed_by(_parse_word)
"""Trims a string and lowercases it."""

Variables = Annotated[dict[str, str | int | float | None], BeforeValidator(_plain_values)]
Token = Annotated[str, parsed_by(_parse_token), Field(examples=["ExponentPushToken[xxxxxxxxxxxxxxxxxxxxxx]"])]
Moment = Annotated[datetime, parsed_by(parse_instant)]
Date = Annotated[date, parsed_by(parsing.parse_date)]
Time = Annotated[str, parsed_by(parsing.parse_time), Field(examples=["08:00"])]
EndTime = Annotated[str, parsed_by(parsing.parse_end_time), Field(examples=["20:00"])]
AnySlot = Annotated[str, parsed_by(parsing.parse_slot), Field(examples=["08:00"])]
Wall = Annotated[str, parsed_by(parsing.parse_wall), Field(examples=["2027-03-01T09:00"])]
"""A local date and time, without a zone."""
Weekday = Annotated[str, parsed_by(parsing.parse_weekday), Field(examples=["mon"])]
Zone = Annotated[str, parsed_by(parse_zone), Field(examples=["Europe/Madrid"])]
Locale = Annotated[str, parsed_by(parsing.parse_locale), Field(examples=["es-MX"])]
ReportedZone = Annotated[str | None, _none_if_invalid(parse_zone)]
ReportedLocale = Annotated[str | None, _none_if_invalid(parsing.parse_locale)]
