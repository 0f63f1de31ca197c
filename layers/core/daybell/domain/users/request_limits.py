"""How often one user may ask for a push. To add a limit, declare it here and count the request against it."""

from datetime import timedelta
from typing import NamedTuple


class RequestLimit(NamedTuple):
    """At most `most` requests in any stretch of `hours` hours."""

    name: str
    """What is counted, in the plural. It is stored, and is part of the error's code, so it must not change."""
    most: int
    hours: int

    @property
    def window(self) -> timedelta:
        return timedelta(hours=self.hours)

    def __str__(self) -> str:
        return f"{self.most} {self.name} in " + ("an hour" if self.hours == 1 else f"{self.hours} hours")


TESTS = RequestLimit("tests", most=60, hours=1)
SNOOZES = RequestLimit("snoozes", most=500, hours=24)
NOTIFICATIONS = RequestLimit("notifications", most=500, hours=24)
