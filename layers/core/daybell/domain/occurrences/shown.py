"""What the history keeps of a push's text."""

from functools import lru_cache
from operator import not_

from pydantic import Field

from daybell.domain.record import Instant, Record

MAX_TITLE_KEPT = 100


class Shown(Record):
    """The title and the dose that an occurrence had, which later edits don't change."""

    title: str | None = None
    dose: str | None = None
    category: str | None = Field(None, exclude_if=not_)
    """The reminder's when it had this text, if that may not be the occurrence's. It decides which caregivers see it."""


class ShownLater(Shown):
    """What a push showed after its reminder had been reworded, and so may differ from the occurrence's first."""

    at: Instant


@lru_cache(maxsize=4096)  # A default's users all have the same.
def shown(title: str | None, dose: str | None) -> Shown | None:
    if title and len(title) > MAX_TITLE_KEPT:
        title = title[: MAX_TITLE_KEPT - 1] + "…"
    return Shown(title=title, dose=dose) if title or dose else None
