"""The base of everything that is stored or sent: frozen, camelCase outside, and never a naive datetime."""

from datetime import date
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, ConfigDict, PlainSerializer
from pydantic.alias_generators import to_camel

Instant = AwareDatetime
LocalDate = Annotated[
    date, PlainSerializer(date.isoformat, return_type=str)
]  # BSON has no date without a time


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        hide_input_in_errors=True,  # the input may be a reminder's text, and errors reach logs
        defer_build=True,  # a function pays at cold start only for the records that it uses
    )
