"""One occurrence that will ring, and which others share its push."""

from collections.abc import Hashable, Iterable
from datetime import datetime
from typing import NamedTuple

from daybell.domain.time.schedule import DueSlot
from daybell.domain.users.reminder import Reminder


class Ring(NamedTuple):
    reminder: Reminder
    due: DueSlot

    def push_at(self, instant: datetime) -> Hashable:
        """Names its push at that instant, among one user's. The members of a group get the same name."""
        reminder, due = self
        return reminder.group or reminder.label, reminder.category, due.local_date, due.slot, instant

    @property
    def first_push(self) -> Hashable:
        return self.push_at(self.due.instant)


def one_for_each_push(rings: Iterable[Ring]) -> list[Ring]:
    """Of a group's members, keeps the one whose late limit is the shortest, as that one is lost first."""
    longest_first = sorted(rings, key=lambda each: each.reminder.late_limit, reverse=True)
    return list({each.first_push: each for each in longest_first}.values())
