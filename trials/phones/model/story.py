"""What a story is made of."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

SECOND, MINUTE, HOUR, DAY = (timedelta(**{unit: 1}) for unit in ("seconds", "minutes", "hours", "days"))
START = datetime(2027, 3, 11, tzinfo=UTC)
"""Of every story. New York's clocks go forward three days later."""
SNOOZE = 10 * MINUTE

User = Literal["first", "second"]
Kind = Literal[
    # The backend does these.
    "prescribe",
    "discontinue",
    "answer elsewhere",
    "log out elsewhere",
    "erase elsewhere",
    # These happen to a phone.
    "offline",
    "online",
    "switch off",
    "switch on",
    "force-stop",
    "revoke",
    "grant",
    "drop silent pushes",
    "pass silent pushes",
    # The user does these, on a phone that is on.
    "open",
    "land",
    "done",
    "snooze",
    "tap",
    "take early",
    "log out",
    "erase",
    "change user",
]


class Dose(NamedTuple):
    """It stays the same dose when an edit or a flight moves it."""

    user: User
    label: str
    day: date
    is_evening: bool

    def __str__(self) -> str:
        return (
            f"{self.label} of {self.day:%a} {'evening' if self.is_evening else 'morning'} ({self.user} user)"
        )


class Line(NamedTuple):
    """What a notification says of one dose."""

    dose: Dose
    slot: time
    milligrams: int | None

    @classmethod
    def of(cls, user: User, label: str, day: date, slot: time, milligrams: int | None) -> "Line":
        return cls(Dose(user, label, day, slot >= time(12)), slot, milligrams)


@dataclass(frozen=True)
class Drug:
    label: str
    times: tuple[time, ...]
    """One in the morning, and perhaps one in the evening."""
    milligrams: int
    group: str | None = None
    follow_up_minutes: int | None = None


@dataclass(frozen=True)
class Device:
    name: str
    os: Literal["android", "ios"]
    through_expo: bool = False


@dataclass(frozen=True)
class Step:
    at: datetime
    kind: Kind
    device: str | None = None
    user: User = "first"
    drug: Drug | None = None
    zone: ZoneInfo | None = None


@dataclass(frozen=True)
class Story:
    name: str
    zone: ZoneInfo
    devices: tuple[Device, ...]
    steps: tuple[Step, ...]
    end: datetime
