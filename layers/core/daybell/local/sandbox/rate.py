"""The sandboxes' rate limits."""

from collections import deque
from datetime import datetime, timedelta


class SlidingWindow:
    """Limits the pushes in any window of the length `span`.

    This is the strictest meaning of "pushes per second": a sender that passes it also passes a fixed window.
    """

    def __init__(self, span: timedelta = timedelta(seconds=1)) -> None:
        self._span = span
        self._requests: deque[tuple[datetime, int]] = deque()
        self._total = 0

    def admit(self, at: datetime, pushes: int, limit: int | None) -> bool:
        """Returns whether the request fits within the limit. A request that doesn't fit uses none of the limit."""
        while self._requests and not at - self._span < self._requests[0][0] <= at:
            self._total -= self._requests.popleft()[1]
        if limit is not None and self._total + pushes > limit:
            return False
        self._requests.append((at, pushes))
        self._total += pushes
        return True
