"""All the defaults and broadcasts, which every user shares.

They have one version, which is the instant of the last change that affects a plan. A user records the version that
their last plan read, so a change is one write however many users it reaches.
"""

from bisect import bisect_right
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import cached_property
from typing import Self

from daybell.domain.users.broadcast import Broadcast
from daybell.domain.users.default import Default

NO_VERSION = datetime(1970, 1, 1, tzinfo=UTC)

_VERSIONS_KEPT = 500
_STORED_PRECISION = timedelta(milliseconds=1)


class SharedKind(StrEnum):
    """What is stored once for all users. Templates have a store of their own, as no plan depends on them."""

    TEMPLATE = "template"
    DEFAULT = "default"
    BROADCAST = "broadcast"


@dataclass(frozen=True, eq=False)
class Shared:
    """A process keeps one for each revision, so it compares by identity and is a cheap key for a cache."""

    revision: str | None = None
    """A random value that every write replaces, a change of text too."""
    versions: tuple[datetime, ...] = ()
    """The latest ones, oldest first."""
    defaults: tuple[Default, ...] = ()
    """Oldest first. Those that have ended stay for a few days, as making one again counts as an edit."""
    broadcasts: tuple[Broadcast, ...] = ()
    """Those that can still ring."""

    @property
    def version(self) -> datetime:
        return self.versions[-1] if self.versions else NO_VERSION

    @cached_property
    def defaults_by_label(self) -> dict[str, tuple[Default, ...]]:
        labels = sorted({each.label for each in self.defaults})
        return {label: tuple(each for each in self.defaults if each.label == label) for label in labels}

    @cached_property
    def present_defaults(self) -> dict[str, Default]:
        return {label: own[-1] for label, own in self.defaults_by_label.items() if not own[-1].ended}

    @cached_property
    def broadcasts_by_id(self) -> dict[str, Broadcast]:
        return {each.id: each for each in self.broadcasts}

    def first_change_after(self, version: datetime) -> datetime | None:
        """Returns when the changes began that someone who read this version hasn't seen. It may err early."""
        if version >= self.version:
            return None
        position = bisect_right(self.versions, version)
        return version if position == 0 and len(self.versions) == _VERSIONS_KEPT else self.versions[position]

    def in_next_version(self, now: datetime) -> Self:
        version = max(now, self.version + _STORED_PRECISION)
        return replace(self, versions=(*self.versions, version)[-_VERSIONS_KEPT:])


NOTHING_SHARED = Shared()
