"""What happened when a story was played: what the user did, and what the phones showed."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from trials.phones.model.story import Dose, Line, Step, Story


@dataclass(frozen=True)
class Shown:
    at: datetime
    device: str
    is_alarm: bool
    kind: str
    """`reminder`, `follow_up`, `snooze` or `alarms_stale`."""
    lines: frozenset[Line]
    says_to_check: bool = False

    @property
    def doses(self) -> set[Dose]:
        return {line.dose for line in self.lines}

    @property
    def is_general(self) -> bool:
        """Whether it is an alarm that only says to open the app."""
        return self.is_alarm and not any(line.milligrams for line in self.lines)


@dataclass
class Press:
    """An answer, a snooze or a tap. The backend's has no device."""

    at: datetime
    device: str | None
    button: Literal["done", "snooze", "tap"]
    doses: set[Dose]


@dataclass
class Diary:
    story: Story
    steps: list[Step] = field(default_factory=list)
    """Those that could be taken, and an `open` for each time that a press ran the app."""
    presses: list[Press] = field(default_factory=list)
    shown: list[Shown] = field(default_factory=list)
    contacts: list[tuple[datetime, str]] = field(default_factory=list)
    """When each device reached the server. They only tell how long something that was done offline had to wait."""

    def told(self, device: str | None, at: datetime) -> datetime:
        """When the server can first have known of what was done on the device at that instant."""
        if device is None:
            return at
        return next((when for when, name in self.contacts if name == device and when >= at), self.story.end)
