"""The input and the result of importing one user."""

from dataclasses import dataclass, field, replace
from datetime import date, datetime
from enum import StrEnum
from typing import Any, NamedTuple, Self

from daybell.domain.errors import RefusedError
from daybell.domain.occurrences.answers import Answer, AnswerState
from daybell.domain.occurrences.ids import parse_dated_slot
from daybell.domain.occurrences.reminder_state import MarkName
from daybell.domain.record import Record
from daybell.domain.time.parsing import clock_time
from daybell.domain.time.schedule import Schedule, wall_time
from daybell.domain.users.default import Override
from daybell.domain.users.device import Device
from daybell.domain.users.reminder import ReminderDefinition

DERIVED_ID = "imported-"
"""Begins the id of a device for which the file has none."""


class ImportOutcome(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    KEPT = "kept"
    """Daybell has a different value, and keeps it."""
    ERASED = "erased"
    """The user was erased, so nothing of theirs is imported."""
    REJECTED = "rejected"


class ImportNote(Record):
    """Names a change to what Daybell had, or a value of the file that wasn't taken."""

    user_id: str
    outcome: ImportOutcome
    detail: str


class IncomingDevice(NamedTuple):
    device: Device
    has_last_seen: bool
    """Whether the file gives `lastSeenAt`. Without it, the device never counts as newer than a stored one."""


class IncomingReminder(NamedTuple):
    definition: ReminderDefinition
    marks: dict[str, AnswerState]
    """By name, as the API shows them: `2027-01-15` or `2027-01-15/08:00`."""
    variables: dict[str, Any]
    """As the file gives them, with None for one to remove."""


class IncomingDefault(NamedTuple):
    """What a user has made of a default that they follow."""

    override: Override
    marks: dict[str, AnswerState]
    """By name, with their slots as they are stored."""
    offset: str
    """Of the schedule that the marks name, as the default may not be stored yet."""


def with_stored_slots(
    marks: dict[str, AnswerState], given: Schedule, stored: Schedule | None = None
) -> dict[str, AnswerState]:
    """With a day that starts at 04:00, Friday's 00:30 is its 24:30.

    If the stored schedule's day starts at another time than the given one's, a mark stays with its dose.
    """
    stored = stored or given
    if not (given.day_starts_at or stored.day_starts_at):
        return marks
    renamed = {}
    for name, state in marks.items():
        day, _, time = name.partition("/")
        if time:
            wall = wall_time(date.fromisoformat(day), given.slot_for(time))
            name = f"{(wall - stored.day_start).date()}/{stored.slot_for(clock_time(time))}"
        renamed[name] = state
    return renamed


def as_answers(marks: dict[str, AnswerState], offset: str) -> dict[MarkName, Answer]:
    return {
        parse_dated_slot(name + offset) if "/" in name else date.fromisoformat(name): Answer(state=state)
        for name, state in marks.items()
    }


@dataclass
class IncomingUser:
    """The valid parts of one user's entry. Devices and reminders are keyed by their position in the entry."""

    user_id: str
    settings: dict[str, Any] = field(default_factory=dict)
    """The values that the file gives, by the name of their field in `User`."""
    variables: dict[str, Any] = field(default_factory=dict)
    """None removes one."""
    fallback_zone: str | None = None
    """For a user who gets no zone from the file, and has none in Daybell."""
    devices: dict[int, IncomingDevice] = field(default_factory=dict)
    reminders: dict[int, IncomingReminder] = field(default_factory=dict)
    defaults: dict[int, IncomingDefault] = field(default_factory=dict)
    """The entry has them among its reminders."""
    send_from: datetime | None = None
    """The cutover: the instant at which Daybell takes over from the old system."""
    settings_rejected: bool = False
    """Whether the settings were invalid. If so, `settings` has only the opt-outs among them."""
    opt_out_unreadable: bool = False
    """Whether a value that may be an opt-out is invalid, such as `enabled: "maybe"`."""
    enabled_unreadable: bool = False
    """Whether that value is `enabled`, and not a category's."""
    is_exported: bool = False
    """Whether it comes from Daybell's own export, so that a setting that is missing was unset."""

    def only_opt_outs(self) -> Self:
        """Returns what is stored even if the user's rows are rejected."""
        off = {name: on for name, on in self.settings.get("categories", {}).items() if not on}
        settings = {"categories": off} | ({} if self.settings.get("enabled", True) else {"enabled": False})
        nothing: dict[str, Any] = {"variables": {}, "devices": {}, "reminders": {}, "defaults": {}}
        return replace(
            self, settings=settings, send_from=None, fallback_zone=None, settings_rejected=True, **nothing
        )


@dataclass
class UserResult:
    """What happened to a user's settings, and to each device and reminder by its position."""

    user_id: str
    user: ImportOutcome
    held: bool = False
    """Whether the user is switched off until an import says whether they have opted out."""
    devices: dict[int, ImportOutcome | RefusedError] = field(default_factory=dict)
    reminders: dict[int, ImportOutcome | RefusedError] = field(default_factory=dict)
    refusal: RefusedError | None = None
    """Why all but the user's opt-outs was rejected."""
    notes: list[ImportNote] = field(default_factory=list)
    marks: dict[str, dict[str, AnswerState]] = field(default_factory=dict)
    """By label: the `done` and `skipped` that are still to be put in the history."""

    def note(self, outcome: ImportOutcome, detail: str, user_id: str | None = None) -> None:
        self.notes.append(ImportNote(user_id=user_id or self.user_id, outcome=outcome, detail=detail))
