"""Keeps the day log up with the marks. No transaction joins the two, so each write is safe to repeat or to miss.

A mark is stored first, and holds the whole answer. Readers take the later of the mark and its copy, and a mark is
dropped only once the day log has it.
"""

from collections.abc import Collection
from contextlib import suppress
from datetime import date

from daybell.domain.errors import UnavailableError
from daybell.domain.history.records import Answers, answers_as_marks, latest_answers, logged_answers
from daybell.domain.occurrences.answers import NO_ANSWERS
from daybell.domain.occurrences.reminder_state import ReminderState
from daybell.domain.occurrences.rescheduling import slots_of
from daybell.domain.users.reminder import RECENT
from daybell.domain.users.user import User
from daybell.stages.archive import delete_logs_of_the_erased
from daybell.stages.invocation import Invocation


def copy_new_marks(invocation: Invocation, user_id: str, marks: Answers, logged: Answers) -> None:
    """Follows the write that stored them. If it fails, they are copied before they are dropped."""
    if missing := _not_yet_logged(marks, logged):
        with suppress(UnavailableError):
            invocation.db.day_logs.copy_answers(user_id, missing)
            delete_logs_of_the_erased(invocation, [user_id])


def copy_dropped_marks(
    invocation: Invocation, before: User, after: User, logged: Answers | None = None
) -> bool:
    """Precedes the write of `after`, and returns whether it copied any. Pass the day logs' answers if they are known.

    If the write then loses, the user may have been erased: call `delete_logs_of_the_erased`.
    """
    if not (dropped := before.marked_dates() - after.marked_dates()):
        return False
    return _copy_marks(invocation, before, dropped, logged)


def copy_all_marks(invocation: Invocation, user: User) -> None:
    """Makes up for any copy that has failed."""
    if _copy_marks(invocation, user, user.marked_dates()):
        delete_logs_of_the_erased(invocation, [user.id])


def with_logged_answers(invocation: Invocation, user: User, label: str) -> User:
    """Brings a label's marks up to date before it gets a schedule. One that was deleted long ago gets them back."""
    now, reminder = invocation.clock.now(), user.find(label)
    state = user.state_of(label) or ReminderState(since=now)
    if reminder:
        logs = invocation.db.day_logs.get_many(user.id, user.marked_dates(label))
    else:
        logs = invocation.db.day_logs.between(
            user.id, min([(now - RECENT).date(), *state.stored_marks]), date.max, label
        )
    if not (latest := answers_as_marks(user, label, logged_answers(logs), now)):
        return user
    state = state.with_marks(
        {day: own for (_, day), own in latest.items() if day in state.stored_marks or not own.is_empty}
    )
    schedule = reminder.schedule if reminder else None
    mixed = {
        day: state.spelled_out(day, slots_of(schedule, day))
        for day, own in state.marks().items()
        if own.is_mixed
    }
    return user.with_state(label, state.with_edited_marks(mixed))


def _copy_marks(
    invocation: Invocation, user: User, marked: Collection[tuple[str, date]], logged: Answers | None = None
) -> bool:
    if logged is None:
        logged = logged_answers(invocation.db.day_logs.get_many(user.id, marked))
    latest = latest_answers(user, logged, marked)
    missing = _not_yet_logged({key: latest[key] for key in marked}, logged)
    invocation.db.day_logs.copy_answers(user.id, missing)
    return bool(missing)


def _not_yet_logged(marks: Answers, logged: Answers) -> Answers:
    return {key: own for key, own in marks.items() if own.version > logged.get(key, NO_ANSWERS).version}
