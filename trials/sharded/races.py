"""Moves a document to another shard in the middle of a group's update or an erasure, which mongos has sent to both.

If the shard that it leaves is slow, neither writes it. If the other one is slow, both do.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from daybell.adapters.mongo.day_logs import DayLogStore
from daybell.adapters.mongo.documents import Collection, delete_all
from daybell.adapters.mongo.guarded_updates import GuardedUpdate, update_each
from daybell.adapters.mongo.messages import MessageStore
from daybell.adapters.mongo.sharding import shard
from daybell.local.servers import ShardedCluster
from trials.lab import LabError, wait_until
from trials.sharded.layout import connect, move, spread
from trials.verdict.checks import Finding

_STAYS, _MOVES, _THERE, _LOSES = _IDS = "abcd"
"""Each is its document's id and user. The first two begin on one shard, and the others on the other."""
_GUARD = {"status": "pending"}
_UPDATE = {"$push": {"writes": 1}}
"""It leaves its guard intact, which is the harder case."""
_DELAY_MS = 4000

_T = TypeVar("_T")


def race_a_move(folder: Path) -> Iterator[Finding]:
    updates = dict.fromkeys(_IDS, GuardedUpdate(_GUARD, _UPDATE))
    with ShardedCluster(folder, test_commands=True) as cluster:
        for slow, (harm, writes) in zip(cluster.shards, (("missed", 0), ("updated twice", 2)), strict=True):
            _, plain = _race(cluster, f"plain-{slow}", slow, lambda each: each.update_many(_GUARD, _UPDATE))
            if plain[_MOVES] != writes:
                raise LabError(f"the race didn't happen: a plain update_many hasn't {harm} the document")
            won, stored = _race(
                cluster,
                f"guarded-{slow}",
                slow,
                lambda each: update_each(each, updates, "ours", {id_: id_ for id_ in _IDS}),
            )
            wrong = sum(
                (id_ in won, stored[id_]) != ((False, 0) if id_ == _LOSES else (True, 1)) for id_ in _IDS
            )
            yield Finding(f"Wrong updates where a plain update_many has {harm} one", wrong)
        yield _race_an_erasure(cluster)


def _race_an_erasure(cluster: ShardedCluster) -> Finding:
    """Only a user's day logs can lie on two shards, as their key goes on after the user's id."""
    slow, name = next(iter(cluster.shards)), DayLogStore.NAME
    _, plain = _race(cluster, "plain-erasure", slow, lambda each: each.delete_many({}), name, "delete")
    if _MOVES not in plain:
        raise LabError("the race didn't happen: a plain delete_many hasn't missed the document")
    _, left = _race(cluster, "erasure", slow, lambda each: delete_all(each, {}), name, "delete")
    return Finding("Day logs left where a plain delete_many has missed one", len(left))


def _race(
    cluster: ShardedCluster,
    database: str,
    slow: str,
    write: Callable[[Collection], _T],
    name: str = MessageStore.NAME,
    command: str = "update",
) -> tuple[_T, dict[str, int]]:
    """Returns what `write` returns, and how often each document that is left was updated."""
    leaves, arrives = cluster.shards
    with (
        connect(cluster.uri) as client,
        connect(cluster.shards[slow].uri) as node,
        ThreadPoolExecutor(1) as pool,
    ):
        db = client[database]
        client.admin.command("enableSharding", database, primaryShard=leaves)
        shard(db, name)
        spread(db, [_THERE], [leaves, arrives], [name])
        db[name].insert_many({"_id": id_, "userId": id_} | ({} if id_ == _LOSES else _GUARD) for id_ in _IDS)
        delay = {"failCommands": [command], "namespace": db[name].full_name, "failInternalCommands": True}
        delay |= {"blockConnection": True, "blockTimeMS": _DELAY_MS}
        node.admin.command("configureFailPoint", "failCommand", mode={"times": 1}, data=delay)
        result = pool.submit(write, db[name])
        unwritten = {"writes": {"$exists": False}}
        wait_until(lambda: db[name].count_documents(unwritten) < len(_IDS), _DELAY_MS / 1000, every=0.01)
        move(db, name, _MOVES, _THERE, arrives)
        if result.done():
            raise LabError("the race didn't happen: the move took longer than the write")
        return result.result(), {each["_id"]: len(each.get("writes", ())) for each in db[name].find()}
