"""Stores the upgraded form of every document of an earlier format, a portion at a time, while Daybell serves.

The version document says how far each collection has come, so a run that is killed loses one page of work at most.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import bson
from pymongo import UpdateMany, database

from daybell.adapters.mongo import format_2
from daybell.adapters.mongo.control import CONTROL
from daybell.adapters.mongo.day_logs import DayLogStore
from daybell.adapters.mongo.devices import DeviceStore
from daybell.adapters.mongo.documents import Collection, Document, driver_errors
from daybell.adapters.mongo.messages import MessageStore
from daybell.adapters.mongo.notification_requests import NotificationRequestStore
from daybell.adapters.mongo.schema import SCHEMA_VERSION, VERSION_DOCUMENT
from daybell.adapters.mongo.users import UserStore

UPGRADES: dict[str, Callable[[Document], Document]] = {
    MessageStore.NAME: format_2.upgrade_message,
    NotificationRequestStore.NAME: format_2.upgrade_notification,
    DeviceStore.NAME: format_2.upgrade_device,
    UserStore.NAME: format_2.upgrade_user,
    DayLogStore.NAME: format_2.upgrade_day_log,
}
"""In this order. Users and day logs are last, to give the previous release's last invocations time to end."""

_PAGE = 1000
_PAGES_PER_STEP = 10
_TRIES_PER_PAGE = 3

_Database = database.Database[Document]


class Unfinished(NamedTuple):
    collection: str
    checked: int
    total: int
    """An estimate."""


def begin(db: _Database) -> None:
    """Records today's format, from which on earlier code may refuse the database, and what there is to upgrade."""
    upgrading = {name: {"lastId": "", "checked": 0} for name in UPGRADES if db[name].find_one({}, ["_id"])}
    db[CONTROL].update_one(VERSION_DOCUMENT, {"$setOnInsert": {"version": 0}}, upsert=True)
    db[CONTROL].update_one(
        VERSION_DOCUMENT | {"version": {"$not": {"$gte": SCHEMA_VERSION}}},
        {"$set": {"version": SCHEMA_VERSION, "upgrading": upgrading}},
    )


@driver_errors()
def unfinished(db: _Database) -> list[Unfinished]:
    upgrading = _upgrading(db)
    return [
        Unfinished(name, upgrading[name]["checked"], db[name].estimated_document_count())
        for name in UPGRADES
        if name in upgrading
    ]


def upgrade_portion(db: _Database, name: str) -> None:
    """Two sweepers may run this at once. Both then check the same page, and only one moves the place."""
    path = f"upgrading.{name}"
    for _ in range(_PAGES_PER_STEP):
        if (place := _upgrading(db).get(name)) is None:
            return
        page = list(
            db[name].find({"_id": {"$gt": place["lastId"]}}, sort=[("_id", 1)], limit=_PAGE, batch_size=_PAGE)
        )
        _upgrade(db[name], page)
        update: Document = {"$unset": {path: ""}}
        if len(page) == _PAGE:
            update = {"$set": {path: {"lastId": page[-1]["_id"], "checked": place["checked"] + len(page)}}}
        db[CONTROL].update_one(VERSION_DOCUMENT | {f"{path}.lastId": place["lastId"]}, update)


def _upgrading(db: _Database) -> Document:
    return dict((db[CONTROL].find_one(VERSION_DOCUMENT) or {}).get("upgrading", {}))


def _upgraded(collection: Collection, page: Sequence[Document]) -> list[Document]:
    if collection.name == UserStore.NAME:
        page = format_2.with_locale_sources(page, collection.database[DeviceStore.NAME])
    return list(map(UPGRADES[collection.name], page))


def _upgrade(collection: Collection, page: Sequence[Document]) -> None:
    """Writes only the fields that differ, and only if they are still as they were read. What lost is read again.

    A document that loses every try stays as it is, and is still upgraded whenever it is read.
    """
    for _ in range(_TRIES_PER_PAGE):
        changes: dict[bytes, tuple[Document, Document]] = {}
        ids: defaultdict[bytes, list[Any]] = defaultdict(list)
        for old, new in zip(page, _upgraded(collection, page), strict=True):
            if new != old:
                guard, update = _difference(old, new)
                # Most messages need the very same change, and share one write.
                key = bson.encode({"guard": guard, "update": update})
                changes[key] = guard, update
                ids[key].append(old["_id"])
        writes = [
            UpdateMany({"_id": {"$in": ids[key]}} | guard, update) for key, (guard, update) in changes.items()
        ]
        changed = [id_ for own in ids.values() for id_ in own]
        if not writes or collection.bulk_write(writes, ordered=False).matched_count == len(changed):
            return
        page = list(collection.find({"_id": {"$in": changed}}))


def _difference(old: Document, new: Document) -> tuple[Document, Document]:
    """Returns the guard and the update."""
    update = {
        "$set": {name: value for name, value in new.items() if name not in old or old[name] != value},
        "$unset": {name: "" for name in old if name not in new},
    }
    names = (name for fields in update.values() for name in fields)
    guard = {name: {"$eq": old[name]} if name in old else {"$exists": False} for name in names}
    return guard, {operator: fields for operator, fields in update.items() if fields}
