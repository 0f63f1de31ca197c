"""Gives a user the defaults that apply to them, so that all else sees only their reminders.

A change of a default writes to no user. Most changes need nothing of them. But deleting a default, making it again,
and changing its tag or its pinned zone are edits of each user's reminder. Those are replayed here at every read, from
the version that the user was last written in, and the next write stores the result.
"""

from collections.abc import Mapping
from datetime import date, datetime
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from daybell.domain.occurrences.reminder_state import ReminderState
from daybell.domain.occurrences.rescheduling import NO_PUSHES, Pushes, slots_of
from daybell.domain.time.schedule import DAY
from daybell.domain.time.zones import FIRST_ZONE
from daybell.domain.users.default import Default, Override
from daybell.domain.users.reminder import RECENT, LabelledState, Reminder
from daybell.domain.users.shared import NOTHING_SHARED, Shared
from daybell.domain.users.tags import dates_of
from daybell.domain.users.user import User

_START_TIMES = {
    "follows_up_since": "followUp",
    "escalates_since": "escalateAfterMinutes",
    "ignored_since": "backOff",
}


class _Follower(NamedTuple):
    """What a default's reminder depends on, for a user who hasn't touched it. Many users are alike in this."""

    zone: str | None
    tags: tuple[tuple[str, date], ...]
    version: datetime


class _Followed(NamedTuple):
    reminder: Reminder | None
    deleted: ReminderState | None = None
    rescheduled_at: datetime | None = None


def with_defaults(user: User, shared: Shared) -> User:
    """Takes a user as they are stored, and returns them with all of their reminders."""
    if shared is NOTHING_SHARED and not user.default_states:
        return user
    states = {each.label: each.state for each in user.default_states or ()}
    deleted = {each.label: each.state for each in user.deleted_reminders or ()}
    own, tags = {each.label for each in user.reminders}.union(user.unreadable_labels), dates_of(user.tags)
    followed, rescheduled_at = [], user.rescheduled_at
    for label, defaults in shared.defaults_by_label.items():
        override = user.override_of(label)
        if label in own or (override and override.removed):
            continue
        needed = tuple((each.tag, tags[each.tag]) for each in defaults if each.tag in tags) if tags else ()
        follower = _Follower(user.timezone, needed, user.defaults_version)
        if override or label in states or label in deleted:
            found = _replayed(
                shared, label, follower, override, states.pop(label, None), deleted.pop(label, None)
            )
        else:
            found = _untouched(shared, label, follower)
        if found.reminder:
            followed.append(found.reminder)
        if found.deleted:
            deleted[label] = found.deleted
        if found.rescheduled_at:
            rescheduled_at = max(found.rescheduled_at, rescheduled_at or found.rescheduled_at)

    remembered = tuple(LabelledState(label=label, state=state) for label, state in (deleted | states).items())
    return user.model_copy(
        update={
            "shared": shared,
            "reminders": (*user.reminders, *followed),
            "default_labels": frozenset(each.label for each in followed),
            "default_states": None,
            "defaults_version": shared.version,
            "deleted_reminders": remembered or None,
            "rescheduled_at": rescheduled_at,
        }
    )


def without_defaults(user: User) -> User:
    """Returns a user as they are stored: of a default they keep only its state, and only if that differs."""
    if not user.default_labels:
        return user
    present = user.shared.present_defaults
    states = tuple(
        LabelledState(label=each.label, state=each.state)
        for each in user.reminders
        if each.label in user.default_labels and each.state != present[each.label].reminder.state
    )
    return user.model_copy(update={"reminders": user.own_reminders, "default_states": states or None})


def following(user: User, default: Default, now: datetime) -> User:
    """Gives the user a default as it applies to them now, without reading their messages."""
    assert user.timezone, "a default applies only to a user who has a zone"
    override = user.override_of(default.label) or Override(label=default.label)
    reminder = default.reminder_for(user.timezone, dates_of(user.tags), override)
    return user.with_reminder(reminder, now, _possible_pushes(user, default.label, now), override)


