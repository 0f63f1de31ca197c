"""Gives a user the defaults that apply to them, so that all else sees only their reminders.

A change of a default writes to no user. Most changes need nothing of them. But deleting a default, making it again,
and changing its tag or its pinned zone are edits of each user's reminder. Those are replayed here at every read, from
the version that the user was last written in, and the next write stores the result.
"""

from datetime import date, datetime
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from daybell.domain.occurrences.reminder_state import ReminderState
from daybell.domain.occurrences.rescheduling import NO_PUSHES, EditContext, Pushes, rescheduled, slots_of
from daybell.domain.time.schedule import DAY, Schedule
from daybell.domain.time.zones import FIRST_ZONE
from daybell.domain.users.default import Default, Override
from daybell.domain.users.default_edits import first_date_not_begun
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
    own, tags = (
        {each.label for each in user.reminders}.union(user.unreadable_labels, user.groups),
        dates_of(user.tags),
    )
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
    old = user.find(default.label)
    pushes = _possible_pushes(user.state_of(default.label), old.schedule if old else None, now)
    return user.with_reminder(reminder, now, pushes, override)


def with_freed_defaults(before: User, after: User, now: datetime) -> User:
    """A default whose label a group had applies from when the group's last member leaves."""
    for label in sorted(before.groups.keys() - after.groups.keys()):
        override = after.override_of(label)
        if (default := after.default_for(label)) and not (override and override.removed):
            after = following(after, default, now)
    return after


def no_longer_following(user: User, label: str, now: datetime) -> User:
    """Keeps the marks in any case, as the day log may not have them yet."""
    if (old := user.find(label)) is None:
        return user
    user = user.with_reminder_ended(label, now, _possible_pushes(old.state, old.schedule, now))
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

    first, last = unseen[0], unseen[-1]
    start = None if deleted else _as_last_written(shared, first, follower, override, state)
    if start and not first.ended:
        return _Followed(start)

    user = _alone(shared, label, follower, override, start, deleted)
    for default, successor in zip_longest(unseen, unseen[1:]):
        if not (start and default is first):
            user = following(user, default, default.reminder.state.since)
        if default.ended and not (successor and successor.made == default.ended):
            user = no_longer_following(user, label, default.ended)
    if reminder := user.find(label):
        reminder = reminder.with_state(_with_start_times_of(last, reminder.state, override, version))
    return _Followed(reminder, None if reminder else user.state_of(label), user.rescheduled_at)


def _as_last_written(
    shared: Shared,
    default: Default,
    follower: _Follower,
    override: Override | None,
    state: ReminderState | None,
) -> Reminder:
    """Joins a default with the user's stored state, and brings that up to date with the default's changes."""
    zone, tags, version = follower.zone or "UTC", dict(follower.tags), follower.version
    is_plain = state and not (override or default.ended)
    cached = _untouched(shared, default.label, follower).reminder if is_plain else None
    reminder = cached or default.reminder_for(zone, tags, override)
    if state is None:
        return reminder
    # The state is from an earlier default with this label, which has been forgotten.
    if default.made > version and state.since < reminder.state.since:
        state = state.model_copy(update={"since": reminder.state.since})
    former = next((each for each in default.former if each.until > version), None)
    if former and state.reaches(first_date_not_begun(former.until)):
        before = default.with_schedule(former).reminder_for(zone, tags, override).schedule
        state = with_slots_followed(state, before, reminder.schedule, reminder.timezone or zone, former.until)
    return reminder.model_copy(update={"state": _with_start_times_of(default, state, override, version)})


def with_slots_followed(
    state: ReminderState, before: Schedule, after: Schedule, zone: str, at: datetime
) -> ReminderState:
    """Has the answers and edits of coming dates follow their slots. Unlike a user's edit, it holds back no slot."""
    if before == after:
        return state
    new = rescheduled(state, before, after, EditContext(at, zone, _possible_pushes(state, before, at)))
    edits = new.edits and new.edits.model_copy(update={"spacing": state.slot_edits.spacing})
    return new.model_copy(update={"edits": edits})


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


def _with_start_times_of(
    default: Default, own: ReminderState, override: Override | None, stored_in: datetime
) -> ReminderState:
    """Follow-ups, an escalation or `backOff` that the default has got since the state was stored count from then."""
    later = {
        name: start
        for name, field in _START_TIMES.items()
        if (start := getattr(default.reminder.state, name)) and not (override and field in override.values)
        if not getattr(own, name) or max(getattr(own, name), stored_in) < start
    }
    return own.model_copy(update=later) if later else own


def _possible_pushes(state: ReminderState | None, schedule: Schedule | None, now: datetime) -> Pushes:
    """Names the slots that may have rung. Whether one has is asked when its replacement is due.

    A slot may have rung before an earlier edit, or in a zone that the user has left. So these are the label's
    present and former slots whose time has come in any zone.
    """
    if state is None:
        return NO_PUSHES
    links = (*state.slot_edits.moved.items(), *state.slot_edits.dropped.items())
    names = {name for present, earlier in links for name in (present, *earlier)}
    days = (now.date() + offset * DAY for offset in range(-RECENT.days, 2))
    names.update(name for day in days for name in slots_of(schedule, day))
    # guard: default-made-again-is-an-edit
    return Pushes(fell_due=[name for name in names if name.due_in(FIRST_ZONE).instant <= now])
