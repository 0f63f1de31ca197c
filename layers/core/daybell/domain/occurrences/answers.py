"""What a user said of their occurrences: done, or skipped.

A date's answers are stored twice, in the same form. In the reminder they are its marks, which silence the occurrences
and are dropped after a few days. The day log has the lasting copy, which no push has to read.
"""

import operator
from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Self

from pydantic import Field

from daybell.domain.occurrences.shown import Shown
from daybell.domain.record import Instant, Record

WHOLE_DATE = ""
"""Stands for the whole date among the names of slots."""


class AnswerState(StrEnum):
    DONE = "done"
    SKIPPED = "skipped"
    """Deliberately not taken."""


class Answer(Record):
    state: AnswerState | None = None
    """None if it was undone."""
    answered_at: Instant | None = None
    """None also for an answer that was imported or carried over, which has no time."""
    stored_at: Instant | None = None
    """When it reached Daybell. None for an undo that found nothing to undo."""
    given_at: Instant | None = None
    """The instant of the latest press that said so."""
    scheduled_at: Instant | None = None
    """The occurrence's instant and category as they were then. With them, no edit removes it from the history."""
    category: str | None = None
    lifted: bool = Field(False, exclude_if=operator.not_)
    """It stays in the history and no longer silences, as when a one-off has since been set to its time."""

    extra: bool = Field(False, exclude_if=operator.not_)
    """It is for a slot that its date never had. A whole date's answer doesn't cover such a dose."""
    shown: Shown | None = None
    group: str | None = None
    """The group by whose name it was given or undone."""
    of_the_date: bool = Field(False, exclude_if=operator.not_)
    """It was given for the whole date."""
    late_limit: int | None = None
    """For a Done: the minutes that its reminder's late limit had then."""
    answered_by: int | None = None
    """If a caregiver gave it: their place in `User.answerers`. `User.who_gave` returns their id."""

    @property
    def was_given_here(self) -> bool:
        """Whether it was given in Daybell, and isn't another system's answer or a bare mark."""
        return bool(self.stored_at or self.given_at)

    def was_due_since(self, start: datetime | None) -> bool:
        """Whether its occurrence had fallen due when the answer arrived, and not before `start`."""
        due, arrived = self.scheduled_at, self.stored_at
        return bool(due and arrived and (start or due) <= due <= arrived)

    def was_given_after(self, instant: datetime) -> bool:
        return (self.given_at or self.stored_at or instant) > instant

    def is_repeated_by(self, state: AnswerState | None, at: datetime | None) -> bool:
        return not self.lifted and state == self.state and at in (None, self.answered_at)

    def to_occurrence(self, scheduled_at: datetime, category: str, shown: Shown | None) -> Self:
        return self.model_copy(update={"scheduled_at": scheduled_at, "category": category, "shown": shown})


