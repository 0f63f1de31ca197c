"""What was due while a user went unplanned, and can no longer ring. It gets only a place in the history."""

from collections.abc import Iterator
from datetime import datetime

from daybell.domain.occurrences.ids import OccurrenceId
from daybell.domain.occurrences.outcome import OccurrenceOutcome
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.planning import unplanned_from
from daybell.domain.rules.operator_pauses import OperatorPauses
from daybell.domain.rules.upcoming import Upcoming
from daybell.domain.rules.will_ring import unsent_outcome
from daybell.domain.time.schedule import DueSlot
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.user import User


def unplanned_slots(user: User, until: datetime, now: datetime) -> Iterator[tuple[Reminder, DueSlot]]:
    """Yields those before `until` that are past their late limit. The planner itself reaches an overtaken one."""
    if (start := unplanned_from(user)) is None or start >= until:
        return
    for reminder in user.reminders:
        for slot in reminder.planned_slots(user.zone_of(reminder), start):
            if slot.instant >= min(until, now - reminder.late_limit):
                break
            if reminder.name_of(slot.local_date, slot.slot) not in reminder.state.slot_edits.overtaken:
                yield reminder, slot


def unplanned_outcome(
    reminder: Reminder, slot: DueSlot, upcoming: Upcoming, pauses: OperatorPauses
) -> tuple[OccurrenceId, OccurrenceOutcome]:
    """The settings of today stand in for those of then. A restored database doesn't know whether it rang."""
    instant, day, name = slot
    lost = Reason.UNCONFIRMED if pauses.may_have_forgotten(instant) else Reason.TOO_LATE
    reason = upcoming.why_silent(reminder, slot) or lost
    return reminder.occurrence(day, name), unsent_outcome(reminder, slot, reason, upcoming.preferences)
