"""Predicts how late each minute's pushes will be, by simulating sending at the rate limits.

Pushes that don't fit into their minute are carried into the next. They go in the sender's order, which
domain/messages/priority.py defines. Among pushes of equal priority, the oldest go first.

Pushes that are due together share their frames and consumers, whatever their providers. So they advance together, at
the pace of the provider that needs longest for its share.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from pydantic import Field

from daybell.domain.messages.priority import BROADCAST, EXPIRING_WITHIN, Priority, priority
from daybell.domain.providers import ProviderName
from daybell.domain.record import Instant, Record

MINUTE = timedelta(minutes=1)


class Lane(NamedTuple):
    """What decides a push's priority, besides its late limit."""

    urgent: bool = False
    broadcast: bool = False


class Load(Record):
    """A number of pushes that are due in the same minute, and have the same lane and late limit."""

    minute: Instant
    urgent: bool
    broadcast: bool = Field(False, description="They go after all others.")
    late_limit_minutes: int
    pushes: int
    direct: dict[ProviderName, int] = Field({}, description="Those of them that don't go through Expo.")

    @property
    def lane(self) -> Lane:
        return Lane(self.urgent, self.broadcast)

    def by_provider(self) -> dict[ProviderName, int]:
        return {ProviderName.EXPO: self.pushes - sum(self.direct.values()), **self.direct}


class Minute(Record):
    """The forecast for the pushes that are due in one minute."""

    minute: Instant
    pushes: int
    late_seconds: float
    """How late the last one that is sent will be."""
    missed: int
    """How many will reach their late limit before their turn, and be dropped."""
    by_provider: dict[ProviderName, int]


class Share(NamedTuple):
    """The forecast for some of the pushes."""

    last_sent_at: datetime | None
    late_seconds: float
    missed: int


_ByProvider = dict[ProviderName, float]


def _none_yet() -> _ByProvider:
    return defaultdict(float)


@dataclass
class _Backlog:
    """The pushes of one minute and one lane."""

    minute: datetime
    waiting: defaultdict[int, _ByProvider] = field(default_factory=lambda: defaultdict(_none_yet))
    """How many are still unsent, by their late limit in minutes."""
    pushes: _ByProvider = field(default_factory=_none_yet)
    missed: dict[int, float] = field(default_factory=dict)
    """By late limit."""
    late: timedelta = timedelta()

    def drop_if_expired(self, limit: int, now: datetime) -> None:
        """Drops the pushes that are past this late limit. They use no permit, so they delay no others."""
        if self.minute + limit * MINUTE <= now:
            self.missed[limit] = sum(self.waiting.pop(limit).values())

    def size(self, only_limit: int | None, costs: _ByProvider) -> float:
        """Returns how many pushes Expo could take in the time that these need."""
        chosen = [self.waiting.get(limit, {}) for limit in self._limits(only_limit)]
        return max(cost * sum(each.get(name, 0) for each in chosen) for name, cost in costs.items())

    def send(self, share: float, only_limit: int | None) -> None:
        """Sends the same share of the pushes of each late limit, or of the one that is given."""
        for limit in self._limits(only_limit):
            for name in self.waiting[limit]:
                self.waiting[limit][name] *= 1 - share

    def _limits(self, only_limit: int | None) -> Iterable[int]:
        return self.waiting.keys() if only_limit is None else [only_limit]


class _Place(NamedTuple):
    """A place in the line for permits. The smaller of two goes first.

    A backlog takes one when it is due. The pushes of each late limit get a better one when that limit comes near.
    A broadcast's never do: they take one for each late limit, and stay last.
    """

    priority: Priority
    minute: datetime
    lane: Lane
    only_limit: int | None = None


_Backlogs = dict[datetime, dict[Lane, _Backlog]]
"""By minute, and within a minute by lane."""


def predict_lateness(
    loads: Iterable[Load],
    per_second: float,
    scale: float = 1,
    direct: Mapping[ProviderName, float] | None = None,
) -> list[Minute]:
    """Returns a forecast for each minute in which something is due, in order.

    `per_second` is Expo's rate, and `direct` has the other providers'.
    Every count is multiplied by `scale`: 10 if the loads come from a tenth of the users.
    """
    minutes = _send_all(loads, per_second, scale, direct)
    return [_summary(minute, list(minutes[minute].values())) for minute in sorted(minutes)]


