"""Follows each occurrence through an edit of its schedule, so that it rings once: no more, and no less.

If 08:00 is edited to 21:00, the two are recorded as one occurrence. Whether 08:00 has rung is asked only when 21:00
is due, because its push may be on its way during the edit.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import date, datetime, timedelta
from types import MappingProxyType
from typing import NamedTuple, TypeVar

from daybell.domain.occurrences.answers import DayAnswers
from daybell.domain.occurrences.ids import DatedSlot
from daybell.domain.occurrences.overtaking import OVERTAKEN_FOR
from daybell.domain.occurrences.reminder_state import ReminderState
from daybell.domain.occurrences.slot_edits import NO_EDITS, SlotEdits, Spacing
from daybell.domain.occurrences.spacing import spacing_after, step_of
from daybell.domain.time.pairing import pair_slots
from daybell.domain.time.schedule import DAY, MAX_SLOTS_PER_DAY, Schedule, wall_time
from daybell.domain.time.zones import MAX_DATES_APART, to_wall

_CONTEXT = 7 * DAY
"""How far around a date the slots are paired, so that a whole run of weekdays is seen."""

_IN_ONE_GO = timedelta(minutes=15)
"""An app may edit a reminder by deleting it and making it again."""
_MOST_DROPPED_WITHOUT_RINGING = 3 * MAX_SLOTS_PER_DAY

_V = TypeVar("_V")
_Walls = dict[DatedSlot, datetime]
_Links = dict[DatedSlot, tuple[DatedSlot, ...]]


class Pushes(NamedTuple):
    """What an edit has to know of a reminder's recent pushes."""

    rang_at: Mapping[DatedSlot, datetime] = MappingProxyType({})
    waiting: Collection[DatedSlot] = ()
    """The slots that haven't rung, and have a message that is still open."""
    fell_due: Collection[DatedSlot] = ()
    """For an edit that can't read messages, as a default's: the slots that may have rung."""

    @property
    def may_have_rung(self) -> set[DatedSlot]:
        return {*self.rang_at, *self.waiting, *self.fell_due}


NO_PUSHES = Pushes()


class EditContext(NamedTuple):
    now: datetime
    zone: str
    """The zone of the user's clock, or the one that the reminder is pinned to."""
    pushes: Pushes


def slots_of(schedule: Schedule | None, day: date) -> list[DatedSlot]:
    return [DatedSlot(day, slot, schedule.offset) for slot in schedule.slots_on(day)] if schedule else []


def rescheduled(
    state: ReminderState, before: Schedule | None, after: Schedule | None, context: EditContext
) -> ReminderState:
    """Returns the state after a change of schedule. A deleted reminder has no schedule until it is made again."""
    new = _Edit(state, before, after, context).result()
    if not (after and after.once):
        return new
    once = DatedSlot(*after.once)
    had_it = once in (slots_of(before, once.local_date) if before else state.slot_edits.dropped)
    return new if had_it else with_new_one_off(new, once)


def with_new_one_off(state: ReminderState, once: DatedSlot) -> ReminderState:
    """A one-off that is set to a new time always rings, so no mark may silence it. Its answer stays in the history."""
    own = state.spelled_out(once.local_date, (), exclude=[once]).with_lifted([once.slot])
    return state.with_edited_marks({once.local_date: own})


