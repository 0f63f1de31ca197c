"""Counts a user's recent requests against their limits.

The counts are a field of the user's document, so erasing the user erases them. `User` doesn't have that field, so
edits leave it alone, and counting changes no revision. For each limit it holds a list of `{at, key}`.
"""

import hashlib
import secrets
from datetime import datetime, timedelta

from pymongo import ReturnDocument

from daybell.adapters.mongo.documents import Collection, Document, driver_errors
from daybell.adapters.mongo.format_2 import with_locale_sources
from daybell.adapters.mongo.shared import SharedStore
from daybell.adapters.mongo.user_documents import UserAsRead
from daybell.domain.errors import LimitReachedError
from daybell.domain.users.request_limits import RequestLimit

_FIELD = "recentRequests"

_MAX_AHEAD = timedelta(minutes=5)
"""A concurrent request can store an instant a little after this one's. One that is further ahead is damage."""


class RequestCountStore:
    def __init__(self, users: Collection, devices: Collection, shared: SharedStore) -> None:
        self._users, self._devices, self._shared = users, devices, shared

    def count(self, user_id: str, limit: RequestLimit, request: str | None, now: datetime) -> list[datetime]:
        """Counts a request, and returns the instants of those in the window, up to it. Raises at the limit.

        `request` says what is asked for. Asking for the same again is neither counted nor refused, even at the same
        moment. With None, every request counts. For a user who doesn't exist, nothing is stored or returned.
        """
        return self._count(user_id, limit, request, now, [f"{_FIELD}.{limit.name}"])[0]

    @driver_errors()
    def count_and_read(self, user_id: str, limit: RequestLimit, now: datetime) -> UserAsRead:
        """Counts a request and reads its user, in one operation. Raises at the limit."""
        user = self._count(user_id, limit, None, now, None)[1]
        return UserAsRead(user and with_locale_sources([user], self._devices)[0], self._shared)

    @driver_errors()
    def _count(
        self,
        user_id: str,
        limit: RequestLimit,
        request: str | None,
        now: datetime,
        projection: list[str] | None,
    ) -> tuple[list[datetime], Document | None]:
        key = hashlib.blake2b((request or secrets.token_hex()).encode(), digest_size=6).hexdigest()
        user = self._users.find_one_and_update(
            {"_id": user_id},
            _prune_and_append(limit, key, now),
            projection=projection,
            return_document=ReturnDocument.AFTER,
        )
        if user is None:
            return [], None
        entries = user[_FIELD][limit.name]
        keys = [entry.get("key") for entry in entries]
        if key in keys:
            return [entry["at"] for entry in entries[: keys.index(key) + 1]], user
        must_expire = sorted(entry["at"] for entry in entries)[-limit.most]
        raise LimitReachedError(
            f"too_many_{limit.name}", f"a user has at most {limit}", must_expire + limit.window - now
        )


def _prune_and_append(limit: RequestLimit, key: str, now: datetime) -> list[Document]:
    """Builds the one update that drops old and damaged entries, and appends this one if it is new and has room."""
    path = f"{_FIELD}.{limit.name}"
    # MongoDB orders values by type first, so only a date lies between two dates.
    in_window = [{"$gt": ["$$this.at", now - limit.window]}, {"$lte": ["$$this.at", now + _MAX_AHEAD]}]
    is_repeat = {"$in": [key, f"${path}.key"]}
    is_full = {"$gte": [{"$size": f"${path}"}, limit.most]}
    added = {"$cond": [{"$or": [is_repeat, is_full]}, [], [{"at": now, "key": key}]]}
    return [
        {"$set": {_FIELD: _stored_or(_FIELD, "object", {})}},
        {"$set": {path: {"$filter": {"input": _stored_or(path, "array", []), "cond": {"$and": in_window}}}}},
        {"$set": {path: {"$concatArrays": [f"${path}", added]}}},
    ]


def _stored_or(path: str, bson_type: str, default: object) -> Document:
    """The stored value if it has that type, and otherwise the default."""
    return {"$cond": [{"$eq": [{"$type": f"${path}"}, bson_type]}, f"${path}", {"$literal": default}]}
