"""How long to wait before trying again."""

import random
from collections.abc import Iterator
from datetime import timedelta

from daybell.domain.errors import UnavailableError
from daybell.domain.time.clock import Clock

_CONTENDED_ATTEMPTS = 20


def backoff(failures: int, *, first: float, longest: float) -> timedelta:
    """Returns a delay that doubles with each failure, from `first` up to `longest` seconds.

    Up to half is taken off at random, so that workers who failed together don't retry together.
    """
    ceiling = min(longest, first * 2 ** min(max(failures - 1, 0), 30))
    return timedelta(milliseconds=round(1000 * ceiling * random.uniform(0.5, 1)))


def contended_attempts(clock: Clock) -> Iterator[int]:
    """Drives a retry loop around a write that can lose a race. Break out of the loop when the write wins.

    It sleeps between attempts, and raises UnavailableError after about 5 seconds.
    """
    for attempt in range(1, _CONTENDED_ATTEMPTS + 1):
        yield attempt
        clock.sleep_until(clock.now() + backoff(attempt, first=0.01, longest=0.5))
    raise UnavailableError("too many writes to one record at once")
