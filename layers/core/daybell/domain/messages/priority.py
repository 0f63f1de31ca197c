"""Which pushes go first when more are due than the rate limit lets through.

Urgent ones go before all others. Among the urgent ones, and among the rest, those that are about to pass their late
limit go first, the nearest limit first. The remainder share the rate, so that a peak on one queue doesn't stop another.
A broadcast's pushes go after all of these, whatever their category and their late limit.
"""

from datetime import UTC, datetime, timedelta
from enum import IntEnum
from typing import NamedTuple

EXPIRING_WITHIN = timedelta(minutes=15)
"""A push is about to pass its late limit when this much is left. Expo takes half a million pushes in that time."""

_NOT_SOON = datetime(9999, 1, 1, tzinfo=UTC)


class Rank(IntEnum):
    URGENT = 0
    EXPIRING = 1
    ORDINARY = 2
    BROADCAST = 3


class Priority(NamedTuple):
    """The smaller of two goes first."""

    rank: Rank
    expires_at: datetime = _NOT_SOON
    """Set only if that is soon."""


ORDINARY = Priority(Rank.ORDINARY)
BROADCAST = Priority(Rank.BROADCAST)


def priority(
    expires_at: datetime | None, now: datetime, *, urgent: bool, broadcast: bool = False
) -> Priority:
    if broadcast:
        return BROADCAST
    if expires_at and expires_at - now <= EXPIRING_WITHIN:
        return Priority(Rank.URGENT if urgent else Rank.EXPIRING, expires_at)
    return Priority(Rank.URGENT) if urgent else ORDINARY
