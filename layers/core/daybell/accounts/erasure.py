"""Erasing a user."""

from datetime import datetime

from daybell.accounts.alarms import end_alarms
from daybell.accounts.preconditions import Preconditions
from daybell.accounts.users import check_user
from daybell.adapters.mongo.outbox import Outbox
from daybell.domain.messages.events import Event, EventType
from daybell.domain.time.backoff import contended_attempts
from daybell.domain.users.erasure import history_start
from daybell.stages.finish_erasures import delete_portion_of_history, rescue_events
from daybell.stages.invocation import Invocation

_PORTIONS_IN_A_REQUEST = 3


def erase_user(
    invocation: Invocation, user_id: str, conditions: Preconditions, *, tell_phones: bool = True
) -> None:
    """Deletes the user first. From then on nothing is sent, even if the call fails and has to be repeated.

    The sweeper deletes the rest of a long history, and what other invocations write for the user meanwhile.
    """
    db = invocation.db
    if conditions.if_match is None:
        erased_at = invocation.clock.now()
        _delete(invocation, user_id, erased_at)
    else:
        erased_at = _delete_if_unchanged(invocation, user_id, conditions)
    rescue_events(invocation, user_id)
    devices = db.devices.active([user_id]).records if tell_phones else []
    try:
        # guard: erase-tokens
        db.devices.delete_of(user_id)
        db.failure_counts.delete_of(user_id)
        db.notifications.delete_of(user_id)
        db.day_logs.delete_of(user_id)
        # guard: erase-messages
        _delete_history(invocation, user_id, erased_at)
    finally:  # A repeat of the request wouldn't find their tokens.
        end_alarms(invocation, devices)


def _delete_history(invocation: Invocation, user_id: str, erased_at: datetime) -> None:
    invocation.db.messages.delete_from(user_id, history_start(erased_at))
    invocation.db.watches.delete_from(user_id, history_start(erased_at))
    for _ in range(_PORTIONS_IN_A_REQUEST):
        if delete_portion_of_history(invocation, user_id, erased_at) or not invocation.has_time():
            break


def _delete_if_unchanged(invocation: Invocation, user_id: str, conditions: Preconditions) -> datetime:
    """Returns when. A user who is already gone passes, so that repeating an erasure that was cut off completes it."""
    attempts = contended_attempts(invocation.clock)
    while True:
        next(attempts)
        user, now = invocation.db.users.get(user_id), invocation.clock.now()
        if user is None:
            _note(invocation, user_id, now)
            return now
        check_user(user, conditions)
        if _delete(invocation, user_id, now, user.revision):
            return now


def _note(invocation: Invocation, user_id: str, now: datetime) -> None:
    invocation.db.erased_ids.add(user_id)
    invocation.db.erasures.note(user_id, now)


def _delete(invocation: Invocation, user_id: str, now: datetime, revision: str | None = None) -> bool:
    _note(invocation, user_id, now)  # An import that finds the user gone must find this.
    if not invocation.bus:
        return invocation.db.users.delete(user_id, revision)
    event = Event(type=EventType.ERASED, at=now, user_id=user_id)
    kept = invocation.db.outbox.delete_user(event, revision)
    invocation.publish_later(Outbox.NAME, kept)
    return bool(kept)
