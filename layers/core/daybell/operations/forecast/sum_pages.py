"""Builds the forecast on the operator's machine, by fetching the counts for each page of users and adding them."""

from datetime import datetime

from daybell.domain.providers import ProviderName
from daybell.domain.record import Instant, Record
from daybell.operations.forecast.counts import SPAN, Counts
from daybell.operations.forecast.paging import USERS_PER_PAGE, OnProgress, Reading
from daybell.operations.forecast.predict_lateness import MINUTE, Minute, predict_lateness, worst_minutes
from daybell.operations.forecast.unanswered import IfUnanswered
from daybell.operations.remote import Remote, get
from daybell.operations.responses.forecast import ForecastPage, Rate

_PATH = "/v1/admin/forecast"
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
    phone_alarms: int
    """Rings that devices hold as alarms. They aren't among `pushes`."""
    if_unanswered: IfUnanswered
    worst: list[Minute]
    minutes: list[Minute]

    def covers(self, minute: datetime) -> bool:
        """Whether any part of this minute lies in the forecast's 24 hours."""
        return self.start - MINUTE < minute < self.start + SPAN


def build_forecast(
    remote: Remote,
    sample: int | None,
    page_size: int = USERS_PER_PAGE,
    on_progress: OnProgress = lambda read, total: None,
) -> Forecast:
    """Reads every user, or `sample` random ones."""

    def fetch(*, is_sample: bool, **query: object) -> ForecastPage:
        return get(remote, ForecastPage, f"{_PATH}/sample" if is_sample else _PATH, **query)

    reading = Reading(fetch, sample, page_size)
    counts, if_unanswered, unreadable = Counts(), IfUnanswered(), 0
    for page in reading.pages(on_progress):
        counts.add_loads(page.loads)
        if_unanswered = if_unanswered.plus(page.if_unanswered)
        counts.phone_alarms += page.phone_alarms
        unreadable += page.unreadable
    first, scale = reading.first, reading.scale
    minutes = predict_lateness(counts.loads(), first.pushes_per_second, scale, first.direct_rates)
    expo = Rate(rate_limit=first.rate_limit, pushes_per_second=first.pushes_per_second)
    return Forecast(
        start=first.start,
        users_read=reading.users_read,
        unreadable=unreadable,
        total_users=first.total_users,
        estimated=bool(reading.sample),
        rate_limit=first.rate_limit,
        pushes_per_second=first.pushes_per_second,
        pushes=sum(minute.pushes for minute in minutes),
        providers={
            name: ProviderForecast(**dict(rate), pushes=sum(m.by_provider.get(name, 0) for m in minutes))
            for name, rate in {ProviderName.EXPO: expo, **first.direct}.items()
        },
        missed=sum(minute.missed for minute in minutes),
        phone_alarms=round(counts.phone_alarms * scale),
        if_unanswered=IfUnanswered().plus(if_unanswered, scale),
        worst=worst_minutes(minutes, _WORST_SHOWN),
        minutes=minutes,
    )
