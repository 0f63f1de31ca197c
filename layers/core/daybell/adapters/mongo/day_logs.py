"""NotificationLog: the day logs. The key is the user, the date and the label, so a span of dates is a span of keys.

Two other kinds of log are here, so that they expire and are erased with the day logs: the ring log of a reminder with
`backOff`, and a broadcast's, which only the reports read. Their keys have a word in place of the date, so they sort
after all of the user's day logs.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta

from pymongo import IndexModel, UpdateOne
from pymongo.errors import BulkWriteError

from daybell.adapters.mongo.damage import readable
from daybell.adapters.mongo.documents import (
    AFTER_THE_SLASH,
    Collection,
    Document,
    delete_all,
    driver_errors,
    keys_of,
    to_document,
)
from daybell.domain.errors import UnavailableError
from daybell.domain.history.day_log import DayLog, Escalated, RingLog
from daybell.domain.history.records import Answers
from daybell.domain.occurrences.ids import OccurrenceId
from daybell.domain.occurrences.outcome import OccurrenceOutcome
from daybell.domain.occurrences.shown import ShownLater
from daybell.domain.time.schedule import DAY
from daybell.domain.users.reminder import MAX_BACK_OFF_DAYS

OVER_AT = "overAt"
"""When the date has ended in every zone. The retention period counts from then."""

CHANGES = "changes"
"""Counts the writes since the reports last counted the log. Every write that they can see has to add to it."""

CHANGED = {"$inc": {CHANGES: 1}}
TALLIES = "tallies"

Labels = str | set[str] | None
"""One label, several, or all."""
_AFTER_THE_DIGITS = ":"
_STORED_VERSION = {"$cond": [{"$isNumber": "$answers.version"}, "$answers.version", 0]}
_WRONG_SHAPE = {2, 14, 28}
"""MongoDB's BadValue, TypeMismatch and PathNotViable."""


class DamagedLogsError(UnavailableError):
    """Some logs are too damaged to take their writes. All the other writes were stored."""


