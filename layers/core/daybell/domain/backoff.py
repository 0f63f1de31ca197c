"""How long to wait before trying again."""

import random
from datetime import timedelta


def backoff(failures: int, *, first: float, longest: float) -> timedelta:
    """Doubles from `first` to `longest` seconds, less up to half at random so that retries spread out."""
    ceiling = min(longest, first * 2 ** min(max(failures - 1, 0), 30))
    return timedelta(milliseconds=round(1000 * ceiling * random.uniform(0.5, 1)))
