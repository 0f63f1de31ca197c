"""Notes of recent erasures, in NotificationControl, and the records that were written in a race with them."""

from collections.abc import Callable, Iterator, Sequence
from collections.abc import Collection as Many
from datetime import datetime
from typing import NamedTuple

from pymongo import DeleteOne

from daybell.adapters.mongo.control import CONTROL
from daybell.adapters.mongo.day_logs import DayLogStore
from daybell.adapters.mongo.devices import DeviceStore
from daybell.adapters.mongo.documents import Collection, Document, driver_errors, keys_of
from daybell.adapters.mongo.failure_counts import FailureCountStore
from daybell.adapters.mongo.messages import MessageStore
from daybell.adapters.mongo.notification_requests import NotificationRequestStore
from daybell.adapters.mongo.routing import owned_by
from daybell.adapters.mongo.users import UserStore
from daybell.adapters.mongo.watches import WatchStore

_PREFIX, _AFTER_THE_PREFIX = "erased/", "erased0"
ERASURE_NOTES = {"_id": {"$gt": _PREFIX, "$lt": _AFTER_THE_PREFIX}}
_USERS_PER_PAGE = 100
_LEFTOVERS_PER_COLLECTION = 1000


class Leftover(NamedTuple):
    collection: str
    user_id: str
    document: Document


class ErasureStore:
    def __init__(self, collection: Callable[[str], Collection]) -> None:
        self._collection = collection

    @driver_errors()
    def note(self, user_id: str, now: datetime) -> None:
        self._collection(CONTROL).update_one(
            {"_id": _PREFIX + user_id}, {"$set": {"erasedAt": now, "unfinishedSince": now}}, upsert=True
        )

    @driver_errors()
    def note_finished(self, user_id: str, erased_at: datetime, now: datetime) -> None:
        """The note stays for a while longer, as a sign-up that has just read it may still be storing its user."""
        self._collection(CONTROL).update_one(
            {"_id": _PREFIX + user_id, "unfinishedSince": erased_at},
            {"$set": {"erasedAt": now}, "$unset": {"unfinishedSince": True}},
        )

    @driver_errors()
    def unfinished(self, user_ids: Many[str]) -> dict[str, datetime]:
        """Returns when those of these ids were erased whose history, or links as a caregiver, may still be stored.

        For a user who exists, their own document decides: an erasure can fail after its note, and delete nobody.
        """
        keys = [_PREFIX + user_id for user_id in user_ids]
        notes = self._collection(CONTROL).find({"_id": {"$in": keys}}) if keys else ()
        erased = {note["_id"].removeprefix(_PREFIX): note.get("unfinishedSince") for note in notes}
        if erased:
            users = self._collection(UserStore.NAME).find({"_id": {"$in": list(erased)}}, ["erasedAt"])
            erased |= {user["_id"]: user.get("erasedAt") for user in users}
        return {user_id: at for user_id, at in erased.items() if isinstance(at, datetime)}

    def noted(self) -> Iterator[list[str]]:
        """Yields pages of user ids."""
        after = _PREFIX
        while True:
            query = {"_id": {"$gt": after, "$lt": _AFTER_THE_PREFIX}}
            with driver_errors():
                notes = self._collection(CONTROL).find(
                    query, ["_id"], sort=[("_id", 1)], limit=_USERS_PER_PAGE
                )
                keys = [note["_id"] for note in notes]
            if not keys:
                return
            yield [key.removeprefix(_PREFIX) for key in keys]
            after = keys[-1]

    @driver_errors()
    def forget(self, user_ids: Many[str], erased_before: datetime) -> None:
        keys = [_PREFIX + user_id for user_id in user_ids]
        self._collection(CONTROL).delete_many(
            {"_id": {"$in": keys}, "erasedAt": {"$not": {"$gte": erased_before}}}
        )

    @driver_errors()
    def leftovers(self, user_ids: Many[str]) -> list[Leftover]:
        """Returns these users' records, or the first of them if there are many."""
        if not user_ids:
            return []
        theirs = {"userId": {"$in": list(user_ids)}}
        queries: dict[str, Document] = {
            # An import writes a new user's devices before the user, and itself deletes those of an erased one.
            DeviceStore.NAME: theirs | {"imported": {"$ne": True}},
            FailureCountStore.NAME: theirs,
            MessageStore.NAME: theirs,
            WatchStore.NAME: theirs,
            NotificationRequestStore.NAME: theirs,
            DayLogStore.NAME: {"$or": [keys_of(user_id) for user_id in user_ids]},
        }
        return [
            Leftover(name, _owner(name, document), document)
            for name, query in queries.items()
            for document in self._collection(name).find(query, limit=_LEFTOVERS_PER_COLLECTION)
        ]

    @driver_errors()
    def delete_unchanged(self, leftovers: Sequence[Leftover]) -> int:
        """Spares a record that has been written since it was read. Returns how many it deleted."""
        deleted = 0
        for name in {each.collection for each in leftovers}:
            writes = [
                DeleteOne(
                    {"_id": document["_id"], "$expr": {"$eq": ["$$ROOT", {"$literal": document}]}}
                    | owned_by(self._collection(name), document.get("userId"))
                )
                for collection, _, document in leftovers
                if collection == name
            ]
            deleted += self._collection(name).bulk_write(writes, ordered=False).deleted_count
        return deleted


def _owner(collection: str, document: Document) -> str:
    return str(document["_id"].partition("/")[0] if collection == DayLogStore.NAME else document["userId"])
