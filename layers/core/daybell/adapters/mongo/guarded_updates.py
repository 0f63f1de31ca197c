"""Updates many documents, each only if its own guard holds, and says which of them were updated.

Updates that differ only in the values that they set go to MongoDB as one `update_many`, which costs it less.
The driver doesn't repeat that across a failover, so this module does.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import bson
from pymongo import UpdateMany, UpdateOne
from pymongo.errors import PyMongoError

from daybell.adapters.mongo.documents import Collection, Document

_COMMIT_ID = "commitId"


class GuardedUpdate(NamedTuple):
    guard: Document
    update: Document
    """It must either break its guard or be harmless to repeat."""


def update_each(collection: Collection, updates: Mapping[str, GuardedUpdate], commit_id: str) -> set[str]:
    """Takes the updates by `_id`, and returns the ids whose guard held.

    A bulk write only says how many matched. So each update also stores the commit's id, and if any lost, the
    winners are found by that. One that another worker has already changed again is missed, and is that
    worker's to follow up.
    """
    stamped = {
        id_: GuardedUpdate(guard, update | {"$set": update.get("$set", {}) | {_COMMIT_ID: commit_id}})
        for id_, (guard, update) in updates.items()
    }
    matched = _write(collection, stamped) if stamped else 0
    # guard: send-only-what-was-won
    if matched == len(updates):
        return set(updates)
    ours = collection.find({"_id": {"$in": list(updates)}, _COMMIT_ID: commit_id}, {"_id": 1})
    return {document["_id"] for document in ours}


def _write(collection: Collection, updates: Mapping[str, GuardedUpdate]) -> int:
    """Returns how many matched. After a failover that leaves out those that the old primary had stored."""
    groups: defaultdict[Hashable, dict[str, GuardedUpdate]] = defaultdict(dict)
    for id_, each in updates.items():
        groups[_shape(each) or id_][id_] = each
    if len(groups) < len(updates):
        try:
            return collection.bulk_write(list(map(_together, groups.values())), ordered=False).matched_count
        except PyMongoError as error:
            if error.timeout:
                raise
    # The driver repeats these until there is a primary again.
    singly = [UpdateOne({"_id": id_} | guard, update) for id_, (guard, update) in updates.items()]
    return collection.bulk_write(singly, ordered=False).matched_count


def _shape(each: GuardedUpdate) -> Hashable | None:
    """Updates with one shape have the same guard, and set and remove the same fields. Any that does more has none."""
    guard, update = each
    if not update.keys() <= {"$set", "$unset"}:
        return None
    return bson.encode(guard), tuple(update["$set"]), tuple(update.get("$unset", ()))


def _together(group: Mapping[str, GuardedUpdate]) -> UpdateOne | UpdateMany:
    ids, (guard, update) = list(group), next(iter(group.values()))
    if len(ids) == 1:
        return UpdateOne({"_id": ids[0]} | guard, update)
    values = {name: [each.update["$set"][name] for each in group.values()] for name in update["$set"]}
    fields = {name: _own_value(ids, own) for name, own in values.items()}
    removed = dict.fromkeys(update.get("$unset", ()), "$$REMOVE")
    return UpdateMany({"_id": {"$in": ids}} | guard, [{"$set": fields | removed}], hint="_id_")


def _own_value(ids: list[str], values: list[Any]) -> Document:
    """Builds the expression for each document's own value. `$literal` keeps text that begins with `$` as text."""
    if values.count(values[0]) == len(values):
        return {"$literal": values[0]}
    return {"$arrayElemAt": [{"$literal": values}, {"$indexOfArray": [{"$literal": ids}, "$_id"]}]}
