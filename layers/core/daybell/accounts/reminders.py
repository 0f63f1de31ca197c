"""Setting and deleting reminders."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from daybell.accounts import change_events
from daybell.accounts.locks import check_reminder_edit
from daybell.accounts.preconditions import Preconditions
from daybell.accounts.users import edit_reminders
from daybell.adapters.mongo.occurrence_records import OccurrenceRecords
from daybell.adapters.mongo.user_documents import UserAsRead
from daybell.domain.errors import NotFoundError
from daybell.domain.follow_ups.watch import watch_id
from daybell.domain.history.records import logged_answers
from daybell.domain.occurrences.ids import OccurrenceId
from daybell.domain.occurrences.rescheduling import NO_PUSHES, Pushes
from daybell.domain.occurrences.spacing import step_of
from daybell.domain.planning import unplanned_from
from daybell.domain.time.schedule import due_slot
from daybell.domain.users.default import Override
from daybell.domain.users.reminder import RECENT, ReminderDefinition
from daybell.domain.users.tags import dates_of
from daybell.domain.users.user import User
from daybell.stages.invocation import Invocation
from daybell.stages.marks import with_logged_answers
from daybell.stages.plan import plan
from daybell.stages.recent_messages import read_recent_to_edit
from daybell.views import reminder_etag


class Wanted(NamedTuple):
    reminder: ReminderDefinition
    override: Override | None = None
    """If it is a default: what makes it from the one that everyone has."""


def as_default(user: User, override: Override) -> Wanted:
    if not (user.timezone and (default := user.default_for(override.label))):
        raise NotFoundError("no default with this label applies to the user")
    return Wanted(default.reminder_for(user.timezone, dates_of(user.tags), override), override)


def user_to_put(read: UserAsRead, new: ReminderDefinition) -> User | None:
    """Reads the latest defaults only if they can matter: for a new label, a group's name or the daily cap."""
    user = read.stored
    if user and (old := user.find(new.label)) and not (old.group or new.group) and user.daily_cap is None:
        return read.with_known_defaults()
    return read.with_latest_defaults()


def put_reminder(
    invocation: Invocation,
    user_id: str,
    label: str,
    make: Callable[[User], Wanted],
    conditions: Preconditions,
    read: User | None = None,
    *,
    create_user: bool,
    by_the_app: bool = False,
) -> User:
    """Stores the reminder that `make` returns. It is given the stored user, again after each lost race."""

    def put(user: User) -> User:
        conditions.check(_etag(user, label))
        if user.revision is None and not create_user:
            raise NotFoundError("there is no such user")
        reminder, override = make(user)
        user.check_rule_of(reminder)
        if not (override or user.has_room_for(label)):
            user = _without_a_finished_one_off(invocation, user)
        is_rescheduled = user.is_rescheduled_by(reminder)
        if is_rescheduled or not user.find(label):
            user = with_logged_answers(invocation, user, label)
        pushes = _pushes(invocation, user, label) if is_rescheduled else NO_PUSHES
        if is_rescheduled and (step := step_of(user.as_stored(reminder).schedule, invocation.clock.now())):
            user, pushes = _with_the_last_dose(invocation, user, label, pushes, step / 2)
        edited = user.with_reminder(reminder, invocation.clock.now(), pushes, override)
        if by_the_app:
            check_reminder_edit(user.find(label), edited.find(label))
        return edited

    changes = partial(change_events.of_reminder, label) if by_the_app else None
    return edit_reminders(invocation, user_id, put, create=True, changes=changes, read=read)


def delete_reminder(
    invocation: Invocation,
    user_id: str,
    label: str,
    conditions: Preconditions,
    read: User | None = None,
    *,
    by_the_app: bool = False,
) -> None:
    def delete(user: User) -> User:
        conditions.check(_etag(user, label))
        if by_the_app:
            check_reminder_edit(user.find(label), None)
        pushes = NO_PUSHES
        if user.find(label):
            user, pushes = with_logged_answers(invocation, user, label), _pushes(invocation, user, label)
        return user.without_reminder(label, invocation.clock.now(), pushes)

    changes = partial(change_events.of_reminder, label) if by_the_app else None
    try:
        edit_reminders(invocation, user_id, delete, create=False, changes=changes, read=read)
    except NotFoundError:
        conditions.check(None)


def _etag(user: User, label: str) -> str | None:
    """A reminder that can't be read has an ETag that only `*` matches."""
    if reminder := user.find(label):
        return reminder_etag(reminder)
    return "*" if user.has_reminder(label) else None


def _pushes(invocation: Invocation, user: User, label: str) -> Pushes:
    """If the creator is behind, the user is planned first, so that a dose that is due has its message."""
    is_due = user.cursor and max(user.cursor, unplanned_from(user) or user.cursor) <= invocation.clock.now()
    if is_due or (label in user.default_labels and user.planned_version < user.shared.version):
        plan(invocation, invocation.db.users.get_many([user.id]).records)
    return read_recent_to_edit(invocation, {user.id: [label]}, [user])[user.id].pushes_of(label)


def _with_the_last_dose(
    invocation: Invocation, user: User, label: str, pushes: Pushes, within: timedelta
) -> tuple[User, Pushes]:
    """Looks in the history for a dose that is too long ago for the recent messages, and brings back its answer."""
    now, state = invocation.clock.now(), user.state_of(label)
    if pushes.rang_at or within <= RECENT or not state:
        return user, pushes
    records = OccurrenceRecords(invocation.db, user.erased_at).between(
        user.id, (now - 2 * within).date(), now.date(), label
    )
    rung = [(each.scheduled_at, id_.dated_slot) for id_, each in records.outcomes().items() if each.rang]
    if not rung:
        return user, pushes
    at, name = max(rung)
    logged = logged_answers(records.logs).get((label, name.local_date))
    if logged and name.local_date not in state.stored_marks:
        user = user.with_state(label, state.with_marks({name.local_date: logged}))
    return user, pushes._replace(rang_at={name: at})


def _without_a_finished_one_off(invocation: Invocation, user: User) -> User:
    """Removes the oldest one-off that is over and has nothing still to send, if there is one."""
    now = invocation.clock.now()
    one_offs = {
        r.label: due_slot(*once, user.zone_of(r)) for r in user.own_reminders if (once := r.schedule.once)
    }
    past = sorted((label for label, at in one_offs.items() if at.instant <= now), key=one_offs.__getitem__)
    if not past:
        return user
    recent = read_recent_to_edit(invocation, {user.id: past}, [user])[user.id]
    waiting = invocation.db.messages.labels_still_open(user.id, past, now - RECENT)
    watched = invocation.db.watches.labels_still_open(user.id, past)
    waiting |= {label for label in watched if not user.reminder(label).is_answered(*one_offs[label][1:])}
    if caregivers := [each.caregiver_id for each in user.caregivers or ()]:
        alerting = invocation.db.messages.watches_with_open_alerts(caregivers, now - RECENT)
        waiting |= {
            label
            for label in past
            if watch_id(user.id, OccurrenceId(label, *one_offs[label][1:])) in alerting
        }
    for label in past:
        instant, day, slot = one_offs[label]
        has_ended = recent.is_over(OccurrenceId(label, day, slot))
        if label not in waiting and (has_ended or now > instant + user.reminder(label).late_limit):
            return user.with_reminder_ended(label, now)
    return user
