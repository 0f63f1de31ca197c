"""A message is an occurrence for one device: one document, one push, one ticket."""

import hashlib
import secrets
from datetime import date, datetime, timedelta
from enum import StrEnum
from typing import Literal, Self

from pydantic import Field

from daybell.domain.catalog import Catalog, Category
from daybell.domain.messages.kinds import RULES, Kind
from daybell.domain.occurrences.ids import OccurrenceId, StoredDatedSlot
from daybell.domain.occurrences.meanings import Ending
from daybell.domain.occurrences.outcome import OccurrenceOutcome
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.occurrences.shown import Shown
from daybell.domain.providers import MessageProvider
from daybell.domain.queues import BROADCAST_QUEUE, Queue
from daybell.domain.record import Instant, LocalDate, Record
from daybell.domain.time.schedule import StoredSlot
from daybell.domain.time.zones import Zone

TEST_LABEL = "daybell-test"
CAREGIVER_LABEL = "daybell-caregiver"
ALARMS_LABEL = "daybell-alarms"

ON_TIME_WITHIN = timedelta(seconds=60)
NOT_NEEDED = (Reason.CANCELLED, Reason.ALREADY_DONE)
_IN_THE_OUTCOME = ("can_back_off", "escalates_anyway", "excused", "of_a_default", "wording")


class Status(StrEnum):
    PENDING = "pending"
    """Waiting for a consumer. If none takes it in time, the sweeper enqueues it again."""
    SENDING = "sending"
    """Claimed by one consumer. If that consumer dies, the sweeper takes over after the function's timeout."""
    SUCCESS = "success"
    """A provider accepted it. An error in Expo's receipt can still turn it into `failed`."""
    FAILED = "failed"
    MISSED = "is_missed"
    """Deliberately not sent: it was unwanted, or too late."""


def message_id(user_id: str, device_id: str, occurrence: OccurrenceId, number: int = 0) -> str:
    """Derives a message's id from its occurrence, its `Message.number` and its device.

    Every planner computes the same id, so MongoDB's index on `_id` refuses a duplicate. The id begins with the
    date, which keeps a day's inserts together in that index.
    """
    digest = hashlib.blake2b(
        f"{user_id}/{device_id}/{occurrence.key(number)}".encode(), digest_size=12
    ).hexdigest()
    return id_prefix(occurrence.local_date) + digest


def id_prefix(day: date) -> str:
    return f"{day.toordinal():05x}"


def is_newer(reconsidered_at: datetime | None, than: datetime | None) -> bool:
    """Compares to the millisecond, as MongoDB stores no more."""
    return bool(reconsidered_at and (than is None or reconsidered_at - than >= timedelta(milliseconds=1)))


def new_nonce() -> int:
    return 1 + secrets.randbits(48)


class MessageSummary(Record):
    """The part of a message that says whether its occurrence has rung. `RecentMessages` is made of these."""

    user_id: str
    label: str
    local_date: LocalDate
    slot: StoredSlot
    offset: str | None = None
    """For an interval: the offset that the date and the slot are in."""
    category: str
    scheduled_at: Instant
    status: Status = Status.PENDING
    unconfirmed: int = 0
    """How many attempts got no clear answer from a provider, and so may have reached the phone."""
    ticket: str | None = None
    """The provider's id for the push. Expo's receipt is fetched with it."""
    sent_at: Instant | None = None
    reason: str | None = None
    put_off_until: Instant | None = None
    """The instant that it was last put off to, for a dose that came too close or for the end of quiet hours."""

    @property
    def occurrence(self) -> OccurrenceId:
        return OccurrenceId(self.label, self.local_date, self.slot, self.offset or "")

    @property
    def is_open(self) -> bool:
        return self.status in (Status.PENDING, Status.SENDING)

    @property
    def has_rung(self) -> bool:
        """Whether the phone may have shown it."""
        return self.status in (Status.SENDING, Status.SUCCESS) or bool(self.ticket or self.unconfirmed)


class MessageResult(MessageSummary):
    """The part of a message that says what became of its occurrence."""

    underlying_reason: str | None = None
    """If it ended as `no_device`, `paused` or `opted_out`: what would have stopped it anyway."""
    replaces: tuple[StoredDatedSlot, ...] | None = None
    """If it was skipped: the slots that an edit had turned into this one."""
    can_back_off: bool | None = None
    """Its reminder had `backOff` when it was decided. Only such a push can count as ignored."""
    shown: Shown | None = None
    escalates_anyway: bool | None = None
    excused: bool | None = None
    of_a_default: bool | None = None
    wording: str | None = None

    @property
    def outcome(self) -> OccurrenceOutcome:
        if self.status in (Status.SENDING, Status.SUCCESS):
            outcome = OccurrenceOutcome(
                ending=Ending.RANG, scheduled_at=self.scheduled_at, category=self.category, shown=self.shown
            )
        else:
            reason = Reason.UNCONFIRMED if self.unconfirmed else self.underlying_reason or self.reason
            outcome = OccurrenceOutcome.unsent(
                reason, self.scheduled_at, self.category, self.replaces, self.shown
            )
        noted = {name: value for name in _IN_THE_OUTCOME if (value := getattr(self, name))}
        return outcome.model_copy(update=noted) if noted else outcome


