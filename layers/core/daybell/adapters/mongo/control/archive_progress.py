"""How far outcomes have been copied to the day logs."""

from datetime import date
from typing import NamedTuple

from daybell.adapters.mongo.documents import Collection, driver_errors

NOTHING_ARCHIVED = date(1970, 1, 1)
_DOCUMENT = {"_id": "archive"}


class ArchiveProgress(NamedTuple):
    places: dict[str, str]
    """By source: where its last page ended."""
    before: date
    """The day logs have all outcomes of the dates before this one."""


class ArchiveProgressStore:
    def __init__(self, collection: Collection) -> None:
        self._control = collection

    @driver_errors()
    def get(self) -> ArchiveProgress:
        stored = self._control.find_one(_DOCUMENT) or {}
        before = date.fromisoformat(stored["before"]) if "before" in stored else NOTHING_ARCHIVED
        return ArchiveProgress(stored.get("places", {}), before)

    @driver_errors()
    def note(self, source: str, place: str) -> None:
        self._control.update_one(_DOCUMENT, {"$max": {f"places.{source}": place}}, upsert=True)

    @driver_errors()
    def note_complete(self, before: date) -> None:
        self._control.update_one(_DOCUMENT, {"$max": {"before": str(before)}}, upsert=True)
