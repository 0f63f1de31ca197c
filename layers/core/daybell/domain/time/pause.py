"""A stretch of local dates on which a reminder, or a user, gets no push."""

import operator
from collections.abc import Iterable
from datetime import date, datetime
from typing import Self, TypeVar

from pydantic import Field, model_validator

from daybell.domain.errors import RefusedError
from daybell.domain.record import Instant, LocalDate, Record
from daybell.domain.time.zones import Zone, to_wall

MAX_PAUSES = 10
MAX_BACKDATED_PAUSES = 1000
"""For each user. Beyond that the oldest is forgotten."""


class Pause(Record):
    """Local dates, both included. Without `from` it has already begun, and without `until` it has no end."""

    from_: LocalDate | None = Field(None, alias="from")
    until: LocalDate | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.from_ and self.has_ended(self.from_):
            raise RefusedError("invalid_pause", "until is before from", "/until")
        return self

    def covers(self, day: date) -> bool:
        return (self.from_ or day) <= day <= (self.until or day)

    def has_ended(self, today: date) -> bool:
        return bool(self.until and self.until < today)


class UserPause(Pause):
    """A pause of all of a user's reminders. It spares urgent categories, unless it has `includeUrgent`."""

    include_urgent: bool = Field(False, exclude_if=operator.not_)


class BackdatedPause(UserPause):
    """The part of a pause that was past when it was written. It silences that history, also after its removal."""

    label: str | None = None
    """None for a user's."""
    written_at: Instant
    zone: Zone
    """The one that its dates were in then."""


_P = TypeVar("_P", bound=Pause)


def as_tuple(pause: _P | tuple[_P, ...] | None) -> tuple[_P, ...]:
    """The field `pause` is kept as it was given: one, or a list."""
    return () if pause is None else pause if isinstance(pause, tuple) else (pause,)


def with_backdated(
    known: tuple[BackdatedPause, ...] | None,
    new: Iterable[Pause],
    label: str | None,
    zone: str,
    now: datetime,
) -> tuple[BackdatedPause, ...] | None:
    """Adds those of the new pauses that begin today or earlier, in place of any that they contain."""
    today = to_wall(now, zone).date()
    for pause in new:
        if pause.from_ and pause.from_ <= today:
            until = min(today, pause.until or today)
            added = BackdatedPause(**vars(pause) | {"until": until}, label=label, written_at=now, zone=zone)
            known = (*(each for each in known or () if not _contains(added, each)), added)
    return known and known[-MAX_BACKDATED_PAUSES:]


def _contains(later: BackdatedPause, earlier: BackdatedPause) -> bool:
    is_as_wide = later.label == earlier.label and later.include_urgent >= earlier.include_urgent
    return is_as_wide and all(day and later.covers(day) for day in (earlier.from_, earlier.until))
