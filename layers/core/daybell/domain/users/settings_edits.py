"""Changes a user's settings, with what a new zone or other tags mean for their defaults and broadcasts."""

from datetime import datetime
from typing import Any

from daybell.domain.users.broadcast import FixedBroadcast
from daybell.domain.users.following import following, no_longer_following
from daybell.domain.users.reminder import RECENT
from daybell.domain.users.tags import dates_of
from daybell.domain.users.user import User


def with_settings(user: User, now: datetime, **fields: Any) -> User:
    """Refuses a change that would leave a reminder of the user's own without a zone."""
    before, old_tags = user, dates_of(user.tags)
    zone, tags = fields.get("timezone", user.timezone), dates_of(fields.get("tags", user.tags))
    if (zone, tags) == (user.timezone, old_tags):
        return user.with_fields(now, **fields)

    defaults = user.shared.present_defaults
    for label in sorted(user.default_labels):
        if not defaults[label].applies_to(zone, tags):
            user = no_longer_following(user, label, now)
    user = user.with_fields(now, **fields)
    for label, default in defaults.items():
        override, tag = user.override_of(label), default.tag or ""
        is_new = not (user.has_reminder(label) or (override and override.removed))
        has_moved = label in user.default_labels and tags.get(tag) != old_tags.get(tag)
        if default.applies_to(zone, tags) and (is_new or has_moved):
            user = following(user, default, now)
    if zone and before.timezone not in (None, zone):
        return user.model_copy(update={"fixed_broadcasts": _fixed_by_a_move(before, zone, now)})
    return user


def _fixed_by_a_move(user: User, zone: str, now: datetime) -> tuple[FixedBroadcast, ...] | None:
    """A broadcast that has fallen due doesn't come round again, and one that the move jumps over is due now."""
    fixed, tags = {each.nonce: each.due_at for each in user.fixed_broadcasts or ()}, dates_of(user.tags)
    for broadcast in user.shared.broadcasts:
        old, new = (broadcast.timing.due_for(each, tags) for each in (user.timezone, zone))
        if old and new and old != new and min(old, new) <= now:
            fixed.setdefault(broadcast.nonce, min(old, now))
    recent = (FixedBroadcast(nonce=nonce, due_at=at) for nonce, at in fixed.items() if now - at < RECENT)
    return tuple(recent) or None
