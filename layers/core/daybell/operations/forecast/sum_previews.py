"""Builds a dry run's answer on the operator's machine, from the same pages as the forecast."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from daybell.domain.record import Instant, Record
from daybell.operations.forecast.audience import Reach
from daybell.operations.forecast.counts import Counts
from daybell.operations.forecast.paging import OnProgress, Reading
from daybell.operations.forecast.predict_lateness import predict_share
from daybell.operations.responses.previews import Draft, PreviewPage


class Preview(Draft):
    name: str
    total_users: int
    users_read: int
    estimated: bool
    """Whether the counts are scaled up from a random sample of users."""
    reached: int
    left_out: dict[str, int]
    overridden: dict[str, int]
    pushes: int
    """Of a reminder, those of each user's first 24 hours."""
    first_due_at: Instant | None
    last_sent_at: Instant | None
    late_seconds: float
    """The longest wait for the rate limit."""
    missed: int


class Previews(Record):
    as_of: Instant
    items: list[Preview]


@dataclass
class _Sum:
    reading: Reading[PreviewPage]
    own: Counts = field(default_factory=Counts)
    others: Counts = field(default_factory=Counts)
    users: Counter[str] = field(default_factory=Counter)
    overridden: Counter[str] = field(default_factory=Counter)


def build_previews(readings: Mapping[str, Reading[PreviewPage]], on_progress: OnProgress) -> Previews:
    """Takes the items of one file by name. Those that are new compete with each other for the rate."""
    sums = {name: _sum_of(reading, on_progress) for name, reading in readings.items()}
    new = {
        name: each.own.loads() for name, each in sums.items() if each.reading.first.draft.change == "created"
    }
    for name, each in sums.items():
        each.others.add_loads(load for other, loads in new.items() if other != name for load in loads)
    as_of = min(each.first.start for each in readings.values())
    return Previews(as_of=as_of, items=[_preview(name, each) for name, each in sums.items()])


def _sum_of(reading: Reading[PreviewPage], on_progress: OnProgress) -> _Sum:
    total = _Sum(reading)
    for page in reading.pages(on_progress):
        total.own.add_loads(page.own_loads)
        total.others.add_loads(page.loads)
        total.users.update(page.reach | {"unreadable": page.unreadable})
        total.overridden.update(page.overridden)
    return total


def _preview(name: str, total: _Sum) -> Preview:
    reading, loads = total.reading, total.own.loads()
    first, scale = reading.first, reading.scale
    share = predict_share(loads, total.others.loads(), first.pushes_per_second, scale, first.direct_rates)
    users = {reason: round(count * scale) for reason, count in total.users.most_common() if count}
    return Preview(
        **dict(first.draft),
        name=name,
        total_users=first.total_users,
        users_read=reading.users_read,
        estimated=bool(reading.sample),
        reached=users.pop(Reach.REACHED, 0),
        left_out=users,
        overridden={field: round(count * scale) for field, count in total.overridden.most_common()},
        pushes=round(scale * sum(load.pushes for load in loads)),
        first_due_at=loads[0].minute if loads else None,
        **share._asdict(),
    )
