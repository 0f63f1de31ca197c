"""NotificationMessage: the pipeline's reads and writes."""

from collections.abc import Collection as Many
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pymongo import IndexModel, UpdateOne
from pymongo.errors import BulkWriteError

from daybell.adapters.mongo.documents import (
    Collection,
    Document,
    QueryResult,
    driver_errors,
    duplicate_positions,
    read_all,
    read_one,
    to_document,
    to_update,
)
from daybell.domain.messages.message import Message, Reason, Status
from daybell.domain.messages.transitions import Transition

_NEWEST_FIRST = [("scheduledAt", -1), ("_id", -1)]


class MessageStore:
    NAME = "NotificationMessage"
    INDEXES = (
        IndexModel([("userId", 1), *_NEWEST_FIRST], name="by_user"),
        IndexModel([("wakeAt", 1)], name="open", sparse=True),
        IndexModel([("checkAt", 1)], name="to_check", sparse=True),
    )

    def __init__(self, collection: Collection) -> None:
        self._messages = collection

    @driver_errors()
    def plan(self, messages: Sequence[Message]) -> list[Message]:
        """Inserts the missing and brings forward the pending. Returns those, which need a frame."""
        query = {"_id": {"$in": [message.id for message in messages]}}
        stored = {
            found["_id"]: found for found in self._messages.find(query, {"status": 1, "scheduledAt": 1})
        }
        earlier = [message for message in messages if _is_later(stored.get(message.id), message)]
        if earlier:
            self._messages.bulk_write([_bring_forward(message) for message in earlier], ordered=False)
        return earlier + self.insert([message for message in messages if message.id not in stored])

    @driver_errors()
    def insert(self, messages: Sequence[Message]) -> list[Message]:
        """Returns those that are new, or that a rival planner may have stored under another instant."""
        if not messages:
            return []
        try:
            self._messages.insert_many(map(to_document, messages), ordered=False)
        except BulkWriteError as error:
            raced = duplicate_positions(error)
            new = [message for position, message in enumerate(messages) if position not in raced]
            return new + self.plan(
                [messages[position] for position in raced if messages[position].is_scheduled]
            )
        return list(messages)

    @driver_errors()
    def pending(self, ids: Sequence[str]) -> QueryResult[Message]:
        query = {"_id": {"$in": list(ids)}, "status": Status.PENDING}
        return read_all(Message, self._messages.find(query, batch_size=len(ids) + 1))

    @driver_errors()
    def apply(self, transitions: Sequence[Transition]) -> int:
        """One guarded update each, never an upsert. Unlike `update_many`, that is retried across a failover."""
        writes = [UpdateOne(_still(change.before), to_update(change.fields)) for change in transitions]
        return self._messages.bulk_write(writes, ordered=False).matched_count if writes else 0

    @driver_errors()
    def claim(self, transitions: Sequence[Transition], claim: str) -> set[str]:
        """The ids that are now under this claim, and so this worker's alone to send."""
        ids = [change.before.id for change in transitions]
        if self.apply(transitions) == len(ids):
            return set(ids)
        return {
            found["_id"] for found in self._messages.find({"_id": {"$in": ids}, "claim": claim}, {"_id": 1})
        }

    @driver_errors()
    def overdue(self, status: Status, before: datetime, limit: int) -> QueryResult[Message]:
        query = {"wakeAt": {"$lte": before}, "status": status}
        return read_all(Message, self._messages.find(query, hint="open", limit=limit))

    @driver_errors()
    def to_check(self, by: datetime, limit: int) -> QueryResult[Message]:
        return read_all(Message, self._messages.find({"checkAt": {"$lte": by}}, hint="to_check", limit=limit))

    @driver_errors()
    def recent(self, user_ids: Many[str], since: datetime) -> list[Message]:
        query = {"userId": {"$in": list(user_ids)}, "scheduledAt": {"$gte": since}}
        return read_all(Message, self._messages.find(query, hint="by_user")).records

    @driver_errors()
    def get(self, user_id: str, message_id: str) -> Message | None:
        return read_one(Message, self._messages.find_one({"_id": message_id, "userId": user_id}))

    @driver_errors()
    def page(
        self, user_id: str, equal: dict[str, str], after: tuple[datetime, str] | None, limit: int
    ) -> list[Message]:
        """Newest first. `after` is the `scheduledAt` and id at which the page before ended."""
        query: Document = {"userId": user_id} | {name: {"$eq": value} for name, value in equal.items()}
        if after:
            query |= {
                "scheduledAt": {"$lte": after[0]},
                "$nor": [{"scheduledAt": after[0], "_id": {"$gte": after[1]}}],
            }
        return read_all(
            Message, self._messages.find(query, hint="by_user", sort=_NEWEST_FIRST, limit=limit)
        ).records

    @driver_errors()
    def mark_opened(self, message: Message, now: datetime) -> bool:
        """False if it had been opened before."""
        unopened = {"_id": message.id, "openedAt": None}
        return bool(self._messages.update_one(unopened, {"$set": {"openedAt": now}}).matched_count)

    @driver_errors()
    def set_aside(self, ids: Sequence[Any]) -> None:
        update = to_update(
            {"status": Status.FAILED, "reason": Reason.CORRUPT, "wake_at": None, "check_at": None}
        )
        self._messages.bulk_write([UpdateOne({"_id": id_}, update) for id_ in ids], ordered=False)

    @driver_errors()
    def delete(self, messages: Sequence[Message]) -> None:
        if messages:
            self._messages.delete_many({"_id": {"$in": [message.id for message in messages]}})

    @driver_errors()
    def delete_of(self, user_id: str) -> None:
        self._messages.delete_many({"userId": user_id})


def _still(message: Message) -> Document:
    return {
        "_id": message.id,
        "status": message.status,
        "scheduledAt": message.scheduled_at,
        "attempts": message.attempts,
        "claim": message.claim,
    }


def _is_later(stored: Document | None, planned: Message) -> bool:
    if not stored or stored.get("status") != Status.PENDING:
        return False
    return isinstance(at := stored.get("scheduledAt"), datetime) and at > planned.scheduled_at


def _bring_forward(message: Message) -> UpdateOne:
    lower = {"$min": {"scheduledAt": message.scheduled_at, "wakeAt": message.wake_at}}
    return UpdateOne(
        {"_id": message.id, "status": Status.PENDING}, lower | {"$set": {"timezone": message.timezone}}
    )
