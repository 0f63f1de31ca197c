"""A user's rule for what rings when, and the marks on what is already done."""

import json
from datetime import date, timedelta
from typing import Any, Self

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
    """JSON text, so that no key of the user's can ever be read as a path or an operator."""
    enabled: bool = True
    timezone: Zone | None = None
    late_limit_minutes: int = DEFAULT_LATE_LIMIT_MINUTES
    ignore_quiet_hours: bool = False
    since: Instant
    """When the schedule last changed. Nothing earlier is planned."""
    done: tuple[str, ...] = ()
    """`2027-01-15` for a whole date, `2027-01-15/08:00` for one occurrence."""

    @property
    def attachment(self) -> dict[str, Any] | None:
        return json.loads(self.data) if self.data else None

    @property
    def late_limit(self) -> timedelta:
        return timedelta(minutes=self.late_limit_minutes)

    def is_done(self, day: date, slot: str) -> bool:
        return bool(self.done) and (_mark(day, None) in self.done or _mark(day, slot) in self.done)

    def marked_done(self, day: date, slot: str | None, *, forget_before: date) -> Self:
        marks = {mark for mark in self.done if mark >= _mark(forget_before, None)} | {_mark(day, slot)}
        if len(marks) > MAX_DONE_MARKS:
            raise RefusedError("too_many_marks", f"a reminder holds at most {MAX_DONE_MARKS} marks ahead")
        return self._with_marks(marks)

    def unmarked(self, day: date, slot: str | None) -> Self:
        """Undoing one occurrence of a date that was marked whole leaves the date's others done."""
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
