"""What the database's schema should be and what it is: the indexes, and the version. `migrations.py` changes it."""

from datetime import timedelta
from typing import NamedTuple

from pymongo import IndexModel, database
from pymongo.errors import OperationFailure

from daybell.adapters.mongo.control import CONTROL
from daybell.adapters.mongo.day_logs import OVER_AT, DayLogStore
from daybell.adapters.mongo.devices import DeviceStore
from daybell.adapters.mongo.documents import Collection, Document, driver_errors
from daybell.adapters.mongo.failure_counts import FailureCountStore
from daybell.adapters.mongo.messages import MessageStore
from daybell.adapters.mongo.notification_requests import NotificationRequestStore
from daybell.adapters.mongo.outbox import Outbox
from daybell.adapters.mongo.past_broadcasts import ENDED_AT, PastBroadcastStore
from daybell.adapters.mongo.totals import TotalStore
from daybell.adapters.mongo.users import UserStore
from daybell.adapters.mongo.watches import WatchStore

SCHEMA_VERSION = 2
"""The format that this release writes. It reads the earlier ones, and refuses a later one."""

VERSION_DOCUMENT = {"_id": "schema"}

EXPIRY = "expiry"
EXPIRY_STAND_IN = "expiry_stand_in"
"""Does the work of an expiry index while that is rebuilt for a new retention period."""

EXPIRES_AFTER = {
    MessageStore.NAME: "scheduledAt",
    FailureCountStore.NAME: "failures.sentAt",
    WatchStore.NAME: "scheduledAt",
    NotificationRequestStore.NAME: "planAt",
    DayLogStore.NAME: OVER_AT,
    TotalStore.NAME: OVER_AT,
    PastBroadcastStore.NAME: ENDED_AT,
}
"""By collection, the field from which the retention period counts.

Failure counts expire too, because a receipts run that dies can leave one behind for a user who was just erased.
"""

_STORES = (
    WatchStore,
    NotificationRequestStore,
    TotalStore,
    DayLogStore,
    PastBroadcastStore,
    Outbox,
    UserStore,
    DeviceStore,
    FailureCountStore,
    MessageStore,
)
"""Indexes are built in this order. The largest collection is last, so that it holds up no other."""

_NO_SUCH_INDEX = 2


class StoredIndex(NamedTuple):
    is_ready: bool
    """False while MongoDB is still building it."""
    expires_after_seconds: int | None


class Schema:
    def __init__(
        self, db: database.Database[Document], retention: timedelta, answer_retention: timedelta
    ) -> None:
        self.database = db
        self._retention, self._answer_retention = retention, answer_retention

    def retention_seconds(self, collection: str) -> int:
        period = self._answer_retention if EXPIRES_AFTER[collection] == OVER_AT else self._retention
        return int(period.total_seconds())

    @driver_errors()
    def version(self) -> int:
        """Returns 0 for a database that has never been migrated."""
        return int((self.database[CONTROL].find_one(VERSION_DOCUMENT) or {}).get("version", 0))

    def wanted_indexes(self) -> dict[str, dict[str, IndexModel]]:
        """Returns the indexes by collection and name."""
        wanted = {store.NAME: {index.document["name"]: index for index in store.INDEXES} for store in _STORES}
        for name, field in EXPIRES_AFTER.items():
            wanted[name][EXPIRY] = IndexModel(
                field, name=EXPIRY, expireAfterSeconds=self.retention_seconds(name)
            )
        return wanted

    @driver_errors()
    def stored_indexes(self, *, assume_ready: bool = False) -> dict[str, dict[str, StoredIndex]]:
        """Returns the indexes by collection and name. `assume_ready` saves a query for each index."""
        return {name: _indexes_of(self.database[name], assume_ready) for name in self.wanted_indexes()}

    def missing_indexes(self) -> list[str]:
        """Returns those that queries can't use yet. An expiry index that has a stand-in isn't missing."""
        usable = {
            (collection, EXPIRY if name == EXPIRY_STAND_IN else name)
            for collection, indexes in self.stored_indexes().items()
            for name, index in indexes.items()
            if index.is_ready
        }
        return [
            f"{collection}.{name}"
            for collection, names in self.wanted_indexes().items()
            for name in names
            if (collection, name) not in usable
        ]


def _indexes_of(collection: Collection, assume_ready: bool) -> dict[str, StoredIndex]:
    return {
        name: StoredIndex(assume_ready or _can_be_used(collection, name), options.get("expireAfterSeconds"))
        for name, options in collection.index_information().items()
        if name != "_id_"
    }


def _can_be_used(collection: Collection, index: str) -> bool:
    """MongoDB lists an index as soon as its build begins, but refuses a query that names it until that has ended."""
    try:
        collection.find_one({}, {"_id": 1}, hint=index)
    except OperationFailure as error:
        if error.code != _NO_SUCH_INDEX:
            raise
        return False
    return True
