"""Takes over a schedule's `progress` from a newer export, for as long as Daybell hasn't changed it.

A Done that re-times an interval is no edit, so a difference is never reported as one.
"""

from datetime import datetime

from daybell.domain.occurrences.rescheduling import EditContext, Pushes, rescheduled
from daybell.domain.users.import_history import ImportHistory
from daybell.domain.users.reminder import Reminder, ReminderDefinition
from daybell.domain.users.user import User
from daybell.importing.merge_reminder import key_of


def with_exported_progress(
    history: ImportHistory,
    user: User,
    old: Reminder | None,
    exported: ReminderDefinition,
    now: datetime,
    pushes: Pushes,
) -> User:
    """`user` has the merged reminder, and `old` is what they had before."""
    key, merged = f"{key_of(exported.label)}/progress", user.reminder(exported.label)
    wanted = merged.schedule.with_progress(progress := exported.schedule.progress)
    if user.is_rescheduled_by(user.as_stored(exported)):
        return user
    if wanted != merged.schedule:
        if not (old and history.is_untouched(key, old.schedule.progress)):
            return user
        context = EditContext(now, user.clock_zone(merged), pushes)
        state = rescheduled(merged.state, merged.schedule, wanted, context)
        user = user.with_retimed(merged.model_copy(update={"schedule": wanted, "state": state}), now)
    history.record(key, progress)
    return user
