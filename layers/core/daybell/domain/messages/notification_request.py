"""One push that the backend has asked for. The planner makes its messages, as it does a reminder's."""

from daybell.domain.record import Instant, Record
from daybell.domain.time.schedule import Schedule
from daybell.domain.users.reminder import Reminder

NEVER = Schedule(at="1970-01-01T00:00")


class NotificationRequest(Record):
    user_id: str
    revision: str | None = None
    content: Reminder
    """It is decided and composed like a reminder's push. Its label is the id, and its schedule is `NEVER`."""
    at: Instant | None = None
    """As the backend gave it."""
    scheduled_at: Instant
    plan_at: Instant
    """The same, or when it was asked for if that is later. The devices that are active then get it."""
    serial: int
    """Of its messages. It stays when the request is changed, so that no device gets both versions."""
    created_at: Instant
    cancelled_at: Instant | None = None

    @property
    def id(self) -> str:
        return self.content.label

    @property
    def was_called_off(self) -> bool:
        """Whether it was cancelled before it was due. Its id can then be used again."""
        return bool(self.cancelled_at and self.cancelled_at < self.plan_at)
