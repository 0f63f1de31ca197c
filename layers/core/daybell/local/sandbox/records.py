"""The sandbox's two logs. What was accepted is kept apart from what was answered: faults make them differ."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from daybell.local.sandbox.faults import Fault

Route = Literal["send", "receipts"]
Push = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Accepted:
    """A push that got an `ok` ticket. It is `delivered` unless its receipt is an error."""

    at: datetime
    push: Push
    ticket: str
    delivered: bool


@dataclass(frozen=True, slots=True)
class Answered:
    """A request of `size` pushes or ids. `status` is None where it was reset or left hanging."""

    at: datetime
    route: Route
    size: int
    status: int | None
    fault: Fault | None
