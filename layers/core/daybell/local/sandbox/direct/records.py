"""The entries of a direct sandbox's log: the pushes that it accepted, and every request that it read."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from daybell.local.sandbox.direct.faults import DirectFault


@dataclass(frozen=True, slots=True)
class DirectPush(ABC):
    at: datetime
    token: str
    headers: Mapping[str, str]
    payload: dict[str, Any]
    """The request's body. It is empty if that wasn't a JSON object."""

    @property
    @abstractmethod
    def data(self) -> dict[str, Any]:
        """The data object that expo-notifications hands to the app."""

    @property
    @abstractmethod
    def content(self) -> dict[str, Any]:
        """What expo-notifications finds in it, under Expo's names: `title`, `body`, `data` and `collapseId`."""

    @property
    @abstractmethod
    def is_silent(self) -> bool:
        """Whether the phone shows and plays nothing for it."""

    @property
    @abstractmethod
    def expires_at(self) -> datetime:
        """Until when it is held for a phone that is offline. Without a stated time, it isn't held."""


@dataclass(slots=True)
class DirectAnswered:
    """A request. One that exceeded the limit on streams has neither a status nor a fault."""

    at: datetime
    token: str
    status: int | None
    """None until the answer is written, and so for good if the stream is reset, cut or left hanging."""
    fault: DirectFault | None
    """The streams above a GOAWAY's last one all have `GOAWAY`."""
    is_probe: bool
    data: dict[str, Any] | None
    """The push's data object. It is kept only if the request met a fault or has no answer."""
    is_silent: bool = False