class DayLogStore:
    NAME = "NotificationLog"
    INDEXES = (
        IndexModel(
            [("localDate", 1), ("_id", 1)],
            name="to_count",
            partialFilterExpression={CHANGES: {"$exists": True}},
        ),
    )

    def __init__(self, collection: Collection, outlives_messages_by: timedelta) -> None:
        self._logs, self._outlives_messages_by = collection, max(outlives_messages_by, timedelta())

    @driver_errors()
    def between(self, user_id: str, first: date, last: date, label: str | None = None) -> list[DayLog]:
        query = logs_between(user_id, first, last, label)
        return readable(DayLog.model_validate, self._logs.find(query))

    @driver_errors()
    def get_many(self, user_id: str, days: Iterable[tuple[str, date]]) -> list[DayLog]:
        """Takes labels with dates."""
        keys = [log_key(user_id, day, label) for label, day in days]
        return readable(DayLog.model_validate, self._logs.find({"_id": {"$in": keys}})) if keys else []

    @driver_errors()
    def page(self, user_id: str, after: str, limit: int) -> list[DayLog]:
        """`after` is the date and the label at which the previous page ended, or is empty."""
        query = {"_id": {"$gt": f"{user_id}/{after}", "$lt": f"{user_id}/{_AFTER_THE_DIGITS}"}}
        return readable(DayLog.model_validate, self._logs.find(query, sort=[("_id", 1)], limit=limit))

    @driver_errors()
    def dates_between(self, user_id: str, first: date, last: date, limit: int) -> list[date]:
        """Returns the date of each of the first logs, from their keys alone."""
        found = self._logs.find(
            logs_between(user_id, first, last, None), ["_id"], sort=[("_id", 1)], limit=limit
        )
        return [date.fromisoformat(each["_id"].split("/")[1]) for each in found]

    @driver_errors()
    def copy_answers(self, user_id: str, answers: Answers, *, at_the_same_version: bool = False) -> None:
        """Stores each, unless the log has that version already or a later one. So the order doesn't matter.

        An import adds to a date's answers without a new version, and passes `at_the_same_version`.
        """
        writes = []
        for (label, day), own in answers.items():
            is_newer = {"$gte" if at_the_same_version else "$gt": [own.version, _STORED_VERSION]}
            fields = {name: {"$literal": value} for name, value in _heading(user_id, day, label).items()}
            fields["answers"] = {"$cond": [is_newer, {"$literal": to_document(own)}, "$answers"]}
            fields[CHANGES] = {"$add": [{"$ifNull": [f"${CHANGES}", 0]}, 1]}
            writes.append(UpdateOne({"_id": log_key(user_id, day, label)}, [{"$set": fields}], upsert=True))
        self._write(writes)

    @driver_errors()
    def record(
        self, outcomes: Iterable[tuple[str, OccurrenceId, OccurrenceOutcome]], *, of_broadcasts: bool = False
    ) -> None:
        """Takes outcomes with their users' ids. The greatest of an occurrence's stays, so the order doesn't matter.

        If an edit has moved a slot to another date, each date's count depends on the other, and both logs are linked.
        """
        greatest: defaultdict[tuple[str, date, str], Document] = defaultdict(dict)
        for user_id, id_, outcome in sorted(outcomes, key=lambda each: each[2].rank):
            greatest[user_id, id_.local_date, id_.label][f"outcomes.{id_.full_slot}"] = to_document(outcome)
            if len(dates := {id_.local_date, *(name.local_date for name in outcome.replaces or ())}) > 1:
                for day in dates:
                    greatest[user_id, day, id_.label]["linked"] = True
        self._write([self._change(*log, {"$max": own}, of_broadcasts) for log, own in greatest.items()])

    @driver_errors()
    def note_opened(self, tapped: Iterable[tuple[str, OccurrenceId]], *, of_broadcasts: bool = False) -> None:
        """Takes occurrences with their users' ids."""
        self._write(
            [
                self._change(user_id, day, label, {"$addToSet": {"opened": slot}}, of_broadcasts)
                for user_id, (label, day, slot, _) in tapped
            ]
        )

    @driver_errors()
    def note_escalated(self, escalated: Iterable[tuple[str, OccurrenceId, datetime]]) -> None:
        """Takes occurrences with their users' ids, and when each was escalated."""
        writes = []
        for user_id, id_, at in escalated:
            update = {"$addToSet": {"escalated": to_document(Escalated(slot=id_.full_slot, at=at))}}
            writes.append(self._change(user_id, id_.local_date, id_.label, update, is_a_broadcast=False))
        self._write(writes)

    @driver_errors()
    def note_shown_later(self, shown: Iterable[tuple[str, OccurrenceId, ShownLater]]) -> None:
        """Takes them with their users' ids."""
        writes = [
            UpdateOne(
                {"_id": log_key(user_id, id_.local_date, id_.label)},
                {
                    "$setOnInsert": _heading(user_id, id_.local_date, id_.label),
                    "$addToSet": {f"shownLater.{id_.full_slot}": to_document(each)},
                },
                upsert=True,
            )
            for user_id, id_, each in shown
        ]
        self._write(writes)

    @driver_errors()
    def add_parts(self, user_id: str, logs: Iterable[DayLog]) -> None:
        """Takes logs without answers or outcomes. All else in a log is a set, or a set for each slot."""
        writes = []
        for log in logs:
            parts = log.model_dump(exclude={"label", "local_date"}, exclude_defaults=True)
            sets = {
                f"{name}.{slot}" if slot else name: {"$each": list(items)}
                for name, part in parts.items()
                for slot, items in (part if isinstance(part, dict) else {"": part}).items()
            }
            writes.append(self._change(user_id, log.local_date, log.label, {"$addToSet": sets}, False))
        self._write(writes)

    @driver_errors()
    def ring_logs(self, reminders: Iterable[tuple[str, str]]) -> list[RingLog]:
        """Takes users' ids with labels."""
        keys = [_ring_log_key(*each) for each in reminders]
        found = self._logs.find({"_id": {"$in": keys}}, batch_size=len(keys) + 1) if keys else ()
        return readable(RingLog.model_validate, found)

    @driver_errors()
    def record_rings(self, outcomes: Iterable[tuple[str, OccurrenceId, OccurrenceOutcome]]) -> None:
        """Adds the dates that count for backing off to the ring logs, and drops those that no rule can need."""
        rung: defaultdict[tuple[str, str], dict[date, datetime]] = defaultdict(dict)
        for user_id, (label, day, _, _), outcome in outcomes:
            if outcome.can_back_off and outcome.rang:
                own = rung[user_id, label]
                own[day] = min(outcome.scheduled_at, own.get(day, outcome.scheduled_at))
        stored = {(log.user_id, log.label): log.rang for log in self.ring_logs(rung)}
        writes = []
        for (user_id, label), new in rung.items():
            dates = sorted(new.keys() | stored.get((user_id, label), {}).keys())
            dropped = set(dates[:-MAX_BACK_OFF_DAYS]) - new.keys()
            update = {
                "$setOnInsert": {"userId": user_id, "label": label},
                "$min": {f"rang.{day}": at for day, at in new.items()},
                "$max": {OVER_AT: over_at(max(new))},
            } | ({"$unset": {f"rang.{day}": True for day in dropped}} if dropped else {})
            writes.append(UpdateOne({"_id": _ring_log_key(user_id, label)}, update, upsert=True))
        self._write(writes)

    @driver_errors()
    def delete_of(self, user_id: str) -> None:
        delete_all(self._logs, keys_of(user_id))

    def _change(
        self, user_id: str, day: date, label: str, update: Document, is_a_broadcast: bool
    ) -> UpdateOne:
        """A broadcast has one log for each user, even if it moves to another date. It expires with its messages."""
        key, heading = log_key(user_id, day, label), _heading(user_id, day, label)
        if is_a_broadcast:
            key, heading["broadcast"] = f"{user_id}/broadcast/{label}", True
            expiry = {OVER_AT: heading.pop(OVER_AT) - self._outlives_messages_by}
            update = update | {"$max": update.get("$max", {}) | expiry}
        return UpdateOne({"_id": key}, {"$setOnInsert": heading} | update | CHANGED, upsert=True)

    def _write(self, writes: list[UpdateOne]) -> None:
        try:
            if writes:
                self._logs.bulk_write(writes, ordered=False)
        except BulkWriteError as error:
            codes = {each["code"] for each in error.details["writeErrors"]}
            if error.details["writeConcernErrors"] or codes - _WRONG_SHAPE:
                raise
            raise DamagedLogsError("MongoDB: a day log is damaged") from None


def log_key(user_id: str, day: date, label: str) -> str:
    return f"{user_id}/{day}/{label}"


def logs_between(user_id: str, first: date, last: date, label: Labels) -> Document:
    """Returns the query for a user's logs of these dates."""
    keys = {"$gt": f"{user_id}/{first}", "$lt": f"{user_id}/{last}{AFTER_THE_SLASH}"}
    return {"_id": keys} | with_labels(label)


def with_labels(labels: Labels) -> Document:
    return {} if labels is None else {"label": labels if isinstance(labels, str) else {"$in": sorted(labels)}}


def _ring_log_key(user_id: str, label: str) -> str:
    return f"{user_id}/rang/{label}"


def over_at(day: date) -> datetime:
    return datetime.combine(day + DAY, time(12), UTC)


def _heading(user_id: str, day: date, label: str) -> Document:
    return {"userId": user_id, "localDate": str(day), "label": label, OVER_AT: over_at(day)}
