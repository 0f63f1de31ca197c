"""The day log: a reminder's answers and outcomes on one local date, kept long after its messages have expired."""

from pydantic import Field

from daybell.domain.messages.outcome import Outcome
from daybell.domain.record import LocalDate, Record
from daybell.domain.users.answers import DayAnswers


class DayLog(Record):
    label: str
    local_date: LocalDate
    answers: DayAnswers | None = None
    outcomes: dict[str, Outcome] = Field(default_factory=dict)
    """By slot, with its offset if it is an interval's. They are copied from the messages a few days later."""
