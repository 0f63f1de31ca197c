"""Imports the history that Daybell's own export has of one user."""

from collections.abc import Container, Iterable, Mapping, Sequence
from datetime import datetime
from itertools import groupby

from daybell.domain.errors import RefusedError
from daybell.domain.history.day_log import DayLog, ExportedDay
from daybell.domain.occurrences.answers import NO_ANSWERS, Answer, DayAnswers
from daybell.domain.occurrences.ids import DatedSlot, OccurrenceId
from daybell.domain.occurrences.meanings import Ending
from daybell.domain.occurrences.outcome import OccurrenceOutcome
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.planning import LOOK_BACK
from daybell.domain.time.parsing import FIRST_DATE
from daybell.domain.time.pause import MAX_BACKDATED_PAUSES
from daybell.domain.time.schedule import DAY
from daybell.domain.time.zones import MAX_DATES_APART
from daybell.domain.users.user import User
from daybell.importing.incoming import ImportOutcome
from daybell.importing.past.draft import Draft, Stored
from daybell.importing.past.incoming import HistoryResult, IncomingHistory
from daybell.importing.past.merge_day import differs, merged_answers

MAX_ANSWERERS = 1000
_DAYS_PER_READ = 200
_MERGED_HERE = {"answers", "outcomes", "moved"}


def with_answerers(user: User, caregiver_ids: Iterable[str | None], erased: Container[str]) -> User:
    """Gives each caregiver a place, which has to be stored before an answer holds it."""
    for caregiver_id in filter(None, caregiver_ids):
        if caregiver_id not in erased and len(user.answerers or ()) < MAX_ANSWERERS:
            user, _ = user.with_answerer(caregiver_id)
    return user


