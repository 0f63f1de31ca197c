"""Puts another system's answers of one date on a reminder's slots."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from itertools import takewhile
from typing import NamedTuple

from daybell.domain.errors import RefusedError
from daybell.domain.history.listing import Occurrence
from daybell.domain.occurrences.answers import WHOLE_DATE, Answer, AnswerState, DayAnswers
from daybell.domain.occurrences.shown import Shown
from daybell.domain.time.schedule import DAY, Schedule, due_slot
from daybell.domain.time.zones import to_instant, to_wall
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.user import User
from daybell.importing.incoming import ImportOutcome
from daybell.importing.past.incoming import AnswerRow

_CLOCK_SKEW = timedelta(minutes=5)
_ACROSS_MIDNIGHT = timedelta(hours=6)
"""How far from a slot of another date an answer without a date may be, to count for that date."""
_MAX_DAYS_EARLY = 30
_DISPLACED = -1
"""The position of an earlier import's answer, which has to give up its slot to an exact one."""


class GivenAnswer(NamedTuple):
    """A row, read in its reminder's zone."""

    position: int
    local_date: date
    time: str
    """Written as a stored slot is, or WHOLE_DATE."""
    instant: datetime
    """Of that time, or of the date's start."""
    state: AnswerState | None
    answered_at: datetime | None = None
    shown: Shown | None = None


def place_in_time(
    position: int, row: AnswerRow, user: User, reminder: Reminder, now: datetime
) -> GivenAnswer:
    """A row without a slot is an answer at the time of its `answeredAt`."""
    schedule, zone, day = reminder.schedule, user.clock_zone(reminder), row.local_date
    time = schedule.slot_for(row.slot) if row.slot else WHOLE_DATE
    at = _answered_at(row, reminder, zone)
    if at and at > now + _CLOCK_SKEW:
        raise RefusedError("in_the_future", "it can't be in the future", "/answeredAt")
    if at and day and (day - at.date()).days > _MAX_DAYS_EARLY:
        raise RefusedError("too_early", f"it is over {_MAX_DAYS_EARLY} days before the dose", "/answeredAt")
    if at and not time:
        time = schedule.slot_for(f"{to_wall(at, user.zone_of(reminder)):%H:%M}")
        day = day or _date_of(at, schedule, user.zone_of(reminder))
        return GivenAnswer(position, day, time, at, row.state, at, row.shown)
    if day is None:
        assert at, "a row has a date or an answeredAt"
        days = (schedule.date_at(at, zone) + offset * DAY for offset in (0, -1, 1))
        day = min(days, key=lambda each: abs(due_slot(each, time, zone).instant - at))
    instant = due_slot(day, time or "00:00", zone if time else user.zone_of(reminder)).instant
    return GivenAnswer(position, day, time, instant, row.state, at, row.shown)


def _date_of(at: datetime, schedule: Schedule, zone: str) -> date:
    """A dose that is taken at 00:10 is the one of 23:30, on the date before."""
    slots = schedule.due_slots(zone, at - _ACROSS_MIDNIGHT)
    near = takewhile(lambda each: each.instant <= at + _ACROSS_MIDNIGHT, slots)
    nearest = min(near, key=lambda each: abs(each.instant - at), default=None)
    return nearest.local_date if nearest else schedule.date_at(at, zone)


def _answered_at(row: AnswerRow, reminder: Reminder, zone: str) -> datetime | None:
    """A time alone is on the row's date, or just after it: 00:10 is ten minutes late for 24:00, not a day early."""
    if not row.answered_at:
        return None
    if "T" in row.answered_at:
        given = datetime.fromisoformat(row.answered_at)
        return given if given.tzinfo else to_instant(given, zone)
    assert row.local_date, "a time alone comes with a date"
    time = reminder.schedule.slot_for(row.answered_at)
    at = due_slot(row.local_date, time, zone).instant
    due = due_slot(row.local_date, reminder.schedule.slot_for(row.slot), zone).instant if row.slot else at
    return due_slot(row.local_date + DAY, time, zone).instant if due - at > DAY * 3 / 4 else at


