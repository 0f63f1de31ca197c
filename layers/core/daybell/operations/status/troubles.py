"""Counts the messages that were lost or late in a whole span, however many healthy ones it has."""

import math
from collections import Counter
from datetime import datetime, timedelta
from typing import NamedTuple

from daybell.adapters.mongo.reports import Reports
from daybell.domain.occurrences.reasons import PushError, Reason
from daybell.stages.invocation import Invocation

_TOLERATED = 0.01
"""The share of messages that may be lost, or late, without a finding.

A healthy deployment loses a few: to a bad token, or to a request that got no reply.
"""


class Troubles(NamedTuple):
    lost: Counter[str]
    """By reason, the messages that users wanted and didn't get. Uninstalling the app is a choice, not a loss."""
    late: int
    paused_doses: int
    due: int
    """All of the span's messages. They are counted only as far as it takes to judge the shares."""
    due_without_broadcasts: int
    """What `late` is a share of, so that a broadcast hides no late reminders. It is counted only if any are late."""
    due_limit: int
    count_limit: int

    def is_too_many(self, count: int) -> bool:
        """A count that has reached its limit may stand for any share."""
        return count >= self.count_limit or count > _TOLERATED * self.due


def count_troubles(
    invocation: Invocation, since: datetime, now: datetime, late_after: timedelta, limit: int
) -> Troubles:
    reports = Reports(invocation.db, limit)
    lost = reports.count_failed(since, now, exclude=[PushError.DEVICE_NOT_REGISTERED]) + Counter[str](
        {reason: reports.count_missed(reason, since, now) for reason in (Reason.TOO_LATE, Reason.NO_PROVIDER)}
    )
    late = reports.count_late(since, now, late_after)
    to_judge = max((count for count in (lost.total(), late) if count < limit), default=0)
    due_limit = max(limit, math.ceil(to_judge / _TOLERATED))
    shares = Reports(invocation.db, due_limit)
    return Troubles(
        lost=lost,
        late=late,
        paused_doses=reports.count_missed(Reason.PAUSED, since, now, invocation.catalog.urgent_names),
        due=shares.count_due(since, now),
        due_without_broadcasts=late and shares.count_due(since, now, with_broadcasts=False),
        due_limit=due_limit,
        count_limit=limit,
    )
