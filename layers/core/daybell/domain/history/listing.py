"""Lists a user's occurrences: the past from what was recorded, and the rest from the schedules as they are now."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, date, datetime, time
from enum import StrEnum
from typing import NamedTuple

from daybell.domain.history.backdating import Backdating
from daybell.domain.history.records import Answers, Records, latest_answers, logged_answers
from daybell.domain.history.retention import Retention
from daybell.domain.occurrences.answers import Answer, AnswerState
from daybell.domain.occurrences.ids import DatedSlot, OccurrenceId
from daybell.domain.occurrences.meanings import Ending
from daybell.domain.occurrences.outcome import OccurrenceOutcome
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.occurrences.shown import Shown
from daybell.domain.planning import LOOK_BACK, unplanned_from
from daybell.domain.rules.preferences import Preferences
from daybell.domain.rules.upcoming import Upcoming
from daybell.domain.rules.will_ring import unsent_outcome
from daybell.domain.time.schedule import DAY, DueSlot, due_slot
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.user import User

_IdAndOutcome = tuple[OccurrenceId, OccurrenceOutcome]


class State(StrEnum):
    UPCOMING = "upcoming"
    UNANSWERED = "unanswered"
    DONE = "done"
    SKIPPED = "skipped"
    SILENCED = "silenced"


class Occurrence(NamedTuple):
    id: OccurrenceId
    outcome: OccurrenceOutcome
    answer: Answer | None
    is_paused_afterwards: bool = False

    @property
    def shown(self) -> Shown | None:
        """An answer that was imported or carried over has none of its own."""
        return (self.answer and self.answer.shown) or self.outcome.last_shown()

    @property
    def reason(self) -> str | None:
        if self.answer:
            return (
                None
                if self.outcome.reason in (Reason.ALREADY_DONE, Reason.BEFORE_IMPORT)
                else self.outcome.reason
            )
        return Reason.ON_PAUSE if self.is_paused_afterwards else self.outcome.reason

    @property
    def is_extra(self) -> bool:
        """Whether only its answer makes it an occurrence. An edit may since have added its slot."""
        return bool(self.answer and self.answer.extra and not (self.outcome.rang or self.outcome.reason))

    @property
    def was_never_wanted(self) -> bool:
        return self.outcome.ending is Ending.SILENCED and not self.answer

    def is_retained(self, retention: Retention) -> bool:
        outcome = self.outcome
        return retention.keeps(outcome.scheduled_at, outcome.category, never_wanted=self.was_never_wanted)

    def state(self, now: datetime) -> State:
        if self.answer and self.answer.state:
            return State(self.answer.state)
        if self.outcome.ending is Ending.SILENCED or self.is_paused_afterwards:
            return State.SILENCED
        is_ahead = self.outcome.scheduled_at > now and not self.outcome.rang
        return State.UPCOMING if is_ahead else State.UNANSWERED


def undecided_from(user: User, now: datetime) -> datetime:
    """Goes as far back as the planner does, for what is due and hasn't been decided yet."""
    return min(now - LOOK_BACK, unplanned_from(user) or now)


class Listing:
    def __init__(self, user: User, upcoming: Upcoming, now: datetime, *, has_device: bool) -> None:
        self._user, self._upcoming, self._now, self._has_device = user, upcoming, now, has_device

    def of_records(
        self, first: date, last: date, records: Records, label: str | None, *, for_the_past: bool = False
    ) -> list[Occurrence]:
        """Pass the records of the date on either side too."""
        marked = (key for key in self._user.marked_dates(label) if first - DAY <= key[1] <= last + DAY)
        answers = latest_answers(self._user, logged_answers(records.logs), marked)
        return self.between(first, last, records.outcomes(), answers, label, for_the_past=for_the_past)

    def past(self, first: date, last: date, records: Records, label: str | None) -> list[Occurrence]:
        listed = self.of_records(first, last, records, label, for_the_past=True)
        return [each for each in listed if each.outcome.scheduled_at <= self._now]

    def between(
        self,
        first: date,
        last: date,
        recorded: Mapping[OccurrenceId, OccurrenceOutcome],
        answers: Answers,
        label: str | None,
        *,
        for_the_past: bool = False,
    ) -> list[Occurrence]:
        """Pass the records of the date on either side too, to which an edit may have moved a slot.

        `for_the_past` leaves out a coming slot, unless its reminder has edits or its date has answers. Only then can
        it affect a past one.
        """
        outcomes = dict(recorded)
        for reminder in self._user.reminders:
            if label not in (None, reminder.label):
                continue
            for planned in self._undecided_slots(reminder, first - DAY):
                if planned.local_date > last + DAY:
                    break
                if (id_ := reminder.occurrence(planned.local_date, planned.slot)) in recorded:
                    is_needed = self._upcoming.comes_round_again(reminder, id_.dated_slot, recorded[id_])
                else:
                    is_tied = bool(reminder.state.edits) or (id_.label, id_.local_date) in answers
                    is_needed = not for_the_past or planned.instant <= self._now or is_tied
                if is_needed:
                    outcomes[id_] = self._predicted(reminder, planned)
        return as_recorded(self._upcoming.preferences, first, last, outcomes, answers)

    def first_predicted_date(self, first: date) -> date:
        """Between `first` and this date, no occurrence is known only from a schedule."""
        firsts = (next(self._undecided_slots(each, first), None) for each in self._user.reminders)
        return min((slot.local_date for slot in firsts if slot), default=date.max)

    def _predicted(self, reminder: Reminder, planned: DueSlot) -> OccurrenceOutcome:
        found = self._upcoming.as_it_rings(reminder, planned)
        reason = self._upcoming.why_silent(reminder, found)
        if not (reason or self._has_device or found.instant > self._now):
            reason = Reason.NO_DEVICE
        return unsent_outcome(reminder, found, reason, self._upcoming.preferences)

    def _undecided_slots(self, reminder: Reminder, first: date) -> Iterator[DueSlot]:
        zone = self._user.zone_of(reminder)
        undecided = undecided_from(self._user, self._now)
        start = max(
            reminder.reaching_overtaken(zone, undecided), datetime.combine(first - DAY, time.min, UTC)
        )
        return reminder.planned_slots(zone, start)


