"""A broadcast is a notification that is stored once, for every user or for those with a tag."""

from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from daybell.domain.errors import RefusedError
from daybell.domain.record import Instant, Record
from daybell.domain.time.parsing import parse_wall
from daybell.domain.time.schedule import DAY, Slot
from daybell.domain.time.zones import FIRST_ZONE, LAST_ZONE, to_instant, to_wall
from daybell.domain.users.content import Content
from daybell.domain.users.tags import Tag

ProgrammeDay = Annotated[int, Field(ge=1, le=3660)]
_Wall = Annotated[str, AfterValidator(parse_wall)]

_NEVER = datetime(9000, 1, 1, tzinfo=UTC)


class Timing(Record):
    """Who gets a broadcast, and when."""

    tag: str | None = None
    at: Instant | None = None
    local_at: _Wall | None = None
    day: ProgrammeDay | None = None
    time: Slot | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = [name for name in ("at", "localAt", "day") if self.model_dump()[name]]
        if len(given) != 1:
            detail = "give exactly one of at, localAt and day"
            raise RefusedError("invalid_timing" if given else "missing", detail, f"/{(given or ['at'])[-1]}")
        if self.day and not (self.time and self.tag):
            raise RefusedError("missing", "day goes with time and tag", "/tag" if self.time else "/time")
        if self.time and not self.day:
            raise RefusedError("invalid_timing", "time goes with day; localAt has its own", "/time")
        return self

    @property
    def first_at(self) -> datetime | None:
        """When it is due in the zone that is furthest ahead. None for a programme's, as each user has their date."""
        return None if self.day else self._instant(FIRST_ZONE, {})

    @property
    def last_at(self) -> datetime:
        return self._instant(LAST_ZONE, {}) or _NEVER

    def due_for(self, zone: str | None, tags: Mapping[str, date]) -> datetime | None:
        """Returns None for a user who lacks its tag by then, or who lacks a zone that it needs."""
        began = tags.get(self.tag or "")
        if (self.tag and not began) or not (due := self._instant(zone, tags)):
            return None
        return None if began and to_wall(due, zone or "UTC").date() < began else due

    def wall_time_for(self, tags: Mapping[str, date]) -> str | None:
        """Returns the local date and time at which it is due. None for `at`, and for a programme without its tag."""
        began = tags.get(self.tag or "")
        return f"{began + (self.day - 1) * DAY}T{self.time}" if began and self.day else self.local_at

    def _instant(self, zone: str | None, tags: Mapping[str, date]) -> datetime | None:
        wall = self.wall_time_for(tags)
        return to_instant(datetime.fromisoformat(wall), zone) if wall and zone else self.at


class Broadcast(Record):
    id: str
    content: Content
    timing: Timing
    nonce: int
    """Of its messages. It stays when the broadcast is changed, so that no device gets both versions."""
    created_at: Instant
    timed: Instant
    """The version of all that is shared in which it got its timing, or was put again after being cancelled."""
    begins_at: Instant
    """When the first user may get it. Once that has passed, it stays."""
    earliest_day: ProgrammeDay | None = None
    """For a programme's: the earliest `day` that it has had."""
    cancelled_at: Instant | None = None
    imported_at: Instant | None = None
    """What was due before this isn't planned, as the deployment that exported it may have sent it."""

    @property
    def ends_at(self) -> datetime:
        """After this, only quiet hours can still be holding a push of it."""
        return min(self.timing.last_at + self.content.late_limit, self.cancelled_at or _NEVER)

    @property
    def was_called_off(self) -> bool:
        """Whether it was cancelled before anyone could get it. Its id can then be used again."""
        return bool(self.cancelled_at and self.cancelled_at < self.begins_at)

    def was_due_before_import(self, due: datetime, tag: Tag | None) -> bool:
        """If so, the system that it or the user's tag came from may have sent it."""
        return due < (self.imported_at or due) or bool(tag and tag.imported and due < tag.set_at)

    def is_to_come(self, now: datetime) -> bool:
        return not self.cancelled_at and self.timing.last_at > now


class FixedBroadcast(Record):
    """The instant of a broadcast for one user, where their zone no longer gives it."""

    nonce: int
    local_at: _Wall
    """When it was due by the clock. If the broadcast or its tag gets another time, this entry no longer holds."""
    due_at: Instant
