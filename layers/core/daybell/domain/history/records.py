"""Puts together what is stored of an occurrence. This is the one place that knows where each part lies.

- The answer is in the reminder's marks, in the day log, or in both.
- The outcome is in the messages or, without any, in the watch. A few days later it is in the day log too.
- The instant of its escalation is in the watch, and later in the day log too.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from typing import NamedTuple

from daybell.domain.follow_ups.watch import Watch
from daybell.domain.history.day_log import DayLog
from daybell.domain.messages.message import MessageResult
from daybell.domain.occurrences.answers import NO_ANSWERS, Answer, DayAnswers
from daybell.domain.occurrences.ids import DatedSlot, OccurrenceId
from daybell.domain.occurrences.outcome import OccurrenceOutcome, greatest
from daybell.domain.occurrences.shown import Shown
from daybell.domain.time.schedule import due_slot
from daybell.domain.users.reminder import RECENT
from daybell.domain.users.user import User

Answers = Mapping[tuple[str, date], DayAnswers]
"""By label and date."""


class Records(NamedTuple):
    """What is stored of some of one user's dates, outside the user's own document."""

    messages: Sequence[MessageResult]
    """The scheduled pushes that are no longer pending."""
    watches: Sequence[Watch]
    logs: Sequence[DayLog]

    def outcomes(self) -> dict[OccurrenceId, OccurrenceOutcome]:
        found: defaultdict[OccurrenceId, list[OccurrenceOutcome]] = defaultdict(list)
        for message in sorted(self.messages, key=lambda each: each.sent_at or each.scheduled_at):
            found[message.occurrence].append(message.outcome)
        for watch in self.watches:
            if watch.outcome:
                found[watch.occurrence].append(watch.outcome)
        for log in self.logs:
            for slot, outcome in log.outcomes.items():
                found[DatedSlot.on(log.local_date, slot).of(log.label)].append(outcome)
        outcomes = {occurrence: greatest(own) for occurrence, own in found.items()}
        for log in self.logs:
            for slot, later in log.shown_later.items():
                if first := outcomes.get(id_ := DatedSlot.on(log.local_date, slot).of(log.label)):
                    in_order = tuple(sorted(later, key=lambda each: each.at))
                    outcomes[id_] = first.model_copy(update={"shown_later": in_order})
        return outcomes | {
            id_: outcomes[id_].model_copy(update={"escalated_at": at})
            for id_, at in self._escalations()
            if id_ in outcomes
        }

    def _escalations(self) -> Iterator[tuple[OccurrenceId, datetime]]:
        yield from ((watch.occurrence, watch.escalated_at) for watch in self.watches if watch.escalated_at)
        for log in self.logs:
            yield from (
                (DatedSlot.on(log.local_date, each.slot).of(log.label), each.at) for each in log.escalated
            )

    def of_label(self, label: str) -> "Records":
        return Records._make([each for each in own if each.label == label] for own in self)


def logged_answers(logs: Sequence[DayLog]) -> Answers:
    return {(log.label, log.local_date): log.answers for log in logs if log.answers}


def latest_answers(user: User, logged: Answers, marked: Iterable[tuple[str, date]]) -> Answers:
    """Returns the day logs' answers, brought up to date by the user's marks of these labels and dates."""
    marks = {key: user.marks_on(*key) for key in marked}
    return dict(logged) | {
        key: logged.get(key, NO_ANSWERS).updated_by(mark if mark.version else _placed(mark, user, *key))
        for key, mark in marks.items()
    }


def answers_as_marks(user: User, label: str, logged: Answers, now: datetime) -> Answers:
    """Returns a label's latest answers, ready to become its marks.

    On a date that can still ring they silence just what the marks do now. Only a label that has no reminder gets back
    a date's answers from the day log alone.
    """
    marked, first = user.marked_dates(label), (now - RECENT).date()
    answers = dict(latest_answers(user, logged, marked))
    for key, own in answers.items():
        if (
            key[1] >= first
            and (key in marked or user.find(label))
            and not (mark := user.marks_on(*key)).version
        ):
            answers[key] = own.limited_to(mark)
    return answers


def as_scheduled(answer: Answer, user: User, occurrence: OccurrenceId, shown: Shown | None = None) -> Answer:
    """Adds the occurrence's instant and category, if the schedule has its slot."""
    reminder = user.find(occurrence.label)
    if not (reminder and reminder.schedule.has_slot(occurrence.local_date, occurrence.slot)):
        return answer
    due = due_slot(occurrence.local_date, occurrence.full_slot, user.zone_of(reminder))
    return answer.to_occurrence(due.instant, reminder.category, shown)


def _placed(mark: DayAnswers, user: User, label: str, day: date) -> DayAnswers:
    """An imported mark has only a slot, and needs an instant to be listed."""
    slots = {
        slot: as_scheduled(each, user, DatedSlot.on(day, slot).of(label)) for slot, each in mark.slots.items()
    }
    return mark.model_copy(update={"slots": slots})
