"""How long to wait before trying again."""

import random
from collections.abc import Iterator
from datetime import timedelta

from daybell.domain.errors import UnavailableError
from daybell.domain.time.clock import Clock

_CONTENDED_ATTEMPTS = 20


def backoff(failures: int, *, first: float, longest: float) -> timedelta:
    """Doubles from `first` to `longest` seconds, less up to half at random so that retries spread out."""
    ceiling = min(longest, first * 2 ** min(max(failures - 1, 0), 30))
    return timedelta(milliseconds=round(1000 * ceiling * random.uniform(0.5, 1)))


def contended_attempts(clock: Clock) -> Iterator[int]:
    """Tries for a write that can lose a race, about 5 seconds' worth. Leave the loop once it has won."""
    for attempt in range(1, _CONTENDED_ATTEMPTS + 1):
        yield attempt
        clock.sleep_until(clock.now() + backoff(attempt, first=0.01, longest=0.5))
    raise UnavailableError("too many writes to one record at once")
