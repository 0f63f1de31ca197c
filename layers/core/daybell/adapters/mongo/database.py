"""Daybell's database: one client for the process, and its collections."""

from datetime import UTC, timedelta
from functools import cached_property

from pymongo import MongoClient
from pymongo.errors import PyMongoError

from daybell.adapters.mongo.control import ControlStore
from daybell.adapters.mongo.devices import DeviceStore
from daybell.adapters.mongo.documents import Collection, Document
from daybell.adapters.mongo.failure_counts import FailureCountStore
from daybell.adapters.mongo.messages import MessageStore
from daybell.adapters.mongo.schema import SCHEMA_VERSION, Schema
from daybell.adapters.mongo.users import UserStore
from daybell.domain.errors import ConfigError
from daybell.settings import Settings


class Database:
    def __init__(self, uri: str, settings: Settings) -> None:
        self._client = _connect(uri, settings.database_timeout_seconds)
        self._db = self._client[settings.database]
        self._migrated = False
        self.schema = Schema(self._db, timedelta(days=settings.retention_days))

    @cached_property
    def users(self) -> UserStore:
        return UserStore(self.collection(UserStore.NAME))

    @cached_property
    def devices(self) -> DeviceStore:
        return DeviceStore(self.collection(DeviceStore.NAME))

    @cached_property
    def failure_counts(self) -> FailureCountStore:
        return FailureCountStore(self.collection(FailureCountStore.NAME))

    @cached_property
    def messages(self) -> MessageStore:
        return MessageStore(self.collection(MessageStore.NAME))

    @cached_property
    def control(self) -> ControlStore:
        return ControlStore(self.collection(ControlStore.NAME))

    def collection(self, name: str) -> Collection:
        """Migrates first if need be: at a first deploy Atlas doesn't yet let the deploy's own attempt in."""
        if not self._migrated and self.schema.version() < SCHEMA_VERSION:
            self.schema.migrate()
        self._migrated = True
        return self._db[name]

    def close(self) -> None:
        self._client.close()


def _connect(uri: str, timeout_seconds: float) -> MongoClient[Document]:
    try:
        return MongoClient(
            uri,
            appname="daybell",
            w="majority",
            readConcernLevel="majority",
            readPreference="primary",
            retryWrites=True,
            timeoutMS=round(timeout_seconds * 1000),
            maxIdleTimeMS=60_000,  # A NAT drops a connection after 350 idle seconds, and tells neither end.
            tz_aware=True,
            tzinfo=UTC,
            datetime_conversion="DATETIME_AUTO",  # A date out of range then fails one record, not the query.
        )
    except (PyMongoError, ValueError) as error:
        raise ConfigError(f"the MongoDB connection string isn't valid ({type(error).__name__})") from None
