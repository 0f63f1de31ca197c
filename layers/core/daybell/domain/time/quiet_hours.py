"""The part of each day in which a user wants no push."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Self

from pydantic import Field, model_validator

from daybell.domain.errors import RefusedError
from daybell.domain.record import Record
from daybell.domain.time.parsing import clock_time, minute_of, slot_at
from daybell.domain.time.schedule import DAY, EndSlot, Slot, due_slot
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
        return _is_between(self.from_, self.to, to_wall(instant, zone).time().isoformat("minutes"))

    def leave_out(self, slots: Iterable[str], ahead: timedelta) -> list[str]:
        """Returns the slots that are outside them, where their clock is this far ahead of the slots'."""
        start, end = (
            slot_at(minute_of(bound) - ahead // timedelta(minutes=1)) for bound in (self.from_, self.to)
        )
        return [slot for slot in slots if not _is_between(start, end, clock_time(slot))]

    def next_start(self, after: datetime, zone: str) -> datetime:
        return _next(self.from_, after, zone)

    def end(self, inside: datetime, zone: str) -> datetime:
        """When clocks go back, `to` can have passed once already. The hours then end at its second time."""
        until_to = (minute_of(self.to) - minute_of(f"{to_wall(inside, zone):%H:%M}")) % (24 * 60)
        by_the_minutes = inside.replace(second=0, microsecond=0) + timedelta(minutes=until_to)
        by_the_clock = _next(slot_at(minute_of(self.to)), inside, zone)
        ends = (
            each for each in (by_the_minutes, by_the_clock) if each > inside and not self.contain(each, zone)
        )
        return min(ends, default=by_the_clock)


def _next(slot: str, after: datetime, zone: str) -> datetime:
    today = to_wall(after, zone).date()
    instants = (due_slot(today + days * DAY, slot, zone).instant for days in range(3))
    return next(instant for instant in instants if instant > after)


def _is_between(start: str, end: str, wall: str) -> bool:
    return start <= wall < end if start < end else not end <= wall < start
