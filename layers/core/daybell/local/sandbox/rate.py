from collections import deque
from datetime import datetime, timedelta

_SECOND = timedelta(seconds=1)


class SlidingSecond:
    """The strictest reading of "so many a second": a sender that passes here passes a fixed window too."""

    def __init__(self) -> None:
        self._requests: deque[tuple[datetime, int]] = deque()
        self._total = 0

    def admit(self, at: datetime, pushes: int, limit: int | None) -> bool:
        """A request that is turned away uses none of the limit."""
        while self._requests and not at - _SECOND < self._requests[0][0] <= at:
            self._total -= self._requests.popleft()[1]
        if limit is not None and self._total + pushes > limit:
            return False
        self._requests.append((at, pushes))
        self._total += pushes
        return True
