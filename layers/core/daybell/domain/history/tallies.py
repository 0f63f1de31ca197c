"""What each past occurrence adds to the reports. Adherence and engagement are both sums of these tallies."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from enum import StrEnum

from daybell.domain.history.day_log import DayLog
from daybell.domain.history.listing import Occurrence, State, as_recorded
from daybell.domain.history.records import Answers, Records, latest_answers, logged_answers
from daybell.domain.occurrences.answers import AnswerState, DayAnswers
from daybell.domain.occurrences.outcome import OccurrenceOutcome, greatest
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.record import Instant, Record
from daybell.domain.rules.preferences import Preferences
from daybell.domain.users.content import DEFAULT_LATE_LIMIT_MINUTES
from daybell.domain.users.user import User

_NOT_DUE = (Reason.ON_PAUSE, Reason.BEFORE_SEND_FROM)


class Standing(StrEnum):
    """An occurrence's place in adherence."""

    ON_TIME = "on_time"
    LATE = "late"
    SKIPPED = "skipped"
    UNANSWERED = "unanswered"
    SILENCED = "silenced"
    PAUSED = "paused"
    EXTRA = "extra"


class Tally(Record):
    at: Instant
    category: str
    standing: Standing
    never_wanted: bool = False
    """It was silenced and has no answer. Unless it is urgent, it leaves the history early."""
    of_a_default: bool = False
    reason: str | None = None
    """Why it didn't ring. None if it did, or may have."""
    wording: str | None = None
    opened: bool = False
    answer: AnswerState | None = None
    """The answer that engagement counts for it."""


Tallies = Mapping[tuple[str, date], Sequence[Tally]]
"""By label and date."""


def standing_of(occurrence: Occurrence, user: User) -> Standing:
    if occurrence.is_extra:
        return Standing.EXTRA
    match occurrence.state(occurrence.outcome.scheduled_at):
        case State.DONE:
            return Standing.LATE if _was_taken_late(occurrence, user) else Standing.ON_TIME
        case State.SKIPPED:
            return Standing.SKIPPED
        case State.SILENCED:
            is_paused = occurrence.reason in _NOT_DUE or occurrence.outcome.excused
            return Standing.PAUSED if is_paused else Standing.SILENCED
    return Standing.UNANSWERED


def tallies_of(logs: Sequence[DayLog], preferences: Preferences) -> Tallies:
    """Takes day logs of one user's archived dates, with those that they are linked to."""
    user, keys = preferences.user, [(log.label, log.local_date) for log in logs]
    answers: Answers = latest_answers(user, logged_answers(logs), user.marked_dates().intersection(keys))
    dates = [day for _, day in keys]
    listed: defaultdict[tuple[str, date], list[Occurrence]] = defaultdict(list)
    for each in as_recorded(preferences, min(dates), max(dates), Records([], [], logs).outcomes(), answers):
        listed[each.id.label, each.id.local_date].append(each)
    return {
        key: list(_of_one_date(listed[key], log, answers.get(key), user))
        for key, log in zip(keys, logs, strict=True)
    }


def tallies_of_a_broadcast(log: DayLog) -> list[Tally]:
    """It counts once, even if it was moved and then went to another device. It has no place in adherence."""
    if not log.outcomes:
        return []
    outcome = greatest(log.outcomes.values())
    return [_tally(outcome, outcome.reason, Standing.UNANSWERED, opened=bool(log.opened))]


def _of_one_date(
    listed: Sequence[Occurrence], log: DayLog, answers: DayAnswers | None, user: User
) -> Iterator[Tally]:
    pushes = [each.outcome.scheduled_at for each in listed if each.outcome.rang]
    override = user.override_of(log.label)
    is_a_defaults_label = log.label in user.default_labels or bool(override and override.removed)
    for each in listed:
        # One that is known only by its answer has no outcome to say whether it was a default's.
        is_a_default = each.outcome.of_a_default or (
            each.id.full_slot not in log.outcomes and is_a_defaults_label
        )
        yield _tally(
            each.outcome,
            each.reason or each.outcome.reason or (Reason.ALREADY_DONE if each.answer else None),
            standing_of(each, user),
            never_wanted=each.was_never_wanted,
            of_a_default=is_a_default,
            opened=each.id.slot in log.opened,
            answer=_answer_that_counts(each, answers, pushes),
        )


def _tally(outcome: OccurrenceOutcome, reason: str | None, standing: Standing, **fields: object) -> Tally:
    """A push that has no reason was still waiting when its date was archived."""
    rang = outcome.rang
    return Tally.model_validate(
        {
            "at": outcome.scheduled_at,
            "category": outcome.category,
            "standing": standing,
            "reason": None if rang else reason or Reason.TOO_LATE,
            "wording": outcome.wording if rang else None,
        }
        | fields
    )


def _answer_that_counts(
    occurrence: Occurrence, answers: DayAnswers | None, pushes: Iterable[datetime]
) -> AnswerState | None:
    """A whole date's answer counts for the last push before it alone. One without a time came after them all."""
    if (answer := occurrence.answer) is None:
        return None
    has_its_own = not (answers and answers.whole_date) or occurrence.id.full_slot in answers.own_slots
    if has_its_own and not answer.of_the_date:
        return answer.state
    given_at = min(filter(None, (answer.given_at, answer.stored_at)), default=None)
    last = max((at for at in pushes if at <= (given_at or at)), default=None)
    return answer.state if occurrence.outcome.rang and occurrence.outcome.scheduled_at == last else None


def _was_taken_late(occurrence: Occurrence, user: User) -> bool:
    """By the late limit that held at the answer. An imported answer has none, and takes its reminder's."""
    answer = occurrence.answer
    if not (answer and answer.answered_at):
        return False
    if (minutes := answer.late_limit) is None:
        reminder = user.find(occurrence.id.label)
        minutes = reminder.late_limit_minutes if reminder else DEFAULT_LATE_LIMIT_MINUTES
    return (answer.answered_at - occurrence.outcome.scheduled_at).total_seconds() > minutes * 60
