"""Puts and deletes a default. `following.py` carries the result over to each user."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime

from daybell.domain.errors import LimitReachedError, RefusedError
from daybell.domain.occurrences.courses import new_course
from daybell.domain.occurrences.reminder_state import ReminderState
from daybell.domain.time.phased_schedule import Phase
from daybell.domain.time.schedule import DAY, Schedule, due_slot
from daybell.domain.time.zones import FIRST_ZONE, LAST_ZONE, to_wall
from daybell.domain.users.default import MAX_DEFAULTS, TEXT, Default, FormerSchedule
from daybell.domain.users.reminder import RECENT, ReminderDefinition
from daybell.domain.users.shared import Shared

MAX_PHASES = 20

_MAX_ENDED = 60
_FORMER_KEPT = 20
_READ_AT_SEND_TIME = TEXT | {"url", "data", "vars"}
"""A change of only these needs no user to be planned again."""


def with_default(
    shared: Shared,
    definition: ReminderDefinition,
    tag: str | None,
    from_: date | None,
    now: datetime,
    earlier: tuple[Phase, ...] = (),
) -> Shared:
    """Returns `shared` itself if it has this default already. A new one may come with its `earlier` schedules."""
    old, changed = shared.present_defaults.get(definition.label), shared.in_next_version(now)
    definition = _with_checked_schedule(definition, old.reminder.schedule if old else None)
    reminder = definition.with_state(old.reminder.state if old else ReminderState(since=now))
    reminder = reminder.with_start_times_from(old.reminder if old else None, changed.version)
    if old is None:
        if len(shared.present_defaults) >= MAX_DEFAULTS:
            raise RefusedError("too_many_defaults", f"there are at most {MAX_DEFAULTS} defaults")
        first = Default(reminder=reminder, tag=tag, starts_on=from_, earlier=earlier, made=changed.version)
        return _adding(changed, first, now)

    new = _rescheduled(old, reminder.schedule, from_, now).model_copy(
        update={"reminder": reminder, "tag": tag}
    )
    if (reminder.schedule, new.earlier) != (old.reminder.schedule, old.earlier):
        former = FormerSchedule(schedule=old.reminder.schedule, earlier=old.earlier, until=changed.version)
        new = new.model_copy(update={"former": (*old.former, former)[-_FORMER_KEPT:]})
    if (tag, reminder.timezone) != (old.tag, old.reminder.timezone):
        reminder = reminder.with_state(reminder.state.model_copy(update={"since": now}))
        new = new.model_copy(update={"reminder": reminder, "made": changed.version})
        return _adding(_ending(changed, old), new, now)
    if new == old:
        return shared
    but_text = {"reminder": set(_READ_AT_SEND_TIME)}
    is_replanned = new.model_dump(exclude=but_text) != old.model_dump(exclude=but_text)
    return _replacing(changed if is_replanned else shared, old, new)


def check_is_not_over(shared: Shared, definition: ReminderDefinition, now: datetime) -> None:
    """Refuses a new one-off that could reach nobody."""
    once, zone = definition.schedule.once, definition.timezone or LAST_ZONE
    if once and definition.label not in shared.present_defaults and due_slot(*once, zone).instant < now:
        raise RefusedError("in_the_past", "this time has passed everywhere", "/schedule/at")


def without_default(shared: Shared, label: str, now: datetime) -> Shared:
    old = shared.present_defaults.get(label)
    return _ending(shared.in_next_version(now), old) if old else shared


def without_old_defaults(shared: Shared, now: datetime) -> Shared:
    """Forgets the defaults that ended too long ago to affect what rings."""
    kept = tuple(each for each in shared.defaults if not each.ended or now - each.ended < RECENT)
    return shared if len(kept) == len(shared.defaults) else replace(shared, defaults=kept)


def first_date_not_begun(now: datetime) -> date:
    return to_wall(now, FIRST_ZONE).date() + DAY


def _with_checked_schedule(definition: ReminderDefinition, before: Schedule | None) -> ReminderDefinition:
    schedule = definition.schedule
    if definition.timezone:
        schedule = schedule.with_offset(definition.timezone, before)
    if schedule.is_a_course:
        schedule = _with_course(schedule, definition.timezone)
    elif schedule.start_at and not schedule.offset:
        detail = (
            "a default's interval is the same for everyone, so give its offset, as in 2027-01-11T14:00+01:00"
        )
        raise RefusedError("missing", detail, "/schedule/startAt")
    schedule.with_rule_end(definition.timezone or FIRST_ZONE, None).check_rule_if_new(before)
    return definition.model_copy(update={"schedule": schedule})


def _with_course(schedule: Schedule, pinned_zone: str | None) -> Schedule:
    if not pinned_zone and datetime.fromisoformat(schedule.start_at or "").tzinfo:
        detail = (
            "a default's count begins on each user's own clock, so give startAt no offset, or pin timezone"
        )
        raise RefusedError("invalid_schedule", detail, "/schedule/startAt")
    return schedule.with_progress(new_course(schedule.with_progress(None), pinned_zone or "UTC"))


def _rescheduled(old: Default, schedule: Schedule, from_: date | None, now: datetime) -> Default:
    """Returns the old default with the dates on which this schedule takes over."""
    earliest, before = first_date_not_begun(now), old.reminder.schedule
    if schedule == before:
        return _with_date_moved(old, from_, now)
    if from_ and from_ < earliest:
        raise _too_early(earliest)
    if old.starts_on and old.starts_on >= earliest and not old.earlier:
        return old.model_copy(update={"starts_on": from_ or old.starts_on})
    _check_can_change_on(from_ or earliest, before, schedule, now)
    return _ending_on(
        from_ or earliest, old, (*old.earlier, Phase(schedule=before, replaced_on=date.max)), now
    )


def _with_date_moved(old: Default, from_: date | None, now: datetime) -> Default:
    """Moves the first date of the latest schedule. Once that date is over everywhere, `from_` means nothing."""
    earliest, stored = first_date_not_begun(now), old.schedule_from
    if from_ is None or stored is None or from_ == stored or stored < to_wall(now, LAST_ZONE).date():
        return old
    if stored < earliest:
        raise RefusedError("already_begun", f"this schedule has begun on {stored} in some zones", "/from")
    if from_ < earliest:
        raise _too_early(earliest)
    if not old.earlier:
        return old.model_copy(update={"starts_on": from_})
    last = old.earlier[-1].model_copy(update={"replaced_on": date.max})
    return _ending_on(from_, old, (*old.earlier[:-1], last), now)


def _ending_on(from_: date, old: Default, phases: Sequence[Phase], now: datetime) -> Default:
    """Cuts the phases off at this date. It forgets those that are long over, and their dates with them."""
    recently = (now - RECENT).date()
    kept = [each for each in phases if recently <= each.replaced_on < from_]
    if len(kept) >= MAX_PHASES:
        raise RefusedError("too_many_changes", f"at most {MAX_PHASES} changes of schedule can wait", "/from")
    last = next(each.schedule for each in phases if each.replaced_on >= from_)
    starts_on = max(
        (each.replaced_on for each in phases if each.replaced_on < recently), default=old.starts_on
    )
    return old.model_copy(
        update={"starts_on": starts_on, "earlier": (*kept, Phase(schedule=last, replaced_on=from_))}
    )


def _check_can_change_on(from_: date, before: Schedule, after: Schedule, now: datetime) -> None:
    if after.offset != before.offset:
        detail = (
            "a default can't change to or from an interval, or change its offset; delete it and put it again"
        )
        raise RefusedError("invalid_schedule", detail, "/schedule")
    if before.is_a_course or after.is_a_course or before.day_start != after.day_start:
        detail = (
            "a default can't change its dayStartsAt, or a schedule with count; delete it and put it again"
        )
        raise RefusedError("invalid_schedule", detail, "/schedule")
    if after.once and after.once[0] < from_:
        raise RefusedError("never_rings", f"a change of schedule applies only from {from_}", "/schedule/at")
    if after.once and before.once and to_wall(now, LAST_ZONE).date() <= before.once[0] < from_:
        detail = (
            f"it would ring on {before.once[0]} too, as that is before {from_}; delete it and put it again"
        )
        raise RefusedError("already_begun", detail, "/schedule/at")


def _too_early(earliest: date) -> RefusedError:
    detail = f"from can't be before {earliest}, the first date that hasn't begun in any zone"
    return RefusedError("already_begun", detail, "/from")


def _adding(shared: Shared, new: Default, now: datetime) -> Shared:
    shared = without_old_defaults(shared, now)
    ended = sorted(each.ended for each in shared.defaults if each.ended)
    if len(ended) > _MAX_ENDED:
        detail = f"over {_MAX_ENDED} defaults were deleted, or got another tag or zone, in {RECENT.days} days"
        raise LimitReachedError("too_many_changes", detail, ended[-_MAX_ENDED - 1] + RECENT - now)
    return replace(shared, defaults=(*shared.defaults, new))


def _ending(shared: Shared, old: Default) -> Shared:
    return _replacing(shared, old, old.model_copy(update={"ended": shared.version}))


def _replacing(shared: Shared, old: Default, new: Default) -> Shared:
    return replace(shared, defaults=tuple(new if each is old else each for each in shared.defaults))
