"""Broadcasts as an operator sees them."""

from datetime import datetime
from typing import Any

from pydantic import Field

from daybell.domain.messages.message import Status
from daybell.views import View


class BroadcastView(View):
    id: str
    category: str
    title: str | None
    body: str | None
    template: str | None
    url: str | None
    data: dict[str, Any] | None
    vars: dict[str, str | int | float] | None
    late_limit_minutes: int
    ignore_quiet_hours: bool
    tag: str | None
    at: datetime | None
    local_at: str | None
    day: int | None
    time: str | None
    cancelled: bool


class CountedBroadcastView(BroadcastView):
    messages: dict[Status, int] = Field(description="Its messages that are still kept, by status.")
    reasons: dict[str, int] = Field(description="Those that failed or were missed, by reason.")
    counted: float = Field(
        description="The share that there was time to count. It is 1 up to several million."
    )


class Broadcasts(View):
    items: list[BroadcastView] = Field(description="In the order of their ids.")
    cursor: str | None = Field(description="Pass it back for the next page. Null on the last.")
