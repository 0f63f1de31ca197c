"""The status report's counts of answers."""

from pydantic import Field

from daybell.domain.record import Record


class AnswerCounts(Record):
    done: int = 0
    skipped: int = 0
    unanswered: int = Field(0, description="With `done` and `skipped`, these are the occurrences that rang.")
    escalated: int = Field(0, description="Also those that reached no device, or were answered afterwards.")
