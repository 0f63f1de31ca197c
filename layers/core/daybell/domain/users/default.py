"""A default is a reminder that is stored once, for every user or for those with a tag. An override is one user's."""

from collections.abc import Collection, Iterable, Mapping
from datetime import date
from typing import Any, Self, TypeVar

from pydantic import Field

from daybell.domain.catalog import Catalog
from daybell.domain.errors import RefusedError
from daybell.domain.record import Instant, LocalDate, Record
from daybell.domain.time.phased_schedule import Phase, phased
from daybell.domain.time.schedule import Schedule
from daybell.domain.users.reminder import Reminder, ReminderDefinition

MAX_DEFAULTS = 20
TEXT = frozenset({"title", "body", "template"})

_Definition = TypeVar("_Definition", bound=ReminderDefinition)


class Override(Record):
    """How a user has changed a default. It outlasts the default, which may be made again."""

    label: str
    sent: tuple[str, ...] = ()
    """The fields that `PATCH` requests have named, as the API spells them."""
    values: dict[str, Any] = Field(default_factory=dict)
    """Those fields as a reminder stores them. With one part of the text come the others."""
    removed: bool | None = None
    bridge: Phase | None = None
    """The schedule of an adopted copy, for the dates on which the default doesn't yet ring as the copy did."""

    def with_fields_of(self, reminder: ReminderDefinition, sent: Collection[str]) -> Self:
        names = TEXT.union(sent) if TEXT.intersection(sent) else sent
        stored = reminder.model_dump(mode="json", exclude_none=True)
        values = self.values | {name: stored.get(name) for name in names}
        return self.model_copy(update={"sent": tuple(sorted({*self.sent, *sent})), "values": values})

    def applied_to(self, reminder: _Definition) -> _Definition:
        model = type(reminder)
        stored = {field.alias: getattr(reminder, name) for name, field in model.model_fields.items()}
        return model.model_validate(stored | self.values)


class FormerSchedule(Record):
    """A default's schedule as it was before a change. A user's answers and edits of coming dates may refer to it."""

    schedule: Schedule
    earlier: tuple[Phase, ...]
    until: Instant
    """The version of all that is shared in which it changed."""


class Default(Record):
    reminder: Reminder
    """With the latest schedule, and the state of a user who has had it from the start and done nothing."""
    tag: str | None = None
    starts_on: LocalDate | None = None
    earlier: tuple[Phase, ...] = ()
    former: tuple[FormerSchedule, ...] = ()
    """From its last few changes, oldest first."""
    made: Instant
    """The version of all that is shared in which it was made, or last got another tag or pinned zone."""
    ended: Instant | None = None
    """The version in which it was deleted, or got another tag or pinned zone."""

    @property
    def label(self) -> str:
        return self.reminder.label

    @property
    def schedule_from(self) -> date | None:
        """The first date of its latest schedule."""
        return self.earlier[-1].replaced_on if self.earlier else self.starts_on

    def with_schedule(self, former: FormerSchedule) -> Self:
        reminder = self.reminder.model_copy(update={"schedule": former.schedule})
        return self.model_copy(update={"reminder": reminder, "earlier": former.earlier})

    def applies_to(self, zone: str | None, tags: Mapping[str, date]) -> bool:
        return zone is not None and (self.tag is None or self.tag in tags)

    def first_date_for(self, tags: Mapping[str, date]) -> date | None:
        return max(filter(None, (self.starts_on, tags.get(self.tag or ""))), default=None)

    def reminder_for(self, zone: str, tags: Mapping[str, date], override: Override | None = None) -> Reminder:
        """Returns it as a user has it. Nothing rings before `first_date_for` them, unless their copy was adopted."""
        reminder, earlier = self.reminder, self.earlier
        if override and override.values:
            reminder = override.applied_to(reminder)
            earlier = () if "schedule" in override.values else earlier
        starts_on = self.first_date_for(tags)
        if override and (bridge := self._bridge_of(override, tags)):
            later = (each for each in earlier if each.replaced_on > bridge.replaced_on)
            starts_on, earlier = None, () if "schedule" in override.values else (bridge, *later)
        # guard: new-schedule-waits-for-its-date
        schedule = phased(reminder.schedule, earlier, starts_on, reminder.timezone or zone)
        return (
            reminder if schedule is reminder.schedule else reminder.model_copy(update={"schedule": schedule})
        )

    def _bridge_of(self, override: Override, tags: Mapping[str, date]) -> Phase | None:
        """It grows if the default's first date is put off. A tag that is dated later is a new start, and ends it."""
        if not (bridge := override.bridge) or bridge.replaced_on < self.made.date():
            return None
        end = max(bridge.replaced_on, self.starts_on or date.min)
        is_ended = tags.get(self.tag or "", end) > end
        return None if is_ended else Phase(schedule=bridge.schedule, replaced_on=end)


def why_no_default(reminder: ReminderDefinition, catalog: Catalog) -> RefusedError | None:
    """Medication is one person's, and no change for everyone may move it."""
    if catalog.category(reminder.category).urgent:
        return RefusedError("urgent_default", "a default can't be in an urgent category", "/category")
    personal = {name: getattr(reminder, name) for name in ("dose", "group", "locked")}
    for name, value in (personal | {"schedule/fromLastDone": reminder.schedule.from_last_done}).items():
        if value:
            return RefusedError(
                "personal_default", f"a default can't have {name.rpartition('/')[2]}", f"/{name}"
            )
    return None


def replacing_override(
    overrides: Iterable[Override], label: str, new: Override | None
) -> tuple[Override, ...] | None:
    """Replaces a label's, or with None removes it. One that changes nothing isn't kept."""
    kept = [each for each in overrides if each.label != label]
    kept += [new] if new and (new.sent or new.removed or new.bridge) else []
    return tuple(sorted(kept, key=lambda each: each.label)) or None
