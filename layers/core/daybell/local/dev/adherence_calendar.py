"""Counts a user's adherence for each date of a month, as `GET /adherence` does for a span."""

from calendar import monthrange
from collections import Counter
from datetime import date
from typing import Any

from daybell.accounts.occurrences import Occurrences, retention_at
from daybell.accounts.users import read_user
from daybell.domain.errors import RefusedError
from daybell.domain.history.adherence import AdherenceCounts
from daybell.domain.history.tallies import Standing, standing_of
from daybell.domain.time.parsing import parse_date
from daybell.stages.invocation import Invocation


def adherence_calendar(invocation: Invocation, user_id: str, month: str) -> dict[str, Any]:
    user, now, dates = read_user(invocation, user_id), invocation.clock.now(), _dates_of(month)
    retention = retention_at(invocation, now)
    days = {day: Counter[Standing]() for day in dates}
    for each in Occurrences(invocation, user, None).between(dates[0], dates[-1]):
        if each.outcome.scheduled_at <= now and each.is_retained(retention):
            days[each.id.local_date][standing_of(each, user)] += 1
    return {
        "total": AdherenceCounts.of(sum(days.values(), Counter())).model_dump(),
        "days": [AdherenceCounts.of(counts).model_dump() | {"date": day} for day, counts in days.items()],
    }


def _dates_of(month: str) -> list[date]:
    try:
        first = parse_date(f"{month}-01")
    except RefusedError:
        raise RefusedError("invalid_date", "write a month such as 2027-01", "/month") from None
    return [first.replace(day=day + 1) for day in range(monthrange(first.year, first.month)[1])]
