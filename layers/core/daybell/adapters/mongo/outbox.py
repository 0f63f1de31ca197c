"""The events that are stored and not yet published, whichever documents carry them.

NotificationEvent carries those of erased users, whose own documents are gone.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import pymongo
from pydantic import ValidationError
from pymongo import DeleteOne, IndexModel, UpdateOne
from pymongo.client_session import ClientSession

from daybell.adapters.mongo.carried_events import AT, CARRIES_ONE, FIELD, INDEX, holding
from daybell.adapters.mongo.devices import DeviceStore
from daybell.adapters.mongo.documents import Collection, Document, driver_errors
from daybell.adapters.mongo.messages import MessageStore
from daybell.adapters.mongo.routing import owned_by, with_ids
from daybell.adapters.mongo.users import UserStore
from daybell.adapters.mongo.watches import WatchStore
from daybell.domain.messages.events import Event

_READ = (FIELD, "userId")


class Unpublished(NamedTuple):
    collection: str
    key: Any
    event: Event
    owner: str | None
    """The document's `userId`, if it has one."""


class Outbox:
    NAME = "NotificationEvent"
    INDEXES: tuple[IndexModel, ...] = (INDEX,)
    CARRIERS = (UserStore.NAME, WatchStore.NAME, DeviceStore.NAME, MessageStore.NAME, NAME)

    def __init__(self, collection: Callable[[str], Collection]) -> None:
        self._collection = collection

    @driver_errors()
    def carried_by(self, collection: str, owners: Mapping[str, str | None]) -> list[Unpublished]:
        """Takes the documents' keys, each with its user if that is the shard key."""
        carriers = self._collection(collection)
        query = with_ids(carriers, owners, owners.values()) | CARRIES_ONE
        return _read(collection, carriers.find(query, _READ, hint="_id_"))

    @driver_errors()
    def page(self, collection: str, limit: int, skip: int) -> tuple[list[Any], list[Unpublished]]:
        """Returns the keys of the documents with the oldest events, and the events that can be read."""
        found = list(
            self._collection(collection).find(CARRIES_ONE, _READ, sort=[(AT, 1)], limit=limit, skip=skip)
        )
        return [document["_id"] for document in found], _read(collection, found)

    @driver_errors()
    def oldest(self) -> datetime | None:
        pages = (self.page(collection, 1, 0)[1] for collection in self.CARRIERS)
        return min((each.event.at for page in pages for each in page), default=None)

    @driver_errors()
    def remove(self, published: Sequence[Unpublished]) -> None:
        writes: defaultdict[str, list[DeleteOne | UpdateOne]] = defaultdict(list)
        for collection, key, event, owner in published:
            carrier = {"_id": key} | owned_by(self._collection(collection), owner)
            pull = UpdateOne(carrier, {"$pull": {FIELD: {"id": event.id}}})
            writes[collection].append(DeleteOne({"_id": key}) if collection == self.NAME else pull)
        for collection, own in writes.items():
            self._collection(collection).bulk_write(own, ordered=False)

    @driver_errors()
    def rescue_those_of(self, user_id: str) -> list[str]:
        """Copies the events out of a user's other documents, before those are erased. Returns the copies' keys."""
        found = [
            each.event
            for name in (WatchStore.NAME, DeviceStore.NAME, MessageStore.NAME)
            for each in _read(name, self._collection(name).find({"userId": user_id} | CARRIES_ONE, [FIELD]))
        ]
        return self._keep(found)

    @driver_errors()
    def delete_user(self, erased: Event, revision: str | None) -> list[str]:
        """Deletes a user's document, and keeps its events and this one. Returns their keys, or none if it is gone.

        This is Daybell's only transaction, because a document that is deleted can't carry its event.
        """
        users, query = self._collection(UserStore.NAME), {"_id": erased.user_id}
        query |= {"revision": revision} if revision else {}

        def delete(session: ClientSession) -> list[str]:
            if (found := users.find_one_and_delete(query, [FIELD], session=session)) is None:
                return []
            return self._keep([*(each.event for each in _read(UserStore.NAME, [found])), erased], session)

        client = users.database.client
        # The client's own timeout bounds only each try, and the driver would go on trying for two minutes.
        with pymongo.timeout(client.options.timeout), client.start_session() as session:
            return session.with_transaction(delete)

    def _keep(self, events: Sequence[Event], session: ClientSession | None = None) -> list[str]:
        writes = [UpdateOne({"_id": event.id}, {"$set": holding(event)}, upsert=True) for event in events]
        if writes:
            self._collection(self.NAME).bulk_write(writes, session=session)
        return [event.id for event in events]


def _read(collection: str, documents: Iterable[Document]) -> list[Unpublished]:
    """An event that can't be read stays where it is, and holds up no other."""
    read = []
    for document in documents:
        for entry in entries if isinstance(entries := document.get(FIELD), list) else ():
            try:
                event = Event.model_validate(entry)
            except ValidationError:
                continue
            read.append(Unpublished(collection, document["_id"], event, document.get("userId")))
    return read