class DayAnswers(Record):
    """The answers to one reminder on one local date."""

    version: int = 0
    """Grows with each change, so that the later of two copies is known.

    It is 0 for a mark that was made without reading the day log, by an import or an upgrade. Such a mark says what is
    silenced, and the day log has the times.
    """
    whole_date: Answer | None = None
    slots: dict[str, Answer] = Field(default_factory=dict)
    """By slot, with its offset if it is an interval's. These win over `whole_date`."""
    date_given_at: Instant | None = None
    """When the whole date was last answered or undone. An answer that was given earlier no longer counts."""
    date_undone_at: Instant | None = None
    """The same for undos alone, which reach extra doses too."""
    imported: dict[str, str] = Field(default_factory=dict, exclude_if=operator.not_)
    """For each time at which another system had an answer, the slot that got it."""
    copied: str | None = None
    """A digest of the answers as an export brought them. While it fits, nobody has changed them here."""

    @property
    def is_settled_as_a_whole(self) -> bool:
        """Whether the whole date was answered or undone in Daybell."""
        return bool(self.date_given_at or (self.whole_date and self.whole_date.was_given_here))

    @property
    def was_given_here(self) -> bool:
        return self.is_settled_as_a_whole or any(answer.was_given_here for answer in self.slots.values())

    @property
    def is_empty(self) -> bool:
        return not (self.whole_date or any(answer.state for answer in self.slots.values()))

    @property
    def is_mixed(self) -> bool:
        """Whether a slot's answer differs from the whole date's."""
        whole = self.whole_date
        return bool(whole and any(a.state != whole.state and not a.extra for a in self.slots.values()))

    @property
    def own_slots(self) -> dict[str, Answer]:
        """The slots that were answered one by one. The others hold copies of the whole date's answer."""
        whole = self.whole_date
        copied = (whole.state, whole.stored_at) if whole and whole.stored_at else None
        return {slot: each for slot, each in self.slots.items() if (each.state, each.stored_at) != copied}

    @property
    def as_shown(self) -> set[tuple[str | None, AnswerState, datetime | None, bool]]:
        """What the answers say, without what only orders them."""
        named: list[tuple[str | None, Answer | None]] = [(None, self.whole_date), *self.own_slots.items()]
        return {
            (slot, each.state, each.answered_at, each.lifted) for slot, each in named if each and each.state
        }

    def overrides(self, given_at: datetime, *, extra: bool = False) -> bool:
        """Whether a request for the whole date was given later."""
        latest = (
            self.date_undone_at
            if extra
            else self.date_given_at or (self.whole_date and self.whole_date.stored_at)
        )
        return bool(latest and latest > given_at)

    def state_of(self, full_slot: str) -> AnswerState | None:
        answer = self.slots.get(full_slot, self.whole_date)
        return answer.state if answer else None

    def with_slot(self, full_slot: str, answer: Answer) -> Self:
        return self.model_copy(update={"slots": self.slots | {full_slot: answer}})

    def without_slot(self, full_slot: str) -> Self:
        return self.model_copy(
            update={"slots": {slot: each for slot, each in self.slots.items() if slot != full_slot}}
        )

    def with_lifted(self, full_slots: Iterable[str]) -> Self:
        answered = (slot for slot in full_slots if slot in self.slots and self.slots[slot].state)
        lifted = {slot: self.slots[slot].model_copy(update={"lifted": True}) for slot in answered}
        return self.model_copy(update={"slots": self.slots | lifted})

    def spelled_out(self, full_slots: Iterable[str]) -> Self:
        """Gives the whole date's answer to these slots in place of the date, so that it covers no other slot."""
        if self.whole_date is None:
            return self
        slots = dict.fromkeys(sorted(full_slots), self.whole_date) | self.slots
        return self.model_copy(update={"whole_date": None, "slots": slots})

    def after(self, before: "DayAnswers") -> Self:
        """Returns these answers as the next version of `before`."""
        return self.model_copy(update={"version": before.version + 1})

    def updated_by(self, mark: "DayAnswers") -> "DayAnswers":
        """Takes the same date's mark, and returns what the day log should hold. `self` is what it holds now."""
        if mark.version:
            return mark if mark.version > self.version else self
        if self.whole_date or not (mark.whole_date or mark.slots.keys() - self.slots.keys()):
            return self
        return self.model_copy(
            update={"whole_date": mark.whole_date, "slots": mark.slots | self.slots}
        ).after(self)

    def limited_to(self, mark: "DayAnswers") -> "DayAnswers":
        """Takes a mark of version 0, and returns these answers in a form that silences just what it does."""
        slots = {slot: self.whole_date or answer for slot, answer in mark.slots.items()} | self.slots
        new = self.model_copy(update={"whole_date": mark.whole_date and self.whole_date, "slots": slots})
        new = new if mark.whole_date else new.with_lifted(slots.keys() - mark.slots.keys())
        return self if new == self else new.after(self)


NO_ANSWERS = DayAnswers.model_construct()
