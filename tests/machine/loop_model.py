"""The model of one dose that is followed up and escalated. It shares no code with Daybell."""

from dataclasses import dataclass
from datetime import datetime

from tests.machine.model import MINUTE

EVERY, TIMES = 10 * MINUTE, 3


@dataclass(frozen=True)
class Dose:
    """What its user has asked for at one time. Each change makes a new version."""

    due: datetime
    escalate_after: int
    is_wanted: bool = True
    answer: str | None = None
    snoozed_until: datetime | None = None

    @property
    def is_pursued(self):
        return self.is_wanted and not self.answer

    @property
    def follow_ups(self):
        return [(self.snoozed_until or self.due) + number * EVERY for number in range(1, TIMES + 1)]

    @property
    def escalates_at(self):
        return (self.snoozed_until or self.due) + self.escalate_after * MINUTE

    def latest_follow_up(self, now):
        return max((instant for instant in self.follow_ups if instant <= now), default=None)
