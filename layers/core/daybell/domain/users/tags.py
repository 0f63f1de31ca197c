"""A user's tags, by which the backend says who gets a default or a broadcast."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Literal

from daybell.domain.errors import RefusedError
from daybell.domain.record import Instant, LocalDate, Record
from daybell.domain.time.zones import to_wall

MAX_TAGS = 20


class Tag(Record):
    name: str
    began: LocalDate
    set_at: Instant
    """When it got that date. A broadcast that was too late by then isn't planned."""
    imported: bool | None = None
    """An import set it. What was due before that isn't planned at all, as the other system may have sent it."""
    awaits_a_zone: bool | None = None
    """It was set to today before the user had a zone, so `began` is the date in UTC until they get one."""


def dates_of(tags: Iterable[Tag] | None) -> dict[str, date]:
    return {tag.name: tag.began for tag in tags or ()}


def patched_tags(
    tags: Iterable[Tag] | None,
    patch: Mapping[str, date | Literal[True] | None],
    zone: str | None,
    now: datetime,
    *,
    imported: bool | None = None,
) -> tuple[Tag, ...] | None:
    """True keeps a tag's date, and gives a new tag today's. None removes one."""
    by_name = {tag.name: tag for tag in tags or ()}
    for name, value in patch.items():
        if value is None:
            by_name.pop(name, None)
        elif name not in by_name or value not in (True, by_name[name].began):
            began = to_wall(now, zone or "UTC").date() if value is True else value
            awaits_a_zone = (value is True and not zone) or None
            by_name[name] = Tag(
                name=name, began=began, set_at=now, imported=imported, awaits_a_zone=awaits_a_zone
            )
    if len(by_name) > MAX_TAGS:
        raise RefusedError("too_many_tags", f"a user has at most {MAX_TAGS} tags", "/tags")
    return tuple(by_name[name] for name in sorted(by_name)) or None


def in_first_zone(tags: Iterable[Tag] | None, zone: str) -> tuple[Tag, ...] | None:
    dated = (
        each.model_copy(update={"began": to_wall(each.set_at, zone).date(), "awaits_a_zone": None})
        if each.awaits_a_zone
        else each
        for each in tags or ()
    )
    return tuple(dated) or None
