"""The state that stops every consumer: an operator's pause, and the hold during an Expo outage."""

from daybell.domain.record import Instant, Record

EVERYTHING = "*"


class Switches(Record):
    paused: tuple[str, ...] = ()
    """Category names, or EVERYTHING."""
    hold_until: Instant | None = None
    """Set during an outage. Once it has passed, one consumer may probe."""
    failed_probes: int = 0

    def is_paused(self, category: str) -> bool:
        return EVERYTHING in self.paused or category in self.paused
