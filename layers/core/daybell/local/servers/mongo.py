"""Runs MongoDB as a replica set, so that majority writes and retryable writes behave as they do on Atlas."""

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from pymongo import MongoClient
from pymongo.errors import OperationFailure, PyMongoError

from daybell.local.servers.errors import ServerError
from daybell.local.servers.programs import find_mongod
from daybell.local.servers.server import LOOPBACK, Server

_SET_NAME = "daybell"
_ALREADY_INITIALIZED = 23
_FAST_ELECTIONS = {"electionTimeoutMillis": 2000, "heartbeatIntervalMillis": 250}


class _Node(Server):
    """One mongod process. It accepts no writes until its replica set has been configured."""

    name = "MongoDB"

    def __init__(
        self,
        data_dir: Path,
        set_name: str = _SET_NAME,
        options: Sequence[str] = (),
        *,
        expire: bool = True,
        test_commands: bool = False,
    ) -> None:
        super().__init__(data_dir)
        self.set_name, self._options = set_name, options
        self.address = f"{LOOPBACK}:{self.port}"
        self._parameters = {
            "ttlMonitorEnabled": str(expire).lower(),
            "enableTestCommands": str(test_commands).lower(),
            "diagnosticDataCollectionEnabled": "false",
            "minSnapshotHistoryWindowInSeconds": "5",  # Five minutes of history would fill the small cache.
            "oplogBatchDelayMillis": "20",  # Secondaries that apply writes one by one take the primary's cores.
            "shutdownTimeoutMillisForSignaledShutdown": "0",  # Otherwise every stop takes 15 seconds.
        }

    def is_primary(self) -> bool:
        return bool(self._hello().get("isWritablePrimary"))

    def is_member(self) -> bool:
        hello = self._hello()
        return bool(hello.get("isWritablePrimary") or hello.get("secondary"))

    def configure(self, config: dict[str, Any]) -> bool:
        """Applies the replica set's configuration. Returns False if the node isn't ready to take it yet."""
        with contextlib.suppress(PyMongoError):
            if set(self._command("hello").get("hosts", ())) != {each["host"] for each in config["members"]}:
                self._apply_config(config)
            return True
        return False

    def _apply_config(self, config: dict[str, Any]) -> None:
        try:
            self._command("replSetInitiate", config)
        except OperationFailure as error:
            if error.code != _ALREADY_INITIALIZED:
                raise
            # The stored configuration has the ports of an earlier run, so no primary can be elected and the change
            # has to be forced.
            self._command("replSetReconfig", config, force=True)

    def _hello(self) -> dict[str, Any]:
        with contextlib.suppress(PyMongoError):
            return self._command("hello")
        return {}

    def _command(self, name: str, value: object = 1, **options: Any) -> dict[str, Any]:
        client: MongoClient[dict[str, Any]] = MongoClient(
            self.address,
            directConnection=True,
            serverMonitoringMode="poll",
            serverSelectionTimeoutMS=1000,
            socketTimeoutMS=30_000,
        )
        with client:
            return client.admin.command({name: value, **options})

    def _prepare(self) -> list[str | Path]:
        return [
            find_mongod(),
            f"--dbpath={self.data_dir}",
            f"--bind_ip={LOOPBACK}",
            f"--port={self.port}",
            f"--replSet={self.set_name}",
            *self._options,
            "--nounixsocket",
            "--quiet",
            "--oplogSize=512",
            "--wiredTigerCacheSizeGB=0.5",
            *(f"--setParameter={name}={value}" for name, value in self._parameters.items()),
        ]

    def _relevant_log_lines(self, lines: list[str]) -> list[str]:
        return without_routine_lines(lines)


class MongoServer(_Node):
    """A replica set of one node.

    Under a virtual clock pass `expire=False`, because TTL indexes delete documents by the real clock. With
    `wait_for_disk=False` a write takes half the time, and a crash can lose those of its last tenth of a second.
    """

    def __init__(
        self, data_dir: Path, *, expire: bool = True, wait_for_disk: bool = True, test_commands: bool = False
    ) -> None:
        super().__init__(data_dir, expire=expire, test_commands=test_commands)
        self._config = _config([self]) | {"writeConcernMajorityJournalDefault": wait_for_disk}

    @property
    def uri(self) -> str:
        return _uri([self])

    def _become_ready(self) -> None:
        super()._become_ready()
        self.wait_until(lambda: self.configure(self._config))
        self.wait_until(self.is_primary)


class ReplicaSet:
    """Three nodes, by default, that elect a new primary within a few seconds of losing one.

    `options` go to each mongod. For `switches`, see `MongoServer`.
    """

    def __init__(
        self,
        data_dir: Path,
        name: str = _SET_NAME,
        size: int = 3,
        options: Sequence[str] = (),
        **switches: bool,
    ) -> None:
        self._nodes = [_Node(data_dir / f"node-{n}", name, options, **switches) for n in range(size)]
        self.uri = _uri(self._nodes)
        self.seeds = f"{name}/{','.join(node.address for node in self._nodes)}"
        """The form in which mongos is told of it."""

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        config = _config(self._nodes) | {"settings": _FAST_ELECTIONS}
        try:
            for node in self._nodes:
                node.start()
            self._nodes[0].wait_until(lambda: self._nodes[0].configure(config))
            self._wait_for_members()
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        """Kills all nodes. A clean shutdown isn't needed, because the journal keeps every majority write."""
        for node in self._nodes:
            node.kill()

    def kill_primary(self) -> None:
        """Kills the primary and returns at once, so that clients experience the election."""
        self._primary().kill()

    def restart_dead(self) -> None:
        """Restarts the dead nodes, and waits until all are members and one of them is primary."""
        for node in self._nodes:
            node.start()
        self._wait_for_members()

    def _wait_for_members(self) -> None:
        for node in self._nodes:
            node.wait_until(node.is_member)
        self._primary()

    def _primary(self) -> _Node:
        alive = [node for node in self._nodes if node.running]
        if 2 * len(alive) <= len(self._nodes):
            raise ServerError("No primary can be elected without most of the nodes. Call restart_dead first.")
        primaries: list[_Node] = []

        def elected() -> bool:
            primaries.extend(node for node in alive if node.is_primary())
            return bool(primaries)

        alive[0].wait_until(elected)
        return primaries[0]


def without_routine_lines(log: list[str]) -> list[str]:
    return [line for line in log if not re.search(r'"s":"[IW]"', line)] or log


def _uri(nodes: Sequence[_Node]) -> str:
    return f"mongodb://{','.join(node.address for node in nodes)}/?replicaSet={nodes[0].set_name}"


def _config(nodes: Sequence[_Node]) -> dict[str, Any]:
    members = [{"_id": number, "host": node.address} for number, node in enumerate(nodes)]
    return {"_id": nodes[0].set_name, "version": 1, "members": members}
