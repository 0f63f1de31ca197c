"""Updates many documents, each only if its own guard holds, and says which of them were updated.

Updates that differ only in their values go to MongoDB as one `update_many`, which costs it less.
The driver doesn't repeat that across a failover, so this module does. It also repeats it if a sharded cluster matched
too few, because there an `update_many` can miss a document that is changing shards.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

from pymongo import UpdateMany, UpdateOne
from pymongo.errors import DuplicateKeyError, PyMongoError

from daybell.adapters.mongo.documents import Collection, Document
from daybell.adapters.mongo.routing import is_sharded, owned_by, with_ids

_COMMIT_ID = "commitId"
_GROUPED_OPERATORS = frozenset({"$set", "$unset", "$push"})

Owners = Mapping[str, str]
"""Each document's user by its `_id`, for a collection whose shard key is `userId`."""


class GuardedUpdate(NamedTuple):
    guard: Document
    """Plain values, if the update only sets, unsets and pushes."""
    update: Document
    """It must either break its guard or be harmless to repeat."""


def compare_and_set(collection: Collection, guard: Document, update: Document, *, create: bool) -> bool:
    """Updates one document, and returns whether its guard held. With `create`, one that is missing is made."""
    try:
        result = collection.update_one(guard, update, upsert=create)
    except DuplicateKeyError:
        return False
    return bool(result.matched_count or result.did_upsert)


def update_each(
    collection: Collection, updates: Mapping[str, GuardedUpdate], commit_id: str, owners: Owners | None = None
) -> set[str]:
    """Takes the updates by `_id`, and returns the ids whose guard held.

    Each update also stores the commit's id, as the stamp that `update_stamped` needs.
    """
    stamped = {
        id_: GuardedUpdate(guard, update | {"$set": update.get("$set", {}) | {_COMMIT_ID: commit_id}})
        for id_, (guard, update) in updates.items()
    }
    return update_stamped(collection, stamped, {_COMMIT_ID: commit_id}, owners)


def update_stamped(
    collection: Collection,
    updates: Mapping[str, GuardedUpdate],
    stamp: Document,
    owners: Owners | None = None,
) -> set[str]:
    """The same, for updates that all store one new value, such as a revision. `stamp` is the query for it.

    A bulk write only says how many matched, so if any lost, the winners are found by the stamp. One that another
    worker has already changed again is missed, and is that worker's to follow up.
    """
    owners = owners or {}
    matched = _write(collection, updates, stamp, owners) if updates else 0
    # guard: send-only-what-was-won
    if matched == len(updates):
        return set(updates)
    ours = collection.find(with_ids(collection, updates, owners.values()) | stamp, {"_id": 1}, hint="_id_")
    return {document["_id"] for document in ours}


def _write(
    collection: Collection, updates: Mapping[str, GuardedUpdate], stamp: Document, owners: Owners
) -> int:
    """Returns how many matched. After a failover or a miss, that leaves out those that the first try had stored."""
    groups: defaultdict[Hashable, dict[str, GuardedUpdate]] = defaultdict(dict)
    for id_, each in updates.items():
        groups[_shape(each) or id_][id_] = each
    on_shards = is_sharded(collection.database.client)

    def statement(group: Mapping[str, GuardedUpdate]) -> UpdateOne | UpdateMany:
        if not on_shards:
            return _together(group, {})
        # A document that is counted on two shards would hide one that lost.
        return _together(group, owned_by(collection, *map(owners.get, group)) | {"$nor": [stamp]})

    if len(groups) < len(updates):
        try:
            matched = collection.bulk_write(
                list(map(statement, groups.values())), ordered=False
            ).matched_count
            if matched == len(updates) or not on_shards:
                return matched
        except PyMongoError as error:
            if error.timeout:
                raise
    # The driver repeats these until there is a primary again, and mongos follows a document that has moved.
    singly = [statement({id_: each}) for id_, each in updates.items()]
    return collection.bulk_write(singly, ordered=False).matched_count


def _shape(each: GuardedUpdate) -> Hashable | None:
    """Updates with one shape change the same fields, and their guards differ only in text, such as a revision."""
    guard, update = each
    if not update.keys() <= _GROUPED_OPERATORS:
        return None
    but_text = [None if isinstance(value, str) else value for value in guard.values()]
    return tuple(guard), *but_text, *update, *map(tuple, update.values())


def _together(group: Mapping[str, GuardedUpdate], condition: Document) -> UpdateOne | UpdateMany:
    ids, (guard, update) = list(group), next(iter(group.values()))
    if len(ids) == 1:
        return UpdateOne({"_id": ids[0]} | guard | condition, update, hint="_id_" if condition else None)

    def own(operator: str, name: str) -> Document:
        return _own_value(ids, [each.update[operator][name] for each in group.values()])

    fields = (
        {name: own("$set", name) for name in update.get("$set", ())}
        | dict.fromkeys(update.get("$unset", ()), "$$REMOVE")
        | {
            name: {"$concatArrays": [{"$ifNull": [f"${name}", []]}, [own("$push", name)]]}
            for name in update.get("$push", ())
        }
    )
    guards = [each.guard for each in group.values()]
    return UpdateMany(_each_passes_its_own(ids, guards) | condition, [{"$set": fields}], hint="_id_")


def _each_passes_its_own(ids: list[str], guards: list[Document]) -> Document:
    """An `$in` of the guards' values wouldn't do: documents share revisions, so one could pass with another's."""
    query: Document = {"_id": {"$in": ids}}
    for name in guards[0]:
        values = [guard[name] for guard in guards]
        if _are_all_equal(values):
            query[name] = values[0]
        else:
            is_its_own = {"$eq": [{"$ifNull": [f"${name}", None]}, _own_value(ids, values)]}
            query.setdefault("$and", []).append({"$expr": is_its_own})
    return query


def _own_value(ids: list[str], values: list[Any]) -> Document:
    """Builds the expression for each document's own value. `$literal` keeps text that begins with `$` as text."""
    if _are_all_equal(values):
        return {"$literal": values[0]}
    return {"$arrayElemAt": [{"$literal": values}, {"$indexOfArray": [{"$literal": ids}, "$_id"]}]}


def _are_all_equal(values: list[Any]) -> bool:
    return values.count(values[0]) == len(values)
