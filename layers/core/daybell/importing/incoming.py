"""One user as an import states them, and what became of each part."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from daybell.domain.errors import RefusedError
from daybell.domain.users.device import Device
from daybell.domain.users.reminder import Reminder


class ImportOutcome(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    KEPT = "kept"
    """Daybell has something else, which wins."""
    ERASED = "erased"
    """These very rows were imported before, and the user has been erased since."""
    REJECTED = "rejected"


class StatedDevice(NamedTuple):
    device: Device
    dated: bool
    """Whether the file says when it was last seen. If not, it is never newer than a stored one."""


@dataclass
class IncomingUser:
    """Devices and reminders are the valid ones, each under its position in the request."""

    user_id: str
    settings: dict[str, Any] = field(default_factory=dict)
    """Fields of `User`."""
    devices: dict[int, StatedDevice] = field(default_factory=dict)
    reminders: dict[int, Reminder] = field(default_factory=dict)
    send_from: datetime | None = None
    rejected: bool = False
    """The settings were refused, so `settings` holds only the opt-outs among them."""
    doubtful: bool = False
    """Something that may have been an opt-out couldn't be read."""


@dataclass
class Result:
    user: ImportOutcome
    held: bool = False
    devices: dict[int, ImportOutcome] = field(default_factory=dict)
    reminders: dict[int, ImportOutcome | RefusedError] = field(default_factory=dict)
