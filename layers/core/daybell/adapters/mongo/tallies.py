"""The tallies that a day log holds once it has been counted, and the day logs that wait to be counted."""

from collections.abc import Collection as Many
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from typing import NamedTuple

from pydantic import Field
from pymongo import UpdateOne

from daybell.adapters.mongo.damage import QueryResult, read_all, readable
from daybell.adapters.mongo.day_logs import CHANGED, CHANGES, TALLIES, log_key, logs_between
from daybell.adapters.mongo.documents import PORTION, Collection, Document, driver_errors
from daybell.adapters.mongo.guarded_updates import GuardedUpdate, update_stamped
from daybell.adapters.mongo.routing import updates_of_all
from daybell.domain.batching import batched
from daybell.domain.history.day_log import DayLog
from daybell.domain.history.retention import Retention
from daybell.domain.history.tallies import Standing, Tally
from daybell.domain.time.schedule import DAY
from daybell.domain.users.user import User

_WAITING = {CHANGES: {"$exists": True}}


class CountedLog(DayLog):
    """A day log with what only the reports read."""

    id: str = Field(alias="_id")
    user_id: str
    tallies: tuple[Tally, ...] = ()
    """As it was last counted. The totals include just these."""
    changes: int | None = None
    linked: bool = False
    broadcast: bool = False


class UserDates(NamedTuple):
    user: User
    first: date
    last: date


class Sum(NamedTuple):
    user_id: str
    label: str
    category: str
    standing: Standing
    occurrences: int


class TallyStore:
    def __init__(self, logs: Collection) -> None:
        self._logs = logs

    @driver_errors()
    def waiting(self, before: date, limit: int) -> QueryResult[CountedLog]:
        """The latest date comes first, so that an import of old history doesn't hold up this week's report."""
        query, order = _WAITING | {"localDate": {"$lt": str(before)}}, [("localDate", -1), ("_id", -1)]
        found = self._logs.find(query, sort=order, limit=limit, batch_size=limit)
        return read_all("day log", CountedLog.model_validate, found)

    @driver_errors()
    def any_waiting(self, first: date, last: date) -> bool:
        dates = {"localDate": {"$gte": str(first), "$lte": str(last)}}
        return self._logs.find_one(_WAITING | dates, ["_id"]) is not None

    @driver_errors()
    def outdated(self, spans: Sequence[UserDates], label: str | None) -> list[CountedLog]:
        """Returns the users' day logs whose tallies are missing, or may no longer hold."""
        clauses = []
        for user, first, last in spans:
            marked = [log_key(user.id, day, own) for own, day in user.marked_dates(label)]
            causes: list[Document] = [_WAITING, {TALLIES: {"$exists": False}}, {"_id": {"$in": marked}}]
            if span := user.recount:
                causes.append({"localDate": {"$gte": str(span.first), "$lte": str(span.last)}})
            clauses.append(logs_between(user.id, first, last, label) | {"$or": causes})
        return readable(CountedLog.model_validate, self._logs.find({"$or": clauses}, batch_size=PORTION))

    @driver_errors()
    def around(self, logs: Sequence[CountedLog], days: int) -> list[CountedLog]:
        """Returns the same reminders' day logs that are at most so many days from these."""
        keys = {
            log_key(log.user_id, log.local_date + step * DAY, log.label)
            for log in logs
            for step in range(-days, days + 1)
        }
        return readable(
            CountedLog.model_validate, self._logs.find({"_id": {"$in": list(keys)}}) if keys else ()
        )

    def sums(
        self,
        spans: Sequence[UserDates],
        label: str | None,
        exclude: Many[str],
        retention: Retention,
        now: datetime,
    ) -> Iterator[Sum]:
        """Adds up the stored tallies, but for the day logs with the ids in `exclude`."""
        logs = {"$or": [logs_between(user.id, first, last, label) for user, first, last in spans]}
        is_kept = [
            {"tallies.neverWanted": {"$exists": False}},
            {"tallies.at": {"$gte": retention.unwanted_start}},
            {"tallies.category": {"$in": list(retention.urgent_categories)}},
        ]
        row = {
            "user": "$userId",
            "label": "$label",
            "category": "$tallies.category",
            "standing": "$tallies.standing",
        }
        pipeline: list[Document] = [
            {"$match": logs | {"_id": {"$nin": list(exclude)}}},
            {"$unwind": "$tallies"},
            {"$match": {"tallies.at": {"$gte": retention.start, "$lte": now}, "$or": is_kept}},
            {"$group": {"_id": row, "count": {"$sum": 1}}},
        ]
        with driver_errors():
            for each in self._logs.aggregate(pipeline, batchSize=100_000):
                key = each["_id"]
                yield Sum(
                    key["user"], key["label"], key["category"], Standing(key["standing"]), each["count"]
                )

    @staticmethod
    def entry(log: CountedLog, tallies: Sequence[Tally]) -> Document:
        """Returns a log's new tallies in the form that the journal stores and `store` takes."""
        stored = [each.model_dump(exclude_defaults=True) for each in tallies]
        return {"id": log.id, "changes": log.changes, "tallies": stored}

    @driver_errors()
    def store(self, entries: Sequence[Document], batch: int) -> None:
        """A log that has changed again since it was read goes on waiting.

        Most are counted for the first time and haven't changed, and those share their updates.
        """
        first_counts = {
            each["id"]: GuardedUpdate(
                {"batch": None, CHANGES: each["changes"]},
                {"$set": {TALLIES: each["tallies"], "batch": batch}, "$unset": {CHANGES: True}},
            )
            for each in entries
        }
        stored, writes = update_stamped(self._logs, first_counts, {"batch": batch}), []
        for each in (each for each in entries if each["id"] not in stored):
            still_changed = {"$cond": [{"$eq": [f"${CHANGES}", each["changes"]]}, "$$REMOVE", f"${CHANGES}"]}
            fields = {TALLIES: {"$literal": each["tallies"]}, "batch": batch, CHANGES: still_changed}
            writes.append(
                UpdateOne({"_id": each["id"], "batch": {"$not": {"$gte": batch}}}, [{"$set": fields}])
            )
        if writes:
            self._logs.bulk_write(writes, ordered=False)

    @driver_errors()
    def pass_over(self, ids: Sequence[str]) -> None:
        """For logs that can't be read. Their next write has them counted."""
        if ids:
            self._logs.update_many({"_id": {"$in": list(ids)}}, {"$unset": {CHANGES: True}})

    @driver_errors()
    def mark_changed(self, user_id: str, first: date, last: date) -> None:
        found = self._logs.find(logs_between(user_id, first, last, None), ["_id"], batch_size=PORTION)
        for some in batched([each["_id"] for each in found], PORTION):
            self._logs.bulk_write(updates_of_all(self._logs, some, CHANGED), ordered=False)
