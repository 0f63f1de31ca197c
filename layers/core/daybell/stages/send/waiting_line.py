"""The messages that one invocation has yet to send, in the order of their priority."""

from collections import deque
from collections.abc import Iterable
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from daybell.domain.messages.frame import GROUP_SIZE, Entry
from daybell.domain.messages.priority import Priority
from daybell.stages.send.decide import Approved


class NextGroup(NamedTuple):
    size: int
    priority: Priority
    has_resends: bool
    has_more: bool
    """Whether more of its rank wait behind it."""


class WaitingLine:
    """Unread messages are ordered by what their frames say, and approved ones by what their decisions say."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._entries: dict[str, Entry] = {}
        for entry in sorted(entries, key=lambda entry: (not entry.urgent, entry.late_after or entry.due)):
            self._entries.setdefault(entry.id, entry)
        self._unread = deque(self._entries.values())
        self.approved: list[Approved] = []

    def __bool__(self) -> bool:
        return bool(self._unread or self.approved)

    def take_unread(self) -> list[str]:
        """Returns the next ids to read, or none while a full group is approved."""
        wanted = GROUP_SIZE if len(self.approved) < GROUP_SIZE else 0
        return [self._unread.popleft().id for _ in range(min(wanted, len(self._unread)))]

    def take_unread_late_by(self, instant: datetime) -> list[str]:
        """Returns the next ids of messages that pass their late limit by then, or whose frames don't say when."""
        late = [entry.id for entry in self._unread if (entry.late_after or instant) <= instant][:GROUP_SIZE]
        taken = set(late)
        self._unread = deque(entry for entry in self._unread if entry.id not in taken)
        return late

    def next_group(self, now: datetime) -> NextGroup:
        """A group has one rank, so that no ordinary push rides along with an urgent one."""
        self.approved.sort(key=lambda approved: approved.push.priority(now))
        priority = self.approved[0].push.priority(now)
        alike = list(takewhile(lambda each: each.push.priority(now).rank is priority.rank, self.approved))
        group = alike[:GROUP_SIZE]
        more_unread = bool(self._unread) and self._unread[0].priority(now).rank <= priority.rank
        has_resends = any(approved.stored.unconfirmed for approved in group)
        return NextGroup(len(group), priority, has_resends, len(alike) > len(group) or more_unread)

    def take_approved(self, count: int) -> list[Approved]:
        taken, self.approved = self.approved[:count], self.approved[count:]
        return taken

    def unfinished(self) -> list[Entry]:
        decided = [
            self._entries[stored.id]._replace(urgent=push.category.urgent, late_after=push.message.late_after)
            for stored, push, _ in self.approved
        ]
        return [*decided, *self._unread]
