"""What an import does to the defaults that a user follows."""

from datetime import datetime

from daybell.domain.users.default import Override, replacing_override
from daybell.domain.users.following import following, no_longer_following
from daybell.domain.users.import_history import ImportHistory
from daybell.domain.users.user import User
from daybell.exported import override_as_sent

MAX_OVERRIDES = 200
"""Overrides outlast their defaults, so the limit of those doesn't bound what a file can bring."""


def default_key(label: str) -> str:
    return f"defaults/{label}"


def offer_override(history: ImportHistory, user: User, new: Override) -> bool:
    """Returns whether the user ends up with it. All that they have changed of one default counts as one value."""
    current, incoming = (override_as_sent(each) or None for each in (user.override_of(new.label), new))
    return history.offer(default_key(new.label), current, incoming) or current == incoming


def is_as_imported(history: ImportHistory, override: Override) -> bool:
    return history.has(default_key(override.label), override_as_sent(override))


def with_override(user: User, new: Override, now: datetime) -> User:
    """Stores it also if no such default applies to them yet, as an export's defaults are imported after its users."""
    user = user.model_copy(update={"overrides": replacing_override(user.overrides or (), new.label, new)})
    if new.removed:
        return no_longer_following(user, new.label, now)
    return following(user, default, now) if (default := user.default_for(new.label)) else user


def without_gained_default(user: User, stored: User, label: str) -> User:
    """Takes back a default that only this import's zone or tag gave them, so that replacing it isn't an edit."""
    if label not in user.default_labels or stored.state_of(label):
        return user
    reminders = tuple(each for each in user.reminders if each.label != label)
    return user.model_copy(update={"reminders": reminders, "default_labels": user.default_labels - {label}})
