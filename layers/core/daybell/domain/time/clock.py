"""Time is passed in, so that the simulator can run a year in seconds."""

from datetime import datetime
from typing import Protocol


class Clock(Protocol):
    def now(self) -> datetime:
        """UTC, in whole milliseconds as MongoDB stores it."""

    def sleep_until(self, instant: datetime) -> None: ...
