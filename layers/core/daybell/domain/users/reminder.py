"""A reminder: what to say and when, and which of its occurrences the user has marked as done."""

import json
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Any, Self

from pydantic import field_validator

from daybell.domain.errors import RefusedError
from daybell.domain.record import Instant, Record
from daybell.domain.time.pause import Pause
from daybell.domain.time.schedule import Schedule
from daybell.domain.time.zones import Zone
from daybell.domain.users.slot_edits import NO_EDITS, SlotEdits, date_and_slot, slot_name, split_offset

DEFAULT_LATE_LIMIT_MINUTES = 60
MAX_LATE_LIMIT_MINUTES = 720
MAX_DONE_MARKS = 500


class Reminder(Record):
    label: str
    category: str
    schedule: Schedule
    title: str | None = None
    body: str | None = None
    template: str | None = None
    url: str | None = None
    data: str | None = None
    """Stored as JSON text, so that MongoDB never takes one of the user's keys for a path or an operator."""
    enabled: bool = True
    timezone: Zone | None = None
    late_limit_minutes: int = DEFAULT_LATE_LIMIT_MINUTES
    ignore_quiet_hours: bool = False
    vars: str | None = None
    """The values for its template, stored as JSON text like `data`."""
    pause: Pause | None = None
    since: Instant
    """When the schedule last changed. Nothing that the change added is planned for before then."""
    edits: SlotEdits | None = None
    done: tuple[str, ...] = ()
    """`2027-01-15` for a whole date, `2027-01-15/08:00` for one occurrence."""

    @field_validator("data", "vars")
    @classmethod
    def _is_an_object(cls, data: str | None) -> str | None:
        if data and not isinstance(json.loads(data), dict):
            raise ValueError("must be a JSON object")
        return data

    @property
    def parsed_data(self) -> dict[str, Any] | None:
        return json.loads(self.data) if self.data else None

    @property
    def variables(self) -> dict[str, str | int | float]:
        return json.loads(self.vars) if self.vars else {}

    @property
    def late_limit(self) -> timedelta:
        return timedelta(minutes=self.late_limit_minutes)

    @property
    def once(self) -> tuple[date, str] | None:
        """The date and slot of a one-off. None for a reminder that repeats."""
        return date_and_slot(self.schedule.at.replace("T", "/")) if self.schedule.at else None

    @property
    def all_marks(self) -> list[str]:
        """The marks, and the present slot of each occurrence that was marked under an earlier one.

        A mark in another offset is left out, as it would read as a mark of one of the present slots.
        """
        marks, moved = set(self.done), (self.edits or NO_EDITS).moved
        marks |= {name for name, earlier in moved.items() if marks.intersection(earlier)}
        named = map(split_offset, marks)
        return sorted(name for name, offset in named if offset == self.schedule.offset or "/" not in name)

    def content(self, *, but: Iterable[str] = ()) -> str:
        """Returns what its author wrote, for comparing. Without defaults, so that a new field changes nothing."""
        return self.model_dump_json(exclude={"since", "edits", "done", *but}, exclude_defaults=True)

    def is_done(self, day: date, slot: str) -> bool:
        return bool(self.done) and any(mark in self.done for mark in (str(day), *self._names_of(day, slot)))

    def marked_done(self, day: date, slot: str | None, *, forget_before: date) -> Self:
        """Marks one slot or, without a slot, the whole date. Marks older than `forget_before` are dropped."""
        marks = {mark for mark in self.done if mark >= str(forget_before)}
        marks.add(self._name_of(day, slot) if slot else str(day))
        if len(marks) > MAX_DONE_MARKS:
            raise RefusedError("too_many_marks", f"a reminder holds at most {MAX_DONE_MARKS} marks ahead")
        return self.with_marks(marks)

    def unmarked(self, day: date, slot: str | None) -> Self:
        """Removes the mark from one slot or, without a slot, every mark of the date.

        If the whole date was marked and only 08:00 is unmarked, the date's other slots stay done.
        """
        whole, marks = str(day), set(self.done)
        own = {slot_name(day, each, self.schedule.offset) for each in self.schedule.slots_on(day)}
        if slot is None:
            own |= {mark for mark in marks if mark.startswith(whole)}
            return self.with_marks(marks.difference(*map((self.edits or NO_EDITS).names_of, own)))
        if whole in marks:
            marks |= own
        return self.with_marks(marks - {whole, *self._names_of(day, slot)})

    def with_imported_marks(self, marks: Iterable[str]) -> Self:
        """Adds marks as the API shows them."""
        offset = self.schedule.offset
        return self.with_marks({*self.done, *(mark + offset if "/" in mark else mark for mark in marks)})

    def with_marks(self, marks: set[str]) -> Self:
        return self.model_copy(update={"done": tuple(sorted(marks))})

    def _names_of(self, day: date, slot: str) -> tuple[str, ...]:
        return (self.edits or NO_EDITS).names_of(self._name_of(day, slot))

    def _name_of(self, day: date, slot: str) -> str:
        """A slot that the schedule doesn't have may be an earlier schedule's, in another offset."""
        if self.edits and self.edits.moved and not self.schedule.has_slot(day, slot):
            earlier = (name for names in self.edits.moved.values() for name in names)
            if found := next(
                (name for name in earlier if split_offset(name)[0] == slot_name(day, slot)), None
            ):
                return found
        return slot_name(day, slot, self.schedule.offset)


class DeletedReminder(Record):
    """What a label had rung or marked when it was deleted, in case it is made again within the next days."""

    label: str
    at: Instant
    done: tuple[str, ...]
    edits: SlotEdits
