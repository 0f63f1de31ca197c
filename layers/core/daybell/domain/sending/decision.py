"""Decides what to do with a message, from the user and device as they are now and not as they were planned."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from daybell.domain.catalog import Catalog
from daybell.domain.follow_ups.steps import Steps
from daybell.domain.messages.kinds import RULES, Kind
from daybell.domain.messages.message import Message, Status
from daybell.domain.messages.recent_messages import RecentMessages
from daybell.domain.occurrences.outcome import OccurrenceOutcome
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.occurrences.shown import Shown, shown
from daybell.domain.providers import ON_THE_DEVICE, ProviderName
from daybell.domain.rules.operator_pauses import OperatorPauses
from daybell.domain.rules.preferences import Preferences
from daybell.domain.rules.will_ring import (
    ALWAYS,
    Candidate,
    Circumstances,
    cap_for,
    first_reason_not_to_ring,
    reasons_not_to_ring,
    unsent_outcome,
    why_not_to_pursue,
)
from daybell.domain.sending.notification import Push, compose
from daybell.domain.sending.origins import NO_ORIGIN, Origin, content_of
from daybell.domain.sending.refreshing import refreshed
from daybell.domain.sending.routing import providers_for
from daybell.domain.sending.text import choose_text
from daybell.domain.templates import Text
from daybell.domain.time.schedule import DueSlot
from daybell.domain.users.content import Content
from daybell.domain.users.device import Device
from daybell.domain.users.reminder import RECENT, Reminder
from daybell.domain.users.send_state import SendState

_NONE_RECENT = RecentMessages()
_WHILE_ITS_ALARM_IS_STORED = timedelta(seconds=5)


class Wait(NamedTuple):
    """It isn't due yet. `message` has the instant at which it now falls."""

    message: Message


class Hold(NamedTuple):
    """It would be sent, but for an operator's pause."""

    message: Message


class Skip(NamedTuple):
    message: Message
    reason: Reason
    underlying_reason: str | None = None
    may_have_rung: bool = False
    """A restored database has forgotten whether it was sent."""
    outcome: OccurrenceOutcome | None = None
    """For an occurrence's own message: what its history needs."""


class Send(NamedTuple):
    push: Push
    send_state: SendState
    """The user's state with this push counted. If it has changed, it must be stored before the push is sent."""


Decision = Wait | Hold | Skip | Send


def decide(
    message: Message,
    preferences: Preferences,
    recent: RecentMessages,
    device: Device | None,
    operator_pauses: OperatorPauses,
    now: datetime,
    origin: Origin = NO_ORIGIN,
    direct: Collection[ProviderName] = (),
    *,
    all_discreet: bool = False,
    as_an_alarm: bool = False,
) -> Decision:
    """`direct` are the providers that are configured beside Expo. `all_discreet` is the setting `discreet`.

    `as_an_alarm` asks what the device should have rung. That is never late, and needs no provider.
    """
    user = preferences.user
    origin = origin.at_first_unanswered(preferences.catalog, now) if len(origin.joined) > 1 else origin
    content = content_of(message, user, origin)
    message = refreshed(message, content, preferences, recent, origin, now) if content else message
    # guard: not-before-it-is-due
    if now < message.due_at:
        return Wait(message)  # Even if it is unwanted: until it is due, the user may change their mind.
    if content is None:
        return Skip(message, Reason.CANCELLED)
    if origin.rings and _has_overtaken_its_alarm(message, origin, now):
        return Wait(message.model_copy(update={"retry_at": now + _WHILE_ITS_ALARM_IS_STORED}))
    if reason := _why_not_called_for(message, origin, device, preferences, operator_pauses, now):
        return Skip(message, reason)

    candidate = _candidate(message, content, message.scheduled_at if as_an_alarm else now)
    active_since = device.active_since if device and device.active else None
    muted = (device and device.muted_categories) or ()
    circumstances = Circumstances(preferences, recent, operator_pauses, active_since, muted_categories=muted)
    reasons = reasons_not_to_ring(candidate, circumstances)
    reason, is_paused = next(reasons, None), operator_pauses.is_paused(content.category)
    if reason is Reason.TOO_LATE and (is_paused or message.held_by_pause):
        return _skip(
            message.model_copy(update={"held_by_pause": True}), content, Reason.PAUSED, (), circumstances
        )
    if reason:
        if is_paused and reason is Reason.NO_DEVICE:  # Its escalation waits for the resume.
            message = message.model_copy(update={"held_by_pause": True})
        return _skip(message, content, reason, reasons, circumstances)
    assert device, "without a device there is a reason"
    if not ((providers := providers_for(message, device, direct)) or as_an_alarm):
        return _skip(message, content, Reason.NO_PROVIDER, (), circumstances)
    # guard: hold-in-a-pause
    if is_paused:
        return Hold(message)
    patient_id = origin.patient_id_for(message, preferences.catalog)
    return _send(message, candidate, circumstances, device, providers, patient_id, all_discreet)


