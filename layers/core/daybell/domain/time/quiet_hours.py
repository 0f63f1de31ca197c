"""The part of each day in which a user wants no push."""

from datetime import datetime
from typing import Self

from pydantic import Field, model_validator

from daybell.domain.errors import RefusedError
from daybell.domain.record import Record
from daybell.domain.time.schedule import DAY, EndSlot, Slot, ringing
from daybell.domain.time.zones import to_wall


class QuietHours(Record):
    """From `from`, up to but not including `to`. May cross midnight."""

    from_: Slot = Field(alias="from")
    to: EndSlot

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.from_ == self.to:
            raise RefusedError("ambiguous_time", "equal from and to could mean never or always")
        return self

    def contain(self, instant: datetime, zone: str) -> bool:
        return self.contain_wall(to_wall(instant, zone))

    def contain_wall(self, shown: datetime) -> bool:
        wall = shown.time().isoformat("minutes")
        return self.from_ <= wall < self.to if self.from_ < self.to else not self.to <= wall < self.from_

    def next_start(self, after: datetime, zone: str) -> datetime:
        today = to_wall(after, zone).date()
        starts = (ringing(today + days * DAY, self.from_, zone).instant for days in range(3))
        return next(start for start in starts if start > after)
