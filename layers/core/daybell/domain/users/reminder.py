"""A reminder is a definition, which its author writes, and a state, which Daybell keeps for one user."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta
from functools import lru_cache
from itertools import islice, takewhile
from typing import Annotated, Self

from pydantic import Field
from pydantic_core import to_json

from daybell.domain.errors import RefusedError
from daybell.domain.occurrences.answers import AnswerState
from daybell.domain.occurrences.ids import DatedSlot, OccurrenceId
from daybell.domain.occurrences.reminder_state import ReminderState
from daybell.domain.occurrences.shown import Shown, shown
from daybell.domain.packed import Packed
from daybell.domain.record import Record
from daybell.domain.time.parsing import clock_time
from daybell.domain.time.pause import Pause, as_tuple
from daybell.domain.time.schedule import DueSlot, Schedule
from daybell.domain.time.zones import Zone
from daybell.domain.users.content import Content
from daybell.domain.users.dose import Dose, check_dose, dose_on

RECENT = timedelta(days=3)
"""How long an occurrence can still ring, or affect what rings.

One local date lasts 50 hours across all zones, and the longest late limit adds 12.
"""

MAX_BACK_OFF_DAYS = 30
"""The limit of both `afterDays` and `everyDays`."""

_HASHED_FIRST = (
    *("label", "category", "schedule", "title", "body", "template", "url", "data", "enabled", "timezone"),
    *("lateLimitMinutes", "ignoreQuietHours", "vars", "pause", "followUp", "escalateAfterMinutes"),
)
"""ETags and the stored digests of imports hash the fields in this order. A new field needs no place here."""


_ONLY_IF_IT_RINGS = {"follow_up", "escalate_after_minutes", "back_off", "group"}


class FollowUp(Record):
    every_minutes: int = Field(ge=1)
    times: int = Field(ge=1)


class BackOff(Record):
    after_days: int = Field(ge=1)
    every_days: int = Field(ge=1)


class ReminderDefinition(Content):
    """The one list of a reminder's fields. The API's view, `PATCH` and the import's columns follow from it."""

    label: str
    schedule: Schedule
    enabled: bool = True
    timezone: Zone | None = None
    pause: Pause | tuple[Pause, ...] | None = None
    follow_up: FollowUp | None = None
    escalate_after_minutes: int | None = None
    back_off: BackOff | None = None
    group: str | None = None
    dose: Annotated[Dose, Packed()] | None = None
    locked: bool = False

    @property
    def pauses(self) -> tuple[Pause, ...]:
        return as_tuple(self.pause)

    def check_fields_agree(self) -> None:
        """Refuses those that have no meaning together. It is for a write, so that no push pays for it."""
        check_dose(self.dose, self.schedule)
        if self.group == self.label:
            raise RefusedError("group_is_a_label", "group can't be the reminder's own label", "/group")
        for name, value in self.model_dump(include=_ONLY_IF_IT_RINGS).items():
            if value and self.schedule.as_needed:
                raise RefusedError(
                    "invalid_schedule", f"asNeeded never rings, so it takes no {name}", f"/{name}"
                )

    @property
    def is_watched(self) -> bool:
        """Whether something happens if an occurrence stays unanswered."""
        return bool(self.follow_up or self.escalate_after_minutes)

    def occurrence(self, day: date, slot: str) -> OccurrenceId:
        return OccurrenceId(self.label, day, slot, self.schedule.offset)

    def canonical_json(self, *, exclude: Iterable[str] = ()) -> str:
        """Returns the definition, for comparing. It leaves out defaults, so that a new field changes nothing."""
        fields = self.model_dump(mode="json", exclude={"state", *exclude}, exclude_defaults=True)
        for name in ("untilZone", "progress"):  # Travel and answers change these, and that isn't an edit.
            fields["schedule"].pop(name, None)
        return to_json({name: fields[name] for name in _HASHED_FIRST if name in fields} | fields).decode()

    def in_zone(self, zone: str) -> Self:
        schedule = self.schedule.in_zone(zone)
        return self if schedule is self.schedule else self.model_copy(update={"schedule": schedule})

    def with_state(self, state: ReminderState) -> "Reminder":
        return Reminder.model_validate(vars(self) | {"state": state})


