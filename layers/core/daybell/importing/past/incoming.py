"""The input and the result of importing part of one user's history."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from daybell.domain.errors import RefusedError
from daybell.domain.history.day_log import ExportedDay
from daybell.domain.occurrences.answers import AnswerState
from daybell.domain.occurrences.shown import Shown
from daybell.domain.time.parsing import clock_time
from daybell.domain.time.pause import BackdatedPause
from daybell.importing.incoming import ImportOutcome


class AnswerRow(NamedTuple):
    """What another system says of one dose. It has a date, an `answered_at`, or both."""

    local_date: date | None
    slot: str | None
    """As the clock shows it. Without it or `answered_at`, the row is for the whole date."""
    state: AnswerState | None
    """None for a dose that went unanswered."""
    answered_at: str | None = None
    """A time of day, or a date and time with or without an offset."""
    shown: Shown | None = None


@dataclass
class IncomingHistory:
    """The valid parts of one entry. Answers and days are keyed by their position in it."""

    user_id: str
    label: str | None = None
    title: str | None = None
    """Names the reminder of `answers`, if there is no label."""
    answers: dict[int, AnswerRow] = field(default_factory=dict)
    has_more: bool = False
    """More answers to this reminder will come, so nothing is counted as unanswered yet."""
    days: dict[int, ExportedDay] = field(default_factory=dict)
    answerers: list[str | None] = field(default_factory=list)
    """The caregivers whose places the days' answers hold."""
    backdated_pauses: list[BackdatedPause] = field(default_factory=list)
    may_be_ahead: bool = False
    """A reminder's lists can mark coming dates. In a history, such a Done is a slip, and would silence a dose."""

    @classmethod
    def of_marks(cls, user_id: str, label: str, marks: dict[str, AnswerState]) -> "IncomingHistory":
        """Takes a reminder's `done` and `skipped`."""
        named = ((*name.partition("/"), state) for name, state in sorted(marks.items()))
        rows = (
            AnswerRow(date.fromisoformat(day), clock_time(slot) if slot else None, state)
            for day, _, slot, state in named
        )
        return cls(user_id, label, answers=dict(enumerate(rows)), may_be_ahead=True)

    @property
    def is_of_a_reminder(self) -> bool:
        return bool(self.label or self.title)


@dataclass
class HistoryResult:
    outcomes: Counter[ImportOutcome] = field(default_factory=Counter)
    """Of the answers or days that were neither refused nor too old."""
    refused: dict[int, RefusedError] = field(default_factory=dict)
    refusal: RefusedError | None = None
    """Why all of the entry was rejected."""
    expired: int = 0
    unanswered: int = 0
    """The occurrences that were added as unanswered."""
    is_unfinished: bool = False
    """The request had no room for all of those."""

    def add(self, position: int, outcome: ImportOutcome | RefusedError) -> None:
        if isinstance(outcome, RefusedError):
            self.refused[position] = outcome
        else:
            self.outcomes[outcome] += 1
