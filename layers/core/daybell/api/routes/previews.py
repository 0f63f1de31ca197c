"""The routes behind `--dry-run`. Each checks what its PUT or DELETE would, and counts for one page of users."""

from typing import Annotated

from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Query

from daybell.api.models.shared import BroadcastInput, DefaultInput
from daybell.api.request import current
from daybell.api.routes.broadcasts import checked_content
from daybell.api.routes.defaults import checked_definition
from daybell.api.routes.notifications import NotificationId
from daybell.api.routes.operations import PageSize, Start
from daybell.api.routes.reminders import Label
from daybell.api.routes.templates import Name
from daybell.domain.templates import StoredTemplate
from daybell.operations import previews
from daybell.operations.previews import Paging
from daybell.operations.responses.previews import PreviewPage

router = Router()

Cursor = Annotated[str, Query(max_length=1024)]
IsSample = Annotated[bool, Query(description="Draws the users at random, and ignores `cursor`")]


@router.post("/defaults/<label>/preview", summary="What this PUT would do; it changes nothing")
def preview_default(
    label: Label,
    default: DefaultInput,
    start: Start = None,
    cursor: Cursor = "",
    limit: PageSize = 1000,
    sample: IsSample = False,
) -> PreviewPage:
    invocation = current(router).invocation
    paging = Paging(start or invocation.clock.now(), cursor, limit, sample)
    return previews.preview_default(
        invocation, paging, checked_definition(invocation, label, default), default.tag, default.from_
    )


@router.post("/broadcasts/<id>/preview", summary="What this PUT would do; it changes nothing")
def preview_broadcast(
    id: NotificationId,  # noqa: A002
    broadcast: BroadcastInput,
    start: Start = None,
    cursor: Cursor = "",
    limit: PageSize = 1000,
    sample: IsSample = False,
) -> PreviewPage:
    invocation = current(router).invocation
    paging = Paging(start or invocation.clock.now(), cursor, limit, sample)
    return previews.preview_broadcast(
        invocation, paging, id, checked_content(invocation, broadcast), broadcast.timing()
    )


@router.post("/templates/<name>/preview", summary="What this PUT would do; it changes nothing")
def preview_template(
    name: Name,
    template: StoredTemplate,
    start: Start = None,
    cursor: Cursor = "",
    limit: PageSize = 1000,
    sample: IsSample = False,
) -> PreviewPage:
    invocation = current(router).invocation
    paging = Paging(start or invocation.clock.now(), cursor, limit, sample)
    return previews.preview_template(invocation, paging, name, template)


@router.get("/defaults/<label>/deletion-preview", summary="Whom deleting a default would affect")
def preview_without_default(
    label: Label,
    start: Start = None,
    cursor: Cursor = "",
    limit: PageSize = 1000,
    sample: IsSample = False,
) -> PreviewPage:
    invocation = current(router).invocation
    paging = Paging(start or invocation.clock.now(), cursor, limit, sample)
    return previews.preview_without_default(invocation, paging, label)


@router.get("/broadcasts/<id>/deletion-preview", summary="Whom cancelling a broadcast would affect")
def preview_without_broadcast(
    id: NotificationId,  # noqa: A002
    start: Start = None,
    cursor: Cursor = "",
    limit: PageSize = 1000,
    sample: IsSample = False,
) -> PreviewPage:
    invocation = current(router).invocation
    paging = Paging(start or invocation.clock.now(), cursor, limit, sample)
    return previews.preview_without_broadcast(invocation, paging, id)


@router.get("/templates/<name>/deletion-preview", summary="Whom deleting a stored template would affect")
def preview_without_template(
    name: Name,
    start: Start = None,
    cursor: Cursor = "",
    limit: PageSize = 1000,
    sample: IsSample = False,
) -> PreviewPage:
    invocation = current(router).invocation
    paging = Paging(start or invocation.clock.now(), cursor, limit, sample)
    return previews.preview_without_template(invocation, paging, name)
