"""NotificationWatch: one document for each watch, until the retention period ends."""

from collections.abc import Collection as Many
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

from pymongo import IndexModel, ReturnDocument, UpdateOne
from pymongo.errors import BulkWriteError

from daybell.adapters.mongo import carried_events
from daybell.adapters.mongo.damage import Damage, QueryResult, read_all, readable
from daybell.adapters.mongo.documents import (
    Collection,
    Document,
    delete_all,
    delete_portion,
    driver_errors,
    duplicate_positions,
    new_revision,
    to_document,
    to_overwrite,
    to_update,
)
from daybell.adapters.mongo.guarded_updates import GuardedUpdate, update_stamped
from daybell.adapters.mongo.recent_messages import BY_DATE, due_from
from daybell.adapters.mongo.routing import MOST_OVERDUE_FIRST, all_of, owned_by, with_ids
from daybell.domain.follow_ups.waking import woken_in_turn
from daybell.domain.follow_ups.watch import TIME_TO_ANSWER, Watch
from daybell.domain.messages.events import Event
from daybell.domain.queues import Queue

ESCALATED = {"escalation.dueAt": {"$exists": True}}
BY_ESCALATION = {"scheduledAt": 1, "escalation.dueAt": 1}

_OPEN = {"wakeAt": {"$exists": True}}


class Rules(NamedTuple):
    """What a reminder's watches should have been worked out from."""

    user_id: str
    label: str
    rules: str
    queue: Queue | None