def why_it_cannot_ring(message: Message, preferences: Preferences, *, has_device: bool) -> Reason | None:
    """Returns what will stop a snooze if nothing changes. Like `next`, it leaves out an operator's pause."""
    if (content := content_of(message, preferences.user, NO_ORIGIN)) is None:
        return Reason.CANCELLED
    circumstances = Circumstances(
        preferences, _NONE_RECENT, device_active_since=ALWAYS if has_device else None
    )
    return first_reason_not_to_ring(_candidate(message, content, message.scheduled_at), circumstances)


def push_for_an_alarm(
    message: Message, preferences: Preferences, device: Device, *, all_discreet: bool
) -> Push:
    """Composes it in advance. The caller has found that it will ring."""
    candidate = _candidate(message, preferences.user.reminder(message.label), message.scheduled_at)
    circumstances = Circumstances(preferences, _NONE_RECENT)
    return _send(message, candidate, circumstances, device, (), None, all_discreet).push


def _candidate(message: Message, content: Content, send_at: datetime) -> Candidate:
    return Candidate(
        content,
        DueSlot(message.scheduled_at, message.local_date, message.slot),
        send_at,
        message.kind,
        message.awaits_a_resend,
    )


def _has_overtaken_its_alarm(message: Message, origin: Origin, now: datetime) -> bool:
    """A consumer stores an alarm's follow-up before it stores the alarm as rung, and may die in between."""
    alarm = origin.alarm_before(message)
    return bool(
        alarm and alarm.status is Status.PENDING and alarm.due_at <= now <= (message.late_after or now)
    )


def _why_not_called_for(
    message: Message,
    origin: Origin,
    device: Device | None,
    preferences: Preferences,
    operator_pauses: OperatorPauses,
    now: datetime,
) -> Reason | None:
    if RULES[message.kind].is_about_alarms:
        return None if device and device.alarms and device.alarms.calls_for(message.id) else Reason.CANCELLED
    if message.follows_an_alarm:
        return _from_the_alarm(message, origin, preferences, operator_pauses, now)
    # guard: decision-reads-the-watch
    if reason := _from_the_watch(message, origin, preferences.catalog, now):
        return reason
    return None


def _from_the_alarm(
    message: Message, origin: Origin, preferences: Preferences, operator_pauses: OperatorPauses, now: datetime
) -> Reason | None:
    """A tap or a snooze, on any device, shows that the user knows of the dose."""
    alarm = origin.alarm_before(message)
    if not (alarm and alarm.provider == ON_THE_DEVICE):
        return Reason.CANCELLED
    if operator_pauses.may_have_forgotten(alarm.scheduled_at):
        return Reason.CANCELLED  # It may be answered, and a follow-up could double a dose.
    reminder, name = preferences.user.reminder(message.label), message.occurrence.dated_slot
    if reason := why_not_to_pursue(reminder, name, alarm.scheduled_at, preferences, now):
        return reason
    own = [each for each in origin.rings if each.label == message.label]
    pushes = {each.lead_id or each.id for each in own if each.number == alarm.number}
    is_tapped = any(each.opened_at for each in origin.rings if each.id in pushes)
    return Reason.CANCELLED if is_tapped or any(each.number > alarm.number for each in own) else None


