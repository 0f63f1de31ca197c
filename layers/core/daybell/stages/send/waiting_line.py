"""The messages that one invocation has yet to send, in the order of their priority."""

from collections import Counter, deque
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from operator import itemgetter
from typing import NamedTuple

from daybell.domain.messages.frame import GROUP_SIZE, FrameEntry
from daybell.domain.messages.priority import Priority
from daybell.domain.providers import ProviderName
from daybell.stages.send.approval import Approved

_MOST_READ_AT_ONCE = 6 * GROUP_SIZE


class NextGroup(NamedTuple):
    provider: ProviderName
    size: int
    priority: Priority
    has_resends: bool
    has_more: bool
    """Whether more of its rank wait behind it."""


class WaitingLine:
    """Unread messages are ordered by what their frames say, and approved ones by what their decisions say."""

    def __init__(self, entries: Iterable[FrameEntry]) -> None:
        self._entries: dict[str, FrameEntry] = {}
        for entry in sorted(entries, key=lambda entry: (not entry.urgent, entry.late_after or entry.due)):
            self._entries.setdefault(entry.id, entry)
        self._unread = deque(self._entries.values())
        self._messages_a_push = 1
        """As in the last read. Among groups, a read takes more messages to fill a request."""
        self._gathered: set[str] = set()
        self._front: list[Approved] = []
        """The approved pushes from which the next group is chosen."""
        self._read_ahead: list[Approved] = []
        """Those behind them. They come forward a group at a time, which keeps the choice quick."""
        self.suspended: Collection[ProviderName] = ()
        """The providers whose circuit breaker is open."""

    def __bool__(self) -> bool:
        return bool(self._unread or self._front or self._read_ahead)

    @property
    def approved(self) -> list[Approved]:
        return self._front + self._read_ahead

    @property
    def unread_count(self) -> int:
        return len(self._unread)

    @property
    def is_held_up(self) -> bool:
        """Whether all that is left waits for a provider whose circuit breaker is open."""
        return bool(self._front) and not (self._unread or self._read_ahead or self._ready())

    def take_unread(self, groups: int) -> list[str]:
        """Returns the ids for that many groups, or none while a provider that can take a full group has one."""
        while not (is_full := max(self._ready().values(), default=0) >= GROUP_SIZE) and self._read_ahead:
            self._front += self._read_ahead[:GROUP_SIZE]
            del self._read_ahead[:GROUP_SIZE]
        wanted = 0 if is_full else min(groups * GROUP_SIZE * self._messages_a_push, _MOST_READ_AT_ONCE)
        ids: list[str] = []
        while self._unread and len(ids) < wanted:
            if (id_ := self._unread.popleft().id) not in self._gathered:
                ids.append(id_)
        return ids

    def take_unread_in_an_outage(self, late_by: datetime) -> list[str]:
        """Returns the next ids of messages that pass their late limit by then, or whose frames don't say when.

        An urgent message is also read the first time that it comes, as its device may have rung it as an alarm.
        """
        ids = [
            entry.id
            for entry in self._unread
            if (entry.late_after or late_by) <= late_by or (entry.urgent and not entry.waiting_since)
        ][:GROUP_SIZE]
        taken = set(ids)
        self._unread = deque(entry for entry in self._unread if entry.id not in taken)
        return ids

    def take_last(self, count: int) -> list[FrameEntry]:
        """Returns the unread ones that would go last."""
        return [self._unread.pop() for _ in range(count)][::-1]

    def put_last(self, entries: Iterable[FrameEntry]) -> None:
        self._unread += entries

    def users_of(self, ids: Iterable[str]) -> list[str | None]:
        return [self._entries[id_].user_id for id_ in ids]

    def add(self, approved: Sequence[Approved], now: datetime) -> None:
        """A group's push may have members that are further back in the line."""
        if len(approved) > GROUP_SIZE:
            approved = sorted(approved, key=lambda each: each.push.priority(now))
        self._front += approved[:GROUP_SIZE]
        self._read_ahead += approved[GROUP_SIZE:]
        leads = [each for each in approved if each.riders]
        if approved:
            self._messages_a_push = 1 + round(sum(len(each.riders) for each in leads) / len(approved))
        self._gathered.update(stored.id for each in leads for stored in each.all_stored)

    def put_first(self, approved: Sequence[Approved]) -> None:
        self._front[:0] = approved

    def next_group(self, now: datetime) -> NextGroup | None:
        """Moves the next group to the front. It has one rank, so that no ordinary push rides with an urgent one.

        Of two providers whose pushes have the same priority, the one with more of them goes first.
        """
        if not (ready := self._ready()):
            return None
        turns = [(each.push.priority(now), each.push.provider(self.suspended), each) for each in self._front]
        turns.sort(key=itemgetter(0))
        priority, _, provider = min((own, -ready[name], name) for own, name, _ in turns if name)
        alike, others = list[Approved](), list[Approved]()
        for own, name, each in turns:
            (alike if name is provider and own.rank is priority.rank else others).append(each)
        self._front, group = alike + others, alike[:GROUP_SIZE]
        behind = self._read_ahead[0].push if self._read_ahead else next(iter(self._unread), None)
        more_behind = behind is not None and behind.priority(now).rank <= priority.rank
        has_resends = any(approved.stored.unconfirmed for approved in group)
        return NextGroup(provider, len(group), priority, has_resends, len(alike) > len(group) or more_behind)

    def take_approved(self, count: int) -> list[Approved]:
        taken, self._front = self._front[:count], self._front[count:]
        return taken

    def unfinished(self) -> list[FrameEntry]:
        decided = [
            entry._replace(urgent=each.push.category.urgent, late_after=each.push.message.late_after)
            for each in self.approved
            for stored in each.all_stored
            if (entry := self._entries.get(stored.id))
        ]
        return [*decided, *self._unread]

    def _ready(self) -> Counter[ProviderName]:
        """Counts the pushes at the front that can go now, by provider."""
        return Counter(filter(None, [each.push.provider(self.suspended) for each in self._front]))
