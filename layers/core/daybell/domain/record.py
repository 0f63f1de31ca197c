"""The base class of every model that is stored or sent."""

from datetime import date
from functools import cache
from typing import Annotated, Any, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, PlainSerializer, Strict
from pydantic.alias_generators import to_camel

Instant = AwareDatetime
StoredInstant = Annotated[AwareDatetime, Strict()]
"""For an instant that guards an update. Stored as text it would never match the guard, so text is unreadable."""
LocalDate = Annotated[date, PlainSerializer(date.isoformat, return_type=str)]
"""Stored as text, because BSON has no date without a time."""


class Record(BaseModel):
    # Immutable, with snake_case names in Python and camelCase names in JSON and MongoDB.
    model_config = ConfigDict(
        frozen=True,
        alias_generator=cache(to_camel),
        validate_by_name=True,
        serialize_by_alias=True,
        hide_input_in_errors=True,  # the input may be a reminder's text, and errors reach logs
        defer_build=True,  # a cold start builds validators only for the models that its function uses
    )

    def changed(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)
