"""Merges incoming tags with a user's. Having a tag is one value, and its date is another."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Literal, NamedTuple

from daybell.domain.time.zones import to_wall
from daybell.domain.users.import_history import ImportHistory
from daybell.domain.users.tags import Tag, dates_of, patched_tags
from daybell.domain.users.user import User


class MergedTags(NamedTuple):
    tags: tuple[Tag, ...] | None
    changed: list[str]
    kept: list[str]
    """Those in which the file differs and Daybell keeps its own."""


def merge_tags(
    history: ImportHistory, user: User, given: Mapping[str, date | Literal[True] | None], now: datetime
) -> MergedTags:
    """Those that the file leaves out stay, and None removes one. True gives a new tag the date of this import."""
    current, today = dates_of(user.tags), to_wall(now, user.timezone or "UTC").date()
    taken, kept = {}, []
    for name, value in given.items():
        key, old = f"tags/{name}", current.get(name)
        new = (old or today) if value is True else value
        is_taken = history.offer(key, old and True, new and True)
        if old and new:
            is_taken = value is not True and history.offer(f"{key}/date", old, new)
        elif is_taken:
            history.record(f"{key}/date", new)
        if new != old and is_taken:
            taken[name] = new
        elif new != old:
            kept.append(name)
    return MergedTags(patched_tags(user.tags, taken, user.timezone, now, imported=True), list(taken), kept)
