"""Setting and deleting reminders, and marking their occurrences as done."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date

from daybell.accounts.users import edit_user
from daybell.domain.errors import AlreadyExistsError, NotFoundError
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.user import RECENT, User
from daybell.stages.invocation import Invocation


def put_reminder(invocation: Invocation, user_id: str, reminder: Reminder, *, create_only: bool) -> User:
    def put(user: User) -> User:
        if create_only and user.has_reminder(reminder.label):
            raise AlreadyExistsError("the user already has a reminder with this label")
        return user.with_reminder(reminder, now=reminder.since)

    return edit_user(invocation, user_id, put, create=True)


def delete_reminder(invocation: Invocation, user_id: str, label: str) -> None:
    with suppress(NotFoundError):
        edit_user(invocation, user_id, lambda user: user.without_reminder(label, invocation.clock.now()))


def mark_done(invocation: Invocation, user_id: str, label: str, day: date, slot: str | None) -> None:
    long_past = (invocation.clock.now() - RECENT).date()
    _edit(
        invocation, user_id, label, lambda reminder: reminder.marked_done(day, slot, forget_before=long_past)
    )


def unmark_done(invocation: Invocation, user_id: str, label: str, day: date, slot: str | None) -> None:
    _edit(invocation, user_id, label, lambda reminder: reminder.unmarked(day, slot))


def _edit(invocation: Invocation, user_id: str, label: str, edit: Callable[[Reminder], Reminder]) -> None:
    edit_user(invocation, user_id, lambda user: user.replacing(edit(user.reminder(label))))
