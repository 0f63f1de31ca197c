"""The numbered migrations. Each looks at the database and yields the steps that it still needs.

A run that was cut off resumes from what it finds, and an index that someone dropped is built again. To add a
migration, append it to `_MIGRATIONS`.
"""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from pymongo import DESCENDING, IndexModel, MongoClient, database
from pymongo.errors import NetworkTimeout

from daybell.adapters.mongo import format_2, format_migration, sharding
from daybell.adapters.mongo.control import CONTROL
from daybell.adapters.mongo.documents import Document, driver_errors
from daybell.adapters.mongo.schema import (
    EXPIRES_AFTER,
    EXPIRY,
    EXPIRY_STAND_IN,
    SCHEMA_VERSION,
    Schema,
    StoredIndex,
)

_PROGRESS_DOCUMENT = {"_id": "migration"}

_Database = database.Database[Document]
_Indexes = dict[str, dict[str, StoredIndex]]


class _Action(NamedTuple):
    description: str
    apply: Callable[[_Database], object]
    can_repeat: bool = False
    """Whether it is harmless even if another sweeper has already run it and the steps after it."""


class Step(NamedTuple):
    migration: int
    action: _Action

    def __str__(self) -> str:
        return f"migration {self.migration}: {self.action.description}"


class Progress(NamedTuple):
    """What the sweeper has noted of migrations that are unfinished."""

    advanced_at: datetime
    """When the migrations began or last made progress."""
    steps_left: int | None
    last_error: str | None


class Migrations:
    def __init__(
        self, db: _Database, schema: Schema, connect: Callable[[timedelta], MongoClient[Document]]
    ) -> None:
        """`connect` makes a client that stops waiting after the given time, without telling the server to stop."""
        self._db = db
        self._schema = schema
        self._connect = connect

    def are_finished(self) -> bool:
        """Whether a sweep has no step to run. It is quick, because it takes every listed index to be ready.

        A sweeper notes its progress before it starts a build, so reading that note last reveals such a build.
        Anyone else's build goes unnoticed: before using an index, ask `Schema.missing_indexes`.
        """
        return not self._steps(self._schema.stored_indexes(assume_ready=True)) and not self.progress()

    def steps_left(self) -> list[Step]:
        return self._steps(self._schema.stored_indexes())

    def steps_left_after_first(self, steps: list[Step]) -> list[Step]:
        """Asks the database again, because at a deploy another sweeper may have run some steps meanwhile.

        That isn't needed before a step that can be repeated.
        """
        rest = steps[1:]
        return rest if rest and rest[0].action.can_repeat else self.steps_left()

    @driver_errors()
    def run(self, step: Step, time_limit: timedelta) -> bool:
        """Returns False if the step outlasted its time limit.

        An index build then goes on in MongoDB, and running the step again waits for that same build.
        """
        with self._connect(time_limit) as client:
            try:
                step.action.apply(client[self._db.name])
            except NetworkTimeout:
                return False
        return True

    @driver_errors()
    def progress(self) -> Progress | None:
        found = self._db[CONTROL].find_one(_PROGRESS_DOCUMENT)
        return Progress(found["startedAt"], found.get("stepsLeft"), found.get("lastError")) if found else None

    @driver_errors()
    def note_unfinished(self, progress: Progress) -> None:
        fields = dict(zip(("startedAt", "stepsLeft", "lastError"), progress, strict=True))
        self._db[CONTROL].update_one(_PROGRESS_DOCUMENT, {"$set": fields}, upsert=True)

    @driver_errors()
    def note_finished(self) -> None:
        self._db[CONTROL].delete_one(_PROGRESS_DOCUMENT)

    def _steps(self, stored: _Indexes) -> list[Step]:
        return [
            Step(number, action)
            for number, migration in _MIGRATIONS.items()
            for action in migration(self._schema, stored)
        ]


def _build_the_indexes(schema: Schema, stored: _Indexes) -> Iterator[_Action]:
    """Builds all but the expiry indexes. The version is recorded after them, so it vouches for the unique indexes.

    A retired index serves its queries until the one that replaces it is ready.
    """
    for collection, wanted in schema.wanted_indexes().items():
        for name, index in wanted.items():
            if name != EXPIRY and not _is_ready(stored[collection].get(name)):
                yield _build(collection, index)
    if schema.version() < SCHEMA_VERSION:
        yield _Action(f"record format {SCHEMA_VERSION}", format_migration.begin)
    for collection, name in format_2.RETIRED_INDEXES:
        if name in stored[collection]:
            yield _drop(collection, name)


def _apply_the_retention_period(schema: Schema, stored: _Indexes) -> Iterator[_Action]:
    """Rebuilds each expiry index that has another period. (`collMod` would need more than the readWrite role.)

    A stand-in is built first, so there is always an index that expires documents and that `daybell status` can
    use. It is descending, because MongoDB refuses two indexes with the same key.
    """
    for collection, field in EXPIRES_AFTER.items():
        seconds = schema.retention_seconds(collection)
        expiry, stand_in = stored[collection].get(EXPIRY), stored[collection].get(EXPIRY_STAND_IN)
        if stand_in and stand_in.expires_after_seconds != seconds:  # The period has been changed again.
            yield _drop(collection, EXPIRY_STAND_IN)
            stand_in = None
        is_outdated = expiry is not None and expiry.expires_after_seconds != seconds
        if is_outdated:
            if not _is_ready(stand_in):
                yield _build(
                    collection,
                    IndexModel([(field, DESCENDING)], name=EXPIRY_STAND_IN, expireAfterSeconds=seconds),
                )
            yield _drop(collection, EXPIRY)
        if is_outdated or not _is_ready(expiry):
            yield _build(collection, schema.wanted_indexes()[collection][EXPIRY])
        if is_outdated or stand_in:
            yield _drop(collection, EXPIRY_STAND_IN)


def _upgrade_the_documents(schema: Schema, _: _Indexes) -> Iterator[_Action]:
    for name, checked, total in format_migration.unfinished(schema.database):
        description = f"upgrade {name} to format {SCHEMA_VERSION} ({checked:,} of about {total:,} done)"
        yield _Action(description, partial(format_migration.upgrade_portion, name=name))


def _shard_the_collections(schema: Schema, _: _Indexes) -> Iterator[_Action]:
    """It follows the indexes, which the shard keys need. Without the right to shard, the doctor says so."""
    for name in sharding.permitted(schema.database, sharding.unsharded(schema.database)):
        description = f"shard {name} by {sharding.SHARD_KEYS[name]}"
        yield _Action(description, partial(sharding.shard, name=name), can_repeat=True)


_MIGRATIONS = {
    1: _build_the_indexes,
    2: _apply_the_retention_period,
    3: _upgrade_the_documents,
    4: _shard_the_collections,
}


def _is_ready(index: StoredIndex | None) -> bool:
    return index is not None and index.is_ready


def _build(collection: str, index: IndexModel) -> _Action:
    name = index.document["name"]
    return _Action(
        f"build {collection}.{name}",
        lambda db: db[collection].create_indexes([index]),
        can_repeat=name != EXPIRY_STAND_IN,
    )


def _drop(collection: str, index: str) -> _Action:
    return _Action(f"drop {collection}.{index}", lambda db: db[collection].drop_index(index))
