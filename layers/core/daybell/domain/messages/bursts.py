"""Spreads one user's burst over several seconds, so that it doesn't hold up everyone else's pushes.

A user can have 500 pushes due in one minute, and a flight east can make a day's worth due at once.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from daybell.domain.messages.frame import FrameEntry
from daybell.domain.queues import BROADCAST_QUEUE
from daybell.domain.users.device import MAX_ACTIVE_DEVICES

_SHARES = 6
"""One user gets at most a sixth of the rate limit."""

_TESTS_AT_ONCE = 10
_TEST_EVERY = timedelta(seconds=1)


def spread(
    entries: Iterable[tuple[str, FrameEntry]], rate_limit: int
) -> tuple[list[FrameEntry], list[FrameEntry]]:
    """Takes entries with their users' ids. Returns those that keep their instant, and those that are delayed.

    Of a burst, the urgent pushes go first and broadcasts last, followed only by those that are too late anyway.
    """
    per_second = max(MAX_ACTIVE_DEVICES, rate_limit // _SHARES)
    bursts: defaultdict[tuple[str, datetime], list[FrameEntry]] = defaultdict(list)
    for user_id, entry in entries:
        bursts[user_id, entry.due].append(entry)
    on_time: list[FrameEntry] = []
    delayed: list[FrameEntry] = []
    for burst in bursts.values():
        if len(burst) > per_second:
            burst.sort(key=_turn)
            delayed += [
                entry._replace(due=entry.due + timedelta(seconds=position // per_second))
                for position, entry in enumerate(burst[per_second:], per_second)
            ]
        on_time += burst[:per_second]
    return on_time, delayed


def delay_of_test(asked_at: Sequence[datetime]) -> timedelta:
    """Takes the instants of a user's recent tests, and returns how long the last of them waits.

    Ten may go at once, and then one a second. On ten devices, an hour's 60 would take a whole second of the rate limit.
    """
    backlog = timedelta()
    for before, after in pairwise(asked_at):
        backlog = max(timedelta(), backlog + _TEST_EVERY - (after - before))
    return max(timedelta(), backlog - (_TESTS_AT_ONCE - 1) * _TEST_EVERY)


def _turn(entry: FrameEntry) -> tuple[bool, bool, bool, datetime, str]:
    """Each queue's pushes stay together. Consumers that send a user's at one instant compete for the send state."""
    late_after = entry.late_after or entry.due
    return late_after < entry.due, entry.queue == BROADCAST_QUEUE, not entry.urgent, late_after, entry.queue
