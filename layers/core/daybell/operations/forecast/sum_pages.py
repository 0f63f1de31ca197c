"""Builds the forecast on the operator's machine, by fetching the counts for each page of users and adding them."""

from collections.abc import Callable, Iterator
from datetime import datetime

from daybell.domain.providers import ProviderName
from daybell.domain.record import Instant, Record
from daybell.operations.forecast.count_pushes import ForecastPage, Rate
from daybell.operations.forecast.counts import SPAN, Counts
from daybell.operations.forecast.predict_lateness import MINUTE, Minute, predict_lateness, worst_minutes
from daybell.operations.forecast.unanswered import IfUnanswered
from daybell.operations.remote import Remote, get

_PATH = "/v1/admin/forecast"
_USERS_PER_PAGE = 1000
_WORST_SHOWN = 5


class ProviderForecast(Rate):
    pushes: int


class Forecast(Record):
    start: Instant
    users_read: int
    unreadable: int
    total_users: int
    estimated: bool
    """Whether the counts are scaled up from a random sample of users."""
    rate_limit: int
    pushes_per_second: float
    pushes: int
    providers: dict[ProviderName, ProviderForecast]
    """Expo, whose rate is also the one above, and each direct provider that is configured."""
    missed: int
    if_unanswered: IfUnanswered
    worst: list[Minute]
    minutes: list[Minute]

    def covers(self, minute: datetime) -> bool:
        """Whether any part of this minute lies in the forecast's 24 hours."""
        return self.start - MINUTE < minute < self.start + SPAN


def build_forecast(
    remote: Remote,
    sample: int | None,
    page_size: int = _USERS_PER_PAGE,
    on_progress: Callable[[int, int], object] = lambda read, total: None,
) -> Forecast:
    """Reads every user, or `sample` random ones. `on_progress` is told how many are read, and of how many."""
    # A page of one user is quick, and gives the start, the rate and the number of users.
    first = get(remote, ForecastPage, _PATH, limit=1)
    if sample and sample >= first.total_users:
        sample = None
    pages = (
        _sample_pages(remote, first, sample, page_size) if sample else _all_pages(remote, first, page_size)
    )
    counts = Counts()
    if_unanswered = IfUnanswered()
    read, unreadable, total = 0, 0, sample or first.total_users
    on_progress(read, total)
    for page in pages:
        counts.add_loads(page.loads)
        if_unanswered = if_unanswered.plus(page.if_unanswered)
        read, unreadable = read + page.users, unreadable + page.unreadable
        on_progress(read, total)
    scale = first.total_users / read if sample and read else 1
    direct = {name: rate.pushes_per_second for name, rate in first.direct.items()}
    minutes = predict_lateness(counts.loads(), first.pushes_per_second, scale, direct)
    expo = Rate(rate_limit=first.rate_limit, pushes_per_second=first.pushes_per_second)
    return Forecast(
        start=first.start,
        users_read=read,
        unreadable=unreadable,
        total_users=first.total_users,
        estimated=bool(sample),
        rate_limit=first.rate_limit,
        pushes_per_second=first.pushes_per_second,
        pushes=sum(minute.pushes for minute in minutes),
        providers={
            name: ProviderForecast(**dict(rate), pushes=sum(m.by_provider.get(name, 0) for m in minutes))
            for name, rate in {ProviderName.EXPO: expo, **first.direct}.items()
        },
        missed=sum(minute.missed for minute in minutes),
        if_unanswered=IfUnanswered().plus(if_unanswered, scale),
        worst=worst_minutes(minutes, _WORST_SHOWN),
        minutes=minutes,
    )


def _all_pages(remote: Remote, page: ForecastPage, size: int) -> Iterator[ForecastPage]:
    yield page
    while page.cursor:
        page = get(remote, ForecastPage, _PATH, start=page.start.isoformat(), cursor=page.cursor, limit=size)
        yield page


def _sample_pages(remote: Remote, page: ForecastPage, wanted: int, size: int) -> Iterator[ForecastPage]:
    """Yields pages of random users until `wanted` are read. The given page isn't random, so it is left out."""
    while wanted > 0 and page.users:
        limit = min(wanted, size)
        page = get(remote, ForecastPage, f"{_PATH}/sample", start=page.start.isoformat(), limit=limit)
        wanted -= page.users
        yield page
