"""Reads what is recorded of occurrences, from the three collections that have it: messages, watches and day logs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime

from daybell.adapters.mongo.damage import readable
from daybell.adapters.mongo.database import Database
from daybell.adapters.mongo.day_logs import DayLogStore, Labels, log_key, logs_between, with_labels
from daybell.adapters.mongo.documents import Document, driver_errors
from daybell.adapters.mongo.messages import MessageStore
from daybell.adapters.mongo.recent_messages import BY_DATE, SCHEDULED, due_from
from daybell.adapters.mongo.watches import WatchStore
from daybell.domain.follow_ups.watch import Watch
from daybell.domain.history.day_log import DayLog
from daybell.domain.history.records import Records
from daybell.domain.messages.message import MessageResult, Status, id_prefix
from daybell.domain.occurrences.ids import OccurrenceId
from daybell.domain.occurrences.outcome import OccurrenceOutcome
from daybell.domain.users.erasure import history_start

EXPIRING = (MessageStore.NAME, WatchStore.NAME)
"""The collections whose outcomes have to be copied to the day logs."""

Found = tuple[str, OccurrenceId, OccurrenceOutcome]
"""With the user's id."""

_RESULT_FIELDS = [field.alias or name for name, field in MessageResult.model_fields.items()]
_SAME_BUT_FOR_THE_DEVICE = (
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
    def __init__(self, db: Database, erased_at: datetime | None) -> None:
        """To read one user's records, pass their `erased_at`."""
        self._db, self._erased_at = db, erased_at

    @driver_errors()
    def between(
        self,
        user_id: str,
        first: date,
        last: date,
        label: Labels,
        more_logs: Iterable[tuple[str, date]] = (),
    ) -> Records:
        """Makes one query. `more_logs` are the labels and dates of day logs to read outside the span."""
        query = self._of_dates(user_id, first, last, label)
        merged = {name: {"$max": f"${name}"} for name in _RESULT_FIELDS}
        keys = [log_key(user_id, day, own) for own, day in more_logs if not first <= day <= last]
        others: list[tuple[str, Document]] = [
            (WatchStore.NAME, query),
            (DayLogStore.NAME, logs_between(user_id, first, last, label)),
            *([(DayLogStore.NAME, {"_id": {"$in": keys}})] if keys else []),
        ]
        pipeline: list[Document] = [
            {"$match": query | SCHEDULED | {"status": {"$ne": Status.PENDING}}},
            {"$sort": BY_DATE},
            {"$group": {"_id": [f"${name}" for name in _SAME_BUT_FOR_THE_DEVICE], **merged}},
            *(
                {"$unionWith": {"coll": name, "pipeline": [{"$match": match}, {"$set": {"_from": name}}]}}
                for name, match in others
            ),
        ]
        rows: defaultdict[str, list[Document]] = defaultdict(list)
        for row in self._db.collection(MessageStore.NAME).aggregate(pipeline, batchSize=_MAX_ROWS_A_BATCH):
            rows[row.get("_from", MessageStore.NAME)].append(row)
        return Records(
            readable(MessageResult.model_validate, rows[MessageStore.NAME]),
            readable(Watch.model_validate, rows[WatchStore.NAME]),
            readable(DayLog.model_validate, rows[DayLogStore.NAME]),
        )

    @driver_errors()
    def first_date(self, user_id: str, first: date, last: date, label: str | None) -> date | None:
        """Returns the first of these dates of which anything is recorded."""
        query = self._of_dates(user_id, first, last, label)
        found = [
            self._db.collection(name).find_one(own, ["localDate"], sort=[(order, 1)])
            for name, own, order in (
                (MessageStore.NAME, query | SCHEDULED, "localDate"),
                (WatchStore.NAME, query, "localDate"),
                (DayLogStore.NAME, logs_between(user_id, first, last, label), "_id"),
            )
        ]
        return min((date.fromisoformat(each["localDate"][:10]) for each in found if each), default=None)

    @driver_errors()
    def page(self, collection: str, after: str, before: date, limit: int) -> tuple[list[Found], str | None]:
        """Reads all users' documents in the order of their ids, which begin with the date. Returns the last id too."""
        query, is_messages = (
            {"_id": {"$gt": after, "$lt": id_prefix(before)}},
            collection == MessageStore.NAME,
        )
        documents = list(
            self._db.collection(collection).find(
                query,
                [*_RESULT_FIELDS, *SCHEDULED] if is_messages else None,
                sort=[("_id", 1)],
                limit=limit,
                batch_size=limit,
            )
        )
        records: Sequence[MessageResult | Watch] = (
            readable(
                MessageResult.model_validate,
                (each for each in documents if SCHEDULED.items() <= each.items()),
            )
            if is_messages
            else readable(Watch.model_validate, documents)
        )
        found = [(each.user_id, each.occurrence, outcome) for each in records if (outcome := each.outcome)]
        return found, documents[-1]["_id"] if documents else None

    def _of_dates(self, user_id: str, first: date, last: date, label: Labels) -> Document:
        query: Document = {"userId": user_id, "localDate": {"$gte": str(first), "$lte": str(last)}}
        if self._erased_at:
            query["$and"] = [due_from(user_id, history_start(self._erased_at))]
        return query | with_labels(label)
