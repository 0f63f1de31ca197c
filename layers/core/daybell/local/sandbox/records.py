"""The entries of the Expo sandbox's log: the pushes that it accepted, and the requests that it answered."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from daybell.local.sandbox.faults import Fault

ExpoRoute = Literal["send", "receipts"]
Push = dict[str, Any]


def is_silent(push: Push) -> bool:
    """Whether the phone shows nothing for it. On Android, a channel alone makes Expo send a visible push."""
    return not any(push.get(name) for name in ("title", "subtitle", "body", "channelId", "sound"))


@dataclass(frozen=True, slots=True)
class Accepted:
    """A push that got an `ok` ticket. `delivered` is false if its receipt is an error."""

    at: datetime
    push: Push
    ticket: str
    delivered: bool
    asks_for_a_resend: bool = False
    """Its receipt says MessageRateExceeded."""

    @property
    def is_silent(self) -> bool:
        return is_silent(self.push)


@dataclass(frozen=True, slots=True)
class Answered:
    """A request that held `size` pushes or ticket ids. `status` is None if it was reset or left hanging."""

    at: datetime
    route: ExpoRoute
    size: int
    status: int | None
    fault: Fault | None
    is_probe: bool = False
    """Whether it was a sender's test of the service: one push, to the token that nobody owns."""
    pushes: tuple[Push, ...] = ()
    """What it held. Kept only for a request that met a fault, since the others' are among the accepted."""