class Reminder(ReminderDefinition):
    state: ReminderState

    def planned_slots(self, zone: str, start: datetime) -> Iterator[DueSlot]:
        """Yields the slots from `start` on. Before the schedule last changed, only those that the change left alone."""
        schedule, since = self.schedule, self.state.since
        if start < since and (untouched := self.state.slot_edits.untouched):
            earlier = takewhile(lambda each: each.instant < since, schedule.due_slots(zone, start))
            yield from (
                each
                for each in earlier
                if DatedSlot(each.local_date, each.slot, schedule.offset) in untouched
            )
        # guard: nothing-before-the-schedule
        first = max(start, since)
        soonest = _next_two(schedule, zone, first)
        yield from soonest
        if len(soonest) == 2:
            yield from schedule.due_slots(zone, soonest[-1].instant + timedelta.resolution)

    def reaching_overtaken(self, zone: str, start: datetime) -> datetime:
        """Moves `start` back to any slot that was overtaken since. A flight can put one 26 hours in the past."""
        if not (overtaken := self.state.slot_edits.overtaken.items()):
            return start
        return min([start, *(name.due_in(zone).instant for name, at in overtaken if at >= start)])

    def name_of(self, day: date, slot: str) -> DatedSlot:
        """Adds the offset. A slot that the schedule doesn't have may be an earlier schedule's, in another offset."""
        name = DatedSlot(day, slot, self.schedule.offset)
        if (moved := self.state.slot_edits.moved) and not self.schedule.has_slot(day, slot):
            earlier = (each for names in moved.values() for each in names)
            return next((each for each in earlier if (each.local_date, each.slot) == (day, slot)), name)
        return name

    def is_answered(self, day: date, slot: str) -> bool:
        return bool(self.state.stored_marks) and self.state.is_answered(self.name_of(day, slot))

    def reconsidered_at(self, name: DatedSlot, now: datetime) -> datetime | None:
        """Returns the recent change after which this occurrence's messages are decided again, unless it is answered."""
        at = self.state.reconsidered_at
        return at if at and now - at < RECENT and not self.state.is_answered(name) else None

    def replaced_by(self, day: date, slot: str) -> tuple[DatedSlot, ...] | None:
        """Returns the slots that an edit moved to this one."""
        edits = self.state.edits
        return edits.moved.get(DatedSlot(day, slot, self.schedule.offset)) if edits else None

    def dose_on(self, day: date, slot: str) -> str | None:
        """An occurrence that an edit has moved has the dose of its present slot, on the date on which it rang."""
        if isinstance(self.dose, tuple) and self.state.edits:
            slot = self.state.slot_edits.names_of(self.name_of(day, slot))[0].slot
        return dose_on(self.dose, day, slot)

    def shown_on(self, day: date, slot: str) -> Shown | None:
        return shown(self.title, self.dose_on(day, slot))

    def shown_marks(self, state: AnswerState) -> list[str]:
        """Returns the marks as the API has them, less those in another offset, which would read as present slots."""
        names = [name for name, own in self.state.named_marks().items() if own is state]
        slots = (
            name for name in names if isinstance(name, DatedSlot) and name.offset == self.schedule.offset
        )
        dates = (name for name in names if isinstance(name, date))
        return sorted({*map(str, dates), *(f"{day}/{clock_time(slot)}" for day, slot, _ in slots)})

    def with_start_times_from(self, old: "Reminder | None", now: datetime) -> Self:
        """Sets since when it has followed up, escalated and been ignored. What `old` had too keeps its start."""
        follows_up = old.state.follows_up_since if old and old.follow_up == self.follow_up else now
        escalates = old.state.escalates_since if old and old.escalate_after_minutes else now
        ignored = old.state.ignored_since if old and old.back_off else now
        starts = {
            "follows_up_since": follows_up if self.follow_up else None,
            "escalates_since": escalates if self.escalate_after_minutes else None,
            "ignored_since": ignored if self.back_off else None,
        }
        return self.model_copy(update={"state": self.state.model_copy(update=starts)})

    def reworded(self, now: datetime) -> Self:
        return self.model_copy(update={"state": self.state.model_copy(update={"reworded_at": now})})

    def may_show_other_text_than(self, old: "Reminder") -> bool:
        is_moved = isinstance(self.dose, tuple) and self.schedule != old.schedule
        return is_moved or (self.title, self.dose) != (old.title, old.dose)

    def state_after_attention(self, at: datetime) -> ReminderState:
        """Returns the state after an answer, a tap or a snooze. It is the same one if there is nothing to store."""
        if self.back_off is None or (self.state.ignored_since and self.state.ignored_since >= at):
            return self.state
        return self.state.model_copy(update={"ignored_since": at})

    def still_has(self, name: DatedSlot, due_at: datetime) -> bool:
        """Whether the schedule has this slot, or one that an edit has put in its place."""
        day, slot, offset = self.state.slot_edits.names_of(name)[0]
        return offset == self.schedule.offset and self.schedule.had_slot_at(day, slot, due_at)


class LabelledState(Record):
    """A state that is stored without a definition: a default's, or a deleted reminder's in case it is made again."""

    label: str
    state: ReminderState


@lru_cache(maxsize=4096)
def _next_two(schedule: Schedule, zone: str, start: datetime) -> tuple[DueSlot, ...]:
    """Most plans need no more: what is due, and the next cursor. Users who are due together mostly share them."""
    return tuple(islice(schedule.due_slots(zone, start), 2))
