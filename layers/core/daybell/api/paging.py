"""A user's messages, a page at a time."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

from pydantic import StringConstraints

from daybell.domain.messages.message import Message
from daybell.stages.invocation import Invocation

Cursor = Annotated[str, StringConstraints(pattern=r"^[0-9]{1,13}-[0-9a-f]{1,64}$")]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def page_of(
    invocation: Invocation, user_id: str, equal: dict[str, str], cursor: str | None, limit: int
) -> tuple[list[Message], str | None]:
    """The page, and the cursor of the next if there is one."""
    milliseconds, _, last_id = (cursor or "").partition("-")
    after = (_EPOCH + int(milliseconds) * _MILLISECOND, last_id) if cursor else None
    messages = invocation.db.messages.page(user_id, equal, after, limit + 1)
    if len(messages) <= limit:
        return messages, None
    last = messages[limit - 1]
    return messages[:limit], f"{(last.scheduled_at - _EPOCH) // _MILLISECOND}-{last.id}"