def _from_the_watch(message: Message, origin: Origin, catalog: Catalog, now: datetime) -> Reason | None:
    """Returns why a follow-up, an escalation or a resend is no longer called for."""
    if message.kind is Kind.ALL_CLEAR:
        return None
    if message.kind not in (Kind.FOLLOW_UP, Kind.ESCALATION):
        followed_up_at = origin.watch and origin.watch.followed_up_at
        return Reason.ALREADY_RUNG if followed_up_at and followed_up_at > message.scheduled_at else None
    watch, user, reminder = origin.watch, origin.watched_user, origin.watched_reminder
    if not (watch and user and reminder):
        return Reason.CANCELLED
    preferences = Preferences(user, catalog)
    reason = watch.why_not_to_pursue(reminder, preferences, now)
    if message.kind is Kind.ESCALATION:  # The caregiver can read the reason, and learns no setting from it.
        return reason if reason in (None, Reason.ALREADY_DONE) else Reason.CANCELLED
    # guard: only-the-latest-follow-up
    if Steps(watch, reminder, preferences, now).latest_follow_up() != message.scheduled_at:
        return reason or Reason.CANCELLED
    return reason


def _skip(
    message: Message,
    content: Content,
    reason: Reason,
    others: Iterable[Reason],
    circumstances: Circumstances,
) -> Skip:
    if not (message.kind is Kind.REMINDER and isinstance(content, Reminder)):
        return Skip(message, reason)
    underlying = None
    if reason in (Reason.NO_DEVICE, Reason.PAUSED):
        others = (each for each in others if each not in (Reason.TOO_LATE, Reason.MUTED))
        underlying = min(others, key=lambda each: each is Reason.PAUSED, default=None)
    pauses, due = (
        circumstances.operator_pauses,
        DueSlot(message.scheduled_at, message.local_date, message.slot),
    )
    is_forgotten = bool(pauses and pauses.may_have_forgotten(due.instant))
    outcome = unsent_outcome(content, due, underlying or reason, circumstances.preferences)
    return Skip(
        message,
        reason,
        None if outcome.reason == reason and not underlying else outcome.reason,
        may_have_rung=reason is Reason.PAUSED and not underlying and is_forgotten,
        outcome=outcome,
    )


def _send(
    message: Message,
    candidate: Candidate,
    circumstances: Circumstances,
    device: Device,
    providers: tuple[ProviderName, ...],
    patient_id: str | None,
    all_discreet: bool,
) -> Send:
    preferences = circumstances.preferences
    content, state = candidate.content, preferences.user.send_state
    if cap_for(candidate, preferences) is not None:
        state = state.with_counted(message.occurrence)
    if all_discreet:
        content = content.model_copy(update={"url": None, "data": None})
    text = choose_text(message, content, preferences, device, candidate.send_at, all_discreet=all_discreet)
    expires_at = message.scheduled_at + content.late_limit
    if RULES[message.kind].obeys_quiet_hours:
        expires_at = preferences.expires_at(content, message.scheduled_at, candidate.send_at)
    category = message.category_in(preferences.catalog)
    channel = (device.channels or {}).get(preferences.catalog.name_in_use(message.category))
    notification = compose(message, content, category, text, channel, patient_id)
    is_blocked = circumstances.is_muted(content)
    kept, is_reworded = _for_the_history(message, content, text, candidate.send_at)
    push = Push(message, category, device, notification, expires_at, providers, is_blocked, kept, is_reworded)
    if notification.is_silent:
        push = push._replace(channel_blocked=False, waits_for_the_phone=device.is_android)
    return Send(push, state)


def _for_the_history(
    message: Message, reminder: Content, text: Text, now: datetime
) -> tuple[Shown | None, bool]:
    """Returns what the push shows, and whether an earlier push of the occurrence may have shown something else.

    A discreet push counts as showing the reminder's own. A template's title is kept only beside a dose.
    """
    if not isinstance(reminder, Reminder):
        return None, False
    own, at = reminder.shown_on(message.local_date, message.slot), reminder.state.reworded_at
    is_reworded = (
        at and now - at < RECENT and (message.kind is not Kind.REMINDER or at >= message.scheduled_at)
    )
    return shown(text.title, text.dose) if text.dose else own, bool(is_reworded)
