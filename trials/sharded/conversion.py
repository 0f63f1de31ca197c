"""Converts a replica set that holds data into a sharded cluster, as docs/sharding.md describes."""

import secrets
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from daybell.adapters.mongo.sharding import SHARD_KEYS
from daybell.local.servers import ReplicaSet, ShardedCluster
from daybell.operations.doctor.server_checks import check_state
from daybell.settings import TIMEOUTS
from daybell.stages.invocation import Services
from trials.population import Daily, Person, expected, key_of, store
from trials.sharded.layout import connect, even_bounds, spread
from trials.sharded.rig import START, open_rig
from trials.verdict.checks import Finding

_DATABASE = "converted"
_BEFORE, _NOT_YET_SHARDED, _SHARDED, _PLANNED_ON_SHARDS = (
    Daily(f"dose-{minutes}", "safety", START + timedelta(minutes=minutes)) for minutes in (5, 15, 25, 90)
)
"""The first three are planned on the replica set, so their frames name no user."""


def convert(folder: Path) -> Iterator[Finding]:
    people = [Person(n, (_BEFORE, _NOT_YET_SHARDED, _SHARDED, _PLANNED_ON_SHARDS)) for n in range(300)]
    a_minute, password = timedelta(minutes=1), secrets.token_hex()
    with open_rig() as rig:
        replica_set = ReplicaSet(folder / "shard-0", "shard-0", 1, expire=False)
        with replica_set, rig.on(replica_set.uri, _DATABASE) as (services, simulation):
            store(services, people)
            simulation.run_until(_BEFORE.instant + a_minute)
        with (
            ShardedCluster(folder, access_control=True, expire=False) as cluster,
            connect(cluster.uri) as admin,
        ):
            admin.admin.command(
                "createUser", "app", pwd=password, roles=[{"role": "readWrite", "db": _DATABASE}]
            )
            with rig.on(cluster.uri_for("app", password), _DATABASE) as (services, simulation):
                simulation.run("sweeper")
                yield _doctor("without the role", services, sharding="warning", migrations="ok")
                simulation.run_until(_NOT_YET_SHARDED.instant + a_minute)

                admin.admin.command("grantRolesToUser", "app", roles=["enableSharding"])
                simulation.run("sweeper")
                yield _doctor("with the role", services, sharding="ok", migrations="ok", indexes="ok")
                keys = {each["_id"]: each["key"] for each in admin.config.collections.find()}
                wrong = sum(keys.get(f"{_DATABASE}.{name}") != {key: 1} for name, key in SHARD_KEYS.items())
                yield Finding("Collections without their shard key", wrong)

                spread(admin[_DATABASE], even_bounds((each.id for each in people), 4), list(cluster.shards))
                simulation.run("sweeper")
                simulation.run_until(_PLANNED_ON_SHARDS.instant + a_minute)
        wanted = expected(people)
        on_time = Counter(
            key_of(each)
            for each in rig.sandbox.accepted
            if timedelta() <= each.at - wanted[key_of(each)].instant < a_minute
        )
        yield Finding("Pushes across the conversion", len(wanted), None)
        yield Finding("Of those, not sent on time", len(wanted.keys() - on_time.keys()))
        yield Finding(
            "Of those, sent twice", len(rig.sandbox.accepted) - len(set(map(key_of, rig.sandbox.accepted)))
        )


def _doctor(when: str, services: Services, **wanted: str) -> Finding:
    results = {each.name: each.result for each in check_state(services.start_invocation(TIMEOUTS["api"]))}
    wrong = sum(results.get(name) != result for name, result in wanted.items())
    return Finding(f"The doctor's wrong findings {when}", wrong)
