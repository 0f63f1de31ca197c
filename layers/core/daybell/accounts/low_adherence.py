"""Pages through all users, for those whose adherence is below a rate."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta

from daybell.accounts.adherence import read_adherence_of_many
from daybell.accounts.adherence_views import LowAdherencePage, UserAdherence
from daybell.adapters.mongo.reports import Reports
from daybell.adapters.mongo.tallies import UserDates
from daybell.domain.time.schedule import DAY
from daybell.domain.time.zones import to_wall
from daybell.domain.users.user import User
from daybell.stages.invocation import Invocation

_TIME_LIMIT = timedelta(seconds=5)
"""A page ends after this long, however few users it has examined."""

_USERS_PER_READ = 100
_OCCURRENCES_PER_READ = 20_000


def users_below(
    invocation: Invocation, rate: float, days: int, category: str | None, cursor: str, limit: int
) -> LowAdherencePage:
    """A user of whom nothing was due has no rate, and isn't listed."""
    now, reports = invocation.clock.now(), Reports(invocation.db, limit + 1)
    read = reports.users_after(cursor)
    ids = sorted([*read.by_id, *read.unreadable_ids])
    items, last = [], ids[limit - 1] if len(ids) > limit else None
    users = [read.by_id[id_] for id_ in ids[:limit] if id_ in read.by_id]
    for spans in _reads(users, days, now):
        counts = read_adherence_of_many(invocation, spans, None, [category] if category else None)
        for user, first, today in spans:
            total = sum(counts[user.id].values(), Counter())
            item = UserAdherence.of(total, user_id=user.id, from_=first, to=today)
            if item.rate is not None and item.rate < rate:
                items.append(item)
        if invocation.clock.now() > now + _TIME_LIMIT and spans[-1].user.id != ids[-1]:
            last = spans[-1].user.id
            break
    examined = [id_ for id_ in ids if last is None or id_ <= last]
    whole = {user.id for user in users if not user.unreadable_labels}
    return LowAdherencePage(
        items=items,
        cursor=last,
        examined=len(examined),
        total_users=reports.count_users(),
        unreadable=[id_ for id_ in examined if id_ not in whole],
    )


def _reads(users: list[User], days: int, now: datetime) -> Iterator[list[UserDates]]:
    """Users with many doses are read a few at a time, so that no query outlasts its timeout."""
    spans: list[UserDates] = []
    size = 0
    for user in users:
        today = to_wall(now, user.timezone or "UTC").date()
        spans.append(UserDates(user, today - (days - 1) * DAY, today))
        size += max(days, 7) * sum(len(each.schedule.slots_on(today)) or 1 for each in user.reminders)
        if len(spans) == _USERS_PER_READ or size > _OCCURRENCES_PER_READ:
            yield spans
            spans, size = [], 0
    if spans:
        yield spans
