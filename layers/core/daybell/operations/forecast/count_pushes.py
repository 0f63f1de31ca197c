"""Counts, by minute, the pushes that one page of users will get in the next 24 hours. Runs in the api function."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from pydantic import Field

from daybell.adapters.mongo.documents import QueryResult
from daybell.adapters.mongo.reports import Reports
from daybell.domain.messages.history import History
from daybell.domain.record import Instant, Record
from daybell.domain.sending.preferences import Preferences
from daybell.domain.sending.upcoming import Upcoming
from daybell.domain.users.user import User
from daybell.operations.forecast.predict_lateness import Load
from daybell.stages.history import read_histories
from daybell.stages.invocation import Invocation

SPAN = timedelta(hours=24)

_MAX_LOADS_PER_PAGE = 40_000
"""A page ends once it has more loads than this. At under 100 bytes each, they fit Lambda's 6 MB response."""

_TIME_TO_ANSWER = timedelta(seconds=10)

_LoadKey = tuple[datetime, bool, int]
"""A load's minute, whether it is urgent, and its late limit in minutes."""


class ForecastPage(Record):
    start: Instant = Field(description="Pass it back, so that every page covers the same 24 hours.")
    cursor: str | None = Field(
        description="Pass it back for the next page. Null on the last, and on a sample."
    )
    users: int = Field(description="How many this page read, the unreadable included.")
    unreadable: int
    total_users: int
    rate_limit: int
    pushes_per_second: float = Field(description="The rate at which a backlog really drains.")
    loads: list[Load]


def count_page(invocation: Invocation, start: datetime, cursor: str, size: int) -> ForecastPage:
    """Counts the pushes of up to `size` users whose ids come after `cursor`."""
    read = Reports(invocation.db, size).users_after(cursor)
    loads, counted = _count(invocation, read.records, start)
    if len(counted) < len(read.records):
        # The page ends early. Unreadable users beyond its end are left for the next page to count.
        read = QueryResult(counted, [id_ for id_ in read.unreadable_ids if id_ < counted[-1].id])
        return _page(invocation, start, read, loads, counted[-1].id)
    ids = [*(user.id for user in counted), *read.unreadable_ids]
    return _page(invocation, start, read, loads, max(ids) if len(ids) == size else None)


def count_sample(invocation: Invocation, start: datetime, size: int) -> ForecastPage:
    """Counts the pushes of up to `size` users drawn at random."""
    read = Reports(invocation.db, size).random_users()
    loads, counted = _count(invocation, read.records, start)
    return _page(invocation, start, QueryResult(counted, read.unreadable_ids), loads, None)


def _count(
    invocation: Invocation, users: Sequence[User], start: datetime
) -> tuple[Counter[_LoadKey], list[User]]:
    """Returns the push counts and the users that were counted.

    It stops before the last user if the invocation is running out of time or the response is full.
    """
    devices = Counter(
        device.user_id for device in invocation.db.devices.active([u.id for u in users]).records
    )
    histories = read_histories(invocation, [u for u in users if devices[u.id] and u.needs_history(start)])
    loads: Counter[_LoadKey] = Counter()
    for position, user in enumerate(users, 1):
        if devices[user.id]:
            for key in _load_keys(Preferences(user, invocation.catalog), histories[user.id], start):
                loads[key] += devices[user.id]
        if len(loads) > _MAX_LOADS_PER_PAGE or not invocation.has_time(_TIME_TO_ANSWER):
            return loads, list(users[:position])
    return loads, list(users)


def _load_keys(preferences: Preferences, history: History, start: datetime) -> Iterator[_LoadKey]:
    """Yields a key for each time that one of the user's reminders will ring."""
    upcoming = Upcoming(preferences, history, start)
    for reminder in preferences.user.reminders:
        urgent = preferences.catalog.category(reminder.category).urgent
        for ringing in upcoming.ringings(reminder, start + SPAN):
            yield ringing.instant.replace(second=0), urgent, reminder.late_limit_minutes


def _page(
    invocation: Invocation,
    start: datetime,
    read: QueryResult[User],
    loads: Counter[_LoadKey],
    cursor: str | None,
) -> ForecastPage:
    # The forecast's rate leaves out the reserved permits, because only small groups of urgent pushes use them.
    shared = invocation.expo.rate_limit.shared
    return ForecastPage(
        start=start,
        cursor=cursor,
        users=len(read.records) + len(read.unreadable_ids),
        unreadable=len(read.unreadable_ids),
        total_users=Reports(invocation.db, 1).count_users(),
        rate_limit=invocation.settings.rate_limit,
        pushes_per_second=shared.pushes_per_tick / shared.interval.total_seconds(),
        loads=[
            Load(minute=minute, urgent=urgent, late_limit_minutes=limit, pushes=pushes)
            for (minute, urgent, limit), pushes in sorted(loads.items())
        ],
    )
