"""The operator's routes for the notifications that everyone gets."""

from typing import Annotated

from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Query

from daybell.api.models.shared import BroadcastInput
from daybell.api.models.user import check_category
from daybell.api.request import audit_item, current
from daybell.api.routes.notifications import NotificationId
from daybell.domain.users.content import Content
from daybell.operations import broadcasts
from daybell.operations.broadcasts import broadcast_view
from daybell.operations.responses.broadcasts import Broadcasts, BroadcastView, CountedBroadcastView
from daybell.operations.templates import check_template
from daybell.stages.invocation import Invocation

router = Router()


@router.get("/broadcasts", summary="A page of all broadcasts, without their counts")
def list_broadcasts(cursor: Annotated[str, Query(max_length=64)] = "") -> Broadcasts:
    return broadcasts.list_broadcasts(current(router).invocation, cursor)


@router.get("/broadcasts/<id>", summary="One broadcast, with its messages counted by outcome")
def get_broadcast(id: NotificationId) -> CountedBroadcastView:  # noqa: A002
    return broadcasts.count_broadcast(current(router).invocation, id)


@router.put(
    "/broadcasts/<id>", summary="Send one push to every user, or to those with a tag; each gets it once"
)
def put_broadcast(id: NotificationId, broadcast: BroadcastInput) -> BroadcastView:  # noqa: A002
    invocation = current(router).invocation
    audit_item(router, id)
    content = checked_content(invocation, broadcast)
    return broadcast_view(broadcasts.put_broadcast(invocation, id, content, broadcast.timing()))


@router.delete("/broadcasts/<id>", summary="Cancel a broadcast, also while it is being sent", status_code=204)
def delete_broadcast(id: NotificationId) -> None:  # noqa: A002
    audit_item(router, id)
    broadcasts.cancel_broadcast(current(router).invocation, id)


def checked_content(invocation: Invocation, broadcast: BroadcastInput) -> Content:
    check_template(invocation, broadcast.template)
    check_category(broadcast.category, invocation.catalog, "/category")
    return broadcast.to_store(Content)