class Message(MessageResult):
    id: str = Field(alias="_id")
    device_id: str
    kind: Kind
    snooze_count: int | None = Field(None, alias="serial")
    """0 for an occurrence's scheduled push, and 1, 2 and so on for its snoozes. None for the other kinds."""
    nonce: int | None = None
    """A random number in the id of a test or a notification, as its label and time may repeat."""
    snooze_of: str | None = None
    """The id of the message that was snoozed."""
    snooze_minutes: int | None = None
    presses: tuple[str, ...] | None = None
    """The ids of all the messages on which this snooze was asked for, so that a retry is recognized."""
    watch_id: str | None = None
    """For a follow-up, an escalation or an all-clear. A caregiver never sees it, as it is a hash of the label."""
    joined_watch_ids: tuple[str, ...] | None = None
    """For an escalation: the watches of all the occurrences that were escalated in its minute."""
    alert_id: str | None = None
    """For an all-clear: an alert to this caregiver that rang. Its watches are what has to be answered."""
    collapse_id: str | None = None
    """For a follow-up or an all-clear: the id of the message whose push it replaces on the screen."""
    group: str | None = None
    """If it leads a group's push: the group's name, which is then its public label."""
    labels: tuple[str, ...] | None = None
    """The reminders in that push, its own too."""
    rider_ids: tuple[str, ...] | None = None
    """The other members' messages."""
    lead_id: str | None = None
    """If it rides on another member's push: that one's message."""
    stands_apart: bool | None = None
    """It rang outside its group's push. So do its snoozes and follow-ups, whose Done then answers no other drug."""
    queue: Queue
    timezone: Zone
    late_after: Instant | None = None
    """When it passes its late limit, as last seen. This sets its turn; the decision reads the reminder's own limit."""

    held_by_pause: bool | None = None
    """An operator's pause has kept it waiting."""
    reconsidered_at: Instant | None = None
    """The reminder's when it was last planned. A planner that sees a later one has it decided again."""
    attempts: int = 0
    last_error: str | None = None
    retry_at: Instant | None = None
    wake_at: Instant | None = None
    """When the sweeper should look at it: about when its frame is due, or when its claim expires. None once ended."""
    claim: str | None = None
    """While it is `sending`: a random value that identifies the consumer's claim."""

    late_seconds: float | None = Field(None, exclude=True)
    """How late it was sent, if that was over `ON_TIME_WITHIN`. An index of these lets status count them.

    A broadcast waits its turn, so it is never counted as late.
    """

    provider: MessageProvider | None = None
    """Who was given its latest attempt."""
    channel_blocked: bool | None = None
    """It is urgent, and so was sent although the device had reported its channel as blocked."""
    fingerprint: str | None = None
    """Of the token that it was sent to."""
    platform: str | None = None
    check_at: Instant | None = None
    """When the receipt checker should look at it. None if there is nothing more to learn."""
    receipt: Literal["ok", "error", "unknown"] | None = None
    opened_at: Instant | None = None

    @property
    def due_at(self) -> datetime:
        return max(self.scheduled_at, self.retry_at or self.scheduled_at)

    @property
    def is_of_a_broadcast(self) -> bool:
        return self.queue == BROADCAST_QUEUE

    @property
    def follows_an_alarm(self) -> bool:
        """Whether it is the follow-up that an alarm gets in case the phone has lost it. No watch plans that."""
        return self.kind is Kind.FOLLOW_UP and not self.watch_id

    @property
    def is_housekeeping(self) -> bool:
        """Whether it is a silent push, or a warning or an alarm's follow-up that turned out not to be needed.

        Counts of reminders leave these out. Nearly every answered alarm has one, which would look like a missed dose.
        """
        is_a_precaution = self.kind is Kind.ALARMS_STALE or self.follows_an_alarm
        return RULES[self.kind].is_silent or (is_a_precaution and self.reason in NOT_NEEDED)

    @property
    def awaits_a_resend(self) -> bool:
        """Whether it is open again because its receipt said that the device was getting too many pushes."""
        return self.receipt == "error" and self.is_open

    @property
    def watch_ids(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.watch_id, *(self.joined_watch_ids or ())))))

    @property
    def number(self) -> int:
        """Tells apart the pushes that have the same label, date and slot."""
        if self.kind is Kind.FOLLOW_UP:
            return int(self.scheduled_at.timestamp())
        return (self.nonce or 0) + (self.snooze_count or 0)

    @property
    def key(self) -> str:
        """Names its push among the user's. Every device's copy has the same one."""
        return self.occurrence.key(self.number)

    def had_rung_by(self, instant: datetime) -> bool:
        """After an unconfirmed attempt, `sent_at` is that of a later one."""
        sent_at = None if self.unconfirmed else self.sent_at
        return self.has_rung and (sent_at or self.scheduled_at) <= instant

    def category_in(self, catalog: Catalog) -> Category:
        if RULES[self.kind].is_for_a_caregiver:
            return catalog.category_for_caregivers()
        return catalog.category(self.category)

    def on_device(self, device_id: str) -> Self:
        """Returns a copy for one of the user's devices."""
        id_ = message_id(self.user_id, device_id, self.occurrence, self.number)
        return self.model_copy(update={"id": id_, "device_id": device_id})
