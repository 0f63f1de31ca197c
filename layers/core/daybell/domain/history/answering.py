"""Works out what an answer or an undo changes in a reminder's marks.

Requests can arrive in any order, and the one that was given last counts. So one that changes nothing is stored too: it
has to outweigh an earlier one that is still on its way.
"""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from daybell.domain.errors import NotFoundError, RefusedError
from daybell.domain.history.listing import Occurrence
from daybell.domain.history.records import Answers, as_scheduled
from daybell.domain.messages.events import Event, EventType
from daybell.domain.occurrences.answers import Answer, AnswerState, DayAnswers
from daybell.domain.occurrences.ids import DatedSlot
from daybell.domain.occurrences.reminder_state import Marks, ReminderState
from daybell.domain.occurrences.rescheduling import slots_of
from daybell.domain.occurrences.shown import Shown
from daybell.domain.time.parsing import clock_time
from daybell.domain.time.schedule import DAY
from daybell.domain.users.reminder import RECENT, Reminder
from daybell.domain.users.user import User

MAX_DONE_MARKS = 500
_MAX_STORED_SLOTS = 2 * MAX_DONE_MARKS
"""Counts undos too, and the copies of a whole date's answer."""

MAX_CAREGIVERS_MARKS = 100
"""Of those for which nothing was due. The rest of a reminder's room stays the user's."""

_MAX_STORED_BYTES = 250_000
"""Each holds a title and a dose, and all of a user's have to fit in one document."""
_EARLY_FOR_TONIGHT = timedelta(hours=3)
"""On the date that gets `dayStartsAt`, last night's 00:30 and tonight's have one name."""
_EVENT_TYPES = {
    AnswerState.DONE: EventType.DONE,
    AnswerState.SKIPPED: EventType.SKIPPED,
    None: EventType.UNDONE,
}


class AnswerRequest(NamedTuple):
    """One request to answer, or to undo an answer."""

    label: str
    local_date: date
    slot: str | None
    """None for the whole date."""
    state: AnswerState | None
    """None to undo."""
    at: datetime | None = None
    given_at: datetime | None = None
    excepted: tuple[str, ...] = ()
    """If the label is a group's name: the reminders to leave out."""
    group: str | None = None
    """For one member's part of such a request: the group's name."""
    of_the_date: bool = False
    """Whether it is one slot's part of a request for the whole date."""
    answered_by: str | None = None
    """The id of the caregiver who makes the request for the user."""


class Answered(NamedTuple):
    user: User
    marks: Answers
    """Those of the dates that the request was about, as the user now has them."""
    events: Sequence[Event] = ()
    """None for a repeat, or for a request that came too late to count."""
    needs_planning: bool = False
    """An answer was withdrawn, so something may ring that didn't."""

    def then(self, later: "Answered") -> "Answered":
        marks, events = {**self.marks, **later.marks}, [*self.events, *later.events]
        return Answered(later.user, marks, events, self.needs_planning or later.needs_planning)


def answered(
    user: User, request: AnswerRequest, answers: Answers, listed: Sequence[Occurrence], now: datetime
) -> Answered:
    """Takes the label's latest answers, and its occurrences on the date and on either side of it.

    An occurrence can be answered after its reminder has been deleted, as a phone may have been offline.
    """
    label, stored = request.label, user.state_of(request.label) or ReminderState(since=now)
    known = stored.with_marks(
        {day: own for (_, day), own in answers.items() if own is not stored.marks_on(day)}
    )
    user, answerer = user.with_answerer(request.answered_by) if request.answered_by else (user, None)
    answering = _Answering(user, request, known, listed, now, answerer)
    if request.slot is None:
        day, slot, days = request.local_date, None, answering.moved_here() | answering.whole_date()
    else:
        (day, slot, _), days = answering.one_slot(request.slot)

    changed = {
        each: own.after(known.marks_on(each)) for each, own in days.items() if own != known.marks_on(each)
    }
    marks = {each: own for each, own in (days | changed).items() if own.version}
    before = {(each, *answer) for each in changed for answer in known.marks_on(each).as_shown}
    after = {(each, *answer) for each, own in changed.items() for answer in own.as_shown}
    if request.state and before != after and (reminder := user.find(label)):
        stored = reminder.state_after_attention(now)
    state = stored.without_old_marks(user.first_marked_date(label, now), now.date() + DAY).with_marks(marks)
    if not before - after or request.state:  # A real undo is never refused.
        check_size(state)
        if request.answered_by:
            _check_caregivers_share(stored, state, now)
    # After a change of zone, the next dose may be waiting for the time of the answer that this one replaces.
    may_ring = day >= (now - RECENT).date() and (request.state is None or state.zone_changed_at)
    needs_planning = bool(may_ring and before - after)
    event = Event(
        type=_EVENT_TYPES[request.state],
        at=now,
        user_id=user.id,
        label=label,
        local_date=day,
        slot=slot,
        answered_by=request.answered_by,
    )
    # The reports may have counted these dates, and have to learn of the answer even if its copy fails.
    # An edit may have moved the answered slot to the date on either side.
    if counted := [each for each in changed if each < now.date() - DAY]:
        user = user.with_recount(min(counted) - DAY, max(counted) + DAY)
    return Answered(
        user.with_state(label, state.reconsidered(now) if needs_planning else state),
        {(label, each): own for each, own in marks.items()},
        [event] if before != after else [],
        needs_planning,
    )