def no_longer_following(user: User, label: str, now: datetime) -> User:
    """Keeps the marks in any case, as the day log may not have them yet."""
    if (old := user.find(label)) is None:
        return user
    user = user.with_reminder_ended(label, now, _possible_pushes(user, label, now))
    if old.state.stored_marks and not user.state_of(label):
        return user.with_state(label, ReminderState(since=now, stored_marks=old.state.stored_marks))
    return user


@lru_cache(maxsize=8192)
def _untouched(shared: Shared, label: str, follower: _Follower) -> _Followed:
    return _replayed(shared, label, follower, None, None, None)


def _replayed(
    shared: Shared,
    label: str,
    follower: _Follower,
    override: Override | None,
    state: ReminderState | None,
    deleted: ReminderState | None,
) -> _Followed:
    """`state` is the stored one of the default, and `deleted` that of a deleted reminder with its label."""
    zone, tags, version = follower.zone, dict(follower.tags), follower.version
    unseen = [
        each
        for each in shared.defaults_by_label[label]
        if each.applies_to(zone, tags) and not (each.ended and each.ended <= version)
    ]
    if not (zone and unseen):
        return _Followed(None, state or deleted)

    first, reminder = unseen[0], None
    if not deleted and (first.made <= version or not state):
        given = (
            _untouched(shared, label, follower).reminder if state and not (override or first.ended) else None
        )
        reminder = _with_own_state(
            given or first.reminder_for(zone, tags, override), state, override, version
        )
        if not first.ended:
            return _Followed(reminder)

    user = _alone(shared, label, follower, override, reminder, None if reminder else state or deleted)
    for default, successor in zip_longest(unseen, unseen[1:]):
        if not (reminder and default is first):
            user = following(user, default, default.reminder.state.since)
        if default.ended and not (successor and successor.made == default.ended):
            user = no_longer_following(user, label, default.ended)
    if reminder := user.find(label):
        reminder = _with_own_state(
            reminder.with_state(unseen[-1].reminder.state), reminder.state, override, version
        )
    return _Followed(reminder, None if reminder else user.state_of(label), user.rescheduled_at)


def _alone(
    shared: Shared,
    label: str,
    follower: _Follower,
    override: Override | None,
    reminder: Reminder | None,
    deleted: ReminderState | None,
) -> User:
    """Returns a user who has nothing but this label, so that an edit of it touches nothing else."""
    user = User(
        id="",
        timezone=follower.zone,
        tags=[
            {"name": name, "began": began, "set_at": shared.version}
            for name, began in dict(follower.tags).items()
        ],
        reminders=(reminder,) if reminder else (),
        overrides=(override,) if override else None,
        default_labels=frozenset([label] if reminder else []),
    )
    return user.with_state(label, deleted) if deleted else user


def _with_own_state(
    reminder: Reminder, own: ReminderState | None, override: Override | None, stored_in: datetime
) -> Reminder:
    """Follow-ups, an escalation or `backOff` that the default has got since the state was stored count from then."""
    if own is None:
        return reminder
    overridden: Mapping[str, object] = override.values if override else {}
    later = {
        name: start
        for name, field in _START_TIMES.items()
        if (start := getattr(reminder.state, name)) and field not in overridden
        if not getattr(own, name) or max(getattr(own, name), stored_in) < start
    }
    return reminder.model_copy(update={"state": own.model_copy(update=later) if later else own})


def _possible_pushes(user: User, label: str, now: datetime) -> Pushes:
    """Names the slots that may have rung. Whether one has is asked when its replacement is due.

    A slot may have rung before an earlier edit, or in a zone that the user has left. So these are the label's
    present and former slots whose time has come in any zone.
    """
    if (state := user.state_of(label)) is None:
        return NO_PUSHES
    links = (*state.slot_edits.moved.items(), *state.slot_edits.dropped.items())
    names = {name for present, earlier in links for name in (present, *earlier)}
    if reminder := user.find(label):
        days = (now.date() + offset * DAY for offset in range(-RECENT.days, 2))
        names.update(name for day in days for name in slots_of(reminder.schedule, day))
    # guard: default-made-again-is-an-edit
    return Pushes(fell_due=[name for name in names if name.due_in(FIRST_ZONE).instant <= now])
