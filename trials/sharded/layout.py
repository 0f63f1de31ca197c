"""Puts ranges of users on chosen shards, as the balancer would once a collection is large."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from bson import MaxKey, MinKey
from pymongo import MongoClient, database

from daybell.adapters.mongo.documents import Document
from daybell.adapters.mongo.sharding import SHARD_KEYS
from daybell.local.servers import ShardedCluster

Database = database.Database[Document]
Bound = str | MinKey | MaxKey


def connect(uri: str) -> MongoClient[Document]:
    return MongoClient(uri, tz_aware=True)


def even_bounds(user_ids: Iterable[str], ranges: int) -> list[str]:
    """Returns the ids that cut these users into equal ranges."""
    ordered = sorted(user_ids)
    return [ordered[len(ordered) * number // ranges] for number in range(1, ranges)]


def ranges_between(bounds: Sequence[str]) -> list[tuple[Bound, Bound]]:
    return list(pairwise([MinKey(), *bounds, MaxKey()]))


def spread(
    db: Database, bounds: Sequence[str], shards: Sequence[str], names: Iterable[str] = SHARD_KEYS
) -> None:
    """Gives the ranges to the shards in turn. Each collection begins with another, so a user is on several."""
    for first, name in enumerate(names):
        for number, (start, end) in enumerate(ranges_between(bounds), first):
            move(db, name, start, end, shards[number % len(shards)])


def move(db: Database, name: str, start: Bound, end: Bound, shard: str) -> None:
    """The range must lie within one chunk. Returns once the shard owns it."""
    key = SHARD_KEYS[name]
    db.client.admin.command("moveRange", db[name].full_name, min={key: start}, max={key: end}, toShard=shard)


def owner_of(db: Database, name: str, start: Bound) -> str:
    """Returns the shard of the chunk that begins there."""
    config = db.client.config
    [collection] = config.collections.find({"_id": db[name].full_name})
    [chunk] = config.chunks.find({"uuid": collection["uuid"], "min": {SHARD_KEYS[name]: start}})
    return str(chunk["shard"])


def inserted(cluster: ShardedCluster, database_name: str) -> Counter[tuple[str, str]]:
    """Counts by collection and shard the documents that were inserted there, and not moved there."""
    counts: Counter[tuple[str, str]] = Counter()
    for shard, replica_set in cluster.shards.items():
        with connect(replica_set.uri) as client:
            for name in SHARD_KEYS:
                own = {"op": "i", "ns": f"{database_name}.{name}", "fromMigrate": {"$ne": True}}
                batched = {"o.applyOps": {"$elemMatch": own}}
                counts[name, shard] = client.local.oplog.rs.count_documents({"$or": [own, batched]})
    return counts
