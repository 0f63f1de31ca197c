"""What a reminder remembers of recent edits to its schedule. rescheduling.py works it out."""

from datetime import date, timedelta

from pydantic import Field

from daybell.domain.occurrences.ids import DatedSlot, StoredDatedSlot
from daybell.domain.record import Instant, Record
from daybell.domain.time.schedule import Schedule


class Spacing(Record):
    """Keeps the first doses of an interval, or of a schedule with days between its doses, from the last one before."""

    added: tuple[StoredDatedSlot, ...]
    """The first slots that the edit added."""
    step_minutes: int
    rang_at: dict[StoredDatedSlot, Instant] = Field(default_factory=dict)
    """The last dose that rang before the edit. Its messages may have expired by the time that it matters."""

    @property
    def half_a_step(self) -> timedelta:
        return timedelta(minutes=self.step_minutes / 2)


class SlotEdits(Record):
    moved: dict[StoredDatedSlot, tuple[StoredDatedSlot, ...]] = Field(default_factory=dict)
    """For a slot of the schedule, the removed slots that it has replaced, oldest first. All are one occurrence."""
    dropped: dict[StoredDatedSlot, tuple[StoredDatedSlot, ...]] = Field(default_factory=dict)
    """The same for slots that were removed with nothing in their place. A later edit may still replace them."""
    untouched: tuple[StoredDatedSlot, ...] = ()
    """Slots that are planned even if they fall before the schedule's last change.

    They are those that it already had, and those that an edit or a move east has put there.
    """
    overtaken: dict[StoredDatedSlot, Instant] = Field(default_factory=dict)
    """Slots that could still ring when an edit or a change of zone put them in the past, with that instant."""
    never_due: tuple[StoredDatedSlot, ...] = ()
    """Slots that were past when the schedule was set, until a move west. Moving back doesn't make them due."""
    spacing: Spacing | None = None
    deleted_schedule: Schedule | None = None
    """A deleted reminder's, if it has a step or a count to keep. Making the reminder again adds none of these slots."""

    def names_of(self, name: DatedSlot) -> tuple[DatedSlot, ...]:
        """Takes any name that an occurrence has had, and returns them all, the present one first."""
        if name in self.moved:
            return name, *self.moved[name]
        return next(
            ((present, *earlier) for present, earlier in self.moved.items() if name in earlier), (name,)
        )

    def removed_on(self, day: date) -> set[DatedSlot]:
        """Returns the date's slots that edits have removed, except those that were moved to another date."""
        earlier = {
            name for present, names in self.moved.items() if present.local_date == day for name in names
        }
        return {name for name in earlier.union(self.dropped) if name.local_date == day}


NO_EDITS = SlotEdits.model_construct()
