"""What a query or a write needs on a sharded cluster, to go only to the shards that hold its documents.

On a replica set these add nothing. `sharding.py` has the shard keys.
"""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from pymongo import MongoClient, UpdateMany, UpdateOne
from pymongo.errors import BulkWriteError

from daybell.adapters.mongo.documents import Collection, Document

MOST_OVERDUE_FIRST = {"wakeAt": 1}
"""It is the index's own order. But without a sort, mongos gives all that one shard has before the next one's."""

_BATCHES_A_PAGE = 20
_SMALLEST_BATCH = 50
_TRIES = 3


class Owned(Protocol):
    """A message or a watch."""

    @property
    def id(self) -> str: ...
    @property
    def user_id(self) -> str: ...


def is_sharded(client: MongoClient[Document]) -> bool:
    """Whether the client talks to mongos. It asks no server, so it says False until the client has reached one."""
    topology = client.topology_description
    if topology.topology_type_name == "Single":  # With `directConnection`.
        return any(server.server_type_name == "Mongos" for server in topology.known_servers)
    return topology.topology_type_name in ("Sharded", "LoadBalanced")


def owned_by(collection: Collection, *user_ids: str | None) -> Document:
    """Returns the shard key's part of a query for documents of these users. If one is None, all shards are asked."""
    if not user_ids or not is_sharded(collection.database.client):
        return {}
    if not all(isinstance(each, str) for each in user_ids):
        return {}
    first, *others = distinct = list(dict.fromkeys(user_ids))
    return {"userId": {"$in": distinct} if others else first}


def with_ids(collection: Collection, ids: Iterable[Any], user_ids: Iterable[str | None]) -> Document:
    """Matches documents by `_id`, given whose they are. Hint `_id_`, or MongoDB also tries each index by user."""
    return {"_id": {"$in": list(ids)}} | owned_by(collection, *user_ids)


def all_of(collection: Collection, records: Sequence[Owned]) -> Document:
    return with_ids(collection, (each.id for each in records), (each.user_id for each in records))


def batch_for_a_page(collection: Collection, limit: int) -> int:
    """Returns the `batch_size` for a query that asks all shards for the first so many documents.

    Each shard reads a batch ahead, and what mongos doesn't need is thrown away. By default that is a whole page.
    """
    return max(limit // _BATCHES_A_PAGE, _SMALLEST_BATCH) if is_sharded(collection.database.client) else 0


def updates_of_all(
    collection: Collection, ids: Sequence[Any], update: Document
) -> Sequence[UpdateOne | UpdateMany]:
    """Returns the writes that miss none of these documents, in a collection whose shard key is `_id`.

    mongos sends an `update_many` that concerns two shards to all of them, and doesn't check where each document is
    by then. So it can miss one that is moving between shards, or update it twice.
    """
    if is_sharded(collection.database.client):
        return [UpdateOne({"_id": id_}, update) for id_ in ids]
    return [UpdateMany({"_id": {"$in": list(ids)}}, update)]


def write_despite_moves(collection: Collection, writes: Sequence[UpdateMany]) -> None:
    """For writes that may be repeated. A shard gives up an `update_many` during which any of its chunks moves."""
    tries = _TRIES if is_sharded(collection.database.client) else 1
    for tries_left in reversed(range(tries)):
        try:
            collection.bulk_write(writes, ordered=False)
        except BulkWriteError as error:
            if error.timeout or not tries_left:
                raise
        else:
            return
