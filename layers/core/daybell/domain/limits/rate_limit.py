"""The arithmetic of a provider's rate limit.

Expo doesn't say how it measures a second, so we keep every sliding second within the limit. To do that, time
is divided into ticks, and each tick has a share of the limit. At 594 pushes a second (600, less 6 reserved)
there is a tick every 169 ms, with room for 99 pushes. A consumer books room on a tick, and sends when it comes.
"""

import math
from datetime import datetime, timedelta
from typing import NamedTuple, Self

from pydantic import Field

from daybell.domain.messages.frame import GROUP_SIZE
from daybell.domain.messages.priority import Priority, Rank
from daybell.domain.record import Record, StoredInstant

_LONGEST_LEAD = timedelta(milliseconds=200)

PAUSE_AFTER_THROTTLING = timedelta(milliseconds=500)

_THROTTLING_REMEMBERED_FOR = timedelta(seconds=10)

MARGIN = timedelta(milliseconds=14)
"""Added to each second, so that a request that arrives slightly late doesn't push a second over the limit."""


class NextInLine(Record):
    """Keeps a lane for the consumer whose pushes go first. That consumer renews it each time that it books."""

    holder: str
    rank: Rank
    expires_at: StoredInstant
    until: StoredInstant

    @classmethod
    def of(cls, holder: str, priority: Priority, until: datetime) -> Self:
        return cls(holder=holder, rank=priority.rank, expires_at=priority.expires_at, until=until)

    def is_ahead_of(self, holder: str, priority: Priority, now: datetime) -> bool:
        return now < self.until and holder != self.holder and Priority(self.rank, self.expires_at) < priority


class Tick(Record):
    """The latest tick that has been booked. Its requests leave between `opens` and `closes`.

    The two are equal, except for the first tick after a lull. That opens at once, and stays open for `Lane.lead`
    so that small groups can share it. A full group leaves no room, so it closes the tick at once.
    """

    opens: StoredInstant
    closes: StoredInstant
    used: int
    number: int = 0
    next_in_line: NextInLine | None = Field(None, alias="rightOfWay")
    throttled_at: StoredInstant | None = None
    """When the lane's last 429 came."""


class Permit(NamedTuple):
    """Permission to send up to `size` pushes at an instant."""

    at: datetime
    size: int
    tick: Tick | None = None
    """Only on Expo's shared lane."""


class Lane(NamedTuple):
    """A part of the rate limit with its own ticks. One lane is shared, and one is reserved for urgent pushes."""

    name: str
    interval: timedelta
    pushes_per_tick: int

    @property
    def lead(self) -> timedelta:
        """How long before its tick a consumer starts to claim, so that the database doesn't delay the request."""
        return min(self.interval, _LONGEST_LEAD)

    @property
    def per_second(self) -> float:
        return self.pushes_per_tick / self.interval.total_seconds()

    def book(self, last: Tick | None, wanted: int, now: datetime) -> tuple[Tick, Permit]:
        """Books room for up to `wanted` pushes. Returns the tick to store, and the permit.

        It uses what is left of the latest tick, or else the next one. On an idle lane the permit is for now.
        """
        number, throttled_at = (last.number + 1, last.throttled_at) if last else (0, None)
        if last is None or last.closes + self.interval <= now:
            tick = Tick(
                opens=now, closes=now + self.lead if wanted < GROUP_SIZE else now, used=0, number=number
            )
        elif now <= last.closes and last.used < self.pushes_per_tick:
            tick = last
        else:
            at = last.closes + self.interval
            tick = Tick(opens=at, closes=at, used=0, number=number)
        size = min(wanted, self.pushes_per_tick - tick.used)
        booked = tick.model_copy(update={"used": tick.used + size, "throttled_at": throttled_at})
        return booked, Permit(max(now, tick.opens), size, tick)

    def after_late_request(self, last: Tick, missed: Tick, now: datetime) -> Tick:
        """Returns the latest tick, moved so that the next ones keep their distance from a request that leaves now."""
        since = (last.number - missed.number) * self.interval
        if not timedelta() <= since < timedelta(seconds=1) or now + since <= last.closes:
            return last
        closes = min(now + since, last.closes + (now - missed.closes))
        return last.model_copy(update={"closes": closes, "used": self.pushes_per_tick})

    def after_throttling(self, last: Tick | None, pause: timedelta | None, now: datetime) -> Tick:
        """Returns the tick to store after a 429: a full one at the end of the pause. Each further 429 adds one.

        A lone 429 on a lane that is booked ahead is only noted, unless Expo has asked for a pause. It comes of one
        request that arrived late, and the refusal has made room for the next ones.
        """
        is_repeated = last and last.throttled_at and now - last.throttled_at < _THROTTLING_REMEMBERED_FOR
        if last and last.opens > now and not (pause or is_repeated):
            return last.model_copy(update={"throttled_at": now})
        until = now + (pause or PAUSE_AFTER_THROTTLING)
        end = max(until, last.closes + self.interval) if last else until
        return Tick(opens=end, closes=end, used=self.pushes_per_tick, throttled_at=now)


class RateLimit(NamedTuple):
    shared: Lane
    reserved: Lane | None

    @property
    def per_second(self) -> float:
        """Leaves out the reserved permits, because only small groups of urgent pushes use them."""
        return self.shared.per_second


class Pace(NamedTuple):
    """A direct provider's rate limit. FCM counts by the minute and APNs states no limit, so it needs no ticks.

    Each booking moves the instant from which the provider is free, by the time that its pushes take at this rate.
    """

    name: str
    per_second: int

    @property
    def largest_permit(self) -> int:
        return min(GROUP_SIZE, self.per_second)

    @property
    def lead(self) -> timedelta:
        """As for a lane."""
        return min(self.time_for(self.largest_permit), _LONGEST_LEAD)

    def time_for(self, pushes: int) -> timedelta:
        return timedelta(seconds=pushes / self.per_second)


def rate_limit(per_second: int, reserved: int) -> RateLimit:
    return RateLimit(lane("shared", per_second - reserved), lane("reserved", reserved) if reserved else None)


def lane(name: str, per_second: int) -> Lane:
    """Divides a rate into ticks of at most 100 pushes, wasting as little of it as possible.

    For 594 a second, six ticks of 99 carry more than five of 100.
    """
    full = max(per_second // GROUP_SIZE, 1)
    ticks = max(full, full + 1, key=lambda ticks: ticks * min(per_second // ticks, GROUP_SIZE))
    interval = timedelta(
        milliseconds=math.ceil((timedelta(seconds=1) + MARGIN) / timedelta(milliseconds=ticks))
    )
    return Lane(name, interval, min(per_second // ticks, GROUP_SIZE))
