"""Reminders, and the marks on what is already done."""

import datetime
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Annotated

from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Header, Path

from daybell.accounts.users import edit_user, read_user
from daybell.api.models import fields
from daybell.api.models.reminder import ReminderInput
from daybell.api.models.views import ReminderView, View, reminder_view
from daybell.api.request import current
from daybell.domain.errors import AlreadyExistsError, NotFoundError
from daybell.domain.sending.upcoming import Upcoming
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.user import RECENT, User
from daybell.stages.invocation import Invocation
from daybell.stages.send.decide import read_preferences

router = Router()

Label = Annotated[str, Path(pattern=fields.NAME_PATTERN)]
Date = Annotated[fields.Date, Path(description="A local date")]
Slot = Annotated[fields.AnySlot, Path(description="The occurrence's wall time")]
IfNoneMatch = Annotated[str | None, Header(alias="If-None-Match", description="`*` creates only")]


class Reminders(View):
    items: list[ReminderView]


@router.get("/reminders", summary="The user's reminders")
def list_reminders() -> Reminders:
    invocation, user_id = current(router)
    user = invocation.db.users.get(user_id) or User(id=user_id)
    return Reminders(items=views_of(invocation, user, user.reminders))


@router.get("/reminders/<label>", summary="One reminder")
def get_reminder(label: Label) -> ReminderView:
    invocation, user_id = current(router)
    user = read_user(invocation, user_id)
    return views_of(invocation, user, [user.reminder(label)])[0]


@router.put("/reminders/<label>", summary="Create or replace a reminder")
def put_reminder(label: Label, reminder: ReminderInput, if_none_match: IfNoneMatch = None) -> ReminderView:
    invocation, user_id = current(router)
    now = invocation.clock.now()
    new = reminder.reminder(label, invocation.catalog, now)

    def put(user: User) -> User:
        if (if_none_match or "").strip() == "*" and user.find(label):
            raise AlreadyExistsError("the user already has a reminder with this label")
        return user.with_reminder(new, now)

    user = edit_user(invocation, user_id, put, create=True)
    return views_of(invocation, user, [user.reminder(label)])[0]


@router.delete("/reminders/<label>", summary="Delete a reminder", status_code=204)
def delete_reminder(label: Label) -> None:
    invocation, user_id = current(router)
    with suppress(NotFoundError):
        edit_user(invocation, user_id, lambda user: user.without_reminder(label, invocation.clock.now()))


@router.put("/reminders/<label>/done/<date>", summary="Mark a local date as done", status_code=204)
def mark_date(label: Label, date: Date) -> None:
    _mark(label, date, None)


@router.put("/reminders/<label>/done/<date>/<slot>", summary="Mark one occurrence as done", status_code=204)
def mark_occurrence(label: Label, date: Date, slot: Slot) -> None:
    _mark(label, date, slot)


@router.delete("/reminders/<label>/done/<date>", summary="Undo every mark on a local date", status_code=204)
def unmark_date(label: Label, date: Date) -> None:
    _edit(label, lambda reminder: reminder.unmarked(date, None))


@router.delete("/reminders/<label>/done/<date>/<slot>", summary="Undo one occurrence's mark", status_code=204)
def unmark_occurrence(label: Label, date: Date, slot: Slot) -> None:
    _edit(label, lambda reminder: reminder.unmarked(date, slot))


def views_of(invocation: Invocation, user: User, reminders: Sequence[Reminder]) -> list[ReminderView]:
    upcoming = Upcoming(
        read_preferences(invocation, [user], with_history=[user])[user.id], invocation.clock.now()
    )
    return [reminder_view(reminder, upcoming.next(reminder)) for reminder in reminders]


def _mark(label: str, date: datetime.date, slot: str | None) -> None:
    long_past = (current(router).invocation.clock.now() - RECENT).date()
    _edit(label, lambda reminder: reminder.marked_done(date, slot, forget_before=long_past))


def _edit(label: str, edit: Callable[[Reminder], Reminder]) -> None:
    edit_user(*current(router), lambda user: user.replacing(edit(user.reminder(label))))