class _Edit:
    """One change of schedule."""

    def __init__(
        self, state: ReminderState, before: Schedule | None, after: Schedule | None, context: EditContext
    ) -> None:
        self._old, self._before, self._after, self._context = state, before, after, context
        self._day_start = schedule.day_start if (schedule := after or before) else timedelta()
        self._marks: dict[date, DayAnswers] = state.marks()
        self._arrivals: set[DatedSlot] = set()
        """The slots that have come over midnight to a date that is marked as done, and aren't done themselves."""
        self._overtaken = {
            name: at for name, at in state.slot_edits.overtaken.items() if context.now - at < OVERTAKEN_FOR
        }
        self._rung = context.pushes.may_have_rung
        today = to_wall(context.now, context.zone).date()
        self._near = {today - DAY, today, today + DAY}
        self._near |= (
            {today - 2 * DAY} if any(each and each.day_starts_at for each in (before, after)) else set()
        )
        self._forget_before = today - MAX_DATES_APART * DAY
        self._moved = self._recent(state.slot_edits.moved)
        self._dropped = self._recent(state.slot_edits.dropped)

        noted = [name.local_date for name in (*self._rung, *self._moved, *self._dropped)]
        marked = [day for day, own in self._marks.items() if not own.is_empty]
        # A slot may come over midnight to a date that is answered as a whole.
        marked += [day + step for day in marked if self._marks[day].whole_date for step in (-DAY, DAY)]
        self._dates = self._near | {day for day in noted + marked if day >= self._forget_before}
        for first, last in _spans(self._dates):
            self._follow(first, last)

    def result(self) -> ReminderState:
        now = self._context.now
        overtaken = {name: at for name, at in self._overtaken.items() if self._is_scheduled(name)}
        edits = SlotEdits(
            moved=dict(self._still_removed(self._moved)),
            dropped=self._dropped_to_remember(),
            untouched=tuple(dict.fromkeys((*self._untouched(), *overtaken))),
            overtaken=overtaken,
            deleted_schedule=self._before
            if self._before and not self._after and step_of(self._before, now)
            else None,
            spacing=self._spacing(
                min([now, *(self._instant(name) for name, at in overtaken.items() if at == now)])
            ),
        )
        state = self._old.model_copy(update={"since": now, "edits": None if edits == NO_EDITS else edits})
        state = state.reconsidered(now)
        return self._sparing_arrivals(state.with_edited_marks(self._marks))

    def _follow(self, first: date, last: date) -> None:
        before, after = (
            self._walls(schedule, first - _CONTEXT - DAY, last + _CONTEXT + DAY)
            for schedule in (self._before, self._after)
        )
        removed, added = _without(before, after), _without(after, before)
        if self._after and self._after.at:
            self._dropped = _without(self._dropped, added)
            added = {}
        partners = self._pair(removed, added, first - _CONTEXT, last + _CONTEXT)
        self._replace_dropped(added, taken=set(partners.values()), first=first, last=last)
        for name in removed:
            if first <= name.local_date <= last and name.local_date in self._dates:
                # The first is kept in any case: a phone that was offline may still answer it.
                names = enumerate(self._moved.pop(name, ()))
                earlier = tuple(each for position, each in names if position == 0 or self._is_used(each))
                if partner := partners.get(name):
                    self._link(partner, name, earlier)
                else:
                    self._dropped[name] = earlier

    def _pair(self, removed: _Walls, added: _Walls, first: date, last: date) -> dict[DatedSlot, DatedSlot]:
        """Slots at the same time are one, even if an offset gives them other names.

        An interval begins anew at its start, so its first dose replaces none that was over half a step earlier.
        """
        by_wall = {wall: name for name, wall in added.items()}
        same = {name: by_wall[wall] for name, wall in removed.items() if wall in by_wall}
        removed, added = _without(removed, same), _without(added, set(same.values()))
        if (after := self._after) and after.start_at and after.interval_minutes:
            start = self._on_the_users_clock(datetime.fromisoformat(after.start_at))
            begins = start - timedelta(minutes=after.interval_minutes / 2)
            removed = {name: wall for name, wall in removed.items() if self._had_at(name, wall) > begins}
        partners = pair_slots(
            _earlier(removed, self._day_start), _earlier(added, self._day_start), first, last
        )
        if self._before and self._before.day_start != self._day_start:
            # A weekly dose keeps its date, and so has moved by a whole day.
            removed, added = _without(removed, partners), _without(added, set(partners.values()))
            old, new = _earlier(removed, self._before.day_start), _earlier(added, self._day_start)
            partners |= pair_slots(old, new, first, last)
        return same | partners

    def _had_at(self, name: DatedSlot, wall: datetime) -> datetime:
        """Returns the time of the slot under which a dose rang or was answered, which an edit may since have moved."""
        names = (name, *self._moved.get(name, ()), *self._dropped.get(name, ()))
        had = (each for each in names if each in self._context.pushes.rang_at or self._is_answered(each))
        return max(map(self._wall, had), default=wall)

    def _replace_dropped(self, added: _Walls, taken: set[DatedSlot], first: date, last: date) -> None:
        """Pairs what earlier edits dropped with the added slots that are left, as if it had all been one edit."""
        restored = {name: name for name in added if name in self._dropped}
        dropped = {
            name: wall
            for name in _without(self._dropped, restored)
            if first <= ((wall := self._wall(name)) - self._day_start).date() <= last
        }
        partners = {}
        if dates := [(wall - self._day_start).date() for wall in dropped.values()]:
            left = _without(added, taken | restored.keys())
            partners = self._pair(dropped, left, min(dates), max(dates))
        for name, partner in (restored | partners).items():
            self._link(partner, name, self._dropped.pop(name))

    def _link(self, present: DatedSlot, removed: DatedSlot, earlier: tuple[DatedSlot, ...]) -> None:
        self._moved[present] = (*self._moved.get(present, ()), *earlier, removed)
        if self._instant(present) < self._context.now and self._had_yet_to_ring(removed):
            self._overtaken[present] = self._context.now
        if present.local_date == removed.local_date:
            return
        if (own := self._marks.get(removed.local_date)) and own.whole_date:
            # The mark of a whole date wouldn't follow it over midnight.
            answer = own.slots.get(removed.full_slot, own.whole_date)
            self._marks[removed.local_date] = own.with_slot(removed.full_slot, answer)
        elif self._old.marks_on(present.local_date).whole_date:
            self._arrivals.add(present)

    def _had_yet_to_ring(self, name: DatedSlot) -> bool:
        """A slot that an earlier edit dropped counts from that edit, if the two came in one go."""
        pushes, old = self._context.pushes, self._old
        is_one_edit = name in old.slot_edits.dropped and self._context.now - old.since <= _IN_ONE_GO
        was_ahead = self._instant(name) >= (old.since if is_one_edit else self._context.now)
        return name not in pushes.rang_at and (was_ahead or name in pushes.waiting or name in self._overtaken)

    def _spacing(self, start: datetime) -> Spacing | None:
        old, (_, zone, pushes) = self._old.slot_edits.spacing, self._context
        if self._after is None:
            return old
        before = self._before or self._old.slot_edits.deleted_schedule
        return spacing_after(old, (before, self._after), pushes.rang_at, zone, start)

    def _instant(self, name: DatedSlot) -> datetime:
        return name.due_in(self._context.zone).instant

    def _sparing_arrivals(self, state: ReminderState) -> ReminderState:
        """Marks the other slots of their dates one by one, in place of the date."""
        return state.with_edited_marks(
            {
                day: state.spelled_out(
                    day, slots_of(self._before, day) + slots_of(self._after, day), self._arrivals
                )
                for day in {name.local_date for name in self._arrivals}
            }
        )

    def _still_removed(self, links: _Links) -> Iterator[tuple[DatedSlot, tuple[DatedSlot, ...]]]:
        """A slot that comes back is its own occurrence again: 08:00, then 21:00, then both, rings at 21:00."""
        for name, earlier in links.items():
            if absent := tuple(each for each in dict.fromkeys(earlier) if not self._is_scheduled(each)):
                yield name, absent

    def _dropped_to_remember(self) -> _Links:
        """The ones that never rang are kept too: a slot that is added near one of them replaces that one."""
        dropped: _Links = dict.fromkeys(self._dropped, ()) | dict(self._still_removed(self._dropped))
        unused = [name for name, earlier in dropped.items() if not any(map(self._is_used, (name, *earlier)))]
        if len(unused) == len(dropped):
            return {}
        return _without(dropped, set(unused[:-_MOST_DROPPED_WITHOUT_RINGING]))

    def _untouched(self) -> Iterator[DatedSlot]:
        if not (self._before and self._after):
            return
        already = set(self._old.slot_edits.untouched)
        for day in sorted(self._near):
            for name in slots_of(self._before, day):
                was_wanted = name in already or self._instant(name) >= self._old.since
                if was_wanted and self._is_scheduled(name):
                    yield name

    def _walls(self, schedule: Schedule | None, first: date, last: date) -> _Walls:
        days = map(date.fromordinal, range(first.toordinal(), last.toordinal() + 1))
        return {name: self._wall(name) for day in days for name in slots_of(schedule, day)}

    def _wall(self, name: DatedSlot) -> datetime:
        return self._on_the_users_clock(wall_time(name.local_date, name.full_slot))

    def _on_the_users_clock(self, wall: datetime) -> datetime:
        return to_wall(wall, self._context.zone) if wall.tzinfo else wall

    def _recent(self, links: _Links) -> _Links:
        return {name: earlier for name, earlier in links.items() if name.local_date >= self._forget_before}

    def _is_used(self, name: DatedSlot) -> bool:
        return name in self._rung or self._is_answered(name)

    def _is_answered(self, name: DatedSlot) -> bool:
        return bool(self._old.marks_on(name.local_date).state_of(name.full_slot))

    def _is_scheduled(self, name: DatedSlot) -> bool:
        after = self._after
        return bool(after and after.offset == name.offset and after.has_slot(name.local_date, name.slot))


def _spans(dates: Iterable[date]) -> Iterator[tuple[date, date]]:
    """Yields the first and last of each group of dates that are close enough to be paired together."""
    first, *others = sorted(dates)
    last = first
    for day in others:
        if day - last > _CONTEXT:
            yield first, last
            first = day
        last = day
    yield first, last


def _earlier(walls: _Walls, day_start: timedelta) -> _Walls:
    """Shifts them so that midnight is where their date starts."""
    return {name: wall - day_start for name, wall in walls.items()}


def _without(named: Mapping[DatedSlot, _V], names: Collection[DatedSlot]) -> dict[DatedSlot, _V]:
    return {name: value for name, value in named.items() if name not in names}