def as_recorded(
    preferences: Preferences,
    first: date,
    last: date,
    outcomes: Mapping[OccurrenceId, OccurrenceOutcome],
    answers: Answers,
) -> list[Occurrence]:
    """Joins outcomes with their answers."""
    outcomes = {id_: outcome for id_, outcome in outcomes.items() if outcome.ending is not Ending.VOID}
    outcomes = dict(_known_only_by_answers(preferences.user, answers, outcomes)) | outcomes

    listed: dict[OccurrenceId, Occurrence] = {}
    backdating = Backdating(preferences, first, last)
    for id_, outcome in sorted(outcomes.items(), key=lambda item: len(item[1].replaces or ())):
        earlier = [name.of(id_.label) for name in outcome.replaces or ()]
        # A slot and the one that it replaced are one occurrence, if that one rang or was answered.
        if not any(listed[each].outcome.rang or listed[each].answer for each in earlier if each in listed):
            answer = _answer_to([id_, *earlier], outcome, answers)
            listed[id_] = Occurrence(id_, outcome, answer, backdating.covers(id_, outcome))
    return [each for each in listed.values() if first <= each.id.local_date <= last]


def _known_only_by_answers(
    user: User, answers: Answers, known: Iterable[OccurrenceId]
) -> Iterator[_IdAndOutcome]:
    """Such as an extra dose, or one that was taken early and then removed."""
    known_dates = {(id_.label, id_.local_date) for id_ in known}
    for (label, day), own in answers.items():
        for slot, answer in own.slots.items():
            is_listed = answer.state is AnswerState.DONE if answer.extra else answer.state
            if is_listed and answer.scheduled_at and answer.category:
                outcome = OccurrenceOutcome.unsent(
                    None, answer.scheduled_at, answer.category, None, answer.shown
                )
                yield DatedSlot.on(day, slot).of(label), outcome
        reminder = user.find(label)
        is_carried_over = own.whole_date and not (own.slots or own.whole_date.of_the_date)
        if reminder and is_carried_over and (label, day) not in known_dates:
            for slot in reminder.schedule.slots_on(day):
                instant = due_slot(day, slot, user.zone_of(reminder)).instant
                outcome = OccurrenceOutcome.unsent(Reason.ALREADY_DONE, instant, reminder.category, None)
                yield reminder.occurrence(day, slot), outcome


def _answer_to(ids: list[OccurrenceId], outcome: OccurrenceOutcome, answers: Answers) -> Answer | None:
    """Takes an occurrence's own id, and then those that it had before edits."""
    days = [(own, id_.full_slot) for id_ in ids if (own := answers.get((id_.label, id_.local_date)))]
    if own_answers := [day.slots[slot] for day, slot in days if slot in day.slots]:
        return next((answer for answer in own_answers if answer.state), None)
    whole = next((day.whole_date for day, _ in days if day.whole_date), None)
    # A date's answer doesn't cover a slot that an edit added later, and that rings all the same.
    rings = outcome.rang or outcome.reason is None
    return None if whole and whole.stored_at and rings and outcome.scheduled_at > whole.stored_at else whole