class _Answering:
    """One request, with all that is known of its reminder. Each method returns the dates' new answers."""

    def __init__(
        self,
        user: User,
        request: AnswerRequest,
        state: ReminderState,
        listed: Sequence[Occurrence],
        now: datetime,
        answerer: int | None,
    ) -> None:
        self._user, self._request, self._state, self._listed, self._now = user, request, state, listed, now
        self._reminder = user.find(request.label)
        self._schedule = self._reminder.schedule if self._reminder else None
        given = min(request.given_at or now, now)
        self._given = given.replace(microsecond=given.microsecond // 1000 * 1000)  # as the day log stores it
        answered_at = (request.at or given) if request.state else None
        is_done = request.state is AnswerState.DONE
        self._answer = Answer(
            state=request.state,
            answered_at=answered_at,
            stored_at=now,
            given_at=self._given,
            group=request.group,
            answered_by=answerer,
            of_the_date=bool(request.state) and (request.slot is None or request.of_the_date),
            late_limit=self._reminder.late_limit_minutes if self._reminder and is_done else None,
        )

    def whole_date(self) -> dict[date, DayAnswers]:
        """A slot's answer that was given later stays, and only an undo reaches an extra dose."""
        day, is_undo = self._request.local_date, self._request.state is None
        own, listed = self._state.marks_on(day), self._listed_on(day)
        self._check_exists(listed)
        if (
            self._schedule
            and self._schedule.as_needed
            and not (is_undo or any(not e.is_extra for e in listed))
        ):
            raise RefusedError(
                "missing", "with asNeeded each intake has its own slot, so add its time to the path", "/slot"
            )
        is_stale = own.overrides(self._given)
        new = own if is_stale else self._for_all_slots(own, [each for each in listed if not each.is_extra])
        slots = {slot: each for slot, each in new.slots.items() if not each.extra} | {
            slot: each
            for slot, each in own.slots.items()
            if each.was_given_after(self._given) or (each.extra and not is_undo)
        }
        fields: dict[str, Any] = {"slots": slots} | ({} if is_stale else {"date_given_at": self._given})
        if is_undo and not own.overrides(self._given, extra=True):
            fields["date_undone_at"] = self._given
        new = new.model_copy(update=fields)
        if new.is_mixed:
            covered = [*slots_of(self._schedule, day), *(each.id.dated_slot for each in listed)]
            new = self._state.with_marks({day: new}).spelled_out(day, covered)
        return {day: new}

    def _for_all_slots(self, own: DayAnswers, listed: Sequence[Occurrence]) -> DayAnswers:
        """What is due gets an answer of its own, which no later edit affects. One that agrees keeps its time."""
        day, state, at = self._request.local_date, self._request.state, self._request.at
        due = [each for each in listed if each.outcome.scheduled_at <= self._now]
        if state is None:
            undone = {each.id.full_slot: self._answer for each in due if each.answer}
            earlier = {slot: each for slot, each in own.slots.items() if not each.state}
            return own.model_copy(update={"whole_date": None, "slots": earlier | undone})
        agree = not own.is_mixed and all(each.answer for each in listed)
        if agree and own.whole_date and own.whole_date.is_repeated_by(state, at):
            return own
        slots = {
            each.id.full_slot: self._answer_to(each)
            for each in listed
            if each in due or each.id.full_slot in own.slots or (each.shown and each.shown.dose)
        }
        if not listed:  # The date is from before the reminder was set.
            slots = {
                name.full_slot: self._answer_as_scheduled(name) for name in slots_of(self._schedule, day)
            }
        slots |= {slot: each for slot, each in own.own_slots.items() if each.state == state}
        return own.model_copy(update={"whole_date": self._answer, "slots": slots})

    def one_slot(self, slot: str) -> tuple[DatedSlot, dict[date, DayAnswers]]:
        """Returns the name of the occurrence too."""
        meant = self._occurrences_meant(slot)
        self._check_exists(meant)
        # Each name has its answer so far, and the new one.
        changes = {each.id.dated_slot: (each.answer, self._answer_to(each)) for each in meant}
        if self._reminder and not meant:
            name = self._name_for(self._reminder, slot)
            own, new = self._state.marks_on(name.local_date), self._answer_to_unlisted(self._reminder, name)
            changes[name] = (
                own.slots.get(name.full_slot, None if new.state or new.extra else own.whole_date),
                new,
            )
        first = next(iter(changes))
        names = [*changes, *self._state.slot_edits.names_of(first)]
        if self._is_overridden(names, changes[first][1]):
            return first, {first.local_date: self._with_the_time_alone(first, changes[first][1])}
        state = self._without_other_answers(name for name in names if name not in changes)
        days: dict[date, DayAnswers] = {}
        for name, (before, answer) in changes.items():
            own = days.get(name.local_date) or state.marks_on(name.local_date)
            new = self._unless_a_repeat(answer, before or own.slots.get(name.full_slot))
            days[name.local_date] = own.with_slot(name.full_slot, new)
        return first, {
            name.local_date: self._without_conflict(state, days, name.local_date) for name in names
        }

    def _is_overridden(self, names: Sequence[DatedSlot], answer: Answer) -> bool:
        stored = (self._state.marks_on(name.local_date).slots.get(name.full_slot) for name in names)
        by_its_date = self._state.marks_on(names[0].local_date).overrides(self._given, extra=answer.extra)
        return by_its_date or any(
            each.was_given_after(self._given)
            for each in stored
            if each
            and (
                each.state or not each.group or answer.group
            )  # A group's undo stops only the group's answers.
        )

    def _with_the_time_alone(self, name: DatedSlot, answer: Answer) -> DayAnswers:
        """A slot's answer has the better time, also if it arrives after the whole date's that agrees with it."""
        own = self._state.marks_on(name.local_date)
        whole, copy = own.whole_date, own.slots.get(name.full_slot)
        if not (whole and whole.state == answer.state) or answer.extra or name.full_slot in own.own_slots:
            return own
        return own.with_slot(name.full_slot, answer.model_copy(update={"given_at": (copy or whole).given_at}))

    def _unless_a_repeat(self, answer: Answer, before: Answer | None) -> Answer:
        """A repeat keeps the times and the giver of the answer that it repeats."""
        before = before or Answer()
        if before.shown and before.state == answer.state:  # Correcting its time changes no amount.
            answer = answer.model_copy(update={"shown": before.shown})
        if not before.is_repeated_by(self._request.state, self._request.at):
            return answer
        kept = ("answered_at", "stored_at", "late_limit", *(["answered_by"] if answer.state else []))
        return answer.model_copy(update={name: getattr(before, name) for name in kept})

    def moved_here(self) -> dict[date, DayAnswers]:
        """23:30 is answered and then moved to 01:00. A request for the later date overrides that, unless 23:30 rang."""
        day = self._request.local_date
        rung = {each.id.dated_slot for each in self._listed if each.outcome.rang}
        if self._state.marks_on(day).overrides(self._given):
            return {}
        names = {
            name for slot in slots_of(self._schedule, day) for name in self._state.slot_edits.names_of(slot)
        }
        state = self._without_other_answers(names - rung)
        return {name.local_date: state.marks_on(name.local_date) for name in names}

    def _without_other_answers(self, names: Iterable[DatedSlot]) -> ReminderState:
        """Removes the answers under these names that the request contradicts."""
        state = self._state
        for name in names:
            own = state.marks_on(name.local_date)
            answer = own.slots.get(name.full_slot)
            if answer and answer.state != self._request.state and not answer.was_given_after(self._given):
                state = state.with_marks({name.local_date: own.without_slot(name.full_slot)})
        return state

    def _without_conflict(self, state: ReminderState, changed: Marks, day: date) -> DayAnswers:
        """A whole date's answer ends once one of its slots has another."""
        if not (own := changed.get(day) or state.marks_on(day)).is_mixed:
            return own
        state, listed = state.with_marks(changed), self._listed_on(day)
        covered = (each.id.dated_slot for each in listed if each.answer)
        unanswered = (each.id.dated_slot for each in listed if not each.answer)
        return state.spelled_out(day, [*slots_of(self._schedule, day), *covered], exclude=unanswered)

    def _occurrences_meant(self, slot: str) -> list[Occurrence]:
        """A slot may have had other names. Two are listed if the first didn't ring, and an answer counts for both.

        A request has no offset, so after an edit that changes an interval's offset, two doses can both be "08:00". It
        then means the latest that was due when the user answered. Taking the one that is still ahead would silence a
        dose.
        """
        namesakes = [
            each for each in self._listed_on(self._request.local_date) if clock_time(each.id.slot) == slot
        ]
        if self._reminder is None:
            return namesakes
        name = self._name_for(self._reminder, slot)
        early = _EARLY_FOR_TONIGHT if len({each.id.slot for each in namesakes}) > 1 else timedelta()
        answerable = ((each.outcome.scheduled_at - early, each.id) for each in namesakes)
        if due := sorted(each for each in answerable if each[0] <= self._now):
            _, latest = max(
                (each for each in due if each[0] <= (self._request.at or self._now)), default=due[0]
            )
            name = latest.dated_slot
        ids = {each.of(self._request.label) for each in self._state.slot_edits.names_of(name)}
        found = [each for each in self._listed if each.id in ids] or namesakes
        return sorted(found, key=lambda each: clock_time(each.id.slot) != slot)

    def _name_for(self, reminder: Reminder, time_of_day: str) -> DatedSlot:
        return reminder.name_of(self._request.local_date, reminder.schedule.slot_for(time_of_day))

    def _listed_on(self, day: date) -> list[Occurrence]:
        return [each for each in self._listed if each.id.local_date == day]

    def _check_exists(self, occurrences: Sequence[Occurrence]) -> None:
        if not (self._reminder or occurrences):
            raise NotFoundError("the user has no such reminder")

    def _answer_to(self, occurrence: Occurrence) -> Answer:
        outcome, answer = occurrence.outcome, self._answer.model_copy(update={"extra": occurrence.is_extra})
        if not answer.state:
            return answer
        return answer.to_occurrence(outcome.scheduled_at, outcome.category, self._shown_of(occurrence))

    def _shown_of(self, occurrence: Occurrence) -> Shown | None:
        """Returns what was last shown before the answer was given, or else what held then."""
        outcome, given, reworded_at = occurrence.outcome, self._given, self._state.reworded_at
        was_shown = outcome.rang or any(each.at <= given for each in outcome.shown_later)
        if was_shown or self._reminder is None or (reworded_at and reworded_at > given):
            return outcome.last_shown(given)
        text = self._reminder.shown_on(occurrence.id.local_date, occurrence.id.slot)
        return outcome.shown_in(self._reminder.category, text)

    def _answer_to_unlisted(self, reminder: Reminder, name: DatedSlot) -> Answer:
        """A dose that was taken is always listed. It is an extra one, unless an edit has removed its slot."""
        if reminder.schedule.has_slot(name.local_date, name.slot):
            return self._answer_as_scheduled(name)
        edits = self._state.slot_edits
        was_scheduled = len(edits.names_of(name)) > 1 or name in edits.dropped
        answer = self._answer.model_copy(update={"extra": not was_scheduled})
        instant = name.due_in(self._user.clock_zone(reminder)).instant
        shown = reminder.shown_on(name.local_date, name.slot)
        return (
            answer.to_occurrence(instant, reminder.category, shown)
            if answer.state is AnswerState.DONE
            else answer
        )

    def _answer_as_scheduled(self, name: DatedSlot) -> Answer:
        if not (self._answer.state and self._reminder):
            return self._answer
        shown = self._reminder.shown_on(name.local_date, name.slot)
        return as_scheduled(self._answer, self._user, name.of(self._request.label), shown)


def check_size(state: ReminderState) -> None:
    marks, size = state.marks().values(), sum(len(text.encode()) for text in state.stored_marks.values())
    if size > _MAX_STORED_BYTES:
        raise RefusedError("too_many_marks", f"a reminder's marks take at most {_MAX_STORED_BYTES} bytes")
    answers = sum(bool(own.whole_date) + sum(bool(e.state) for e in own.own_slots.values()) for own in marks)
    if answers > MAX_DONE_MARKS or sum(len(own.slots) for own in marks) > _MAX_STORED_SLOTS:
        raise RefusedError("too_many_marks", f"a reminder holds at most {MAX_DONE_MARKS} marks ahead")


def _check_caregivers_share(before: ReminderState, after: ReminderState, now: datetime) -> None:
    if _caregivers_marks(after, now) > max(_caregivers_marks(before, now), MAX_CAREGIVERS_MARKS):
        detail = f"caregivers have at most {MAX_CAREGIVERS_MARKS} of a reminder's marks that are ahead, extra or undos"
        raise RefusedError("too_many_marks", detail)


def _caregivers_marks(state: ReminderState, now: datetime) -> int:
    """Counts those for which nothing was due."""
    marks = state.marks()
    answers = [own.whole_date for day, own in marks.items() if own.whole_date and day > now.date() + DAY]
    answers += (each for own in marks.values() for each in own.slots.values())
    theirs = (each for each in answers if each.answered_by is not None)
    return sum(each.extra or not each.scheduled_at or each.scheduled_at > now for each in theirs)
