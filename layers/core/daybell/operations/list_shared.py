"""Pages through the stored templates, the defaults and the broadcasts, in the form that an import reads back."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from daybell.domain.users.broadcast import Broadcast
from daybell.domain.users.shared import Shared, SharedKind
from daybell.exported import broadcast_as_put, default_as_put, default_dates
from daybell.operations.templates import list_templates
from daybell.stages.invocation import Invocation
from daybell.views import EXPORT_FORMAT, View

_TEMPLATES_PER_PAGE = 1000
_BEFORE_ANY_NAME = "-"


class ExportedItem(View):
    format: Literal["daybell/1"] = EXPORT_FORMAT
    shared: SharedKind
    name: str
    body: dict[str, Any] = Field(
        description="As for `PUT`, with a default's `earlier` or a broadcast's `nonce`."
    )


class SharedPage(View):
    items: list[ExportedItem]
    unreadable: list[str] = Field([], description="Those that can't be read, such as `default lunch`.")
    retimed: list[str] = Field(
        [], description="The broadcasts that are left out because they got another time after they began."
    )
    cursor: str | None = Field(description="Pass it back for the next page. Null on the last.")


def list_shared(invocation: Invocation, cursor: str | None) -> SharedPage:
    """The first page has the defaults and the broadcasts, and the others have the templates."""
    if cursor is None:
        store, now = invocation.db.shared, invocation.clock.now()
        shared = store.get()
        return SharedPage(
            items=list(_defaults_and_broadcasts(shared, now)),
            unreadable=store.damaged_names(),
            retimed=[each.id for each in shared.broadcasts if each.is_to_come(now) and _was_retimed(each)],
            cursor=_BEFORE_ANY_NAME,
        )
    page = list_templates(invocation, cursor, _TEMPLATES_PER_PAGE)
    items = [
        ExportedItem(shared=SharedKind.TEMPLATE, name=each.name, body=each.locales.model_dump(mode="json"))
        for each in page.items
        if each.source == "stored"
    ]
    return SharedPage(
        items=items, unreadable=[f"template {name}" for name in page.unreadable], cursor=page.cursor
    )


def _defaults_and_broadcasts(shared: Shared, now: datetime) -> Iterator[ExportedItem]:
    for label, default in shared.present_defaults.items():
        body = default_as_put(default) | default_dates(default)
        yield ExportedItem(shared=SharedKind.DEFAULT, name=label, body=body)
    for id_, broadcast in sorted(shared.broadcasts_by_id.items()):
        if broadcast.is_to_come(now) and not _was_retimed(broadcast):
            body = broadcast_as_put(broadcast.content, broadcast.timing) | {"nonce": broadcast.nonce}
            yield ExportedItem(shared=SharedKind.BROADCAST, name=id_, body=body)


def _was_retimed(broadcast: Broadcast) -> bool:
    """Only its messages say who had it at the earlier time, and an export has no messages."""
    is_changed = broadcast.created_at < broadcast.timed and broadcast.begins_at <= broadcast.timed
    return is_changed and not broadcast.timing.day
