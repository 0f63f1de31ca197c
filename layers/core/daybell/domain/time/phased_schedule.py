"""A schedule that changes from one local date to the next, as a default's does.

Each date has the slots of exactly one schedule, so a change rings nobody twice and leaves nobody out.
"""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import takewhile
from typing import Self

from daybell.domain.record import LocalDate, Record
from daybell.domain.time.parsing import FIRST_DATE
from daybell.domain.time.schedule import Schedule


class Phase(Record):
    """A schedule that another replaces."""

    schedule: Schedule
    replaced_on: LocalDate


class PhasedSchedule(Schedule):
    """Its fields are those of the latest schedule, and it is shown and stored as that one."""

    starts_on: date
    earlier: tuple[Phase, ...]

    def slots_on(self, day: date) -> list[str]:
        if day < self.starts_on:
            return []
        earlier = self.earlier_on(day)
        return earlier.slots_on(day) if earlier else super().slots_on(day)

    def earlier_on(self, day: date) -> Schedule | None:
        """Returns the schedule of a date, unless that is the latest one."""
        return next((each.schedule for each in self.earlier if day < each.replaced_on), None)

    def dates_from(self, start: date) -> Iterator[date]:
        start = max(start, self.starts_on)
        for phase in self.earlier:
            yield from takewhile(phase.replaced_on.__gt__, phase.schedule.dates_from(start))
            start = max(start, phase.replaced_on)
        yield from super().dates_from(start)

    def in_zone(self, zone: str) -> Self:
        if all(each.schedule.until_zone in (None, zone) for each in self.earlier):
            return super().in_zone(zone)
        earlier = (each.model_copy(update={"schedule": each.schedule.in_zone(zone)}) for each in self.earlier)
        return super().in_zone(zone).model_copy(update={"earlier": tuple(earlier)})

    __hash__ = Schedule.__hash__


def phased(latest: Schedule, earlier: Sequence[Phase], starts_on: date | None, zone: str) -> Schedule:
    """Returns the schedule that a user in this zone has."""
    latest = latest.with_rule_end(zone, None)
    if not (earlier or starts_on):
        return latest
    own = (each.model_copy(update={"schedule": each.schedule.with_rule_end(zone, None)}) for each in earlier)
    return PhasedSchedule(**vars(latest), starts_on=starts_on or FIRST_DATE, earlier=tuple(own))
