"""Imports another system's answers to one reminder, and counts its other occurrences since the first as unanswered."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from itertools import groupby
from typing import NamedTuple

from daybell.domain.errors import RefusedError
from daybell.domain.history.listing import Listing, Occurrence
from daybell.domain.history.records import Answers
from daybell.domain.messages.recent_messages import RecentMessages
from daybell.domain.occurrences.answers import NO_ANSWERS, WHOLE_DATE, AnswerState
from daybell.domain.occurrences.ids import OccurrenceId
from daybell.domain.occurrences.imported_span import ImportedSpan
from daybell.domain.occurrences.meanings import meaning_of
from daybell.domain.occurrences.outcome import OccurrenceOutcome
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.occurrences.shown import shown
from daybell.domain.rules.preferences import Preferences
from daybell.domain.rules.upcoming import Upcoming
from daybell.domain.time.schedule import DAY
from daybell.domain.users.reminder import Reminder
from daybell.importing.incoming import ImportOutcome
from daybell.importing.past.draft import Draft
from daybell.importing.past.incoming import HistoryResult, IncomingHistory
from daybell.importing.past.match_answers import DayMatch, GivenAnswer, place_in_time

NO_REMINDER = "the user has no such reminder; import it first, switched off if it has been stopped"

_DATES_PER_READ = 100
_BEFORE_IMPORT = {"reason": Reason.BEFORE_IMPORT, "ending": meaning_of(Reason.BEFORE_IMPORT).ending}


@dataclass
class Allowance:
    """How many more occurrences one request may look through for unanswered ones."""

    left: int = 20_000


class _Dates(NamedTuple):
    listed: Sequence[Occurrence]
    answers: Answers
    missing: set[OccurrenceId]
    """Those of `listed` for which the other system was responsible, and which aren't stored as such."""


