"""NotificationTotal: the engagement report's counts, one document for each date, reminder and wording."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date

from pymongo import IndexModel, UpdateOne
from pymongo.errors import BulkWriteError

from daybell.adapters.mongo.day_logs import OVER_AT, over_at
from daybell.adapters.mongo.documents import (
    AFTER_THE_SLASH,
    Collection,
    Document,
    driver_errors,
    duplicate_positions,
)
from daybell.domain.history.engagement import Cell, Counts


class TotalStore:
    NAME = "NotificationTotal"
    INDEXES: tuple[IndexModel, ...] = ()

    def __init__(self, collection: Collection) -> None:
        self._totals = collection

    @staticmethod
    def entries(changes: Counts) -> list[Document]:
        """Returns the changes in the form that the journal stores and `add` takes."""
        cells: defaultdict[Cell, dict[str, int]] = defaultdict(dict)
        for (cell, name), change in changes.items():
            if change:
                cells[cell][name] = change
        return [{"cell": list(map(str, cell)), "changes": own} for cell, own in cells.items()]

    @driver_errors()
    def add(self, entries: Sequence[Document], batch: int) -> None:
        """A total that has this batch already isn't matched, and the insert in its place is refused."""
        writes = []
        for entry in entries:
            day, source, key, wording = entry["cell"]
            heading = {"date": day, "source": source, "key": key, "wording": wording}
            update = {
                "$set": heading | {"batch": batch, OVER_AT: over_at(date.fromisoformat(day))},
                "$inc": {f"counts.{name}": change for name, change in entry["changes"].items()},
            }
            writes.append(
                UpdateOne({"_id": "/".join(entry["cell"]), "batch": {"$lt": batch}}, update, upsert=True)
            )
        try:
            if writes:
                self._totals.bulk_write(writes, ordered=False)
        except BulkWriteError as error:
            duplicate_positions(error)

    @driver_errors()
    def sums(self, first: date, last: date, by: Sequence[str]) -> dict[tuple[str, ...], Counter[str]]:
        """`by` names the fields whose values make a row."""
        pipeline: list[Document] = [
            {"$match": {"_id": {"$gt": str(first), "$lt": f"{last}{AFTER_THE_SLASH}"}}},
            {"$project": {"row": [f"${name}" for name in by], "counts": {"$objectToArray": "$counts"}}},
            {"$unwind": "$counts"},
            {"$group": {"_id": {"row": "$row", "name": "$counts.k"}, "sum": {"$sum": "$counts.v"}}},
            {"$match": {"sum": {"$ne": 0}}},
        ]
        rows: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        for each in self._totals.aggregate(pipeline, batchSize=100_000):
            rows[tuple(each["_id"]["row"])][each["_id"]["name"]] = each["sum"]
        return rows
