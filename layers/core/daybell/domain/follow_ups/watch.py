"""A watch is a timer for one occurrence. At each review it may plan follow-ups, or escalate.

Only two kinds of occurrence have one: those of a reminder that follows up or escalates, and those that no device gets,
which would otherwise leave no record. `review.py` has the rules.
"""

from datetime import date, datetime, timedelta

from pydantic import Field

from daybell.domain.catalog import Catalog
from daybell.domain.messages.message import message_id
from daybell.domain.occurrences.answers import Answer
from daybell.domain.occurrences.ids import OccurrenceId
from daybell.domain.occurrences.outcome import OccurrenceOutcome
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.queues import Queue
from daybell.domain.record import Instant, LocalDate, Record, StoredInstant
from daybell.domain.rules.preferences import Preferences
from daybell.domain.rules.will_ring import why_not_to_pursue
from daybell.domain.time.schedule import StoredSlot, wall_time
from daybell.domain.time.zones import to_wall
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.user import User

LONGEST_WATCH = timedelta(hours=60)
"""Nothing follows an occurrence later than this, however it is snoozed. Its answer's mark lasts at least as long."""

TIME_TO_END = timedelta(minutes=1)
"""A push that waits for a provider or a resume has ended this long after its late limit."""

TRY_AGAIN_AFTER = timedelta(minutes=5)

TIME_TO_ANSWER = timedelta(minutes=1)
"""A request that has read a watch stores its answer within this time, or never. It is twice the API's timeout."""


class Escalation(Record):
    due_at: Instant
    """In the minute in which it happened, however much earlier it should have."""
    caregivers_told: bool = False
    """Whether their messages have been stored."""
    alert_ids: tuple[str, ...] | None = None
    """Those messages, whose devices may be gone by the time of the all-clear."""
    is_cleared: bool = False
    """Whether a caregiver knows that it was answered, from the all-clear or by answering."""
    is_second: bool = False
    """It follows an undo after the all-clear. There is no third."""
    first_at: Instant | None = None
    """The first `due_at`, if the caregivers have been alerted again since."""

    @property
    def may_repeat(self) -> bool:
        # guard: one-more-escalation
        if self.is_second:
            return False
        return self.is_cleared

    @property
    def minute(self) -> datetime:
        """All of a user's escalations in one minute share an alert."""
        return self.due_at.replace(second=0, microsecond=0)

    def has_cleared(self, minute: datetime) -> bool:
        """Takes the minute of an alert that it was part of. Only a cleared alert is followed by a later one."""
        return self.minute > minute or (self.minute == minute and self.is_cleared)

    def again(self, due: datetime, *, is_second: bool) -> "Escalation":
        """It is in a later minute, as the minute gives the alerts their ids."""
        next_minute = self.minute + timedelta(minutes=1)
        return Escalation(
            due_at=max(due, next_minute), is_second=is_second, first_at=self.first_at or self.due_at
        )