class WatchStore:
    NAME = "NotificationWatch"
    INDEXES = (
        IndexModel([("userId", 1), ("localDate", 1), ("label", 1), ("rules", 1)], name="by_label"),
        IndexModel([("wakeAt", 1), ("queue", 1)], name="open", partialFilterExpression=_OPEN),
        IndexModel(list(BY_ESCALATION.items()), name="escalated", partialFilterExpression=ESCALATED),
        carried_events.INDEX,
    )

    def __init__(self, collection: Collection, damage: Damage) -> None:
        self._watches = collection
        self._damage = damage

    @driver_errors()
    def insert(self, watches: Sequence[Watch]) -> list[Watch]:
        """Inserts those that don't exist yet, and returns them."""
        if not watches:
            return []
        found = self._watches.find(
            all_of(self._watches, watches), ["_id"], hint="_id_", batch_size=len(watches) + 1
        )
        stored = {each["_id"] for each in found}
        missing, lost = [watch for watch in watches if watch.id not in stored], set()
        try:
            if missing:
                revision = {"revision": new_revision()}
                self._watches.insert_many((to_document(each) | revision for each in missing), ordered=False)
        except BulkWriteError as error:
            lost = duplicate_positions(error)
        return [watch for position, watch in enumerate(missing) if position not in lost]

    @driver_errors()
    def wake_outdated(self, current: Sequence[Rules], since: date, now: datetime) -> list[Watch]:
        """Makes the watches due that were worked out from other rules, and returns them. A user's many take turns.

        The new revision stops a review that is under way. Without its rules, a watch is woken again by the next edit,
        even one that undoes this.
        """
        if not current:
            return []
        queues = {(each.user_id, each.label): each.queue for each in current}
        outdated = [
            {"userId": user_id, "localDate": {"$gte": str(since)}, "label": label, "rules": {"$ne": rules}}
            for user_id, label, rules, _ in current
        ]
        found = readable(Watch.model_validate, self._watches.find({"$or": outdated}))
        woken = woken_in_turn(found, queues, now)
        writes = [
            UpdateOne(
                {"_id": w.id} | owned_by(self._watches, w.user_id),
                _woken(w.wake_at, rules=None, queue=w.queue),
            )
            for w in woken
        ]
        if writes:
            self._watches.bulk_write(writes, ordered=False)
        return woken

    @driver_errors()
    def held_by_pause(self, now: datetime) -> list[str]:
        """Returns the ids of the watches that wait for a resume."""
        return [
            each["_id"] for each in self._watches.find({"wakeAt": {"$gt": now}, "heldByPause": True}, ["_id"])
        ]

    @driver_errors()
    def snooze(self, user_id: str, id_: str, count: int, until: datetime, now: datetime) -> list[Watch]:
        """Notes a snooze and makes the watch due. Returns it, unless there is none or it knows this already."""
        is_news = [
            {"snoozeSerial": {"$lt": count}},
            {"snoozeSerial": count, "snoozedUntil": {"$ne": until}},
        ]
        found = self._watches.find_one_and_update(
            {"_id": id_, "$or": is_news} | owned_by(self._watches, user_id),
            _woken(now, snooze_serial=count, snoozed_at=now, snoozed_until=until),
            return_document=ReturnDocument.AFTER,
        )
        return readable(Watch.model_validate, filter(None, [found]))

    @driver_errors()
    def expect_answer(self, watches: Sequence[Watch], now: datetime) -> list[Watch]:
        """Makes them due, now and again when the answer must have been stored. Returns them, to be enqueued."""
        if watches:
            update = _woken(now, look_again_at=now + TIME_TO_ANSWER)
            self._watches.update_many(all_of(self._watches, watches), update, hint="_id_")
        return [watch.changed(wake_at=now) for watch in watches]

    @driver_errors()
    def get_many(self, ids: Many[str], user_ids: Iterable[str | None] = ()) -> QueryResult[Watch]:
        if not ids:
            return QueryResult("watch")
        return self._find(with_ids(self._watches, ids, user_ids), hint="_id_", batch_size=len(ids) + 1)

    def named(self, ids: Many[str], user_ids: Iterable[str | None] = ()) -> list[Watch]:
        return self._damage.set_aside(self.get_many(ids, user_ids))

    def overdue(self, before: datetime, page: int, *, framed: bool) -> Iterator[list[Watch]]:
        query = {"wakeAt": {"$lte": before}, "queue": {"$ne": None} if framed else None}
        return self._damage.pages(
            lambda skip: self._find(query, sort=MOST_OVERDUE_FIRST, limit=page, skip=skip)
        )

    @driver_errors()
    def has_overdue(self, before: datetime, queues: Many[str]) -> bool:
        query = {"wakeAt": {"$lte": before}, "queue": {"$in": list(queues)}}
        return self._watches.find_one(query, ["_id"]) is not None

    @driver_errors()
    def replace(self, changes: Sequence[tuple[Watch, Event | None]]) -> list[Watch]:
        """Stores each watch whose revision is still the one that was read, and returns those as stored."""
        revision = new_revision()
        stored = [watch.model_copy(update={"revision": revision}) for watch, _ in changes]
        updates = {
            read.id: GuardedUpdate(
                {
                    # guard: review-guards-revision
                    "revision": read.revision,
                },
                to_overwrite(new, exclude={"id"}) | carried_events.adding(event),
            )
            for (read, event), new in zip(changes, stored, strict=True)
        }
        owners = {watch.id: watch.user_id for watch in stored}
        won = update_stamped(self._watches, updates, {"revision": revision}, owners)
        return [watch for watch in stored if watch.id in won]

    @driver_errors()
    def between(self, user_id: str, first: date, last: date, label: str | None = None) -> list[Watch]:
        query = {"userId": user_id, "localDate": {"$gte": str(first), "$lte": str(last)}}
        return self._find(query | ({"label": label} if label else {})).records

    @driver_errors()
    def page(self, user_id: str, since: datetime, after: str, limit: int) -> list[Watch]:
        """`after` is the date and the label at which the previous page ended, or is empty.

        A page has all the watches of its last date and label, so it can be a little longer than `limit`.
        """
        day, _, label = after.rpartition("/")
        own, order = due_from(user_id, since), BY_DATE | {"label": 1}
        later = [
            own | {"localDate": day, "label": {"$gt": label}},
            own | {"localDate": own["localDate"] | {"$gt": day}},
        ]
        found = self._find({"$or": later}, sort=order, limit=limit)
        for last in found.records[-1:]:
            rest = own | {"localDate": str(last.local_date), "label": last.label}
            found.by_id |= self._find(rest, sort=order).by_id
        return sorted(found.records, key=lambda watch: watch.id)

    @driver_errors()
    def labels_still_open(self, user_id: str, labels: Sequence[str]) -> set[str]:
        query = {"userId": user_id, "label": {"$in": list(labels)}, "queue": {"$ne": None}}
        return set(self._watches.distinct("label", query | _OPEN))

    @driver_errors()
    def delete(self, watches: Sequence[Watch]) -> None:
        if watches:
            self._watches.delete_many(all_of(self._watches, watches), hint="_id_")

    @driver_errors()
    def delete_from(self, user_id: str, start: datetime) -> None:
        delete_all(self._watches, due_from(user_id, start), BY_DATE)

    @driver_errors()
    def delete_portion_before(self, user_id: str, end: datetime) -> bool:
        """Begins with the newest, which may still be open. Returns whether none are left."""
        query = {"userId": user_id, "scheduledAt": {"$not": {"$gte": end}}}
        return delete_portion(self._watches, query, {"userId": -1, "localDate": -1})

    @driver_errors()
    def _find(self, query: Document, **options: Any) -> QueryResult[Watch]:
        return read_all("watch", Watch.model_validate, self._watches.find(query, **options))


def _woken(at: datetime | None, **fields: Any) -> Document:
    return to_update({"wake_at": at, "revision": new_revision()} | fields)
