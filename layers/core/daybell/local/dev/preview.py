"""Works out what the pipeline will do next if nothing changes, by asking the pipeline's own rules.

An edit leaves planned messages as they are, and the consumer drops or postpones each when it is due. Without this
look ahead, the page would count down to the push of a deleted reminder.
"""

from collections.abc import Sequence
from datetime import date, datetime
from functools import partial
from typing import NamedTuple

from daybell.domain.errors import CorruptError
from daybell.domain.follow_ups.steps import Steps
from daybell.domain.follow_ups.watch import Watch
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Message, Status
from daybell.domain.messages.recent_messages import RecentMessages
from daybell.domain.occurrences.ids import OccurrenceId
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.rules.preferences import Preferences
from daybell.domain.rules.will_ring import (
    ALWAYS,
    Candidate,
    Circumstances,
    first_reason_not_to_ring,
)
from daybell.domain.sending.decision import Hold, Send, Skip, Wait
from daybell.domain.time.schedule import DueSlot
from daybell.domain.users.user import User
from daybell.stages.invocation import Invocation
from daybell.stages.review import Reviewer
from daybell.stages.send.snapshot import Snapshot


class Preview(NamedTuple):
    message: Message
    """A pending one has the instant at which it now falls, which a trip may have moved."""
    will_be_skipped: Reason | None = None


class NextSteps(NamedTuple):
    """What an unanswered occurrence leads to."""

    follow_up_at: datetime | None = None
    escalates_at: datetime | None = None
    escalated_at: datetime | None = None


def preview_messages(invocation: Invocation, messages: Sequence[Message]) -> list[Preview]:
    """Decides them in the order in which they fall due, because each uses up part of the daily cap."""
    snapshot = Snapshot(invocation, [each for each in messages if each.status is Status.PENDING])
    in_order = sorted(messages, key=lambda message: (message.scheduled_at, message.label))
    return [_preview(message, snapshot, invocation.clock.now()) for message in in_order]


def preview_steps(
    invocation: Invocation, user: User, first: date, last: date, previews: Sequence[Preview]
) -> dict[OccurrenceId, NextSteps]:
    """Returns the steps of each occurrence on these local dates that follows up or escalates."""
    db, steps = invocation.db, {}
    watches = db.watches.between(user.id, first, last)
    reviewer = Reviewer(invocation, watches)
    circumstances = Circumstances(
        Preferences(user, invocation.catalog),
        RecentMessages(),
        db.operator_pauses.get(),
        ALWAYS if db.devices.active([user.id]).records else None,
    )
    for stored in watches:
        # A watch learns when the first push rang only at its first review, which is as late as its first step.
        watch = (
            reviewer.review(stored).watch if user.find(stored.label) and not stored.counts_from else stored
        )
        steps[watch.occurrence] = _next_steps(watch, circumstances, reviewer.now)
    # An alarm's follow-up has no watch, so only its message tells of it.
    for message, will_be_skipped in previews:
        if message.follows_an_alarm and message.status is Status.PENDING and not will_be_skipped:
            own, due = steps.get(message.occurrence, NextSteps()), message.scheduled_at
            steps[message.occurrence] = own._replace(follow_up_at=min(due, own.follow_up_at or due))
    return steps


def _preview(message: Message, snapshot: Snapshot, now: datetime) -> Preview:
    if message.status is not Status.PENDING:
        return Preview(message)
    try:
        decision = snapshot.decide(message, now)
    except CorruptError:
        return Preview(message, Reason.CORRUPT)
    match decision:
        case None:
            return Preview(message)
        case Wait(moved):
            return _preview(moved, snapshot, moved.due_at)
        case Skip(moved, reason):
            return Preview(moved, reason)
        case Hold(moved):
            return Preview(moved, Reason.PAUSED)
        case Send(push):
            return Preview(push.message)


def _next_steps(watch: Watch, circumstances: Circumstances, now: datetime) -> NextSteps:
    preferences = circumstances.preferences
    reminder = preferences.user.find(watch.label)
    if not (reminder and watch.wake_at) or watch.why_not_to_pursue(reminder, preferences, now):
        return NextSteps(escalated_at=watch.escalated_at)
    steps_at = partial(Steps, watch, reminder, preferences)
    due = steps_at(now).next_follow_up()
    while due and first_reason_not_to_ring(
        Candidate(reminder, DueSlot(due, watch.local_date, watch.occurrence.full_slot), due, Kind.FOLLOW_UP),
        circumstances,
    ):
        due = steps_at(due).next_follow_up()
    return NextSteps(due, steps_at(now).escalation(), watch.escalated_at)
