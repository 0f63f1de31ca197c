"""Records the commands that the driver sends, and asks mongos to which shards each goes."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from pymongo import database, monitoring

from daybell.adapters.mongo.documents import Document

_STATEMENTS = {"update": "updates", "delete": "deletes"}
_EXPLAINABLE = ("find", "aggregate", "count", "distinct", "findAndModify", *_STATEMENTS)
"""An insert isn't among them. Its document has the shard key, and so can go to only one shard."""
_OF_THE_SESSION = (
    *("lsid", "txnNumber", "startTransaction", "autocommit", "readConcern", "writeConcern", "maxTimeMS"),
    *("$clusterTime", "$db", "$readPreference"),
)


class Routed(NamedTuple):
    collection: str
    command: Document
    shards: frozenset[str]


class Recorder(monitoring.CommandListener):
    """Hears every client that is made after it."""

    def __init__(self) -> None:
        self.commands: list[Document] | None = None
        """It records while this is a list."""
        monitoring.register(self)

    def started(self, event: monitoring.CommandStartedEvent) -> None:
        if self.commands is not None and event.command_name in _EXPLAINABLE:
            self.commands.append({k: v for k, v in event.command.items() if k not in _OF_THE_SESSION})

    def succeeded(self, event: monitoring.CommandSucceededEvent) -> None:
        pass

    def failed(self, event: monitoring.CommandFailedEvent) -> None:
        pass


def routes_of(db: database.Database[Document], command: Document) -> Iterator[Routed]:
    for part in _parts(command):
        plan = db.command("explain", part, verbosity="queryPlanner")
        yield Routed(next(iter(part.values())), part, frozenset(_shards_in(plan)))


def _parts(command: Document) -> Iterator[Document]:
    """MongoDB explains one statement of a bulk write at a time, and routes each `$unionWith` by itself."""
    name = next(iter(command))
    if field := _STATEMENTS.get(name):
        yield from (command | {field: [statement]} for statement in command[field])
    elif name == "aggregate":
        yield command | {"pipeline": [stage for stage in command["pipeline"] if "$unionWith" not in stage]}
        for union in filter(None, (stage.get("$unionWith") for stage in command["pipeline"])):
            yield from _parts({"aggregate": union["coll"], "pipeline": union["pipeline"], "cursor": {}})
    else:
        yield command


def _shards_in(plan: Any) -> Iterator[str]:
    if isinstance(plan, Mapping):
        if "shardName" in plan:
            yield plan["shardName"]
        if isinstance(plan.get("shards"), Mapping):
            yield from plan["shards"]
        plan = list(plan.values())
    if isinstance(plan, list):
        for part in plan:
            yield from _shards_in(part)
