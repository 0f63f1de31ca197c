"""The journal that lets a batch of day logs be counted exactly once, without a transaction.

A batch is written here whole, with the next number, and then applied to the totals and the day logs. Each of those
records the last number that it took. So any run can apply the batch again, and of two rivals only one writes it.
"""

from datetime import date

from pymongo.errors import DuplicateKeyError

from daybell.adapters.mongo.documents import Collection, Document, driver_errors
from daybell.domain.record import LocalDate, Record

_DOCUMENT = {"_id": "count"}


class Batch(Record):
    number: int
    tallies: list[Document]
    """From `TallyStore.entry`."""
    totals: list[Document]
    """From `TotalStore.entries`."""


class Journal(Record):
    last_number: int = 0
    unfinished: Batch | None = None
    through: LocalDate | None = None
    """The last date of which every day log has been counted."""


class CountJournalStore:
    def __init__(self, collection: Collection) -> None:
        self._control = collection

    @driver_errors()
    def get(self) -> Journal:
        return Journal.model_validate(self._control.find_one(_DOCUMENT) or {})

    @driver_errors()
    def through(self) -> date | None:
        return Journal.model_validate(self._control.find_one(_DOCUMENT, ["through"]) or {}).through

    @driver_errors()
    def begin(self, batch: Batch) -> bool:
        """Returns False if a rival has taken the batch's number."""
        try:
            self._control.update_one(
                _DOCUMENT | {"lastNumber": {"$not": {"$gte": batch.number}}},
                {"$set": {"lastNumber": batch.number, "unfinished": vars(batch)}},
                upsert=True,
            )
        except DuplicateKeyError:
            return False
        return True

    @driver_errors()
    def finish(self, batch: Batch) -> None:
        self._control.update_one(_DOCUMENT | {"lastNumber": batch.number}, {"$unset": {"unfinished": True}})

    @driver_errors()
    def note_through(self, day: date) -> None:
        self._control.update_one(_DOCUMENT, {"$max": {"through": str(day)}}, upsert=True)
