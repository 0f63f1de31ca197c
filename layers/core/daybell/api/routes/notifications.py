"""The backend's routes for a push that is no reminder."""

from typing import Annotated

from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Path
from pydantic import Field

from daybell.accounts import notifications
from daybell.api.models import ids
from daybell.api.models.content import ContentInput
from daybell.api.models.fields import Moment
from daybell.api.models.user import check_category
from daybell.api.request import current
from daybell.domain.catalog import FALLBACK_CATEGORY
from daybell.domain.users.content import Content
from daybell.operations.templates import check_template
from daybell.views import NotificationView, notification_view

backend_router = Router()

NotificationId = Annotated[
    ids.NotificationId, Path(description="Yours to choose. Its messages have it as `label`.")
]


class NotificationInput(ContentInput):
    category: str = FALLBACK_CATEGORY
    at: Moment | None = Field(None, description="Now, if left out.")


@backend_router.put("/notifications/<id>", summary="Send one push, now or later; a repeat sends nothing")
def put_notification(id: NotificationId, notification: NotificationInput) -> NotificationView:  # noqa: A002
    invocation, user_id = current(backend_router)
    notification.check_text()
    check_template(invocation, notification.template)
    check_category(notification.category, invocation.catalog, "/category")
    content = notification.to_store(Content)
    return notification_view(
        notifications.put_notification(invocation, user_id, id, content, notification.at)
    )


@backend_router.delete("/notifications/<id>", summary="Cancel a notification", status_code=204)
def delete_notification(id: NotificationId) -> None:  # noqa: A002
    notifications.cancel_notification(*current(backend_router), id)
