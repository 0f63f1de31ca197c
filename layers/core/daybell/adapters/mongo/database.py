"""Daybell's database: one client for the process, and its collections."""

from datetime import UTC, datetime, timedelta
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from pymongo import MongoClient, WriteConcern
from pymongo.errors import PyMongoError
from pymongo.read_concern import ReadConcern

from daybell.adapters.mongo.armed import ArmedStore
from daybell.adapters.mongo.control import CONTROL
from daybell.adapters.mongo.control.archive_progress import ArchiveProgressStore
from daybell.adapters.mongo.control.backlogs import BacklogStore
from daybell.adapters.mongo.control.breakers import BreakerStore
from daybell.adapters.mongo.control.deliveries import DeliveryStore
from daybell.adapters.mongo.control.free_consumers import FreeConsumerStore
from daybell.adapters.mongo.control.last_times import LastTimeStore
from daybell.adapters.mongo.control.operator_pauses import OperatorPauseStore
from daybell.adapters.mongo.control.paces import PaceStore
from daybell.adapters.mongo.control.ticks import TickStore
from daybell.adapters.mongo.damage import Damage
from daybell.adapters.mongo.day_logs import DayLogStore
from daybell.adapters.mongo.devices import DeviceStore
from daybell.adapters.mongo.documents import Collection, Document, driver_errors
from daybell.adapters.mongo.erased_ids import ErasedIdStore
from daybell.adapters.mongo.erasures import ErasureStore
from daybell.adapters.mongo.failure_counts import FailureCountStore
from daybell.adapters.mongo.messages import MessageStore
from daybell.adapters.mongo.notification_requests import NotificationRequestStore
from daybell.adapters.mongo.outbox import Outbox
from daybell.adapters.mongo.past_broadcasts import PastBroadcastStore
from daybell.adapters.mongo.routing import is_sharded
from daybell.adapters.mongo.schema import SCHEMA_VERSION, VERSION_DOCUMENT, Schema
from daybell.adapters.mongo.shared import SharedStore
from daybell.adapters.mongo.templates import TemplateStore
from daybell.adapters.mongo.totals import TotalStore
from daybell.adapters.mongo.users import UserStore
from daybell.adapters.mongo.watches import WatchStore
from daybell.domain.errors import ConfigError, WrongFormatError
from daybell.settings import Settings

if TYPE_CHECKING:  # No consumer uses these, so its cold start doesn't load them.
    from daybell.adapters.mongo.control.count_journal import CountJournalStore
    from daybell.adapters.mongo.migrations import Migrations
    from daybell.adapters.mongo.reach import ReachStore
    from daybell.adapters.mongo.request_counts import RequestCountStore
    from daybell.adapters.mongo.tallies import TallyStore
    from daybell.adapters.mongo.template_uses import TemplateUses


