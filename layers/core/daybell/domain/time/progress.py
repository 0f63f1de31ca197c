"""What a schedule has to remember of the doses that were due. It is stored with the schedule, and never shown."""

from collections.abc import Iterable
from datetime import date
from typing import Annotated

from pydantic import Field, NaiveDatetime, PlainSerializer, StringConstraints

from daybell.domain.record import Record

_Name = Annotated[str, StringConstraints(pattern=r"^[0-9]{4}(-[0-9]{2}){2}/[0-3][0-9]:[0-5][0-9]$")]
"""A date and a slot, such as `2027-01-15/08:00`. Names sort by time, and no flight changes them."""


class Course(Record):
    """Which of a schedule's slots are among its `count` doses: those from `first` to `last`."""

    first: _Name
    last: _Name
    left_out: tuple[_Name, ...] = ()
    """Recent slots between them that an edit added, and that aren't doses."""
    owed: int = 0
    """How many doses have no slot, as the schedule ends first. Below 0 if `count` was cut to less than were due."""

    @property
    def dates(self) -> tuple[date, date]:
        return date.fromisoformat(self.first[:10]), date.fromisoformat(self.last[:10])

    def among(self, day: date, slots: Iterable[str]) -> list[str]:
        named = ((f"{day}/{slot}", slot) for slot in slots)
        return [slot for name, slot in named if self.first <= name <= self.last and name not in self.left_out]


class Leg(Record):
    """Evenly spaced doses of an interval, until the next leg begins."""

    number: int = Field(ge=0)
    """Of its first dose. The interval's first has 0."""
    start: Annotated[NaiveDatetime, PlainSerializer(lambda wall: wall.isoformat(), return_type=str)]
    step_minutes: int = Field(ge=15)
    late_by_seconds: int | None = Field(None, ge=0, le=366 * 24 * 3600)
    """For a dose that was overdue and rang at once, while the next kept its time."""


class Retiming(Record):
    """The latest legs of an interval with `fromLastDone`. Each Done that re-times it begins one."""

    legs: tuple[Leg, ...] = Field(min_length=1)
