"""A message is an occurrence for one device: one document, one push, one ticket."""

import hashlib
from datetime import date, datetime
from enum import StrEnum
from typing import Literal

from pydantic import Field

from daybell.domain.queues import Queue
from daybell.domain.record import Instant, LocalDate, Record
from daybell.domain.time.schedule import Slot
from daybell.domain.time.zones import Zone


class Status(StrEnum):
    PENDING = "pending"
    """A consumer moves it on; the sweeper rings again if none has."""
    SENDING = "sending"
    """The consumer that holds the claim moves it on; the sweeper does once that one must be dead."""
    SUCCESS = "success"
    """Expo accepted it. Only an error receipt moves it, to `failed`."""
    FAILED = "failed"
    MISSED = "is_missed"


class Reason(StrEnum):
    """Why a message wasn't sent. Expo's own are `answers.PushError`."""

    OPTED_OUT = "opted_out"
    CANCELLED = "cancelled"
    MERGED = "merged"
    TOO_LATE = "too_late"
    NO_DEVICE = "no_device"
    QUIET_HOURS = "quiet_hours"
    DAILY_CAP = "daily_cap"
    ALREADY_DONE = "already_done"
    ALREADY_RUNG = "already_rung"
    BEFORE_SEND_FROM = "before_send_from"
    PAUSED = "paused"
    UNCONFIRMED = "unconfirmed"
    INVALID_MESSAGE = "invalid_message"
    CORRUPT = "corrupt"


def occurrence_key(label: str, local_date: date, slot: str, serial: int = 0) -> str:
    """Names an occurrence within its user. No zone, instant or token is in it: those change."""
    return f"{local_date}/{label}/{slot}/{serial}"


def message_id(user_id: str, device_id: str, occurrence: str) -> str:
    """The same for every planner, so `_id` itself is the unique index on occurrence and device.

    The date leads, which keeps a day's inserts together in that index.
    """
    digest = hashlib.blake2b(f"{user_id}/{device_id}/{occurrence}".encode(), digest_size=12).hexdigest()
    return f"{date.fromisoformat(occurrence[:10]).toordinal():05x}{digest}"


class Message(Record):
    id: str = Field(alias="_id")
    user_id: str
    device_id: str
    label: str
    local_date: LocalDate
    slot: Slot
    serial: int = 0
    """0 for what a schedule names. Each snooze adds one, and a test has a random one."""
    test: bool = False
    snooze_of: str | None = None
    category: str
    queue: Queue
    timezone: Zone
    scheduled_at: Instant

    status: Status = Status.PENDING
    reason: str | None = None
    attempts: int = 0
    unconfirmed: int = 0
    """How many attempts may have reached the phone without Expo saying so."""
    last_error: str | None = None
    retry_at: Instant | None = None
    wake_at: Instant | None = None
    """While open: when its frame should arrive, or its claim's holder must be dead."""
    claim: str | None = None

    sent_at: Instant | None = None
    fingerprint: str | None = None
    platform: str | None = None
    wording: str | None = None
    ticket: str | None = None
    check_at: Instant | None = None
    """While what Expo says about the token is still to be weighed."""
    receipt: Literal["ok", "error", "unknown"] | None = None
    opened_at: Instant | None = None

    @property
    def occurrence(self) -> str:
        return occurrence_key(self.label, self.local_date, self.slot, self.serial)

    @property
    def is_scheduled(self) -> bool:
        return self.serial == 0

    @property
    def is_open(self) -> bool:
        return self.status in (Status.PENDING, Status.SENDING)

    @property
    def has_rung(self) -> bool:
        """Whether the phone may have shown it."""
        return self.status in (Status.SENDING, Status.SUCCESS) or bool(self.ticket or self.unconfirmed)

    @property
    def due_at(self) -> datetime:
        return max(self.scheduled_at, self.retry_at or self.scheduled_at)
