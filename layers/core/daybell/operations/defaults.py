"""Reading, putting and deleting defaults. Each change is one write, whatever the number of users."""

from datetime import date

from pydantic import Field

from daybell.domain.errors import NotFoundError
from daybell.domain.time.backoff import contended_attempts
from daybell.domain.users.default import Default
from daybell.domain.users.default_edits import check_is_not_over, with_default, without_default
from daybell.domain.users.reminder import ReminderDefinition
from daybell.stages.invocation import Invocation
from daybell.views import DefinitionView, View


class DefaultView(DefinitionView):
    tag: str | None = Field(description="Only users with this tag have it.")
    from_: date | None = Field(
        alias="from", description="The first local date of this schedule, if it has one."
    )


class Defaults(View):
    items: list[DefaultView]


def list_defaults(invocation: Invocation) -> Defaults:
    return Defaults(items=list(map(default_view, invocation.db.shared.get().present_defaults.values())))


def read_default(invocation: Invocation, label: str) -> Default:
    if default := invocation.db.shared.get().present_defaults.get(label):
        return default
    raise NotFoundError("there is no such default")


def put_default(
    invocation: Invocation, definition: ReminderDefinition, tag: str | None, from_: date | None
) -> Default:
    store = invocation.db.shared
    for _ in contended_attempts(invocation.clock):
        old = store.get()
        check_is_not_over(old, definition, invocation.clock.now())
        new = with_default(old, definition, tag, from_, invocation.clock.now())
        if new is old or store.save(new, replacing=("defaults", definition.label)):
            break
    return new.present_defaults[definition.label]


def delete_default(invocation: Invocation, label: str) -> None:
    store = invocation.db.shared
    for _ in contended_attempts(invocation.clock):
        old = store.get()
        new = without_default(old, label, invocation.clock.now())
        if (new is old and not store.has_damaged("defaults", label)) or store.save(new, ("defaults", label)):
            return


def default_view(default: Default) -> DefaultView:
    reminder = default.reminder
    return DefaultView.of(
        reminder,
        data=reminder.parsed_data,
        vars=reminder.variables or None,
        tag=default.tag,
        from_=default.schedule_from,
    )
