"""The clock is an argument everywhere, so that tests and the simulator can run a year in seconds."""

from datetime import datetime
from typing import Protocol


class Clock(Protocol):
    def now(self) -> datetime:
        """Returns the time in UTC, in whole milliseconds as MongoDB stores it."""

    def sleep_until(self, instant: datetime) -> None: ...
