"""A stretch of local dates on which a reminder, or a user, gets no push."""

from datetime import date
from typing import Self

from pydantic import Field, model_validator

from daybell.domain.errors import RefusedError
from daybell.domain.record import LocalDate, Record


class Pause(Record):
    """Local dates, both included. Without `from` it has already begun."""

    from_: LocalDate | None = Field(None, alias="from")
    until: LocalDate

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.from_ and self.until < self.from_:
            raise RefusedError("invalid_pause", "until is before from", "/until")
        return self

    def covers(self, day: date) -> bool:
        return (self.from_ or day) <= day <= self.until
