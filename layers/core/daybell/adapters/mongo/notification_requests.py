"""NotificationRequest: one document for each notification that the backend has asked for."""

from collections.abc import Collection as Many
from collections.abc import Iterable
from datetime import datetime

from pymongo import IndexModel
from pymongo.errors import DuplicateKeyError

from daybell.adapters.mongo.damage import QueryResult, read_all, read_one, readable
from daybell.adapters.mongo.documents import (
    Collection,
    Document,
    delete_all,
    driver_errors,
    keys_of,
    new_revision,
    to_overwrite,
)
from daybell.adapters.mongo.format_2 import upgrade_notification
from daybell.adapters.mongo.routing import owned_by, with_ids
from daybell.domain.messages.notification_request import NotificationRequest


class NotificationRequestStore:
    NAME = "NotificationRequest"
    INDEXES = (
        IndexModel([("userId", 1), ("planAt", 1)], name="by_user"),
        IndexModel(
            [("content.template", 1), ("cancelledAt", 1), ("planAt", 1)],
            name="by_template",
            partialFilterExpression={"content.template": {"$exists": True}},
        ),
    )

    def __init__(self, collection: Collection) -> None:
        self._requests = collection

    @driver_errors()
    def get(self, user_id: str, id_: str) -> NotificationRequest | None:
        found = self._requests.find_one(self._only(user_id, id_))
        return read_one("notification", _parse, found)

    @driver_errors()
    def get_many(self, requests: Iterable[tuple[str, str]]) -> QueryResult[NotificationRequest]:
        """Takes (user id, id) pairs."""
        owners = {request_key(user_id, id_): user_id for user_id, id_ in requests}
        query = with_ids(self._requests, owners, owners.values())
        return read_all("notification", _parse, self._requests.find(query, hint="_id_") if owners else ())

    @driver_errors()
    def to_plan(self, user_ids: Many[str], start: datetime, end: datetime) -> list[NotificationRequest]:
        """Returns those that fall in the span, and each user's next one after it."""
        if not user_ids:
            return []
        wanted = {"userId": {"$in": list(user_ids)}}
        within = self._requests.find(wanted | {"planAt": {"$gte": start, "$lte": end}, "cancelledAt": None})
        beyond = self._requests.aggregate(
            [
                {"$match": wanted | {"planAt": {"$gt": end}}},
                {"$sort": {"userId": 1, "planAt": 1}},
                {"$group": {"_id": "$userId", "next": {"$first": "$$ROOT"}}},
                {"$replaceWith": "$next"},
            ]
        )
        return readable(_parse, [*within, *beyond])

    @driver_errors()
    def count_between(self, user_id: str, start: datetime, end: datetime, limit: int) -> int:
        query = {"userId": user_id, "planAt": {"$gte": start, "$lte": end}}
        return self._requests.count_documents(query, limit=limit)

    @driver_errors()
    def page(self, user_id: str, after: str, limit: int) -> list[NotificationRequest]:
        query = keys_of(user_id, after) | owned_by(self._requests, user_id)
        return readable(_parse, self._requests.find(query, hint="_id_", sort=[("_id", 1)], limit=limit))

    @driver_errors()
    def save(self, request: NotificationRequest) -> bool:
        """Returns False if its revision is no longer the stored one. None is that of a request that isn't stored."""
        guard = self._only(request.user_id, request.label) | {"revision": request.revision}
        update = to_overwrite(request.model_copy(update={"revision": new_revision()}))
        try:
            result = self._requests.update_one(guard, update, upsert=request.revision is None)
        except DuplicateKeyError:
            return False
        return bool(result.matched_count or result.did_upsert)

    @driver_errors()
    def delete_of(self, user_id: str) -> None:
        delete_all(self._requests, {"userId": user_id})

    def _only(self, user_id: str, id_: str) -> Document:
        return {"_id": request_key(user_id, id_)} | owned_by(self._requests, user_id)


def _parse(document: Document) -> NotificationRequest:
    return NotificationRequest.model_validate(upgrade_notification(document))


def request_key(user_id: str, id_: str) -> str:
    return f"{user_id}/{id_}"