class Database:
    def __init__(self, uri: str, settings: Settings) -> None:
        timeout_ms = round(settings.database_timeout_seconds * 1000)
        self._client = _connect(uri, timeoutMS=timeout_ms)
        self._db = self._client[settings.database]
        self._has_schema = False
        self._logs_outlive_messages_by = settings.answer_retention - settings.retention
        self.damage = Damage()
        self.schema = Schema(self._db, settings.retention, settings.answer_retention)
        self._connect_for_migrations = partial(_connect_for_migrations, uri, timeout_ms)

    @cached_property
    def migrations(self) -> "Migrations":
        from daybell.adapters.mongo.migrations import Migrations

        return Migrations(self._db, self.schema, self._connect_for_migrations)

    @cached_property
    def users(self) -> UserStore:
        return UserStore(
            self.collection(UserStore.NAME),
            self.collection(DeviceStore.NAME),
            self.shared,
            self.damage,
            self.erasures.unfinished,
        )

    @cached_property
    def request_counts(self) -> "RequestCountStore":
        from daybell.adapters.mongo.request_counts import RequestCountStore

        return RequestCountStore(
            self.collection(UserStore.NAME), self.collection(DeviceStore.NAME), self.shared
        )

    @cached_property
    def shared(self) -> SharedStore:
        return SharedStore(self.collection(CONTROL), self.damage)

    @cached_property
    def past_broadcasts(self) -> PastBroadcastStore:
        return PastBroadcastStore(self.collection(PastBroadcastStore.NAME))

    @cached_property
    def devices(self) -> DeviceStore:
        return DeviceStore(self.collection(DeviceStore.NAME), self.damage)

    @cached_property
    def armed(self) -> ArmedStore:
        return ArmedStore(self.collection(DeviceStore.NAME), self.damage)

    @cached_property
    def failure_counts(self) -> FailureCountStore:
        return FailureCountStore(self.collection(FailureCountStore.NAME))

    @cached_property
    def messages(self) -> MessageStore:
        return MessageStore(self.collection(MessageStore.NAME), self.damage)

    @cached_property
    def watches(self) -> WatchStore:
        return WatchStore(self.collection(WatchStore.NAME), self.damage)

    @cached_property
    def day_logs(self) -> DayLogStore:
        return DayLogStore(self.collection(DayLogStore.NAME), self._logs_outlive_messages_by)

    @cached_property
    def tallies(self) -> "TallyStore":
        from daybell.adapters.mongo.tallies import TallyStore

        return TallyStore(self.collection(DayLogStore.NAME))

    @cached_property
    def totals(self) -> TotalStore:
        return TotalStore(self.collection(TotalStore.NAME))

    @cached_property
    def count_journal(self) -> "CountJournalStore":
        from daybell.adapters.mongo.control.count_journal import CountJournalStore

        return CountJournalStore(self.collection(CONTROL))

    @cached_property
    def reach(self) -> "ReachStore":
        from daybell.adapters.mongo.reach import ReachStore

        return ReachStore(self.collection)

    @cached_property
    def notifications(self) -> NotificationRequestStore:
        return NotificationRequestStore(self.collection(NotificationRequestStore.NAME))

    @cached_property
    def templates(self) -> TemplateStore:
        return TemplateStore(self.collection(TemplateStore.NAME), self.damage)

    @cached_property
    def template_uses(self) -> "TemplateUses":
        from daybell.adapters.mongo.template_uses import TemplateUses

        return TemplateUses(self.collection)

    @cached_property
    def erasures(self) -> ErasureStore:
        return ErasureStore(self.collection)

    @cached_property
    def erased_ids(self) -> ErasedIdStore:
        return ErasedIdStore(self.collection(CONTROL))

    @cached_property
    def outbox(self) -> Outbox:
        return Outbox(self.collection)

    @cached_property
    def operator_pauses(self) -> OperatorPauseStore:
        return OperatorPauseStore(self.collection(CONTROL))

    @cached_property
    def last_times(self) -> LastTimeStore:
        return LastTimeStore(self.collection(CONTROL))

    @cached_property
    def deliveries(self) -> DeliveryStore:
        return DeliveryStore(self.collection(CONTROL))

    @cached_property
    def archive_progress(self) -> ArchiveProgressStore:
        return ArchiveProgressStore(self.collection(CONTROL))

    @cached_property
    def breakers(self) -> BreakerStore:
        return BreakerStore(self._quick_control())

    @cached_property
    def backlogs(self) -> BacklogStore:
        return BacklogStore(self._quick_control())

    @cached_property
    def free_consumers(self) -> FreeConsumerStore:
        return FreeConsumerStore(self._quick_control())

    @cached_property
    def ticks(self) -> TickStore:
        return TickStore(self._quick_control())

    @cached_property
    def paces(self) -> PaceStore:
        return PaceStore(self._quick_control())

    @property
    def is_sharded(self) -> bool:
        return is_sharded(self._client)

    def has_schema(self) -> bool:
        """Whether the database is set up. Once it is, this stops asking. Raises for one of a later format."""
        if not self._has_schema:
            if (version := self.schema.version()) > SCHEMA_VERSION:
                raise WrongFormatError(
                    f"the database has format {version}, and this release reads up to format {SCHEMA_VERSION}; "
                    "deploy the later release again, or restore a backup from before it"
                )
            self._has_schema = version > 0
        return self._has_schema

    def collection(self, name: str) -> Collection:
        """Refuses until the database has its schema. Without the unique index, a token could get two owners."""
        if not self.has_schema():
            raise WrongFormatError("the database isn't set up yet; the sweeper does that within two minutes")
        return self._db[name]

    @driver_errors()
    def ping(self) -> None:
        """Raises unless the database has its schema and answers a query."""
        self.collection(CONTROL).find_one(VERSION_DOCUMENT)

    @driver_errors()
    def server_time(self) -> datetime:
        time: datetime = self._db.command("hello", codec_options=self._db.codec_options)["localTime"]
        return time

    def close(self) -> None:
        self._client.close()

    def _quick_control(self) -> Collection:
        """Doesn't wait for a majority, so a failover can forget its last second of writes.

        Waiting would make consumers that compete for a permit retry over and over, and each moment before the
        others see a circuit breaker open can cost pushes.
        """
        return self.collection(CONTROL).with_options(
            write_concern=WriteConcern(w=1), read_concern=ReadConcern("local")
        )


def _connect_for_migrations(
    uri: str, connect_timeout_ms: int, time_limit: timedelta
) -> MongoClient[Document]:
    """`timeoutMS` would make the server abort an index build. A socket timeout only ends our wait for it."""
    return _connect(
        uri,
        timeoutMS=None,
        socketTimeoutMS=time_limit // timedelta(milliseconds=1),
        serverSelectionTimeoutMS=connect_timeout_ms,
        connectTimeoutMS=connect_timeout_ms,
    )


def _connect(uri: str, **timeouts: Any) -> MongoClient[Document]:
    try:
        return MongoClient(
            uri,
            appname="daybell",
            w="majority",
            readConcernLevel="majority",
            readPreference="primary",
            retryWrites=True,
            maxIdleTimeMS=60_000,  # A NAT drops a connection after 350 idle seconds, and tells neither end.
            tz_aware=True,
            tzinfo=UTC,
            datetime_conversion="DATETIME_AUTO",  # A date out of range then fails one record, not the query.
            **timeouts,
        )
    except (PyMongoError, ValueError) as error:
        raise ConfigError(f"the MongoDB connection string isn't valid ({type(error).__name__})") from None
