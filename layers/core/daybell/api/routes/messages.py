"""What was sent, and what a user does with a push."""

from typing import Annotated

from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Path, Query
from pydantic import Field, StringConstraints

from daybell.accounts import messages, on_demand, snoozes
from daybell.api.models.fields import Date, Input, Whole
from daybell.api.models.ids import Label
from daybell.api.request import current
from daybell.domain.messages.message import Status
from daybell.views import MessageView, View

router = Router()

Cursor = Annotated[str, StringConstraints(pattern=messages.CURSOR_PATTERN)]
MessageId = Annotated[str, Path()]


class Messages(View):
    items: list[MessageView]
    cursor: str | None = None


class SnoozeInput(Input):
    minutes: Whole = Field(ge=1, le=24 * 60)


@router.get("/messages", summary="The user's messages, newest first")
def list_messages(
    label: Annotated[Label | None, Query()] = None,
    local_date: Annotated[Date | None, Query(alias="localDate")] = None,
    status: Annotated[Status | None, Query()] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    cursor: Annotated[Cursor | None, Query()] = None,
) -> Messages:
    wanted = {"label": label, "localDate": local_date, "status": status}
    filters = {name: str(value) for name, value in wanted.items() if value}
    page, next_cursor = messages.read_page(*current(router), filters, cursor, limit)
    return Messages(items=[MessageView.of(message) for message in page], cursor=next_cursor)


@router.post(
    "/messages/<id>/snooze", summary="Ring again later on all devices; other minutes move a pending snooze"
)
def snooze_message(id: MessageId, snooze: SnoozeInput) -> MessageView:  # noqa: A002
    return MessageView.of(snoozes.snooze(*current(router), id, snooze.minutes))


@router.post("/messages/<id>/opened", summary="Record that the user tapped the push")
def open_message(id: MessageId) -> MessageView:  # noqa: A002
    return MessageView.of(messages.mark_opened(*current(router), id))


@router.post("/test", summary="Push to the user's active devices now, whatever their preferences")
def send_test() -> Messages:
    return Messages(items=[MessageView.of(message) for message in on_demand.send_test(*current(router))])
