"""The creator: one shard, one invocation, in a process of its own."""

from datetime import timedelta
from statistics import median

from benchmarks.bench.setting import Figures, crowd, fresh_lab
from benchmarks.lab import Lab, LabError, clock
from benchmarks.population import store
from daybell.adapters.mongo.messages import Messages
from daybell.adapters.mongo.tokens import Tokens
from daybell.adapters.mongo.users import Users

_SOON = timedelta(minutes=25)
_NOT_DUE = timedelta(hours=6)


def creator(due: int, *, idle: int = 0, runs: int = 1) -> Figures:
    """`due` users ring at one instant, and `idle` more are stored. With several runs, the median counts."""
    results = []
    for _ in range(runs):
        with fresh_lab() as lab:
            if idle:
                store(lab.services, crowd(idle, clock.now() + _NOT_DUE, first=due))
                lab.invoke("creator")  # as an earlier run would have, this moves their cursors on
            store(lab.services, crowd(due, clock.now() + _SOON))
            results.append(lab.invoke("creator"))
            if (planned := results[-1]["counts"].get("Planned")) != due or "EnqueueFailures" in results[-1][
                "counts"
            ]:
                raise LabError(f"the creator planned {planned} of {due}: {results[-1]['counts']}")
            sizes = _bytes_a_document(lab)
    return {
        "due": due,
        "idle": idle,
        "seconds": median(result["seconds"] for result in results),
        "each_run_seconds": [result["seconds"] for result in results],
        "megabytes": max(result["megabytes"] for result in results),
        "bytes_a_document": sizes,
    }


def _bytes_a_document(lab: Lab) -> Figures:
    """Before compression, with its index entries as they are on disk."""
    sizes = {}
    for name in (Users.NAME, Tokens.NAME, Messages.NAME):
        collection = lab.services.db.collection(name)
        collection.database.client.admin.command("fsync")
        stats = next(collection.aggregate([{"$collStats": {"storageStats": {}}}]))["storageStats"]
        sizes[name] = round((stats["size"] + stats["totalIndexSize"]) / stats["count"])
    return sizes
