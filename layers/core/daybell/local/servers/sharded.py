"""Runs a sharded MongoDB cluster: a config server, shards that are replica sets, and mongos in front of them."""

import secrets
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

from pymongo import MongoClient

from daybell.local.servers.errors import ServerError
from daybell.local.servers.mongo import ReplicaSet, without_routine_lines
from daybell.local.servers.programs import find_mongod
from daybell.local.servers.server import LOOPBACK, Server


class _Router(Server):
    name = "mongos"

    def __init__(self, data_dir: Path, options: Sequence[str]) -> None:
        super().__init__(data_dir)
        self._options = options

    def _prepare(self) -> list[str | Path]:
        if not (program := find_mongod().with_name("mongos")).exists():
            raise ServerError(f"{program} is missing. Install mongos beside mongod.")
        return [
            program,
            f"--bind_ip={LOOPBACK}",
            f"--port={self.port}",
            "--nounixsocket",
            "--quiet",
            "--setParameter=diagnosticDataCollectionEnabled=false",
            *self._options,
        ]

    def _relevant_log_lines(self, lines: list[str]) -> list[str]:
        return without_routine_lines(lines)


class ShardedCluster:
    """The balancer is off, so data stays where it is put. Shard `n` is named, and has the folder, `shard-n`.

    With `access_control`, mongos asks for a login, and `uri` has an administrator's. For `expire` and
    `test_commands`, see `MongoServer`.
    """

    def __init__(
        self,
        data_dir: Path,
        shards: int = 2,
        nodes_a_shard: int = 1,
        *,
        access_control: bool = False,
        expire: bool = True,
        test_commands: bool = False,
    ) -> None:
        key = [f"--keyFile={_write_key(data_dir / 'key')}"] if access_control else []
        shared = [*key, "--transitionToAuth"] if key else []  # The nodes themselves stay open, to be set up.
        self._config = ReplicaSet(data_dir / "config", "config-servers", 1, ["--configsvr", *shared])
        self.shards = {
            name: ReplicaSet(
                data_dir / name,
                name,
                nodes_a_shard,
                ["--shardsvr", "--setParameter=orphanCleanupDelaySecs=5", *shared],
                expire=expire,
                test_commands=test_commands,
            )
            for name in (f"shard-{number}" for number in range(shards))
        }
        commands = f"--setParameter=enableTestCommands={str(test_commands).lower()}"
        self._router = _Router(data_dir / "mongos", [f"--configdb={self._config.seeds}", commands, *key])
        self._password = secrets.token_hex() if access_control else None
        self.uri = self.uri_for("admin", self._password) if self._password else self.uri_for()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def uri_for(self, *user_and_password: str) -> str:
        login = ":".join(user_and_password) + "@" if user_and_password else ""
        return f"mongodb://{login}{LOOPBACK}:{self._router.port}/"

    def start(self) -> None:
        try:
            with ThreadPoolExecutor() as pool:
                list(pool.map(ReplicaSet.start, (self._config, *self.shards.values())))
            self._router.start()
            self._join_the_shards()
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        self._router.kill()
        for replica_set in (*self.shards.values(), self._config):
            replica_set.stop()

    def _join_the_shards(self) -> None:
        if self._password:  # MongoDB lets a client on loopback make the first user.
            with MongoClient[dict[str, Any]](self.uri_for()) as client:
                client.admin.command("createUser", "admin", pwd=self._password, roles=["root"])
        with MongoClient[dict[str, Any]](self.uri) as client:
            client.admin.command("balancerStop")
            for name, shard in self.shards.items():
                client.admin.command("addShard", shard.seeds, name=name)


def _write_key(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    path.write_text(secrets.token_hex())
    return path.absolute()
