"""Carries a schedule's `progress` through an edit. It lasts for as long as `startAt` stays."""

from datetime import datetime

from daybell.domain.errors import RefusedError
from daybell.domain.occurrences.courses import continued, interrupted, new_course
from daybell.domain.occurrences.reminder_state import ReminderState
from daybell.domain.occurrences.rescheduling import EditContext, rescheduled
from daybell.domain.occurrences.retiming import with_new_step
from daybell.domain.time.schedule import Schedule


def with_progress(schedule: Schedule, before: Schedule | None, zone: str) -> Schedule:
    """A schedule that is written again unchanged keeps its progress. An imported one may bring its own."""
    if before and before.progress and schedule.with_progress(before.progress) == before:
        return before
    if schedule.is_a_course and not schedule.progress:
        return schedule.with_progress(new_course(schedule, zone))
    return schedule


def edited(
    state: ReminderState, before: Schedule | None, after: Schedule, context: EditContext
) -> tuple[Schedule, ReminderState]:
    """Returns the schedule to store, and the state. `before` is None for a reminder that was deleted."""
    old = before or state.slot_edits.deleted_schedule
    if old and old.start_at == after.start_at:
        if old.course and after.is_a_course:
            return continued(state, old, after, context, was_deleted=not before)
        if old.count and after.count and old.is_a_course != after.is_a_course:
            _check_has_not_begun(after, context)
        if (
            old.interval()
            and after.interval()
            and (old.progress or (old.from_last_done and after.from_last_done))
        ):
            after = with_new_step(old, after, context.now)
    return after, rescheduled(state, before, after, context)


def _check_has_not_begun(schedule: Schedule, context: EditContext) -> None:
    """An interval counts from `startAt` by its step, which would lose or add doses."""
    start = datetime.fromisoformat(schedule.start_at or "")
    if start.tzinfo and start <= context.now:
        detail = "to change between times and intervalMinutes, give a new startAt, and as count the doses that are left"
        raise RefusedError("invalid_schedule", detail, "/schedule/startAt")


def deleted(state: ReminderState, schedule: Schedule, context: EditContext) -> ReminderState:
    new = rescheduled(state, schedule, None, context)
    if not schedule.course:
        return new
    edits = new.slot_edits.model_copy(update={"deleted_schedule": interrupted(state, schedule, context)})
    return new.model_copy(update={"edits": edits})
