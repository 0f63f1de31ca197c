"""What the stores share: converting records to documents and back, and translating the driver's errors."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

from pydantic.alias_generators import to_camel
from pymongo import collection
from pymongo.errors import BulkWriteError, PyMongoError

from daybell.domain.errors import UnavailableError
from daybell.domain.record import Record

Document = dict[str, Any]
Collection = collection.Collection[Document]

PORTION = 2000
"""How many documents one write of an erasure takes."""

AFTER_THE_SLASH = "0"
"""The next character. A key that begins with `a/` sorts before `a0`."""

_DUPLICATE_KEY = 11000
_stored_name = cache(to_camel)


@contextmanager
def driver_errors() -> Iterator[None]:
    """Turns the driver's errors into UnavailableError, without their text, which can quote a document or a URI."""
    try:
        yield
    except PyMongoError as error:
        code = getattr(error, "code", None)
        raise UnavailableError(f"MongoDB: {type(error).__name__}" + (f" {code}" if code else "")) from None


def new_revision() -> str:
    """Revisions are random, not counted, so that a user who is erased and created again never repeats one."""
    return secrets.token_hex(8)


def to_document(record: Record) -> Document:
    return record.model_dump(exclude_none=True)


def to_update(fields: Mapping[str, Any]) -> Document:
    """Builds an update that sets the given fields, by their Python names, and removes those that are None."""
    new: Document = {}
    removed: Document = {}
    for name, value in fields.items():
        (removed if value is None else new)[_stored_name(name)] = value
    return ({"$set": new} if new else {}) | ({"$unset": removed} if removed else {})


def to_overwrite(record: Record, exclude: set[str] | None = None) -> Document:
    """Builds an update that stores the record. Unlike a replacement, it leaves fields that the record doesn't have."""
    stored = record.model_dump(exclude=exclude, exclude_none=True)
    return to_update(dict.fromkeys(record.model_dump(exclude=exclude)) | stored)


def keys_of(user_id: str, after: str = "") -> Document:
    """Matches a user's documents whose `_id` is their id, a slash and a name that comes after this one."""
    return {"_id": {"$gt": f"{user_id}/{after}", "$lt": user_id + AFTER_THE_SLASH}}


def delete_portion(collection: Collection, query: Document, sort: Document | None = None) -> bool:
    """Deletes at most `PORTION` documents, which never outlasts a timeout. Returns whether that was all of them.

    It may not be if fewer were deleted than found: a `delete_many` can miss a document that is changing shards.
    """
    ids = [each["_id"] for each in collection.find(query, ["_id"], sort=sort, limit=PORTION)]
    owner = {"userId": query["userId"]} if "userId" in query else {}  # It is the shard key.
    deleted = collection.delete_many({"_id": {"$in": ids}} | owner, hint="_id_").deleted_count
    return deleted == len(ids) < PORTION


def delete_all(collection: Collection, query: Document, sort: Document | None = None) -> None:
    while not delete_portion(collection, query, sort):
        pass


def duplicate_positions(error: BulkWriteError) -> set[int]:
    """Returns the positions of the writes that a unique index refused. Any other failure is raised again."""
    errors = error.details["writeErrors"]
    if error.details["writeConcernErrors"] or any(e["code"] != _DUPLICATE_KEY for e in errors):
        raise error
    return {e["index"] for e in errors}