def predict_share(
    own: Sequence[Load],
    others: Sequence[Load],
    per_second: float,
    scale: float = 1,
    direct: Mapping[ProviderName, float] | None = None,
) -> Share:
    """Returns what becomes of the `own` pushes, when they are sent among the others."""
    minutes, alike = _send_all([*own, *others], per_second, scale, direct), Counter[object]()
    for load in (*own, *others):
        alike[load.minute, load.lane, load.late_limit_minutes] += load.pushes
    missed, sent = 0.0, []
    for load in own:
        backlog, limit = minutes[load.minute][load.lane], load.late_limit_minutes
        lost = backlog.missed.get(limit, 0) * load.pushes / alike[load.minute, load.lane, limit]
        missed += lost
        if round(lost) < round(load.pushes * scale):
            sent.append((load.minute, min(backlog.late, limit * MINUTE)))
    return Share(
        last_sent_at=max((minute + late for minute, late in sent), default=None),
        late_seconds=round(max((late.total_seconds() for _, late in sent), default=0), 3),
        missed=round(missed),
    )


def worst_minutes(minutes: Iterable[Minute], count: int) -> list[Minute]:
    """Returns the minutes that miss the most pushes, and after those the ones that run latest."""
    return sorted(minutes, key=lambda found: (-found.missed, -found.late_seconds, found.minute))[:count]


def _send_all(
    loads: Iterable[Load], per_second: float, scale: float, direct: Mapping[ProviderName, float] | None
) -> _Backlogs:
    minutes = _backlogs_by_minute(loads, scale)
    joining = _places_by_minute_taken(minutes)
    costs = {ProviderName.EXPO: 1.0} | {name: per_second / rate for name, rate in (direct or {}).items()}
    line: list[_Place] = []
    now = min(joining, default=None)
    while now and (joining or line):
        for place in joining.pop(now, []):
            heapq.heappush(line, place)
        _send_for_a_minute(line, minutes, now, per_second, costs)
        now = now + MINUTE if line else min(joining, default=None)
    return minutes


def _backlogs_by_minute(loads: Iterable[Load], scale: float) -> _Backlogs:
    minutes: _Backlogs = {}
    for load in loads:
        backlog = minutes.setdefault(load.minute, {}).setdefault(load.lane, _Backlog(load.minute))
        for name, pushes in load.by_provider().items():
            backlog.waiting[load.late_limit_minutes][name] += pushes * scale
            backlog.pushes[name] += pushes * scale
    return minutes


def _places_by_minute_taken(minutes: _Backlogs) -> dict[datetime, list[_Place]]:
    places: defaultdict[datetime, list[_Place]] = defaultdict(list)
    for minute, backlogs in minutes.items():
        for lane, backlog in backlogs.items():
            if lane.broadcast:
                places[minute] += [_Place(BROADCAST, minute, lane, limit) for limit in backlog.waiting]
                continue
            places[minute].append(_Place(priority(None, minute, urgent=lane.urgent), minute, lane))
            for limit in backlog.waiting:
                expires_at = minute + limit * MINUTE
                taken = max(minute, expires_at - EXPIRING_WITHIN // MINUTE * MINUTE)  # On a whole minute.
                places[taken].append(
                    _Place(priority(expires_at, taken, urgent=lane.urgent), minute, lane, limit)
                )
    return places


def _send_for_a_minute(
    line: list[_Place], minutes: _Backlogs, now: datetime, per_second: float, costs: _ByProvider
) -> None:
    """Spends one minute's permits from the front of the line, which is a heap.

    They are counted in Expo's. `costs` has how many of those a push to each provider is worth.
    """
    permits_left = capacity = per_second * MINUTE.total_seconds()
    while line and permits_left > 0:
        place = line[0]
        backlog = minutes[place.minute][place.lane]
        if place.only_limit is not None:
            backlog.drop_if_expired(place.only_limit, now)
        size = backlog.size(place.only_limit, costs)
        if sent := min(size, permits_left):
            backlog.send(sent / size, place.only_limit)
            permits_left -= sent
            backlog.late = now - backlog.minute + MINUTE * (1 - permits_left / capacity)
        if sent == size:
            heapq.heappop(line)


def _summary(minute: datetime, backlogs: list[_Backlog]) -> Minute:
    pushes = {name: sum(backlog.pushes.get(name, 0) for backlog in backlogs) for name in ProviderName}
    return Minute(
        minute=minute,
        pushes=round(sum(pushes.values())),
        by_provider={name: round(count) for name, count in pushes.items() if count},
        late_seconds=round(max(backlog.late for backlog in backlogs).total_seconds(), 3),
        missed=round(sum(sum(backlog.missed.values()) for backlog in backlogs)),
    )
