"""Asking for a notification, changing it and cancelling it."""

from contextlib import suppress
from datetime import datetime, timedelta

from daybell.accounts.users import read_user
from daybell.domain.errors import RefusedError, UnavailableError
from daybell.domain.messages.message import new_nonce
from daybell.domain.messages.notification_request import NotificationRequest
from daybell.domain.time.backoff import contended_attempts
from daybell.domain.users.content import FURTHEST_AHEAD, Content
from daybell.domain.users.request_limits import NOTIFICATIONS
from daybell.stages.invocation import Invocation
from daybell.stages.plan import plan_notification

_NEARBY = timedelta(minutes=1)
_PER_SECOND = 10


def put_notification(
    invocation: Invocation, user_id: str, label: str, content: Content, at: datetime | None
) -> NotificationRequest:
    """Until it is due, another body changes it. From then on its id is used up, and any request is a repeat."""
    db = invocation.db
    if at and at > invocation.clock.now() + FURTHEST_AHEAD:
        raise RefusedError("too_far_ahead", f"at is at most {FURTHEST_AHEAD.days} days ahead", "/at")
    read_user(invocation, user_id)
    for _ in contended_attempts(invocation.clock):
        old = db.notifications.get(user_id, label)
        request = _requested(invocation, user_id, label, content, at, old)
        if request is old:
            break
        if old is None or old.was_called_off:
            db.request_counts.count(
                user_id, NOTIFICATIONS, f"{label}/{old and old.nonce}", request.created_at
            )
        if db.notifications.save(request):
            if old and old.nonce == request.nonce:
                db.messages.delete_untried_of(old)
            break
    # A repeat does this too, as the first request may have failed here.
    if user := db.users.touch(user_id, invocation.clock.now(), notifies_until=request.plan_at):
        with suppress(UnavailableError):  # The write made the user due, so the creator will plan it.
            plan_notification(invocation, user, request)
    else:  # The user was erased meanwhile.
        db.notifications.delete_of(user_id)
    return request


def cancel_notification(invocation: Invocation, user_id: str, id_: str) -> None:
    """Its messages end as `cancelled` when they are due."""
    for _ in contended_attempts(invocation.clock):
        request = invocation.db.notifications.get(user_id, id_)
        if request is None or request.cancelled_at:
            return
        if invocation.db.notifications.save(
            request.model_copy(update={"cancelled_at": invocation.clock.now()})
        ):
            return


def _requested(
    invocation: Invocation,
    user_id: str,
    label: str,
    content: Content,
    at: datetime | None,
    old: NotificationRequest | None,
) -> NotificationRequest:
    """Returns what to store, or `old` itself if that stays."""
    now = invocation.clock.now()
    same = old if old and not old.was_called_off else None
    if same and (same.plan_at <= now or (same.at, same.content) == (at, content)):
        return same
    due = at + _delay(invocation, user_id, at) if at and at > now else at or now
    return NotificationRequest(
        user_id=user_id,
        revision=old and old.revision,
        label=label,
        content=content,
        at=at,
        scheduled_at=due,
        plan_at=max(due, now),
        nonce=same.nonce if same else new_nonce(),
        created_at=same.created_at if same else now,
    )


def _delay(invocation: Invocation, user_id: str, at: datetime) -> timedelta:
    """Spreads many that are aimed at one instant. On ten devices, 500 would hold up other users for 8 seconds."""
    most = 2 * _NEARBY.seconds * _PER_SECOND
    nearby = invocation.db.notifications.count_between(user_id, at - _NEARBY, at + _NEARBY, most)
    return timedelta(seconds=nearby // _PER_SECOND)
