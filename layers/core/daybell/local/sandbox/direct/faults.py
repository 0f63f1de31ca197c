"""Faults that can meet any push, whatever its token, and the order in which they do."""

import random
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto


class DirectFault(StrEnum):
    GOAWAY = auto()
    """GOAWAY names the stream before this push. Lower streams are answered after it, then the connection closes."""
    REFUSED_STREAM = auto()
    ACCEPT_THEN_RESET = auto()
    """RST_STREAM with INTERNAL_ERROR. The connection stays open."""
    ACCEPT_THEN_CUT = auto()
    """A TCP reset, which also loses the answers that the connection's other streams were waiting for."""
    ACCEPT_THEN_HANG = auto()
    HANG = auto()
    ERROR_500 = auto()
    ERROR_503 = auto()
    THROTTLE = auto()
    EXPIRED_CREDENTIAL = auto()
    BAD_CREDENTIAL = auto()
    REFUSE = auto()
    """New connections are refused, and the open ones get GOAWAY."""

    @property
    def accepts(self) -> bool:
        """Whether the push is accepted under this fault, even though the sender gets no answer."""
        return self in (self.ACCEPT_THEN_RESET, self.ACCEPT_THEN_CUT, self.ACCEPT_THEN_HANG)

    @property
    def hides_the_outcome(self) -> bool:
        """Whether the sender can't tell if the push was accepted."""
        return self.accepts or self in (self.ERROR_500, self.ERROR_503, self.HANG)


@dataclass
class _Queued:
    fault: DirectFault
    remaining: int | None
    after: int
    fired: bool = False


class FaultQueue:
    def __init__(self) -> None:
        self._history: list[_Queued] = []
        self._waiting: deque[_Queued] = deque()
        self._by_chance: Callable[[], DirectFault | None] = lambda: None

    @property
    def unfired(self) -> list[str]:
        return [str(each.fault) for each in self._history if not each.fired]

    def add(self, fault: DirectFault, times: int | None, after: int) -> None:
        if times is None or times > 0:
            self._history.append(_Queued(fault, times, after))
            self._waiting.append(self._history[-1])

    def flake(self, among: Sequence[DirectFault], share: float, rng: random.Random) -> None:
        self._by_chance = lambda: rng.choice(among) if rng.random() < share else None

    def clear(self) -> None:
        self._waiting.clear()
        self._by_chance = lambda: None

    def take(self) -> DirectFault | None:
        """Returns the fault that the next push meets."""
        if not self._waiting:
            return self._by_chance()
        first = self._waiting[0]
        if first.after > 0:
            first.after -= 1
            return None
        first.fired = True
        if first.remaining is not None:
            first.remaining -= 1
        if first.remaining == 0:
            self._waiting.popleft()
        return first.fault
