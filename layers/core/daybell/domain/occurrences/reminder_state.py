"""What has become of one user's reminder: when it changed, how its slots moved, and what is answered."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime, timedelta
from functools import lru_cache
from operator import not_
from typing import Self

from pydantic import Field

from daybell.domain.occurrences.answers import NO_ANSWERS, Answer, AnswerState, DayAnswers
from daybell.domain.occurrences.ids import DatedSlot, StoredDatedSlot
from daybell.domain.occurrences.imported_span import ImportedSpan
from daybell.domain.occurrences.slot_edits import NO_EDITS, SlotEdits
from daybell.domain.record import Instant, LocalDate, Record

Marks = Mapping[date, DayAnswers]

MarkName = date | DatedSlot
"""What a mark answers: a whole date, or one occurrence."""

_STORED_PRECISION = timedelta(milliseconds=1)


class ReminderState(Record):
    since: Instant
    """When the schedule last changed. Nothing that the change added is planned for before then."""
    follows_up_since: Instant | None = None
    """When follow-ups were last switched on or changed. Those that would have been due earlier aren't made up for."""
    escalates_since: Instant | None = None
    ignored_since: Instant | None = None
    """With `backOff`: the latest answer, tap or snooze, or when it was switched on. Only later pushes are ignored."""
    zone_changed_at: Instant | None = None
    reconsidered_at: Instant | None = None
    """The last change of zone, edit or withdrawn answer. Messages that were planned before it are decided again."""
    reworded_at: Instant | None = None
    """The last edit after which an occurrence may show another title or dose than it did before."""
    edits: SlotEdits | None = None
    imported_span: ImportedSpan | None = None
    rang_elsewhere: tuple[StoredDatedSlot, ...] = Field((), exclude_if=not_)
    """Recent slots that rang in the deployment that an export came from, and would otherwise ring here too."""
    stored_marks: dict[LocalDate, str] = Field(default_factory=dict, alias="marks")
    """The answers of recent and future dates, each date's as JSON text.

    A push parses only its own date's, however many hundreds a user has answered ahead.
    """

    @property
    def slot_edits(self) -> SlotEdits:
        return self.edits or NO_EDITS

    def marks_on(self, day: date) -> DayAnswers:
        return _parse(text) if (text := self.stored_marks.get(day)) else NO_ANSWERS

    def marks(self) -> dict[date, DayAnswers]:
        return {day: _parse(text) for day, text in self.stored_marks.items()}

    def reaches(self, day: date) -> bool:
        """Whether it has a mark or an edit on this date or a later one."""
        edited = (name.local_date for name in (*self.slot_edits.moved, *self.slot_edits.dropped))
        return any(each >= day for each in (*self.stored_marks, *edited))

    def is_answered(self, name: DatedSlot) -> bool:
        return bool(self.stored_marks and self.answer_to(name))

    def answer_to(self, name: DatedSlot) -> Answer | None:
        """Returns the occurrence's done or skipped, under any name that it has had or with its whole date."""
        if own := self._own_answers(name):
            return next((answer for answer in own if answer.state), None)
        return self.marks_on(name.local_date).whole_date

    def undone_at(self, name: DatedSlot) -> datetime | None:
        undos = (answer.stored_at for answer in self._own_answers(name) if not answer.state)
        return max(filter(None, undos), default=None)

    def fell_due_at(self, name: DatedSlot) -> datetime | None:
        """Returns the latest flight or edit that overtook the occurrence, or the undo that made it wanted again."""
        return max(filter(None, (self.slot_edits.overtaken.get(name), self.undone_at(name))), default=None)

    def reconsidered(self, now: datetime) -> Self:
        """The instant always grows, also for two changes in one millisecond."""
        instant = max(now, self.reconsidered_at + _STORED_PRECISION) if self.reconsidered_at else now
        return self.model_copy(update={"reconsidered_at": instant})

    def named_marks(self) -> dict[MarkName, AnswerState]:
        """Returns the marks one by one. An occurrence that has moved since its answer is under both of its names."""
        named: dict[MarkName, AnswerState | None] = {}
        for day, own in self.marks().items():
            named[day] = own.whole_date.state if own.whole_date else None
            named |= {
                DatedSlot.on(day, slot): answer.state
                for slot, answer in own.own_slots.items()
                if not answer.lifted
            }
        for present in self.slot_edits.moved:
            if state := next((answer.state for answer in self._own_answers(present) if answer.state), None):
                named[present] = None if named.get(present.local_date) is state else state
        return {name: state for name, state in named.items() if state}

    def with_marks(self, changed: Marks) -> Self:
        texts = {day: own.model_dump_json(exclude_defaults=True) for day, own in changed.items()}
        return self.model_copy(update={"stored_marks": self.stored_marks | texts})

    def without_old_marks(self, first: date, today: date) -> Self:
        """Drops the marks before `first`, and those of future dates whose answers were all undone.

        The mark of a dose that a new schedule keeps its distance from stays.
        """
        spacing = self.slot_edits.spacing
        needed = {name.local_date for name in spacing.rang_at} if spacing else ()
        kept = {
            day: text
            for day, text in self.stored_marks.items()
            if day in needed or (day >= first and (day <= today or not _parse(text).is_empty))
        }
        rang = tuple(name for name in self.rang_elsewhere if name.local_date >= first)
        return self.model_copy(update={"stored_marks": kept, "rang_elsewhere": rang})

    def with_links(self, moved: Mapping[DatedSlot, tuple[DatedSlot, ...]]) -> Self:
        """Takes another deployment's `SlotEdits.moved`. A slot that an edit here has removed keeps its own link."""
        edits, links = self.slot_edits, dict[DatedSlot, tuple[DatedSlot, ...]]()
        for name, earlier in moved.items():
            present, *known = edits.names_of(name)
            new = [each for each in earlier if edits.names_of(each) == (each,) and each != name]
            links |= {present: (*new, *known)} if new else {}
        edits = edits.model_copy(update={"moved": edits.moved | links})
        return self.model_copy(update={"edits": edits}) if links else self

    def has_rung_elsewhere(self, name: DatedSlot) -> bool:
        return any(each in self.rang_elsewhere for each in self.slot_edits.names_of(name))

    def with_edited_marks(self, changed: Marks) -> Self:
        """For a change that is no answer. Each date gets its next version, unless it has none yet."""
        before = {day: self.marks_on(day) for day, own in changed.items() if own != self.marks_on(day)}
        return self.with_marks(
            {day: changed[day].after(old) if old.version else changed[day] for day, old in before.items()}
        )

    def with_imported_marks(self, imported: Mapping[MarkName, Answer]) -> Self:
        """An answer that is here already stays, and so does an undo."""
        changed: dict[date, DayAnswers] = {}
        for name, answer in imported.items():
            day = name.local_date if isinstance(name, DatedSlot) else name
            own = changed.get(day) or self.marks_on(day)
            if not isinstance(name, DatedSlot):
                is_settled = own.whole_date or own.date_undone_at
                changed[day] = own if is_settled else own.model_copy(update={"whole_date": answer})
            elif name.full_slot not in own.slots and not own.is_settled_as_a_whole:
                changed[day] = own.with_slot(name.full_slot, answer)
        return self.with_edited_marks(changed)

    def spelled_out(
        self, day: date, slots: Iterable[DatedSlot], exclude: Iterable[DatedSlot] = ()
    ) -> DayAnswers:
        """Returns a date's marks with the whole date's answer given to these slots, and to those that edits removed.

        A date is done, and then its 08:00 is undone: 20:00 stays done, and a slot that is added later rings.
        """
        spared = {name for each in exclude for name in self.slot_edits.names_of(each)}
        covered = self.slot_edits.removed_on(day).union(slots) - spared
        own = self.marks_on(day)
        state = own.whole_date and own.whole_date.state
        agreeing = (name for name in covered if all(each.state == state for each in self._own_answers(name)))
        return own.spelled_out(name.full_slot for name in agreeing)

    def _own_answers(self, name: DatedSlot) -> list[Answer]:
        names = self.slot_edits.names_of(name)
        answers = (self.marks_on(each.local_date).slots.get(each.full_slot) for each in names)
        return [answer for answer in answers if answer and not answer.lifted]


@lru_cache(maxsize=1024)
def _parse(text: str) -> DayAnswers:
    return DayAnswers.model_validate_json(text)
