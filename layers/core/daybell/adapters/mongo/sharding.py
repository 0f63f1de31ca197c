"""The shard keys, and whether a sharded cluster has them yet. `routing.py` puts them into queries."""

from collections.abc import Sequence

from pymongo import database
from pymongo.errors import OperationFailure

from daybell.adapters.mongo.day_logs import DayLogStore
from daybell.adapters.mongo.documents import Document, driver_errors
from daybell.adapters.mongo.messages import MessageStore
from daybell.adapters.mongo.notification_requests import NotificationRequestStore
from daybell.adapters.mongo.routing import is_sharded
from daybell.adapters.mongo.users import UserStore
from daybell.adapters.mongo.watches import WatchStore

SHARD_KEYS = {
    UserStore.NAME: "_id",
    NotificationRequestStore.NAME: "userId",
    WatchStore.NAME: "userId",
    DayLogStore.NAME: "_id",
    MessageStore.NAME: "userId",
}
"""Each is the user's id or begins with it, and already leads an index. None is hashed, so neighbours share a shard.

Only a shard refuses a duplicate `_id`. That is enough, because each `_id` follows from its user.
The tokens can't be sharded, as they have two unique indexes. The other collections are small.
"""

_NO_SUCH_COLLECTION = 26

_Database = database.Database[Document]


@driver_errors()
def unsharded(db: _Database) -> list[str]:
    """Returns the collections that should be sharded and aren't. A replica set has none."""
    return [name for name in SHARD_KEYS if not _has_a_key(db, name)] if is_sharded(db.client) else []


@driver_errors()
def permitted(db: _Database, names: Sequence[str]) -> list[str]:
    """Returns those of these collections that the database user may shard."""
    if not names:
        return []
    login = db.client.admin.command("connectionStatus", showPrivileges=True)["authInfo"]
    if not login["authenticatedUsers"]:
        return list(names)
    resources = [
        each["resource"]
        for each in login["authenticatedUserPrivileges"]
        if {"enableSharding", "anyAction"} & set(each["actions"])
    ]
    return [name for name in names if any(_includes(each, db.name, name) for each in resources)]


def shard(db: _Database, name: str) -> None:
    """It moves no document, and may be repeated. MongoDB's balancer then spreads the collection."""
    db.client.admin.command("shardCollection", db[name].full_name, key={SHARD_KEYS[name]: 1})


def _has_a_key(db: _Database, name: str) -> bool:
    """Only `collStats` tells a user who has just the readWrite role, and it doesn't say which key."""
    try:
        return bool(db.command("collStats", name).get("sharded"))
    except OperationFailure as error:
        if error.code != _NO_SUCH_COLLECTION:
            raise
        return False


def _includes(resource: Document, db: str, collection: str) -> bool:
    """In a privilege's resource, an empty name stands for all."""
    is_named = resource.get("db") in ("", db) and resource.get("collection") in ("", collection)
    return is_named or bool(resource.get("anyResource"))
