"""Measures, with each shard's profiler, what MongoDB does for a push: from planning it to storing its receipt."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from daybell.adapters.mongo.messages import MessageStore
from daybell.adapters.mongo.users import UserStore
from daybell.adapters.mongo.watches import WatchStore
from daybell.domain.users.reminder import FollowUp
from daybell.local.servers import MongoServer, ShardedCluster
from trials.lab import LabError
from trials.population import Daily, Person, store
from trials.sharded.layout import connect, even_bounds, spread
from trials.sharded.rig import START, open_rig
from trials.verdict.checks import Finding

_USERS = 4000
_DUE = START + timedelta(minutes=20)
_WRITTEN_FOR_A_PUSH = (UserStore.NAME, MessageStore.NAME, WatchStore.NAME)
_MEASURES = ("keys", "documents", "statements")
_TOLERANCE = 1.05
"""A group at the border of two ranges is read from both shards, and a search for work reads a little ahead on each."""


class Layout(NamedTuple):
    name: str
    shards: int
    ranges: int
    limited: Sequence[str] = ("keys", "documents")


_ONE_SHARD = Layout("1 shard", 1, 1, ())
_LAYOUTS = (
    _ONE_SHARD,
    Layout("2 shards", 2, 2),
    Layout("4 shards", 4, 4),
    Layout("4 shards, 60 ranges", 4, 60, ("documents",)),
)
"""In the last, each group of 100 spans several shards, and each of those looks up all of the group's ids.

Statements have no limit: there is less than one for a push, and each search for work adds one on every shard.
"""


def measure_costs(folder: Path, log: Callable[[str], None]) -> Iterator[Finding]:
    with MongoServer(folder / "replica-set", expire=False) as server:
        costs = _push_to_all(server.uri, [server.uri], _USERS, "replica-set")
    yield from (Finding(f"No sharding: {name} for a push", costs[name], None) for name in _MEASURES)
    with ShardedCluster(folder / "cluster", max(each.shards for each in _LAYOUTS), expire=False) as cluster:
        measured = {}
        for number, layout in enumerate(_LAYOUTS):
            log(f"Counting the cost of a push on {layout.name}")
            shards, database = list(cluster.shards)[: layout.shards], f"costs-{number}"
            with connect(cluster.uri) as client:
                client.admin.command("enableSharding", database, primaryShard=shards[0])
            nodes = [each.uri for each in cluster.shards.values()]
            measured[layout] = costs = _push_to_all(
                cluster.uri, nodes, _USERS, database, shards, layout.ranges
            )
            for name in _MEASURES:
                allowed = (
                    round(measured[_ONE_SHARD][name] * _TOLERANCE, 2) if name in layout.limited else None
                )
                yield Finding(f"{layout.name}: {name} for a push", costs[name], allowed)


def _push_to_all(
    uri: str, nodes: Sequence[str], users: int, database: str, shards: Sequence[str] = (), ranges: int = 1
) -> dict[str, float]:
    people = _people(users)
    with open_rig() as rig, rig.on(uri, database) as (services, simulation):
        if ranges > 1:
            bounds = even_bounds((each.id for each in people), ranges)
            spread(services.db.schema.database, bounds, shards, _WRITTEN_FOR_A_PUSH)
        store(services, people, planned=True)
        with _profiled(nodes, database) as totals:
            simulation.run_until(_DUE + timedelta(minutes=25))
        checked = services.db.collection(MessageStore.NAME).count_documents({"receipt": "ok"})
        if not checked == len(rig.sandbox.accepted) == users:
            raise LabError(f"of {users} pushes, {len(rig.sandbox.accepted)} were sent and {checked} checked")
    return {name: round(totals[name] / users, 2) for name in _MEASURES}


def _people(users: int) -> list[Person]:
    """They are stored in a random order. A quarter have a daily cap and a watch, and every push has an event."""
    plain = Daily("lunch", "meal", _DUE)
    followed = plain._replace(follow_up=FollowUp(every_minutes=60, times=1))
    people = [Person(n, (plain,)) if n % 4 else Person(n, (followed,), daily_cap=10) for n in range(users)]
    random.Random(0).shuffle(people)
    return people


@contextmanager
def _profiled(nodes: Sequence[str], database: str) -> Iterator[Counter[str]]:
    """The totals are complete after the block."""
    totals: Counter[str] = Counter()
    with ExitStack() as stack:
        databases = [stack.enter_context(connect(uri))[database] for uri in nodes]
        for db in databases:
            db.create_collection("system.profile", capped=True, size=1 << 30)
            db.command("profile", 2)
        yield totals
        for db in databases:
            db.command("profile", 0)
            for entry in db.system.profile.find(
                {"ns": {"$regex": r"\.Notification"}}, ["keysExamined", "docsExamined"]
            ):
                totals.update(
                    keys=entry.get("keysExamined", 0), documents=entry.get("docsExamined", 0), statements=1
                )
