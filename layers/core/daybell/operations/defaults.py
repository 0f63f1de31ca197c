"""Reading, putting and deleting defaults. Each change is one write, whatever the number of users."""

from datetime import date, datetime

from daybell.domain.errors import NotFoundError
from daybell.domain.users.default import Default
from daybell.domain.users.default_edits import check_is_not_over, with_default, without_default
from daybell.domain.users.reminder import ReminderDefinition
from daybell.domain.users.shared import Shared
from daybell.operations.responses.defaults import Defaults, DefaultView
from daybell.stages.invocation import Invocation
from daybell.stages.shared_edits import edit_shared


def list_defaults(invocation: Invocation) -> Defaults:
    return Defaults(items=list(map(default_view, invocation.db.shared.get().present_defaults.values())))


def read_default(invocation: Invocation, label: str) -> Default:
    if default := invocation.db.shared.get().present_defaults.get(label):
        return default
    raise NotFoundError("there is no such default")


def put_default(
    invocation: Invocation, definition: ReminderDefinition, tag: str | None, from_: date | None
) -> Default:
    def put(old: Shared, now: datetime) -> Shared:
        check_is_not_over(old, definition, now)
        return with_default(old, definition, tag, from_, now)

    return edit_shared(invocation, put, ("defaults", definition.label)).present_defaults[definition.label]


def delete_default(invocation: Invocation, label: str) -> None:
    edit_shared(
        invocation, lambda old, now: without_default(old, label, now), ("defaults", label), deletes=True
    )


def default_view(default: Default) -> DefaultView:
    reminder = default.reminder
    return DefaultView.of(
        reminder,
        data=reminder.parsed_data,
        vars=reminder.variables or None,
        tag=default.tag,
        from_=default.schedule_from,
    )
