"""Counts the pushes that a page of users will get in the next 24 hours."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from daybell.adapters.mongo.documents import QueryResult
from daybell.adapters.mongo.reports import Reports
from daybell.domain.messages.history import History
from daybell.domain.sending.preferences import Preferences
from daybell.domain.sending.rate_limit import lane
from daybell.domain.sending.upcoming import Upcoming
from daybell.domain.users.user import User
from daybell.operations.forecast.backlog import SPAN, ForecastPage, Load
from daybell.stages.history import read_histories
from daybell.stages.invocation import Invocation

_MOST_LOADS = 40_000
"""At under 100 bytes each, with one more user's on top, they fit Lambda's 6 MB for an answer."""

_TIME_TO_ANSWER = timedelta(seconds=10)

_Kind = tuple[datetime, bool, int]


def page_after(invocation: Invocation, start: datetime, cursor: str, size: int) -> ForecastPage:
    read = Reports(invocation.db, size).users_after(cursor)
    loads, done = _count(invocation, read.records, start)
    if len(done) < len(read.records):  # the unreadable users past the cut come again on the next page
        read = QueryResult(done, [id_ for id_ in read.unreadable_ids if id_ < done[-1].id])
        return _page(invocation, start, read, loads, done[-1].id)
    ids = [*(user.id for user in done), *read.unreadable_ids]
    return _page(invocation, start, read, loads, max(ids) if len(ids) == size else None)


def sample(invocation: Invocation, start: datetime, size: int) -> ForecastPage:
    read = Reports(invocation.db, size).random_users()
    loads, done = _count(invocation, read.records, start)
    return _page(invocation, start, QueryResult(done, read.unreadable_ids), loads, None)


def _count(
    invocation: Invocation, users: Sequence[User], start: datetime
) -> tuple[Counter[_Kind], list[User]]:
    """The pushes, and the users they are of: fewer than given when time or the answer's room runs out."""
    devices = Counter(
        device.user_id for device in invocation.db.devices.active([u.id for u in users]).records
    )
    histories = read_histories(invocation, [u for u in users if devices[u.id] and u.needs_history(start)])
    loads: Counter[_Kind] = Counter()
    for position, user in enumerate(users, 1):
        for kind in (
            _occurrences(Preferences(user, invocation.catalog), histories[user.id], start)
            if devices[user.id]
            else ()
        ):
            loads[kind] += devices[user.id]
        if len(loads) > _MOST_LOADS or not invocation.has_time(_TIME_TO_ANSWER):
            return loads, list(users[:position])
    return loads, list(users)


def _occurrences(intent: Preferences, history: History, start: datetime) -> Iterator[_Kind]:
    upcoming = Upcoming(intent, history, start)
    for reminder in intent.user.reminders:
        urgent = intent.catalog.category(reminder.category).urgent
        for ringing in upcoming.ringings(reminder, start + SPAN):
            yield ringing.instant.replace(second=0), urgent, reminder.late_limit_minutes


def _page(
    invocation: Invocation,
    start: datetime,
    read: QueryResult[User],
    loads: Counter[_Kind],
    cursor: str | None,
) -> ForecastPage:
    """The reserved permits are left out of the rate: only urgent groups of a few pushes ever use them."""
    shared = lane("shared", invocation.settings.rate_limit - invocation.settings.reserved_rate)
    return ForecastPage(
        start=start,
        cursor=cursor,
        users=len(read.records) + len(read.unreadable_ids),
        unreadable=len(read.unreadable_ids),
        total_users=Reports(invocation.db, 1).count_users(),
        rate_limit=invocation.settings.rate_limit,
        pushes_per_second=shared.permits / shared.interval.total_seconds(),
        loads=[
            Load(minute=minute, urgent=urgent, late_limit_minutes=limit, pushes=pushes)
            for (minute, urgent, limit), pushes in sorted(loads.items())
        ],
    )
