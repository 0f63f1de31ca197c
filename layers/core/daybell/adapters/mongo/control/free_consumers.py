"""Which of a queue's consumers have just finished a large batch, and haven't been given another."""

from datetime import datetime

from daybell.adapters.mongo.documents import Collection, driver_errors
from daybell.domain.queues import MAX_PARTITIONS, Queue
from daybell.settings import CONSUMER_CONCURRENCY

_MOST_KEPT = MAX_PARTITIONS * CONSUMER_CONCURRENCY


class FreeConsumerStore:
    def __init__(self, collection: Collection) -> None:
        self._control = collection

    @driver_errors()
    def add(self, queue: Queue, process_id: str, now: datetime) -> None:
        added = {"$each": [{"process": process_id, "at": now}], "$slice": -_MOST_KEPT}
        self._control.update_one({"_id": f"free/{queue}"}, {"$push": {"consumers": added}}, upsert=True)

    @driver_errors()
    def remove(self, queue: Queue, process_id: str) -> None:
        self._control.update_one({"_id": f"free/{queue}"}, {"$pull": {"consumers": {"process": process_id}}})

    @driver_errors()
    def count(self, queue: Queue, since: datetime, until: datetime) -> int:
        """Counts those that became free between the two instants."""
        stored = {"$cond": [{"$isArray": "$consumers"}, "$consumers", []]}
        is_between = {"$and": [{"$gte": ["$$this.at", since]}, {"$lte": ["$$this.at", until]}]}
        count = {"$size": {"$filter": {"input": stored, "cond": is_between}}}
        found = self._control.find_one({"_id": f"free/{queue}"}, {"count": count})
        return int(found["count"]) if found else 0
