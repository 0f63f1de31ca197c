"""`fromLastDone`: works out from an answer when an interval's next dose is due."""

from collections.abc import Sequence
from datetime import date, datetime

from daybell.domain.history.listing import Occurrence
from daybell.domain.occurrences.answers import AnswerState
from daybell.domain.occurrences.ids import OccurrenceId
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.occurrences.retiming import Doses, with_doses_followed
from daybell.domain.time.schedule import DAY
from daybell.domain.users.reminder import Reminder


def dates_that_matter(reminder: Reminder, now: datetime) -> tuple[date, date] | None:
    """Returns those from the last dose but one to the next. None once the last of `count` can no longer ring."""
    doses = Doses(reminder.schedule)
    if not doses.has(doses.first_after(now - reminder.late_limit)):
        return None
    coming = doses.first_after(now)
    first = min(doses.name(doses.first_after(now - reminder.late_limit) - 2).local_date, now.date())
    return first - DAY, max(doses.name(coming).local_date, now.date()) + DAY


def retimed(
    reminder: Reminder, before: Sequence[Occurrence], after: Sequence[Occurrence], now: datetime
) -> Reminder | None:
    """Takes the occurrences of the `dates_that_matter`, before and after an answer. None if no dose moves."""
    if not _is_about_the_last_dose(before, after):
        return None
    doses = Doses(reminder.schedule)
    number, due = _next_dose(reminder, doses, after, now)
    if doses.falls_at(number, due) or max(due, doses.instant(number)) <= now:
        # That one stays, but an undone Done may have moved the one after it.
        number, due = number + 1, doses.step_after(number)
    if not doses.has(number) or doses.falls_at(number, due):
        return None
    schedule = reminder.schedule.with_progress(doses.moved(number, due, doses.step, now))
    state = with_doses_followed(reminder.state, doses, Doses(schedule), number, now)
    return reminder.model_copy(update={"schedule": schedule, "state": state})


def _is_about_the_last_dose(before: Sequence[Occurrence], after: Sequence[Occurrence]) -> bool:
    """Whether a Done was given, changed or undone, and no later dose has rung or been taken."""
    was_taken, taken = _times_taken(before), _times_taken(after)
    changed = [
        own[each.id] if each.is_extra else each.outcome.scheduled_at
        for listed, own in ((before, was_taken), (after, taken))
        for each in listed
        if each.id in own and was_taken.get(each.id) != taken.get(each.id)
    ]
    had = (each for each in after if not each.is_extra and (each.outcome.rang or each.id in taken))
    return bool(changed) and all(each.outcome.scheduled_at <= max(changed) for each in had)


def _next_dose(
    reminder: Reminder, doses: Doses, listed: Sequence[Occurrence], now: datetime
) -> tuple[int, datetime]:
    """Returns the number of the first dose that can still move, and when it should be due."""
    taken, scheduled = _times_taken(listed), [each for each in listed if not each.is_extra]
    numbers = {each.id: _number_of(each, reminder, doses) for each in scheduled}
    over = (numbers[each.id] + 1 for each in scheduled if each.id in taken or _is_over(each, now))
    number = max([doses.first_after(now - reminder.late_limit), *over])
    earliest = [at + doses.step for at in taken.values()]
    if not any(numbers.get(id_) == number - 1 for id_ in taken):  # Unanswered, it keeps its step.
        start = datetime.fromisoformat(reminder.schedule.start_at or "")
        earliest.append(doses.step_after(number - 1) if number else start)
    return number, max(earliest)


def _times_taken(listed: Sequence[Occurrence]) -> dict[OccurrenceId, datetime]:
    return {
        each.id: each.answer.answered_at or each.outcome.scheduled_at
        for each in listed
        if each.answer and each.answer.state is AnswerState.DONE
    }


def _number_of(occurrence: Occurrence, reminder: Reminder, doses: Doses) -> int:
    """One from before an edit has the number of the slot that replaced it, or else of the last one before it."""
    present = reminder.state.slot_edits.names_of(occurrence.id.dated_slot)[0]
    return (
        doses.first_after(
            present.due_in("UTC").instant if present.offset else occurrence.outcome.scheduled_at
        )
        - 1
    )


def _is_over(occurrence: Occurrence, now: datetime) -> bool:
    """Whether it has its place in the history. A dose that is due and still waits to ring can move."""
    outcome = occurrence.outcome
    has_ended = occurrence.answer or outcome.reason not in (None, Reason.ALREADY_DONE)
    return outcome.rang or bool(has_ended and outcome.scheduled_at <= now)
