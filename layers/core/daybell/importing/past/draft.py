"""The changes to one user's history that an import has worked out, and has yet to store."""

from datetime import date
from typing import NamedTuple

from daybell.adapters.mongo.occurrence_records import OccurrenceRecords
from daybell.domain.history.answering import check_size
from daybell.domain.history.day_log import DayLog
from daybell.domain.history.records import Answers, Records, answers_as_marks, logged_answers
from daybell.domain.occurrences.answers import NO_ANSWERS, DayAnswers
from daybell.domain.occurrences.ids import OccurrenceId
from daybell.domain.occurrences.outcome import OccurrenceOutcome
from daybell.domain.time.schedule import DAY
from daybell.domain.users.user import User
from daybell.stages.invocation import Invocation


class Stored(NamedTuple):
    records: Records
    answers: Answers
    """The latest, with the draft's changes."""


class Draft:
    def __init__(self, invocation: Invocation, user: User) -> None:
        self.user, self.now, self.catalog = user, invocation.clock.now(), invocation.catalog
        self.oldest_date = (self.now - invocation.settings.answer_retention).date() - DAY
        """An earlier date is over in every zone when the retention period begins."""
        self.marks: dict[tuple[str, date], DayAnswers] = {}
        """The answers that go to the user first, and then to the day logs."""
        self.old_answers: dict[tuple[str, date], DayAnswers] = {}
        """Those that go to the day logs alone."""
        self.outcomes: dict[OccurrenceId, OccurrenceOutcome] = {}
        self.other_parts: list[DayLog] = []
        """Day logs without answers or outcomes."""
        self._reader = OccurrenceRecords(invocation.db, user.erased_at)

    def copy(self) -> "Draft":
        """For going back, if an entry is refused halfway."""
        draft = object.__new__(Draft)
        vars(draft).update(
            {name: own.copy() if isinstance(own, dict | list) else own for name, own in vars(self).items()}
        )
        return draft

    def read(self, labels: set[str], first: date, last: date) -> Stored:
        records = self._reader.between(self.user.id, first, last, labels)
        logged, answers = logged_answers(records.logs), dict[tuple[str, date], DayAnswers]()
        for label in labels:
            own = {key: each for key, each in logged.items() if key[0] == label}
            answers.update(answers_as_marks(self.user, label, own, self.now))
        answers |= self.old_answers | self.marks
        return Stored(
            records,
            {key: own for key, own in answers.items() if key[0] in labels and first <= key[1] <= last},
        )

    def can_ring(self, label: str, day: date) -> bool:
        return day >= self.user.first_marked_date(label, self.now)

    def set_answers(self, label: str, day: date, before: DayAnswers, new: DayAnswers) -> None:
        """An old date's answers keep their version, so that an answer that is being given meanwhile replaces them.

        A mark is stored again also without a change, as the day log may lack it, or have an undo that it lacks.
        """
        state = self.user.state_of(label)
        if state and self.can_ring(label, day):
            if (mark := new if new == before else new.after(before)).version:
                self.marks[label, day] = mark
                self.user = self.user.with_state(label, state.with_marks({day: mark}))
        elif new not in (before, NO_ANSWERS):
            self.old_answers[label, day] = new

    def tidy_marks(self, label: str) -> None:
        """Drops the old ones, as an answer does. Refuses more than a reminder can hold."""
        if state := self.user.state_of(label):
            state = state.without_old_marks(self.user.first_marked_date(label, self.now), date.max)
            check_size(state)
            self.user = self.user.with_state(label, state)
