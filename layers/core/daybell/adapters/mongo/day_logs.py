"""NotificationLog: the day logs. The key is the user, the date and the label, so a span of dates is a span of keys.

A reminder with `backOff` also has a ring log here, which expires and is erased like a day log. Its key has a word in
place of the date, so it sorts after all of the user's day logs.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, date, datetime, time

from pymongo import IndexModel, UpdateOne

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
from daybell.domain.history.day_log import DayLog, RingLog
from daybell.domain.history.records import Answers
from daybell.domain.occurrences.ids import OccurrenceId
from daybell.domain.occurrences.outcome import OccurrenceOutcome
from daybell.domain.occurrences.shown import ShownLater
from daybell.domain.time.schedule import DAY
from daybell.domain.users.reminder import MAX_BACK_OFF_DAYS

OVER_AT = "overAt"
"""When the date has ended in every zone. The retention period counts from then."""

Labels = str | set[str] | None
"""One label, several, or all."""
_STORED_VERSION = {"$cond": [{"$isNumber": "$answers.version"}, "$answers.version", 0]}


class DayLogStore:
    NAME = "NotificationLog"
    INDEXES: tuple[IndexModel, ...] = ()

    def __init__(self, collection: Collection) -> None:
        self._logs = collection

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
        query = keys_of(user_id, after) | {"rang": {"$exists": False}}
        return readable(DayLog.model_validate, self._logs.find(query, sort=[("_id", 1)], limit=limit))

    @driver_errors()
    def copy_answers(self, user_id: str, answers: Answers) -> None:
        """Stores each, unless the log has that version already or a later one. So the order doesn't matter."""
        writes = []
        for (label, day), own in answers.items():
            is_newer = {"$gt": [own.version, _STORED_VERSION]}
            fields = {name: {"$literal": value} for name, value in _heading(user_id, day, label).items()}
            fields["answers"] = {"$cond": [is_newer, {"$literal": to_document(own)}, "$answers"]}
            writes.append(UpdateOne({"_id": log_key(user_id, day, label)}, [{"$set": fields}], upsert=True))
        if writes:
            self._logs.bulk_write(writes, ordered=False)

    @driver_errors()
    def record(self, outcomes: Iterable[tuple[str, OccurrenceId, OccurrenceOutcome]]) -> None:
        """Takes outcomes with their users' ids. The greatest of an occurrence's stays, so the order doesn't matter."""
        greatest: defaultdict[tuple[str, date, str], dict[str, OccurrenceOutcome]] = defaultdict(dict)
        for user_id, key, outcome in sorted(outcomes, key=lambda each: each[2].ending):
            greatest[user_id, key.local_date, key.label][key.full_slot] = outcome
        writes = [
            UpdateOne(
                {"_id": log_key(*log)},
                {
                    "$setOnInsert": _heading(*log),
                    "$max": {f"outcomes.{slot}": to_document(outcome) for slot, outcome in own.items()},
                },
                upsert=True,
            )
            for log, own in greatest.items()
        ]
        if writes:
            self._logs.bulk_write(writes, ordered=False)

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
        if writes:
            self._logs.bulk_write(writes, ordered=False)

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
                "$max": {OVER_AT: _over_at(max(new))},
            } | ({"$unset": {f"rang.{day}": True for day in dropped}} if dropped else {})
            writes.append(UpdateOne({"_id": _ring_log_key(user_id, label)}, update, upsert=True))
        if writes:
            self._logs.bulk_write(writes, ordered=False)

    @driver_errors()
    def delete_of(self, user_id: str) -> None:
        delete_all(self._logs, keys_of(user_id))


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


def _over_at(day: date) -> datetime:
    return datetime.combine(day + DAY, time(12), UTC)


def _heading(user_id: str, day: date, label: str) -> Document:
    return {"userId": user_id, "localDate": str(day), "label": label, OVER_AT: _over_at(day)}
