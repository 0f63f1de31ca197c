"""The collections' indexes and the schema version. Every step can be run again, by several at once."""

from contextlib import suppress
from datetime import timedelta

from pymongo import IndexModel, database
from pymongo.errors import OperationFailure

from daybell.adapters.mongo.control import ControlStore
from daybell.adapters.mongo.devices import DeviceStore
from daybell.adapters.mongo.documents import Collection, Document, driver_errors
from daybell.adapters.mongo.failure_counts import FailureCountStore
from daybell.adapters.mongo.messages import MessageStore
from daybell.adapters.mongo.users import UserStore

SCHEMA_VERSION = 1

_EXPIRY = "expiry"
_EXPIRES_AFTER = {MessageStore.NAME: "scheduledAt", FailureCountStore.NAME: "failures.sentAt"}
"""A count expires too, since a receipts run that dies can leave one behind for a user who was just erased."""


class Schema:
    def __init__(self, db: database.Database[Document], retention: timedelta) -> None:
        self._db = db
        self._retention_seconds = int(retention.total_seconds())

    @driver_errors()
    def version(self) -> int:
        """0 for a database that has never been migrated."""
        return int((self._db[ControlStore.NAME].find_one({"_id": "schema"}) or {}).get("version", 0))

    @driver_errors()
    def migrate(self) -> None:
        """The version is written last, so whoever reads it can count on the unique indexes."""
        for name in _EXPIRES_AFTER:
            self._drop_outdated_expiry(self._db[name])
        for name, indexes in self._indexes().items():
            self._db[name].create_indexes(indexes)
        self._db[ControlStore.NAME].update_one(
            {"_id": "schema"}, {"$max": {"version": SCHEMA_VERSION}}, upsert=True
        )

    @driver_errors()
    def missing_indexes(self) -> list[str]:
        return [
            f"{name}.{index.document['name']}"
            for name, indexes in self._indexes().items()
            for index in indexes
            if index.document["name"] not in self._db[name].index_information()
        ]

    def _indexes(self) -> dict[str, list[IndexModel]]:
        indexes = {
            kind.NAME: list(kind.INDEXES)
            for kind in (UserStore, DeviceStore, FailureCountStore, MessageStore)
        }
        for name, field in _EXPIRES_AFTER.items():
            indexes[name].append(IndexModel(field, name=_EXPIRY, expireAfterSeconds=self._retention_seconds))
        return indexes

    def _drop_outdated_expiry(self, collection: Collection) -> None:
        """`collMod` would change it in place, but needs more than the readWrite role."""
        expiry = collection.index_information().get(_EXPIRY)
        if expiry and expiry.get("expireAfterSeconds") != self._retention_seconds:
            with suppress(OperationFailure):  # someone else has just dropped it
                collection.drop_index(_EXPIRY)
