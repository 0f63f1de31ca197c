"""Times the creator: one invocation for one shard, in a process of its own."""

from datetime import datetime, timedelta
from statistics import median

from benchmarks.bench.fixtures import Figures, fresh_lab, users_due_at
from benchmarks.bench.random_ids import random_id
from daybell.adapters.mongo.devices import DeviceStore
from daybell.adapters.mongo.messages import MessageStore
from daybell.adapters.mongo.users import UserStore
from trials.lab import Lab, LabError, clock
from trials.population import Person, store

SOON = timedelta(minutes=25)
_NOT_DUE = timedelta(hours=6)


class _PersonWithRandomId(Person):
    @property
    def id(self) -> str:
        return random_id(self.number)


def creator(due: int, *, idle: int = 0, runs: int = 1) -> Figures:
    """Plans `due` users whose reminders fall at one instant, with `idle` more users in the database.

    With several runs, the time reported is their median.
    """
    with fresh_lab() as lab:
        store(lab.services, _users(idle, clock.now() + _NOT_DUE, first=due), planned=True)
        instant = clock.now().replace(microsecond=0) + SOON
        store(lab.services, _users(due, instant), planned=True)
        results = [_plan(lab, due, instant) for _ in range(runs)]
        sizes = _bytes_per_document(lab)
    return {
        "due": due,
        "idle": idle,
        "seconds": median(result["seconds"] for result in results),
        "each_run_seconds": [result["seconds"] for result in results],
        "megabytes": max(result["megabytes"] for result in results),
        "bytes_a_document": sizes,
    }


def _users(size: int, due: datetime, first: int = 0) -> list[Person]:
    return [_PersonWithRandomId(*each) for each in users_due_at(size, due, first=first)]


def _plan(lab: Lab, due: int, instant: datetime) -> Figures:
    """Undoes any earlier run, then invokes the creator once and returns its figures."""
    users, messages = map(lab.services.db.collection, (UserStore.NAME, MessageStore.NAME))
    messages.delete_many({})
    users.update_many({"cursor": {"$gt": instant + 2 * _NOT_DUE}}, {"$set": {"cursor": instant}})
    users.database.client.admin.command("fsync")
    result = lab.invoke("creator")
    if result["counts"] != {"Planned": due, "CreatorRuns": 1}:
        raise LabError(f"the creator was to plan {due}, and counted {result['counts']}")
    return result


def _bytes_per_document(lab: Lab) -> Figures:
    """Returns each collection's average document size before compression, plus its share of the indexes on disk."""
    sizes = {}
    for name in (UserStore.NAME, DeviceStore.NAME, MessageStore.NAME):
        collection = lab.services.db.collection(name)
        collection.database.client.admin.command("fsync")
        stats = next(collection.aggregate([{"$collStats": {"storageStats": {}}}]))["storageStats"]
        sizes[name] = round((stats["size"] + stats["totalIndexSize"]) / stats["count"])
    return sizes
