"""The day log: a reminder's answers and outcomes on one local date, kept long after its messages have expired."""

from pydantic import Field

from daybell.domain.occurrences.answers import DayAnswers
from daybell.domain.occurrences.ids import StoredDatedSlot
from daybell.domain.occurrences.outcome import OccurrenceOutcome
from daybell.domain.occurrences.shown import ShownLater
from daybell.domain.record import Instant, LocalDate, Record


class Escalated(Record):
    slot: str
    """With its offset if it is an interval's."""
    at: Instant


class DayLog(Record):
    label: str
    local_date: LocalDate
    answers: DayAnswers | None = None
    outcomes: dict[str, OccurrenceOutcome] = Field(default_factory=dict)
    """By slot, with its offset if it is an interval's. They are copied from the messages a few days later."""
    shown_later: dict[str, list[ShownLater]] = Field(default_factory=dict)
    """By slot in the same way."""
    opened: tuple[str, ...] = ()
    """The slots, without offsets, of which a push was tapped."""
    escalated: tuple[Escalated, ...] = ()
    """When each occurrence was first escalated. They are copied from the watches."""


class ExportedDay(DayLog):
    """A day log as an export has it, with what is still only in marks, messages and watches."""

    moved: dict[str, tuple[StoredDatedSlot, ...]] = Field(default_factory=dict)
    """For a slot that an edit has lately moved, its earlier names."""


class RingLog(Record):
    """The latest dates on which a reminder with `backOff` rang, so that a push needn't read the day logs."""

    user_id: str
    label: str
    rang: dict[LocalDate, Instant]
    """Each with the instant of its first push. They are copied from the messages with the day logs' outcomes."""
