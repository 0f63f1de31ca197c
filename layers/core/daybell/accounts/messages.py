"""Reading a user's messages, and recording that one was opened."""

from datetime import UTC, datetime, timedelta

from daybell.accounts.attention import note_attention
from daybell.adapters.mongo.message_pages import PageQuery
from daybell.adapters.mongo.messages import MessageStore
from daybell.domain.errors import NotFoundError
from daybell.domain.history.engagement import OWN_TEXT
from daybell.domain.messages.events import Event, EventType
from daybell.domain.messages.kinds import RULES, Kind
from daybell.domain.messages.message import Message
from daybell.domain.users.erasure import history_start
from daybell.stages.invocation import Invocation
from daybell.stages.late_archive import archive_late_tap
from daybell.telemetry import Metric

CURSOR_PATTERN = r"^[0-9]{1,13}-[0-9a-f]{1,64}$"
"""A cursor names the last message of a page: its `scheduledAt` in epoch milliseconds, a dash, and its id."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def read_history_start(invocation: Invocation, user_id: str) -> datetime:
    """Call it before reading the history, as the sweeper may finish an erasure in between."""
    return history_start(invocation.db.erasures.unfinished([user_id]).get(user_id))


def read_message(invocation: Invocation, user_id: str, message_id: str) -> Message:
    since = read_history_start(invocation, user_id)
    if (message := invocation.db.messages.get(user_id, message_id)) and message.scheduled_at >= since:
        return message
    raise NotFoundError("the user has no such message")


def read_page(
    invocation: Invocation,
    user_id: str,
    filters: dict[str, str],
    cursor: str | None,
    limit: int,
    *,
    with_riders: bool = False,
) -> tuple[list[Message], str | None]:
    """Returns a page of messages, newest first, and the cursor of the next page if there is one."""
    milliseconds, _, last_id = (cursor or "").partition("-")
    after = (_EPOCH + int(milliseconds) * _MILLISECOND, last_id) if cursor else None
    since = read_history_start(invocation, user_id)
    messages, end = invocation.db.messages.page(PageQuery(user_id, since, filters, after, limit, with_riders))
    return messages, f"{(end[0] - _EPOCH) // _MILLISECOND}-{end[1]}" if end else None


def mark_opened(invocation: Invocation, user_id: str, message_id: str) -> Message:
    """Only the first open is stored and counted."""
    message, now = read_message(invocation, user_id, message_id), invocation.clock.now()
    is_daybells_own = message.kind is Kind.TEST or RULES[message.kind].is_about_alarms
    event = None if is_daybells_own else Event.about(message, EventType.OPENED, now)
    if invocation.db.messages.mark_opened(message, now, invocation.if_published(event)):
        invocation.publish_later(MessageStore.NAME, [message])
        invocation.metrics.add(Metric.OPENED, wording=message.wording or OWN_TEXT)
    if (opened := invocation.db.messages.get(user_id, message_id)) is None:
        raise NotFoundError("the user has no such message")
    # A repeat completes a request that failed here.
    note_attention(invocation, opened, opened.opened_at or now)
    archive_late_tap(invocation, opened)
    return opened
