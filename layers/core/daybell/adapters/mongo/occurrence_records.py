"""Reads what is recorded of occurrences, from the three collections that have it: messages, watches and day logs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime

from daybell.adapters.mongo.damage import readable
from daybell.adapters.mongo.database import Database
from daybell.adapters.mongo.day_logs import TALLIES, DayLogStore, Labels, log_key, logs_between, with_labels
from daybell.adapters.mongo.documents import Document, driver_errors, keys_of
from daybell.adapters.mongo.messages import MessageStore
from daybell.adapters.mongo.recent_messages import BY_DATE, SCHEDULED, due_from
from daybell.adapters.mongo.watches import WatchStore
from daybell.domain.follow_ups.watch import Watch
from daybell.domain.history.day_log import DayLog
from daybell.domain.history.records import Records
from daybell.domain.messages.message import MessageResult, Status
from daybell.domain.users.erasure import history_start
from daybell.domain.users.user import User

_RESULT_FIELDS = [field.alias or name for name, field in MessageResult.model_fields.items()]
_SAME_BUT_FOR_THE_DEVICE = (
    "userId",
    "label",
    "localDate",
    "slot",
    "offset",
    "status",
    "reason",
    "underlyingReason",
    "shown",
)
_MAX_ROWS_A_BATCH = 20_000


class OccurrenceRecords:
    def __init__(self, db: Database, erased_at: datetime | None = None) -> None:
        """To read one user's records, pass their `erased_at`."""
        self._db, self._erased_at = db, erased_at

    def between(
        self,
        user_id: str,
        first: date,
        last: date,
        label: Labels,
        more_logs: Iterable[tuple[str, date]] = (),
    ) -> Records:
        """Makes one query. `more_logs` are the labels and dates of day logs to read outside the span."""
        keys = [log_key(user_id, day, own) for own, day in more_logs if not first <= day <= last]
        logs = [logs_between(user_id, first, last, label), *([{"_id": {"$in": keys}}] if keys else [])]
        return _records(self._read(self._of_dates(user_id, first, last, label), logs))

    def of_users(self, users: Sequence[User], first: date, last: date, label: Labels) -> dict[str, Records]:
        """The same for several users, in one query."""
        rows: dict[str, list[Document]] = {user.id: [] for user in users}
        query = _dates(first, last, label) | {"userId": {"$in": list(rows)}}
        if erased := [user for user in users if user.erased_at]:
            query["$nor"] = [
                {"userId": user.id, "scheduledAt": {"$lt": history_start(user.erased_at)}} for user in erased
            ]
        for row in self._read(query, [{"$or": [logs_between(id_, first, last, label) for id_ in rows]}]):
            rows.get(row.get("userId", ""), []).append(row)
        return {user_id: _records(own) for user_id, own in rows.items()}

    @driver_errors()
    def _read(self, query: Document, logs: Sequence[Document]) -> list[Document]:
        """`query` is for messages and watches, and each of `logs` for day logs."""
        merged = {name: {"$max": f"${name}"} for name in _RESULT_FIELDS}
        others = [(WatchStore.NAME, query), *((DayLogStore.NAME, each) for each in logs)]
        pipeline: list[Document] = [
            {"$match": query | SCHEDULED | {"status": {"$ne": Status.PENDING}}},
            {"$sort": BY_DATE},
            {"$group": {"_id": [f"${name}" for name in _SAME_BUT_FOR_THE_DEVICE], **merged}},
            *(
                {
                    "$unionWith": {
                        "coll": name,
                        "pipeline": [{"$match": match}, {"$set": {"_from": name, TALLIES: "$$REMOVE"}}],
                    }
                }
                for name, match in others
            ),
        ]
        return list(self._db.collection(MessageStore.NAME).aggregate(pipeline, batchSize=_MAX_ROWS_A_BATCH))

    @driver_errors()
    def first_date(self, user_id: str, first: date, last: date, label: str | None) -> date | None:
        """Returns the first of these dates of which anything is recorded."""
        query = self._of_dates(user_id, first, last, label)
        others = {
            WatchStore.NAME: _first(query, "localDate"),
            DayLogStore.NAME: _first(logs_between(user_id, first, last, label), "_id"),
        }
        unions = ({"$unionWith": {"coll": name, "pipeline": own}} for name, own in others.items())
        found = self._db.collection(MessageStore.NAME).aggregate(
            [*_first(query | SCHEDULED, "localDate"), *unions]
        )
        return min((date.fromisoformat(each["localDate"][:10]) for each in found), default=None)

    @driver_errors()
    def may_have_any(self, user_ids: Sequence[str]) -> set[str]:
        """Leaves out only users of whom nothing is recorded."""
        logs = self._db.collection(DayLogStore.NAME)
        if not user_ids or logs.find_one({"$or": list(map(keys_of, user_ids))}, ["_id"]):
            return set(user_ids)
        query, names = {"userId": {"$in": list(user_ids)}}, (MessageStore.NAME, WatchStore.NAME)
        return {id_ for name in names for id_ in self._db.collection(name).distinct("userId", query)}

    def _of_dates(self, user_id: str, first: date, last: date, label: Labels) -> Document:
        query = {"userId": user_id} | _dates(first, last, label)
        if self._erased_at:
            query["$and"] = [due_from(user_id, history_start(self._erased_at))]
        return query


def _first(query: Document, order: str) -> list[Document]:
    return [{"$match": query}, {"$sort": {order: 1}}, {"$limit": 1}, {"$project": {"localDate": 1}}]


def _dates(first: date, last: date, label: Labels) -> Document:
    return {"localDate": {"$gte": str(first), "$lte": str(last)}} | with_labels(label)


def _records(found: Iterable[Document]) -> Records:
    rows: defaultdict[str, list[Document]] = defaultdict(list)
    for row in found:
        rows[row.get("_from", MessageStore.NAME)].append(row)
    return Records(
        readable(MessageResult.model_validate, rows[MessageStore.NAME]),
        readable(Watch.model_validate, rows[WatchStore.NAME]),
        readable(DayLog.model_validate, rows[DayLogStore.NAME]),
    )
