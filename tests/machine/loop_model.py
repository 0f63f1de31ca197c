"""The model of one dose that is followed up and escalated. It shares no code with Daybell."""

from dataclasses import dataclass
from datetime import datetime

from tests.machine.model import MINUTE

EVERY, TIMES = 10 * MINUTE, 3
_PUT_OFF_AT_MOST = 12 * 60 * MINUTE


@dataclass(frozen=True)
class Dose:
    """What its user has asked for at one time. Each change makes a new version."""

    due: datetime
    escalate_after: int
    counts_from: datetime
    """When it rang, in whole minutes if it was late. Until then, its due instant."""
    is_wanted: bool = True
    has_rung: bool = False
    answer: str | None = None
    answered_by: str | None = None
    snoozed_until: datetime | None = None
    revived_at: datetime | None = None
    """An undo that surely came after the escalation's time, which then counts from the undo."""
    maybe_revived_at: datetime | None = None
    """The same for one that may have, as an edit has changed that time, or a fault has delayed the review."""

    @property
    def is_pursued(self):
        return self.is_wanted and self.has_rung and not self.answer

    @property
    def follow_ups(self):
        return [(self.snoozed_until or self.counts_from) + number * EVERY for number in range(1, TIMES + 1)]

    @property
    def escalates_at(self):
        return self._escalation(self.revived_at)

    @property
    def escalates_by(self):
        return self._escalation(self.maybe_revived_at)

    def latest_follow_up(self, now):
        return max((instant for instant in self.follow_ups if instant <= now), default=None)

    def _escalation(self, undone_at):
        start = max(filter(None, (self.counts_from, self.snoozed_until, undone_at)))
        return min(start + self.escalate_after * MINUTE, self.counts_from + _PUT_OFF_AT_MOST)
