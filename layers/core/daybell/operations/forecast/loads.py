"""Counts the pushes that a page of users will get in the next 24 hours."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from daybell.adapters.mongo.documents import Read
from daybell.adapters.mongo.reports import Reports
from daybell.domain.sending.preferences import Intent
from daybell.domain.sending.rate_limit import lane
from daybell.domain.sending.upcoming import Upcoming
from daybell.domain.users.user import User
from daybell.operations.forecast.backlog import SPAN, ForecastPage, Load
from daybell.stages.invocation import Run
from daybell.stages.send.decide import read_intents

_MOST_LOADS = 40_000
"""At under 100 bytes each, with one more user's on top, they fit Lambda's 6 MB for an answer."""

_TIME_TO_ANSWER = timedelta(seconds=10)

_Kind = tuple[datetime, bool, int]


def page_after(run: Run, start: datetime, cursor: str, size: int) -> ForecastPage:
    read = Reports(run.db, size).users_after(cursor)
    loads, done = _count(run, read.records, start)
    if len(done) < len(read.records):  # the unreadable users past the cut come again on the next page
        read = Read(done, [id_ for id_ in read.corrupt if id_ < done[-1].id])
        return _page(run, start, read, loads, done[-1].id)
    ids = [*(user.id for user in done), *read.corrupt]
    return _page(run, start, read, loads, max(ids) if len(ids) == size else None)


def sample(run: Run, start: datetime, size: int) -> ForecastPage:
    read = Reports(run.db, size).random_users()
    loads, done = _count(run, read.records, start)
    return _page(run, start, Read(done, read.corrupt), loads, None)


def _count(run: Run, users: Sequence[User], start: datetime) -> tuple[Counter[_Kind], list[User]]:
    """The pushes, and the users they are of: fewer than given when time or the answer's room runs out."""
    devices = Counter(device.user_id for device in run.db.tokens.active([u.id for u in users]).records)
    intents = read_intents(run, users, [u for u in users if devices[u.id] and u.needs_history(start)])
    loads: Counter[_Kind] = Counter()
    for position, user in enumerate(users, 1):
        for kind in _occurrences(intents[user.id], start) if devices[user.id] else ():
            loads[kind] += devices[user.id]
        if len(loads) > _MOST_LOADS or not run.has_time(_TIME_TO_ANSWER):
            return loads, list(users[:position])
    return loads, list(users)


def _occurrences(intent: Intent, start: datetime) -> Iterator[_Kind]:
    upcoming = Upcoming(intent, start)
    for reminder in intent.user.reminders:
        urgent = intent.catalog.category(reminder.category).urgent
        for ringing in upcoming.ringings(reminder, start + SPAN):
            yield ringing.instant.replace(second=0), urgent, reminder.late_limit_minutes


def _page(
    run: Run, start: datetime, read: Read[User], loads: Counter[_Kind], cursor: str | None
) -> ForecastPage:
    """The reserved permits are left out of the rate: only urgent groups of a few pushes ever use them."""
    shared = lane("shared", run.settings.rate_limit - run.settings.reserved_rate)
    return ForecastPage(
        start=start,
        cursor=cursor,
        users=len(read.records) + len(read.corrupt),
        unreadable=len(read.corrupt),
        total_users=Reports(run.db, 1).count_users(),
        rate_limit=run.settings.rate_limit,
        pushes_per_second=shared.permits / shared.interval.total_seconds(),
        loads=[
            Load(minute=minute, urgent=urgent, late_limit_minutes=limit, pushes=pushes)
            for (minute, urgent, limit), pushes in sorted(loads.items())
        ],
    )
