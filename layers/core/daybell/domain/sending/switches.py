"""The state that stops every consumer: an operator's pause, and the hold during an Expo outage."""

from datetime import datetime

from pydantic import Field

from daybell.domain.record import Instant, Record

EVERYTHING = "*"


class Switches(Record):
    paused: tuple[str, ...] = ()
    """Category names, or EVERYTHING."""
    resumed_at: dict[str, Instant] = Field(default_factory=dict)
    """By category, or EVERYTHING. Pausing everything empties it, so a category in it is exempt from that pause."""
    hold_until: Instant | None = None
    """Set during an outage. Once it has passed, one consumer may probe."""
    failed_probes: int = 0

    def is_paused(self, category: str) -> bool:
        return category in self.paused or (EVERYTHING in self.paused and category not in self.resumed_at)

    def silences(self, category: str, scheduled_at: datetime) -> bool:
        """What was due before a resume stays unsent, whether or not a consumer saw it during the pause."""
        resumed_at = self.resumed_at.get(category) or self.resumed_at.get(EVERYTHING)
        return self.is_paused(category) or bool(resumed_at and scheduled_at < resumed_at)
