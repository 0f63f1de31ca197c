"""A reminder: what to say and when, and which of its occurrences the user has marked as done."""

import json
from datetime import date, timedelta
from typing import Any, Self

from pydantic import field_validator

from daybell.domain.errors import RefusedError
from daybell.domain.record import Instant, Record
from daybell.domain.time.schedule import Schedule
from daybell.domain.time.zones import Zone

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
    since: Instant
    """When the schedule last changed. Nothing earlier is planned."""
    done: tuple[str, ...] = ()
    """`2027-01-15` for a whole date, `2027-01-15/08:00` for one occurrence."""

    @field_validator("data")
    @classmethod
    def _is_an_object(cls, data: str | None) -> str | None:
        if data and not isinstance(json.loads(data), dict):
            raise ValueError("must be a JSON object")
        return data

    @property
    def parsed_data(self) -> dict[str, Any] | None:
        return json.loads(self.data) if self.data else None

    @property
    def late_limit(self) -> timedelta:
        return timedelta(minutes=self.late_limit_minutes)

    def is_done(self, day: date, slot: str) -> bool:
        return bool(self.done) and (_mark(day, None) in self.done or _mark(day, slot) in self.done)

    def marked_done(self, day: date, slot: str | None, *, forget_before: date) -> Self:
        """Marks one slot or, without a slot, the whole date. Marks older than `forget_before` are dropped."""
        marks = {mark for mark in self.done if mark >= _mark(forget_before, None)} | {_mark(day, slot)}
        if len(marks) > MAX_DONE_MARKS:
            raise RefusedError("too_many_marks", f"a reminder holds at most {MAX_DONE_MARKS} marks ahead")
        return self._with_marks(marks)

    def unmarked(self, day: date, slot: str | None) -> Self:
        """Removes the mark from one slot or, without a slot, every mark of the date.

        If the whole date was marked and only 08:00 is unmarked, the date's other slots stay done.
        """
        whole, marks = _mark(day, None), set(self.done)
        if slot is None:
            return self._with_marks({mark for mark in marks if not mark.startswith(whole)})
        if whole in marks:
            marks |= {_mark(day, other) for other in self.schedule.slots_on(day)}
        return self._with_marks(marks - {whole, _mark(day, slot)})

    def _with_marks(self, marks: set[str]) -> Self:
        return self.model_copy(update={"done": tuple(sorted(marks))})


def _mark(day: date, slot: str | None) -> str:
    return f"{day}/{slot}" if slot else str(day)
