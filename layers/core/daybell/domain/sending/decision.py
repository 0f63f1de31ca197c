"""Decides what to do with a message, from the user and device as they are now and not as they were planned."""

from datetime import datetime
from typing import NamedTuple

from daybell.domain.catalog import FALLBACK_CATEGORY, TEST_TEMPLATE
from daybell.domain.messages.history import History
from daybell.domain.messages.message import Kind, Message, Reason
from daybell.domain.sending.notification import Push, compose
from daybell.domain.sending.preferences import Preferences
from daybell.domain.sending.switches import Switches
from daybell.domain.sending.will_ring import (
    ALWAYS,
    Candidate,
    Circumstances,
    cap_for,
    first_reason_not_to_ring,
)
from daybell.domain.templates import Text
from daybell.domain.time.schedule import Ringing, Schedule, ringing
from daybell.domain.users.device import Device
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.send_state import SendState
from daybell.domain.users.user import User


class Wait(NamedTuple):
    """It isn't due yet. `message` has the instant at which it now falls."""

    message: Message


class Skip(NamedTuple):
    message: Message
    reason: Reason


class Send(NamedTuple):
    push: Push
    send_state: SendState
    """The user's state with this push counted. If it has changed, it must be stored before the push is sent."""


def decide(
    message: Message,
    preferences: Preferences,
    history: History,
    device: Device | None,
    switches: Switches,
    now: datetime,
) -> Wait | Skip | Send:
    user = preferences.user
    reminder = _reminder_of(message, user)
    if reminder and message.kind is Kind.REMINDER and (message.offset or "") != reminder.schedule.offset:
        reminder = None  # The same slot in another offset is another dose, which has a message of its own.
    message = _refreshed(message, reminder, user) if reminder else message
    # guard: not-before-it-is-due
    if now < message.due_at:
        return Wait(message)  # Even if it is unwanted: until it is due, the user may change their mind.
    if reminder is None:
        return Skip(message, Reason.CANCELLED)
    candidate = _candidate(message, reminder, now)
    active_since = device.active_since if device and device.active else None
    if reason := first_reason_not_to_ring(
        candidate, Circumstances(preferences, history, switches, active_since)
    ):
        return Skip(message, reason)
    assert device, "without a device there is a reason"
    return _send(message, candidate, preferences, device)


def why_it_cannot_ring(message: Message, preferences: Preferences, *, has_device: bool) -> Reason | None:
    """Returns what will stop a snooze if nothing changes. Like `next`, it leaves out an operator's pause."""
    if preferences.user.may_be_unreadable(message.label):
        return None
    if (reminder := _reminder_of(message, preferences.user)) is None:
        return Reason.CANCELLED
    circumstances = Circumstances(preferences, History(), device_active_since=ALWAYS if has_device else None)
    return first_reason_not_to_ring(_candidate(message, reminder, message.scheduled_at), circumstances)


def _reminder_of(message: Message, user: User) -> Reminder | None:
    return _reminder_for_test(message) if message.kind is Kind.TEST else user.find(message.label)


def _candidate(message: Message, reminder: Reminder, send_at: datetime) -> Candidate:
    return Candidate(
        reminder, Ringing(message.scheduled_at, message.local_date, message.slot), send_at, message.kind
    )


def _refreshed(message: Message, reminder: Reminder, user: User) -> Message:
    """Updates a message's category, zone, instant and late limit, which may have changed since it was planned.

    Only a scheduled message moves with the zone. A snooze keeps the instant that the user asked for.
    """
    zone, instant = message.timezone, message.scheduled_at
    # guard: snooze-keeps-its-instant
    if message.kind is Kind.REMINDER:
        # guard: zone-at-send-time
        zone = user.zone_of(reminder)
        instant = ringing(message.local_date, message.slot, zone).instant
    fields = {
        "category": reminder.category,
        "timezone": zone,
        "scheduled_at": instant,
        "late_after": instant + reminder.late_limit,
    }
    unchanged = all(getattr(message, name) == value for name, value in fields.items())
    return message if unchanged else message.model_copy(update=fields)


def _reminder_for_test(message: Message) -> Reminder:
    """A test push has no stored reminder, so it is decided and composed with this one."""
    return Reminder(
        label=message.label,
        category=FALLBACK_CATEGORY,
        schedule=Schedule(at=f"{message.local_date}T{message.slot}"),
        template=TEST_TEMPLATE,
        timezone=message.timezone,
        since=message.scheduled_at,
    )


def _send(message: Message, candidate: Candidate, preferences: Preferences, device: Device) -> Send:
    reminder, state = candidate.reminder, preferences.user.send_state
    if cap_for(candidate, preferences) is not None:
        state = state.with_counted(message.occurrence, message.local_date)
    state, text = _choose_text(message, reminder, preferences, state)
    expires_at = message.scheduled_at + reminder.late_limit
    if candidate.obeys_quiet_hours:
        expires_at = preferences.expires_at(reminder, message.scheduled_at, candidate.send_at)
    category = preferences.catalog.category(reminder.category)
    notification = compose(message, reminder, category, text)
    return Send(Push(message, category, device, notification, expires_at), state)


def _choose_text(
    message: Message, reminder: Reminder, preferences: Preferences, state: SendState
) -> tuple[SendState, Text]:
    """Returns the text, and the state with the wording's turn taken.

    The category's discreet text replaces that of a discreet user, and a template that no longer exists. It never
    gets the reminder's own variables, which may name a drug.
    """
    user, catalog, template = preferences.user, preferences.catalog, reminder.template
    is_discreet = False
    # guard: discreet
    if user.discreet or (template and template not in catalog.templates):
        template, is_discreet = catalog.category(reminder.category).discreet, True
    if template is None:
        return state, Text(reminder.title, reminder.body)
    name, translation = catalog.translation(template, user.locale)
    turn = 0
    if len(translation.wordings) > 1:
        state, turn = state.with_turn(message.occurrence, template)
    variables = user.variables if is_discreet else user.variables | reminder.variables
    return state, translation.render(name, turn, variables)