class DayMatch:
    """Matches on construction. `answers` are the date's new ones, and `outcomes` are by the rows' positions.

    `DayAnswers.imported` remembers where each time went. So a row finds the same slot in every import, also after the
    user has undone its answer. A row that says "unanswered" changes nothing, and has an outcome only if it is repeated
    or contradicted.
    """

    def __init__(
        self,
        reminder: Reminder,
        answers: DayAnswers,
        listed: Sequence[Occurrence],
        rows: Sequence[GivenAnswer],
        now: datetime,
        *,
        can_ring: bool,
    ) -> None:
        self._reminder, self._before, self._now, self._can_ring = reminder, answers, now, can_ring
        self._doses = {each.id.full_slot: each for each in listed if not each.is_extra}
        self._slots, self._went_to, self._whole = (
            dict(answers.slots),
            dict(answers.imported),
            answers.whole_date,
        )
        self.outcomes: dict[int, ImportOutcome | RefusedError] = {}
        by_time = self._without_repeats(rows)
        for row in [by_time.pop(time) for time, row in list(by_time.items()) if not row.state]:
            if answers.state_of(self._slot_of(row)):
                self.outcomes[row.position] = ImportOutcome.KEPT
        if answers.is_settled_as_a_whole:
            for row in by_time.values():
                self._leave(row, answers.state_of(self._slot_of(row)))
        else:
            whole = by_time.pop(WHOLE_DATE, None)
            self._match(by_time)
            if whole:
                self._answer_the_rest(whole)
        self.answers = answers.model_copy(
            update={"slots": self._slots, "imported": self._went_to, "whole_date": self._whole}
        )

    def _without_repeats(self, rows: Iterable[GivenAnswer]) -> dict[str, GivenAnswer]:
        """Of rows that agree, the one that was answered first counts."""
        groups: defaultdict[str, list[GivenAnswer]] = defaultdict(list)
        for row in sorted(rows, key=lambda each: (each.time, not each.answered_at, each.answered_at)):
            groups[row.time].append(row)
        chosen = {}
        for time, (first, *others) in groups.items():
            if any(each.state != first.state for each in others):
                clash = RefusedError("contradicted", "another row gives this dose another state", "/state")
                self.outcomes |= {each.position: clash for each in groups[time]}
            else:
                chosen[time] = first
                self.outcomes |= {each.position: ImportOutcome.UNCHANGED for each in others}
        return chosen

    def _match(self, by_time: dict[str, GivenAnswer]) -> None:
        """Exact matches take their slots first, also from an earlier import's answer at another time."""
        waiting = dict(by_time)
        for time, row in by_time.items():
            if time not in self._went_to and (slot := self._exact_slot(row)):
                waiting = self._displaced_from(slot, row.local_date) | waiting
                self._put(waiting.pop(time), slot)
        for time in waiting.keys() & self._went_to.keys():
            self._put(waiting.pop(time), self._went_to[time])
        pairs = sorted(
            (abs(dose.outcome.scheduled_at - row.instant), dose.outcome.scheduled_at, time, slot)
            for slot, dose in self._doses.items()
            if dose.outcome.scheduled_at <= self._now
            for time, row in waiting.items()
            if row.instant <= self._now + _CLOCK_SKEW
        )
        for *_, time, slot in pairs:
            if time in waiting and self._is_free(slot, waiting[time]):
                self._put(waiting.pop(time), slot)
        for row in waiting.values():
            self._put_as_extra(row)
        self.outcomes.pop(_DISPLACED, None)

    def _slot_of(self, row: GivenAnswer) -> str:
        return self._went_to.get(row.time) or self._exact_slot(row) or WHOLE_DATE

    def _exact_slot(self, row: GivenAnswer) -> str | None:
        """Returns the slot that has the row's time, or had it before an edit."""
        own = row.time + self._reminder.schedule.offset
        if own in self._doses or ((answer := self._slots.get(own)) and answer.was_given_here):
            return own
        return next((slot for slot in self._doses if own in self._names_of(slot)), None)

    def _names_of(self, slot: str) -> list[str]:
        dose = self._doses.get(slot)
        earlier = (dose.outcome.replaces or ()) if dose else ()
        return [slot, *(name.full_slot for name in earlier if dose and name.local_date == dose.id.local_date)]

    def _answer_to(self, slot: str) -> Answer | None:
        """Returns the slot's own answer or undo, under any of its names."""
        own = next((self._slots[name] for name in self._names_of(slot) if name in self._slots), None)
        listed = self._doses[slot].answer if slot in self._doses else None
        return own or (listed if listed and listed.was_given_here else None)

    def _is_free(self, slot: str, row: GivenAnswer) -> bool:
        """An answer that the app gave both systems is one answer."""
        answer = self._answer_to(slot)
        is_the_same = answer and row.answered_at and answer.answered_at == row.answered_at
        return slot not in self._went_to.values() and bool(not (answer and answer.state) or is_the_same)

    def _displaced_from(self, slot: str, day: date) -> dict[str, GivenAnswer]:
        time = next((time for time, own in self._went_to.items() if own == slot), None)
        answer = self._slots.get(slot)
        if not (time and answer and answer.scheduled_at) or answer.was_given_here or answer.extra:
            return {}
        del self._went_to[time], self._slots[slot]
        dose = self._doses[slot].id if slot in self._doses else self._reminder.occurrence(day, time)
        instant = answer.scheduled_at + (
            due_slot(day, time, "UTC").instant - due_slot(day, dose.slot, "UTC").instant
        )
        return {
            time: GivenAnswer(_DISPLACED, day, time, instant, answer.state, answer.answered_at, answer.shown)
        }

    def _put_as_extra(self, row: GivenAnswer) -> None:
        if row.instant > self._now + _CLOCK_SKEW:
            self._refuse(row, "it lies ahead, and the reminder has no dose at that time")
        elif row.state is AnswerState.SKIPPED:
            self._refuse(row, "the reminder has no unanswered dose on that date that could have been skipped")
        else:
            self._put(row, row.time + self._reminder.schedule.offset)

    def _refuse(self, row: GivenAnswer, detail: str) -> None:
        self.outcomes[row.position] = RefusedError("no_such_dose", detail, "/slot")

    def _put(self, row: GivenAnswer, slot: str) -> None:
        old, is_new = self._answer_to(slot), row.time not in self._went_to
        if old and not self._may_replace(old, row, slot):
            self._leave(row, old.state)
            if self._exact_slot(row) != slot:
                self._went_to[row.time] = slot
            return
        self._slots[slot], self._went_to[row.time] = self._as_answer(row, slot, old), slot
        self._note(row, is_new=is_new, has_changed=self._slots[slot] != old)

    def _answer_the_rest(self, row: GivenAnswer) -> None:
        """A date that can still ring keeps one answer for all of its slots. On any other, each slot gets its own."""
        before, is_new = (self._whole, dict(self._slots)), WHOLE_DATE not in self._went_to
        if self._whole and not self._may_replace(self._whole, row, WHOLE_DATE):
            return self._leave(row, self._whole.state)
        if not (self._can_ring or self._doses):
            return self._refuse(row, "the reminder has no dose on that date; for an extra one, give its time")
        if self._can_ring or self._whole:
            self._whole = Answer(state=row.state, shown=row.shown)
        for slot in () if self._can_ring else self._doses.keys() - self._went_to.values():
            if not (old := self._answer_to(slot)) or self._may_replace(old, row, slot):
                self._slots[slot] = self._as_answer(row, slot, old)
        self._went_to[WHOLE_DATE] = WHOLE_DATE
        return self._note(row, is_new=is_new, has_changed=(self._whole, self._slots) != before)

    def _may_replace(self, old: Answer, row: GivenAnswer, slot: str) -> bool:
        """A mark from before an upgrade has no times either, so only what is known to be imported can be corrected."""
        was_imported = slot in self._before.imported.values() or WHOLE_DATE in self._before.imported
        return not old.was_given_here and (old.state == row.state or was_imported)

    def _as_answer(self, row: GivenAnswer, slot: str, old: Answer | None) -> Answer:
        """A row that lacks a time or a text keeps those that an earlier one gave."""
        if not (old and old.scheduled_at and old.state == row.state):
            dose = self._doses.get(slot)
            old = Answer(
                state=row.state,
                scheduled_at=dose.outcome.scheduled_at if dose else row.instant,
                category=dose.outcome.category if dose else self._reminder.category,
                extra=not dose,
                late_limit=self._reminder.late_limit_minutes if row.state is AnswerState.DONE else None,
            )
        return old.model_copy(
            update={"answered_at": row.answered_at or old.answered_at, "shown": row.shown or old.shown}
        )

    def _leave(self, row: GivenAnswer, state: AnswerState | None) -> None:
        self.outcomes[row.position] = ImportOutcome.UNCHANGED if state == row.state else ImportOutcome.KEPT

    def _note(self, row: GivenAnswer, *, is_new: bool, has_changed: bool) -> None:
        known = ImportOutcome.UPDATED if has_changed else ImportOutcome.UNCHANGED
        self.outcomes[row.position] = ImportOutcome.ADDED if is_new else known
