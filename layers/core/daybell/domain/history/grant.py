"""The part of a user's reminders and occurrences that one right of a caregiver reaches."""

from collections.abc import Sequence
from datetime import date

from daybell.domain.catalog import Catalog
from daybell.domain.errors import NoAccessError
from daybell.domain.history.answering import AnswerRequest
from daybell.domain.history.listing import Occurrence
from daybell.domain.occurrences.ids import OccurrenceId
from daybell.domain.time.parsing import clock_time
from daybell.domain.users.caregiver import Right
from daybell.domain.users.reminder import LabelledState
from daybell.domain.users.user import User


class Grant:
    """An occurrence counts by its own category. So a change of a reminder's category opens none of its past."""

    def __init__(self, patient: User, caregiver_id: str, right: Right, catalog: Catalog) -> None:
        link = patient.caregiver(caregiver_id)
        self.patient, self.caregiver_id = patient, caregiver_id
        self.categories = link.categories_for(right, catalog) if link else ()
        if not self.categories:
            raise NoAccessError
        reminders = tuple(each for each in patient.reminders if each.category in self.categories)
        others = (
            LabelledState(label=each.label, state=each.state)
            for each in patient.reminders
            if each.category not in self.categories
        )
        deleted = (*(patient.deleted_reminders or ()), *others)
        self.narrowed = patient.model_copy(
            update={"reminders": reminders, "deleted_reminders": deleted, "unreadable_labels": ()}
        )
        """The patient as if their other reminders were deleted, which keeps their answers. It is only for reading."""

    def covers(self, occurrence: Occurrence) -> bool:
        return occurrence.outcome.category in self.categories

    def for_naming(self, label: str) -> User:
        """Returns the patient in whom to look up an answer's labels. A deleted reminder has no category to go by."""
        deleted = tuple(each for each in self.patient.deleted_reminders or () if each.label == label)
        return self.narrowed.model_copy(update={"deleted_reminders": deleted})

    def requests(self, request: AnswerRequest, listed: Sequence[Occurrence]) -> list[AnswerRequest]:
        """Takes a request for one reminder, and returns the part of it that the caregiver may make.

        If the reminder is deleted or has had another category, a whole date's answer goes to each slot that is covered.
        """
        covered, others = self._by_cover(listed, request.local_date)
        if self.narrowed.find(request.label) and not any(request.slot in (None, each) for each in others):
            return [request]
        is_dates_answer = request.slot is None and request.state is not None
        slots = [
            slot
            for slot, each in covered.items()
            if request.slot in (None, slot) and slot not in others and not (is_dates_answer and each.is_extra)
        ]
        if not slots:
            raise NoAccessError
        if request.label in self.patient.unreadable_labels:
            self.patient.reminder(request.label)  # It raises, and says what is damaged.
        return [request._replace(slot=slot, of_the_date=is_dates_answer) for slot in slots]

    def check_others_unchanged(self, before: Sequence[Occurrence], after: Sequence[Occurrence]) -> None:
        """An answer also counts for a slot that an edit has moved, which may have had another category."""
        if self._others_answers(before) != self._others_answers(after):
            raise NoAccessError

    def _by_cover(self, listed: Sequence[Occurrence], day: date) -> tuple[dict[str, Occurrence], set[str]]:
        """Returns a date's covered occurrences by time of day, and the times of the others."""
        own = [(clock_time(each.id.slot), each) for each in listed if each.id.local_date == day]
        return (
            {slot: each for slot, each in own if self.covers(each)},
            {slot for slot, each in own if not self.covers(each)},
        )

    def _others_answers(self, listed: Sequence[Occurrence]) -> dict[OccurrenceId, object]:
        return {
            each.id: (each.answer.state, each.answer.answered_at)
            for each in listed
            if each.answer and not self.covers(each)
        }
