"""Reading, setting and deleting reminders."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated

from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Header, Path
from pydantic import Field

from daybell.accounts import reminders
from daybell.accounts.outlook import read_upcoming
from daybell.accounts.preconditions import Preconditions
from daybell.accounts.users import read_user, read_user_or_default
from daybell.api.models import ids
from daybell.api.models.reminder import ReminderInput, ReminderPatch
from daybell.api.request import counted_user, current, is_from_the_app, set_etag, user_to_edit
from daybell.api.routes.user import CreateUser, IfMatch
from daybell.domain.users.default import Override, why_no_default
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.user import User
from daybell.operations.templates import check_template
from daybell.stages.invocation import Invocation
from daybell.views import ReminderView, View, reminder_view

router = Router()

Label = Annotated[ids.Label, Path()]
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
    return _one(read_user(*current(router)), label)


@router.put("/reminders/<label>", summary="Create or replace a reminder")
def put_reminder(
    label: Label,
    reminder: ReminderInput,
    if_none_match: IfNoneMatch = None,
    if_match: IfMatch = None,
    create_user: CreateUser = True,
) -> ReminderView:
    invocation = current(router).invocation
    new = reminders.Wanted(reminder.definition(label, invocation.catalog))
    check_template(invocation, reminder.template)
    conditions, counted = Preconditions(if_match, if_none_match), counted_user(router)
    read = reminders.user_to_put(counted, new.reminder) if counted else None
    return _put(label, lambda _: new, conditions, read, create_user=create_user)


@router.patch("/reminders/<label>", summary="Merge a patch into a reminder")
def patch_reminder(label: Label, patch: ReminderPatch, if_match: IfMatch = None) -> ReminderView:
    invocation = current(router).invocation

    def patched(user: User) -> reminders.Wanted:
        old, is_default = user.reminder(label), label in user.default_labels
        today = old.schedule.date_at(invocation.clock.now(), user.clock_zone(old))
        new = patch.applied_to(old, invocation.catalog, today, is_default=is_default)
        if new.template != old.template:  # It may keep one that no longer exists.
            check_template(invocation, new.template)
        if not is_default or why_no_default(new, invocation.catalog):
            return reminders.Wanted(new)
        override = user.override_of(label) or Override(label=label)
        return reminders.as_default(user, override.with_fields_of(user.as_stored(new), patch.names))

    return _put(label, patched, Preconditions(if_match), user_to_edit(router))


@router.delete("/reminders/<label>", summary="Delete a reminder", status_code=204)
def delete_reminder(label: Label, if_match: IfMatch = None) -> None:
    reminders.delete_reminder(
        *current(router),
        label,
        Preconditions(if_match),
        user_to_edit(router),
        by_the_app=is_from_the_app(router),
    )


@router.post("/reminders/<label>/reset", summary="Follow the default with this label again, in every field")
def reset_reminder(label: Label, if_match: IfMatch = None) -> ReminderView:
    unchanged = partial(reminders.as_default, override=Override(label=label))
    return _put(label, unchanged, Preconditions(if_match), user_to_edit(router))


def _put(
    label: str,
    make: Callable[[User], reminders.Wanted],
    conditions: Preconditions,
    read: User | None,
    *,
    create_user: bool = False,
) -> ReminderView:
    user = reminders.put_reminder(
        *current(router),
        label,
        make,
        conditions,
        read,
        create_user=create_user,
        by_the_app=is_from_the_app(router),
    )
    return _one(user, label)


def _one(user: User, label: str) -> ReminderView:
    (view,) = views_of(current(router).invocation, user, [user.reminder(label)])
    set_etag(router, view.etag)
    return view


def views_of(invocation: Invocation, user: User, shown: Sequence[Reminder]) -> list[ReminderView]:
    upcoming = read_upcoming(invocation, user)
    return [reminder_view(reminder, upcoming.next(reminder), user) for reminder in shown]
