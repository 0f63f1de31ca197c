"""Reminders, and marking their occurrences as done."""

from collections.abc import Sequence
from typing import Annotated

from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Header, Path
from pydantic import Field

from daybell.accounts import reminders
from daybell.accounts.outlook import read_upcoming
from daybell.accounts.users import read_user, read_user_or_default
from daybell.api.models import fields
from daybell.api.models.reminder import ReminderInput
from daybell.api.request import current
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.user import User
from daybell.stages.invocation import Invocation
from daybell.views import ReminderView, View, reminder_view

router = Router()

Label = Annotated[str, Path(pattern=fields.NAME_PATTERN)]
Date = Annotated[fields.Date, Path(description="A local date")]
Slot = Annotated[fields.AnySlot, Path(description="The occurrence's wall time")]
IfNoneMatch = Annotated[str | None, Header(alias="If-None-Match", description="`*` creates only")]


class Reminders(View):
    items: list[ReminderView]
    unreadable: list[str] = Field(
        description="The labels of stored reminders that can't be read. They aren't in `items`, and don't ring."
    )


@router.get("/reminders", summary="The user's reminders")
def list_reminders() -> Reminders:
    invocation, user_id = current(router)
    user = read_user_or_default(invocation, user_id)
    return Reminders(
        items=views_of(invocation, user, user.reminders), unreadable=list(user.unreadable_labels)
    )


@router.get("/reminders/<label>", summary="One reminder")
def get_reminder(label: Label) -> ReminderView:
    invocation, user_id = current(router)
    user = read_user(invocation, user_id)
    return views_of(invocation, user, [user.reminder(label)])[0]


@router.put("/reminders/<label>", summary="Create or replace a reminder")
def put_reminder(label: Label, reminder: ReminderInput, if_none_match: IfNoneMatch = None) -> ReminderView:
    invocation, user_id = current(router)
    new = reminder.reminder(label, invocation.catalog, invocation.clock.now())
    user = reminders.put_reminder(invocation, user_id, new, create_only=(if_none_match or "").strip() == "*")
    return views_of(invocation, user, [user.reminder(label)])[0]


@router.delete("/reminders/<label>", summary="Delete a reminder", status_code=204)
def delete_reminder(label: Label) -> None:
    reminders.delete_reminder(*current(router), label)


@router.put("/reminders/<label>/done/<date>", summary="Mark a local date as done", status_code=204)
def mark_date(label: Label, date: Date) -> None:
    reminders.mark_done(*current(router), label, date, None)


@router.put("/reminders/<label>/done/<date>/<slot>", summary="Mark one occurrence as done", status_code=204)
def mark_occurrence(label: Label, date: Date, slot: Slot) -> None:
    reminders.mark_done(*current(router), label, date, slot)


@router.delete("/reminders/<label>/done/<date>", summary="Undo every mark on a local date", status_code=204)
def unmark_date(label: Label, date: Date) -> None:
    reminders.unmark_done(*current(router), label, date, None)


@router.delete("/reminders/<label>/done/<date>/<slot>", summary="Undo one occurrence's mark", status_code=204)
def unmark_occurrence(label: Label, date: Date, slot: Slot) -> None:
    reminders.unmark_done(*current(router), label, date, slot)


def views_of(invocation: Invocation, user: User, shown: Sequence[Reminder]) -> list[ReminderView]:
    upcoming = read_upcoming(invocation, user)
    return [reminder_view(reminder, upcoming.next(reminder)) for reminder in shown]
