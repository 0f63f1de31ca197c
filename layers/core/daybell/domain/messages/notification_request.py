"""One push that the backend has asked for. The planner makes its messages, as it does a reminder's."""

from pydantic import Field

from daybell.domain.catalog import Catalog
from daybell.domain.messages.message import message_id
from daybell.domain.occurrences.ids import OccurrenceId
from daybell.domain.queues import Queue
from daybell.domain.record import Instant, Record
from daybell.domain.users.content import Content


class NotificationRequest(Record):
    user_id: str
    label: str
    """The id that the backend gave it. Its messages have it as their label."""
    revision: str | None = None
    content: Content
    at: Instant | None = None
    """As the backend gave it."""
    scheduled_at: Instant
    plan_at: Instant
    """The same, or when it was asked for if that is later. The devices that are active then get it."""
    nonce: int
    """Of its messages. It stays when the request is changed, so that no device gets both versions."""
    created_at: Instant
    cancelled_at: Instant | None = None
    reconsidered_at: Instant | None = Field(None, exclude=True)
    """Only a broadcast's has one. Messages that were planned before it are decided again."""

    @property
    def was_called_off(self) -> bool:
        """Whether it was cancelled before it was due. Its id can then be used again."""
        return bool(self.cancelled_at and self.cancelled_at < self.plan_at)

    def message_id(self, device_id: str) -> str:
        """A change of `at` keeps the ids."""
        unchanging = OccurrenceId(self.label, self.created_at.date(), "")
        return message_id(self.user_id, device_id, unchanging, self.nonce)

    def queue_in(self, catalog: Catalog) -> Queue:
        return catalog.category(self.content.category).queue
