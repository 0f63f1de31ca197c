"""Reach: how many users a push can get to. It is counted a page of users at a time, in NotificationControl."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from pymongo.errors import DuplicateKeyError

from daybell.adapters.mongo.control import CONTROL
from daybell.adapters.mongo.devices import DeviceStore
from daybell.adapters.mongo.documents import Collection, Document, driver_errors, new_revision, to_overwrite
from daybell.adapters.mongo.users import UserStore
from daybell.domain.history.reach import Reach
from daybell.domain.record import Record
from daybell.domain.users.device import Retirement

_DOCUMENT = {"_id": "reach"}
_USERS_PER_PAGE = 5000


class ReachCount(Record):
    revision: str | None = None
    latest: Reach | None = None
    unfinished: Reach | None = None
    after: str = ""
    """The last user who is in `unfinished`."""


class ReachStore:
    def __init__(self, collection: Callable[[str], Collection]) -> None:
        self._collection = collection

    @driver_errors()
    def get(self) -> ReachCount:
        return ReachCount.model_validate(self._collection(CONTROL).find_one(_DOCUMENT) or {})

    @driver_errors()
    def save(self, count: ReachCount) -> None:
        """Does nothing if a rival has saved since it was read."""
        update = to_overwrite(count.model_copy(update={"revision": new_revision()}))
        with suppress(DuplicateKeyError):
            self._collection(CONTROL).update_one(
                _DOCUMENT | {"revision": count.revision}, update, upsert=True
            )

    @driver_errors()
    def count_page(self, after: str) -> tuple[Counter[str], str | None]:
        """Returns the counts by their names in `Reach`, and the last user's id if there may be more."""
        found = self._collection(UserStore.NAME).find({"_id": {"$gt": after}}, ["enabled"], sort=[("_id", 1)])
        users = list(found.limit(_USERS_PER_PAGE).batch_size(_USERS_PER_PAGE))
        switched_on = [each["_id"] for each in users if each.get("enabled") is not False]
        is_denied = {"$eq": ["$retiredReason", Retirement.PERMISSION_DENIED]}
        pipeline: list[Document] = [
            {"$match": {"userId": {"$in": switched_on}}},
            {"$group": {"_id": "$userId", "active": {"$max": "$active"}, "denied": {"$max": is_denied}}},
            {"$match": {"$or": [{"active": True}, {"denied": True}]}},
            {"$sortByCount": {"$cond": ["$active", "reachable", "permission_denied"]}},
        ]
        groups = self._collection(DeviceStore.NAME).aggregate(pipeline)
        counts = Counter({each["_id"]: each["count"] for each in groups})
        counts.update(no_device=len(switched_on) - counts.total(), switched_off=len(users) - len(switched_on))
        return counts, users[-1]["_id"] if len(users) == _USERS_PER_PAGE else None
