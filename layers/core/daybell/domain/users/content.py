"""What every kind of push has: a reminder's, a notification, a test, and an alert to a caregiver."""

import json
from datetime import timedelta
from typing import Annotated, Any

from pydantic import AfterValidator

from daybell.domain.record import Record

DEFAULT_LATE_LIMIT_MINUTES = 60
MAX_LATE_LIMIT_MINUTES = 720
FURTHEST_AHEAD = timedelta(days=366)
"""For a notification and a broadcast."""

_MINUTE = timedelta(minutes=1)


def _check_is_an_object(text: str) -> str:
    if text and not isinstance(json.loads(text), dict):
        raise ValueError("must be a JSON object")
    return text


_JsonObject = Annotated[str, AfterValidator(_check_is_an_object)]
"""Stored as text, so that MongoDB never takes one of the user's keys for a path or an operator."""


class Content(Record):
    """What a push says, and how long it is worth sending."""

    category: str
    title: str | None = None
    body: str | None = None
    template: str | None = None
    url: str | None = None
    data: _JsonObject | None = None
    late_limit_minutes: int = DEFAULT_LATE_LIMIT_MINUTES
    ignore_quiet_hours: bool = False
    vars: _JsonObject | None = None
    """The values for its template."""

    @property
    def parsed_data(self) -> dict[str, Any] | None:
        return json.loads(self.data) if self.data else None

    @property
    def variables(self) -> dict[str, str | int | float]:
        return json.loads(self.vars) if self.vars else {}

    @property
    def late_limit(self) -> timedelta:
        return self.late_limit_minutes * _MINUTE