class OwnExport:
    """Changes the draft on construction. `result` is the report. Call `with_answerers` first."""

    def __init__(self, draft: Draft, incoming: IncomingHistory, erased: Container[str]) -> None:
        self._draft, self.result = draft, HistoryResult()
        here = {each.caregiver_id: place for place, each in enumerate(draft.user.answerers or ())}
        self._places = {
            place: here.get(id_) for place, id_ in enumerate(incoming.answerers) if id_ and id_ not in erased
        }
        self._add_pauses(incoming)
        days = [
            (position, day) for position, day in incoming.days.items() if day.local_date >= draft.oldest_date
        ]
        self.result.expired = len(incoming.days) - len(days)
        days.sort(key=lambda each: each[1].local_date)
        for _, near in groupby(enumerate(days), lambda each: each[0] // _DAYS_PER_READ):
            self._merge_days([each for _, each in near])
        for label in {day.label for _, day in days}:
            draft.tidy_marks(label)

    def _add_pauses(self, incoming: IncomingHistory) -> None:
        user = self._draft.user
        known = set(user.backdated_pauses or ())
        if new := [each for each in dict.fromkeys(incoming.backdated_pauses) if each not in known]:
            pauses = sorted((*(user.backdated_pauses or ()), *new), key=lambda each: each.written_at)
            user = user.model_copy(update={"backdated_pauses": tuple(pauses[-MAX_BACKDATED_PAUSES:])})
            first = max(
                self._draft.oldest_date, min(each.from_ or FIRST_DATE for each in new) - MAX_DATES_APART * DAY
            )
            self._draft.user = user.with_recount(min(first, self._draft.now.date()), self._draft.now.date())

    def _merge_days(self, days: Sequence[tuple[int, ExportedDay]]) -> None:
        stored = self._draft.read(
            {day.label for _, day in days}, days[0][1].local_date, days[-1][1].local_date
        )
        recorded, seen = stored.records.outcomes(), set()
        for position, day in days:
            is_repeated = (day.label, day.local_date) in seen
            seen.add((day.label, day.local_date))
            self.result.add(
                position,
                RefusedError("duplicate_day", "the history has this label and date twice")
                if is_repeated
                else self._merge_day(day, stored, recorded),
            )
        self._keep_from_ringing_again([day for _, day in days], recorded)

    def _merge_day(
        self, day: ExportedDay, stored: Stored, recorded: Mapping[OccurrenceId, OccurrenceOutcome]
    ) -> ImportOutcome:
        draft, before = self._draft, stored.answers.get((day.label, day.local_date), NO_ANSWERS)
        given = self._with_places_here(day.answers or NO_ANSWERS)
        new = merged_answers(before, given, day.moved) if day.answers or day.moved else before
        draft.set_answers(day.label, day.local_date, before, new)
        reminder = draft.user.find(day.label)
        ids = {
            slot: DatedSlot.on(day.local_date, slot).of(day.label)
            for slot, outcome in day.outcomes.items()
            # What was still waiting to be sent there is left to this deployment, if it has planned it too.
            if outcome.rang or outcome.reason or not reminder or outcome.scheduled_at < reminder.state.since
        }
        outcomes = {
            id_: outcome
            for slot, id_ in ids.items()
            if (outcome := _outcome_to_store(day.outcomes[slot], recorded.get(id_)))
        }
        draft.outcomes |= outcomes
        others = {name: value for name, value in day if name not in _MERGED_HERE}
        if any(value for name, value in others.items() if name not in ("label", "local_date")):
            draft.other_parts.append(DayLog(**others))
        if differs(new, given):
            return ImportOutcome.KEPT
        if not outcomes and new == before:
            return ImportOutcome.UNCHANGED
        is_known = before.was_given_here or before.imported or any(id_ in recorded for id_ in ids.values())
        return ImportOutcome.UPDATED if is_known else ImportOutcome.ADDED

    def _with_places_here(self, answers: DayAnswers) -> DayAnswers:
        """It also cuts instants to the millisecond, as the day log will, so that a repeat finds no difference."""

        def moved(answer: Answer) -> Answer:
            update: dict[str, object] = {
                name: at.replace(microsecond=at.microsecond // 1000 * 1000)
                for name, at in vars(answer).items()
                if isinstance(at, datetime) and at.microsecond % 1000
            }
            if answer.answered_by is not None:
                update["answered_by"] = self._places.get(answer.answered_by)
            return answer.model_copy(update=update) if update else answer

        slots = {slot: moved(each) for slot, each in answers.slots.items()}
        whole = answers.whole_date and moved(answers.whole_date)
        return answers.model_copy(update={"slots": slots, "whole_date": whole})

    def _keep_from_ringing_again(
        self, days: Iterable[ExportedDay], recorded: Mapping[OccurrenceId, OccurrenceOutcome]
    ) -> None:
        """A dose that has rung or is answered can lie ahead again, after an edit or a flight west."""
        draft = self._draft
        recent = [day for day in days if draft.can_ring(day.label, day.local_date)]
        for day in recent:
            if day.moved and (state := draft.user.state_of(day.label)):
                links = {DatedSlot.on(day.local_date, slot): names for slot, names in day.moved.items()}
                draft.user = draft.user.with_state(day.label, state.with_links(links))
        for day in recent:
            if not (reminder := draft.user.find(day.label)):
                continue
            state, zone = reminder.state, draft.user.zone_of(reminder)
            rung = (
                DatedSlot.on(day.local_date, slot) for slot, outcome in day.outcomes.items() if outcome.rang
            )
            again = {
                name
                for name in rung
                if state.slot_edits.names_of(name)[0].due_in(zone).instant
                >= max(state.since, draft.now - LOOK_BACK)
                and not ((own := recorded.get(name.of(day.label))) and own.rang)
            }
            if again:
                names = tuple(sorted(again.union(state.rang_elsewhere)))
                draft.user = draft.user.with_state(
                    day.label, state.model_copy(update={"rang_elsewhere": names})
                )


def _outcome_to_store(given: OccurrenceOutcome, own: OccurrenceOutcome | None) -> OccurrenceOutcome | None:
    """What was due there while this deployment waited for its cutover was due, even if it had no device to ring on."""
    if own and own.reason == Reason.BEFORE_SEND_FROM and given.ending is Ending.NO_DEVICE:
        return given.model_copy(update={"ending": Ending.UNSENT})
    is_news = not own or (given.ending, bool(given.escalated_at)) > (own.ending, bool(own.escalated_at))
    return given if is_news else None
