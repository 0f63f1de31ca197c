"""NotificationBroadcast: the broadcasts that can no longer ring, for as long as their messages are kept."""

from collections.abc import Sequence

from pymongo import IndexModel, ReplaceOne

from daybell.adapters.mongo.damage import read_one, readable
from daybell.adapters.mongo.documents import Collection, driver_errors, to_document
from daybell.domain.users.broadcast import Broadcast

ENDED_AT = "endedAt"


class PastBroadcastStore:
    NAME = "NotificationBroadcast"
    INDEXES: tuple[IndexModel, ...] = ()

    def __init__(self, collection: Collection) -> None:
        self._broadcasts = collection

    @driver_errors()
    def get(self, id_: str) -> Broadcast | None:
        return read_one("broadcast", Broadcast.model_validate, self._broadcasts.find_one({"_id": id_}))

    @driver_errors()
    def page(self, after: str, limit: int) -> list[Broadcast]:
        found = self._broadcasts.find({"_id": {"$gt": after}}, sort=[("_id", 1)], limit=limit)
        return readable(Broadcast.model_validate, found)

    @driver_errors()
    def add(self, broadcasts: Sequence[Broadcast]) -> None:
        writes = [
            ReplaceOne({"_id": each.id}, to_document(each) | {ENDED_AT: each.ends_at}, upsert=True)
            for each in broadcasts
        ]
        if writes:
            self._broadcasts.bulk_write(writes, ordered=False)