class Watch(Record):
    id: str = Field(alias="_id")
    revision: str | None = None
    """A random value that every write replaces. A review is stored only if it is still the one that was read."""
    user_id: str
    label: str
    local_date: LocalDate
    slot: StoredSlot
    offset: str | None = None
    scheduled_at: Instant

    wake_at: StoredInstant | None = None
    """When it is next reviewed. None if nothing is to come."""
    queue: Queue | None = None
    """Where its frames go. None if it only makes a record, which the sweeper does in its own time."""
    rules: str | None = None
    """What `wake_at` was worked out from. The planner wakes a watch whose reminder now has other rules."""

    outcome: OccurrenceOutcome | None = None
    """Set only if the occurrence has no message to tell it."""
    counts_from: Instant | None = None
    """The minute of the first ring, or the due instant if there was none. None until that is known."""
    unrung: bool = False
    """Its first push ended without ringing. A change may yet bring it back, so every review looks at it again."""
    put_off_until: Instant | None = None
    """As on a message. Set only if the occurrence has none."""
    held_by_pause: bool = False
    """An operator's pause holds its first push, or would if there were a device. The resume wakes the watch."""
    escalate_by: Instant | None = None
    """The end of an operator's pause that had kept it from ringing."""
    undone_at: Instant | None = None
    """The undo that revived its escalation."""
    snoozed_at: Instant | None = None
    snoozed_until: Instant | None = None
    snooze_count: int = Field(0, alias="snoozeSerial")
    followed_up_at: Instant | None = None
    """The instant of the latest follow-up that was planned or passed over."""
    follow_ups_end: Instant | None = None
    """The reminder's next occurrence, as the last review saw it. Once that has passed, no flight or edit moves it."""
    escalation: Escalation | None = None
    spared_at: Instant | None = None
    """When an escalation was due and the occurrence was answered or switched off. A snooze or an undo revives it."""
    look_again_at: Instant | None = None
    """It is reviewed then for what won't wake it: an answer that is on its way, or a caregiver's push that ends."""

    @property
    def occurrence(self) -> OccurrenceId:
        return OccurrenceId(self.label, self.local_date, self.slot, self.offset or "")

    @property
    def needs_its_messages(self) -> bool:
        return self.counts_from is None or self.unrung

    @property
    def escalated_at(self) -> datetime | None:
        """When it was first escalated."""
        return (self.escalation.first_at or self.escalation.due_at) if self.escalation else None

    def answer_of(self, user: User) -> Answer | None:
        """A reminder that has been deleted can be answered too."""
        state = user.state_of(self.label)
        return state.answer_to(self.occurrence.dated_slot) if state else None

    def undo_of(self, user: User) -> datetime | None:
        state = user.state_of(self.label)
        return state.undone_at(self.occurrence.dated_slot) if state else None

    def why_not_to_pursue(self, reminder: Reminder, preferences: Preferences, now: datetime) -> Reason | None:
        return why_not_to_pursue(reminder, self.occurrence.dated_slot, self.scheduled_at, preferences, now)

    def on_the_users_clock(self, user: User) -> tuple[date, str]:
        """Returns the date and the time that a caregiver is told."""
        wall, reminder = wall_time(self.local_date, self.slot), user.find(self.label)
        if reminder and (self.offset or reminder.timezone):
            wall = to_wall(self.scheduled_at, user.timezone or user.clock_zone(reminder))
        elif self.offset and user.timezone:
            wall = to_wall(self.scheduled_at, user.timezone)
        return wall.date(), f"{wall:%H:%M}"


def watch_id(user_id: str, occurrence: OccurrenceId) -> str:
    """It is the id that a message would have on a device with no name."""
    return message_id(user_id, "", occurrence)


def rules_of(reminder: Reminder, zone: str) -> str:
    """Returns a text that changes with the zone, the schedule or the steps, and at an undo."""
    state = reminder.state
    changes = (state.since, state.follows_up_since, state.escalates_since, state.reconsidered_at)
    follow_up = reminder.follow_up and f"{reminder.follow_up.every_minutes}x{reminder.follow_up.times}"
    return f"{zone} {follow_up} {reminder.escalate_after_minutes} {max(filter(None, changes)).timestamp()}"


def first_step(reminder: Reminder) -> timedelta:
    """Returns how long after its due time an occurrence is first reviewed.

    That is at its first follow-up or its escalation, or when its push must have ended if that is sooner.
    """
    follow_up = reminder.follow_up.every_minutes if reminder.follow_up else None
    steps = (follow_up, reminder.escalate_after_minutes)
    return min(timedelta(minutes=min(filter(None, steps), default=0)), reminder.late_limit + TIME_TO_END)


def queue_for_watches(reminder: Reminder, catalog: Catalog) -> Queue | None:
    """An escalation doesn't wait behind the backlog of an ordinary queue."""
    if reminder.escalate_after_minutes:
        return catalog.category_for_caregivers().queue
    return catalog.category(reminder.category).queue if reminder.follow_up else None