class OtherSystemsAnswers:
    """Changes the draft on construction. `result` is the report."""

    def __init__(self, draft: Draft, incoming: IncomingHistory, allowance: Allowance | None) -> None:
        """Without an allowance, it adds no unanswered occurrences."""
        self._draft, self._label = draft, _label_of(draft, incoming)
        self._planned_from = draft.user.reminder(self._label).state.since
        """When Daybell's own records begin. Before then, only the schedule says what was due."""
        self._span = self._reminder.state.imported_span
        self._answered: list[datetime] = []
        self.result = HistoryResult()
        self._store_answers(sorted(self._in_time(incoming), key=lambda row: row.local_date))
        if self._answered:
            first, last = min(self._answered), max(self._answered)
            self._span = (self._span or ImportedSpan(first=first, last=last)).reaching(first, last)
        if allowance and self._span and not incoming.has_more:
            self._add_unanswered(self._span, allowance)
        state = self._reminder.state.model_copy(update={"imported_span": self._span})
        draft.user = draft.user.with_state(self._label, state)
        draft.tidy_marks(self._label)

    @property
    def _reminder(self) -> Reminder:
        return self._draft.user.reminder(self._label)

    def _in_time(self, incoming: IncomingHistory) -> Iterator[GivenAnswer]:
        draft, reminder = self._draft, self._reminder
        for position, row in incoming.answers.items():
            try:
                given = place_in_time(position, row, draft.user, reminder, draft.now)
                if (
                    row.state is AnswerState.DONE
                    and given.instant > draft.now + 2 * DAY
                    and not incoming.may_be_ahead
                ):
                    raise RefusedError(
                        "in_the_future", "it is over two days ahead, and can't be done yet", "/localDate"
                    )
            except RefusedError as refusal:
                self.result.add(position, refusal)
                continue
            if given.local_date >= draft.oldest_date:
                yield given
            else:
                self.result.expired += 1

    def _store_answers(self, rows: Sequence[GivenAnswer]) -> None:
        start = rows[0].local_date if rows else date.min
        for _, near in groupby(rows, lambda row: (row.local_date - start).days // _DATES_PER_READ):
            by_date = {day: list(own) for day, own in groupby(near, lambda row: row.local_date)}
            dates, listed = self._read(min(by_date), max(by_date)), defaultdict(list)
            for each in dates.listed:
                listed[each.id.local_date].append(each)
            for day, own in by_date.items():
                self._store_date(day, own, listed[day], dates)

    def _store_date(
        self, day: date, rows: Sequence[GivenAnswer], listed: Sequence[Occurrence], dates: _Dates
    ) -> None:
        draft, before = self._draft, dates.answers.get((self._label, day), NO_ANSWERS)
        can_ring = draft.can_ring(self._label, day)
        match = DayMatch(self._reminder, before, listed, rows, draft.now, can_ring=can_ring)
        draft.set_answers(self._label, day, before, match.answers)
        due = {each.id.full_slot: each.outcome.scheduled_at for each in listed}
        is_new = any(each.id in dates.missing for each in listed)
        for row in rows:
            unanswered = ImportOutcome.ADDED if is_new else ImportOutcome.UNCHANGED
            self.result.add(row.position, outcome := match.outcomes.get(row.position, unanswered))
            if not isinstance(outcome, RefusedError):
                own = due.values() if row.time == WHOLE_DATE else ()
                self._answered += own or [due.get(match.answers.imported.get(row.time, ""), row.instant)]

    def _add_unanswered(self, span: ImportedSpan, allowance: Allowance) -> None:
        """Goes on from the dates that earlier requests have done, in both directions.

        A reminder that is switched off was stopped at some time, so its occurrences end with its last answer.
        """
        draft, zone = self._draft, self._draft.user.zone_of(self._reminder)
        end = draft.now if self._reminder.enabled else min(span.last, draft.now)
        first = max(self._reminder.schedule.date_at(span.first, zone), draft.oldest_date)
        last = self._reminder.schedule.date_at(end, zone)
        added_before, had_room = len(draft.outcomes), allowance.left > 0
        notes = _BEFORE_IMPORT | {"of_a_default": self._label in draft.user.default_labels or None}
        for low, high in span.dates_to_count(first, last, _DATES_PER_READ):
            if allowance.left <= 0 and not (had_room and span == self._span):  # Each request gets further.
                self.result.is_unfinished = True
                break
            dates = self._read(low, high)
            allowance.left -= len(dates.listed) + _DATES_PER_READ
            for each in dates.listed:
                if each.id in dates.missing and span.first <= each.outcome.scheduled_at <= end:
                    draft.outcomes[each.id] = each.outcome.model_copy(update=notes)
                    self.result.unanswered += not (each.answer or each.is_paused_afterwards)
            span = span.having_counted(max(low, first + DAY), min(high, last - DAY))
        if self.result.is_unfinished or len(draft.outcomes) > added_before:
            self._span = span

    def _read(self, first: date, last: date) -> _Dates:
        draft = self._draft
        records, answers = draft.read({self._label}, first - DAY, last + DAY)
        recorded = records.outcomes() | {
            id_: outcome for id_, outcome in draft.outcomes.items() if id_.label == self._label
        }
        own = (each.scheduled_at for each in recorded.values() if each.reason != Reason.BEFORE_IMPORT)
        self._planned_from = min([self._planned_from, *own])
        unknown = dict(self._from_the_schedule(first, last, recorded))
        upcoming = Upcoming(
            Preferences(draft.user, draft.catalog), RecentMessages(records.messages), draft.now
        )
        listed = Listing(draft.user, upcoming, draft.now, has_device=True).between(
            first, last, recorded | unknown, answers, self._label
        )
        before_the_cutover = {each.id for each in listed if each.outcome.reason == Reason.BEFORE_SEND_FROM}
        return _Dates(listed, answers, before_the_cutover.union(unknown))

    def _from_the_schedule(
        self, first: date, last: date, recorded: Mapping[OccurrenceId, OccurrenceOutcome]
    ) -> Iterator[tuple[OccurrenceId, OccurrenceOutcome]]:
        """Yields the slots from before Daybell planned the reminder.

        It leaves out what an earlier import has counted, as the schedule may have been edited since.
        """
        reminder, span = self._reminder, self._span
        known_from: dict[date, datetime] = {}
        for id_, outcome in sorted(recorded.items(), key=lambda each: each[1].scheduled_at):
            known_from.setdefault(id_.local_date, outcome.scheduled_at)
        start, text = datetime.combine(first - DAY, time.min, UTC), shown(reminder.title, None)
        for instant, day, slot in reminder.schedule.due_slots(self._draft.user.zone_of(reminder), start):
            if day > last or instant >= self._planned_from:
                return
            is_known = (span and span.has_counted(day)) or (day in known_from and instant >= known_from[day])
            id_ = reminder.occurrence(day, slot)
            if day >= first and not (is_known or id_.dated_slot in reminder.state.slot_edits.untouched):
                yield (
                    id_,
                    OccurrenceOutcome.unsent(Reason.BEFORE_IMPORT, instant, reminder.category, None, text),
                )


def _label_of(draft: Draft, incoming: IncomingHistory) -> str:
    user, field = draft.user, "label" if incoming.label else "title"
    labels = [each.label for each in user.reminders if getattr(each, field) == getattr(incoming, field)]
    if len(labels) > 1:
        raise RefusedError(
            "ambiguous_title", "several of the user's reminders have it; give the label", "/title"
        )
    if not labels:
        raise RefusedError("no_reminder", NO_REMINDER, f"/{field}")
    return labels[0]
