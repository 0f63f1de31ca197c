"""Changes a user's settings, with what a new zone or other tags mean for their defaults and broadcasts."""

from datetime import datetime
from typing import Any

from daybell.domain.time.zones import to_instant
from daybell.domain.users.broadcast import FixedBroadcast
from daybell.domain.users.following import following, no_longer_following
from daybell.domain.users.reminder import RECENT
from daybell.domain.users.tags import dates_of, in_first_zone
from daybell.domain.users.user import User


def with_settings(user: User, now: datetime, **fields: Any) -> User:
    """Refuses a change that would leave a reminder of the user's own without a zone."""
    before, old_tags = user, dates_of(user.tags)
    if fields.get("timezone") and not user.timezone:
        fields["tags"] = in_first_zone(fields.get("tags", user.tags), fields["timezone"])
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
        is_new = not (user.has_reminder(label) or label in user.groups or (override and override.removed))
        has_moved = label in user.default_labels and tags.get(tag) != old_tags.get(tag)
        if default.applies_to(zone, tags) and (is_new or has_moved):
            user = following(user, default, now)
    if zone and before.timezone not in (None, zone):
        return user.model_copy(update={"fixed_broadcasts": _fixed_by_a_move(before, zone, now)})
    return user


def _fixed_by_a_move(user: User, zone: str, now: datetime) -> tuple[FixedBroadcast, ...] | None:
    """A broadcast that has fallen due doesn't come round again, and one that the move jumps over is due now."""
    tags = dates_of(user.tags)
    fixed = {
        (each.nonce, each.local_at): each
        for each in user.fixed_broadcasts or ()
        if now - each.due_at < RECENT
    }
    for broadcast in user.shared.broadcasts:
        old, new = (broadcast.timing.due_for(each, tags) for each in (user.timezone, zone))
        local_at = broadcast.timing.wall_time_for(tags)
        if old and new and local_at and old != new and now - RECENT < old and min(old, new) <= now:
            entry = FixedBroadcast(nonce=broadcast.nonce, local_at=local_at, due_at=min(old, now))
            fixed.setdefault((entry.nonce, entry.local_at), entry)
    return tuple(fixed.values()) or None


def fixed_although_ahead(before: User, after: User, now: datetime) -> list[FixedBroadcast]:
    """Returns the broadcasts that an edit has just kept from coming round again, unless another system had them."""
    zone, found = after.timezone or "UTC", []
    for entry in set(after.fixed_broadcasts or ()) - set(before.fixed_broadcasts or ()):
        broadcast = next(each for each in after.shared.broadcasts if each.nonce == entry.nonce)
        was_anothers = entry.due_at < (after.send_from or entry.due_at) or broadcast.was_due_before_import(
            entry.due_at, after.tag(broadcast.timing.tag)
        )
        if not was_anothers and to_instant(datetime.fromisoformat(entry.local_at), zone) > now:
            found.append(entry)
    return found
