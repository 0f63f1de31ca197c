"""The arithmetic of Expo's rate limit.

Expo doesn't say how it measures a second, so this keeps to the strictest reading: no sliding second
holds more than the limit. Requests leave on ticks, a little more than 1/n of a second apart, and a tick
carries at most 1/n of the limit.
"""

import math
from datetime import datetime, timedelta
from typing import NamedTuple

from daybell.domain.messages.frame import GROUP_SIZE
from daybell.domain.record import Instant, Record

_LONGEST_LEAD = timedelta(milliseconds=200)

_SECOND_MS = 1020
"""A second, and the 2% by which one request may arrive later than planned without crowding the next."""


class Permit(NamedTuple):
    at: datetime
    size: int
    probe: bool = False
    """The one message that finds out whether an outage is over."""


class Tick(Record):
    """A lane's latest tick. Its requests leave from `opens` to `closes`."""

    opens: Instant
    closes: Instant
    used: int


class Lane(NamedTuple):
    name: str
    interval: timedelta
    permits: int
    """On each tick."""

    @property
    def lead(self) -> timedelta:
        """How long before its tick a request is got ready, so that database work doesn't delay it."""
        return min(self.interval, _LONGEST_LEAD)

    def book(self, last: Tick | None, wanted: int, now: datetime) -> tuple[Tick, Permit]:
        """Grants what is left of the latest tick, or opens the next. An idle lane opens at once."""
        if last is None or last.closes + self.interval <= now:
            tick = Tick(opens=now, closes=now + self.lead, used=0)
        elif now <= last.closes and last.used < self.permits:
            tick = last
        else:
            tick = Tick(opens=last.closes + self.interval, closes=last.closes + self.interval, used=0)
        size = min(wanted, self.permits - tick.used)
        return tick.model_copy(update={"used": tick.used + size}), Permit(max(now, tick.opens), size)


def lane(name: str, per_second: int) -> Lane:
    """Ticks of a full request, or one tick more and smaller ones: whichever carries more in a second."""
    full = max(per_second // GROUP_SIZE, 1)
    ticks = max(full, full + 1, key=lambda ticks: ticks * min(per_second // ticks, GROUP_SIZE))
    interval = timedelta(milliseconds=math.ceil(_SECOND_MS / ticks))
    return Lane(name, interval, min(per_second // ticks, GROUP_SIZE))
