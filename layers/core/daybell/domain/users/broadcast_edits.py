"""Puts and cancels a broadcast."""

from dataclasses import replace
from datetime import datetime, timedelta

from daybell.domain.errors import ConflictError, RefusedError
from daybell.domain.time.schedule import DAY
from daybell.domain.users.broadcast import Broadcast, Timing
from daybell.domain.users.content import FURTHEST_AHEAD, Content
from daybell.domain.users.shared import Shared

MAX_BROADCASTS_TO_COME = 200

_MAX_BROADCASTS = 500
"""With those whose time has come, and that can still ring. All of them have to fit one document."""
_JUST_NOW = timedelta(minutes=1)
"""A caller that means "now" names an instant that has passed by the time it arrives."""
_PLANNED_WITHIN = timedelta(minutes=5)
"""The time between the creator's runs."""
_LONGEST_QUIET_HOURS = timedelta(days=1)


def requested_broadcast(
    id_: str,
    content: Content,
    timing: Timing,
    old: Broadcast | None,
    nonce: int,
    now: datetime,
    retention: timedelta,
) -> Broadcast:
    """Returns what to store, or `old` itself if the request is a repeat. `now` is the version to store it in.

    Once it has begun it keeps its nonce, so a change reaches only those who haven't had it.
    """
    start = {"begins_at": timing.first_at or now, "earliest_day": timing.day}
    if old is None or old.was_called_off:
        _check_is_ahead(timing, content, now)
        return Broadcast(
            id=id_, content=content, timing=timing, nonce=nonce, created_at=now, timed=now, **start
        )
    if (content, timing) == (old.content, old.timing) and not (old.cancelled_at and timing.day):
        return old
    if now > old.timing.last_at + old.content.late_limit:
        raise ConflictError(
            "already_sent", "this broadcast is over, and each user gets it once; use another id"
        )
    if timing == old.timing and not old.cancelled_at:
        return old.model_copy(update={"content": content})

    if timing != old.timing:
        _check_is_ahead(timing, content, now)
    if old.begins_at <= now:
        _check_stays_near(old, timing, retention)
        start = {"earliest_day": min(filter(None, (old.earliest_day, timing.day)), default=None)}
    return old.model_copy(
        update={"content": content, "timing": timing, "timed": now, "cancelled_at": None} | start
    )


def with_broadcast(shared: Shared, new: Broadcast, now: datetime) -> Shared:
    others = tuple(each for each in shared.broadcasts if each.id != new.id)
    if new.is_to_come(now) and sum(each.is_to_come(now) for each in others) >= MAX_BROADCASTS_TO_COME:
        raise RefusedError(
            "too_many_broadcasts", f"at most {MAX_BROADCASTS_TO_COME} broadcasts are still to come"
        )
    if len(others) >= _MAX_BROADCASTS:
        raise RefusedError(
            "too_many_broadcasts", f"at most {_MAX_BROADCASTS} broadcasts are to come or under way"
        )
    return replace(shared, broadcasts=(*others, new))


def with_cancelled(shared: Shared, id_: str, now: datetime) -> Shared:
    """No plan has to know. Its messages end as `cancelled` when they are due."""
    if (old := shared.broadcasts_by_id.get(id_)) is None or old.cancelled_at:
        return shared
    return with_broadcast(shared, old.model_copy(update={"cancelled_at": now}), now)


def finished_broadcasts(shared: Shared, now: datetime) -> list[Broadcast]:
    """Returns those of which no push can be left to send."""
    return [
        each
        for each in shared.broadcasts
        if each.cancelled_at or now > each.ends_at + _LONGEST_QUIET_HOURS + each.content.late_limit
    ]


def _check_stays_near(old: Broadcast, timing: Timing, retention: timedelta) -> None:
    """A stored message is what stops a second push, so the new time must come before the first messages expire."""
    if bool(timing.day) != bool(old.earliest_day):
        raise ConflictError(
            "already_sent", "this broadcast has begun, so it can't gain or lose a day; use another id"
        )
    later_by = (
        (timing.day - old.earliest_day) * DAY
        if timing.day and old.earliest_day
        else timing.last_at - old.begins_at
    )
    if later_by > retention - DAY:
        detail = (
            f"this broadcast has begun, so it can move by at most {retention.days - 1} days; use another id"
        )
        raise ConflictError("already_sent", detail)


def _check_is_ahead(timing: Timing, content: Content, now: datetime) -> None:
    pointer = "/at" if timing.at else "/localAt"
    if timing.last_at <= now - _JUST_NOW:
        raise RefusedError("in_the_past", "this time has passed everywhere", pointer)
    if timing.last_at + content.late_limit < now + _PLANNED_WITHIN:
        detail = f"it would be too late before it is planned, which takes up to {_PLANNED_WITHIN.seconds // 60} minutes"
        raise RefusedError("too_short", detail, "/lateLimitMinutes")
    if timing.first_at and timing.first_at > now + FURTHEST_AHEAD:
        raise RefusedError(
            "too_far_ahead", f"a broadcast is at most {FURTHEST_AHEAD.days} days ahead", pointer
        )
