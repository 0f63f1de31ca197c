"""NotificationMessage: one document for each message, until its retention period ends."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from pymongo import IndexModel, UpdateMany, UpdateOne
from pymongo.errors import BulkWriteError

from daybell.adapters.mongo import carried_events, troubled_messages
from daybell.adapters.mongo.damage import Damage, QueryResult, read_all, read_one, readable
from daybell.adapters.mongo.documents import (
    Collection,
    Document,
    delete_all,
    delete_portion,
    driver_errors,
    duplicate_positions,
    new_revision,
    to_document,
    to_update,
)
from daybell.adapters.mongo.format_2 import upgrade_message
from daybell.adapters.mongo.guarded_updates import GuardedUpdate, update_each
from daybell.adapters.mongo.message_pages import NEWEST_FIRST, PageQuery, Place, find_page
from daybell.adapters.mongo.recent_messages import (
    BY_DATE,
    RecentQuery,
    read_occurrences,
    read_rings,
    read_summaries,
)
from daybell.adapters.mongo.replanning import READ_BY_PLANNERS, updates_for
from daybell.adapters.mongo.routing import MOST_OVERDUE_FIRST, all_of, batch_for_a_page, owned_by, with_ids
from daybell.domain.errors import CorruptError
from daybell.domain.follow_ups.watch import Watch
from daybell.domain.history.day_log import RingLog
from daybell.domain.messages.events import Event
from daybell.domain.messages.frame import FrameEntry
from daybell.domain.messages.kinds import RULES, Kind
from daybell.domain.messages.message import Message, MessageSummary, Status
from daybell.domain.messages.notification_request import NotificationRequest
from daybell.domain.messages.transitions import Transition
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.queues import BROADCAST_QUEUE, Queue
from daybell.domain.users.reminder import RECENT
from daybell.telemetry import Metric

_BY_USER: Document = {"userId": 1, **dict(NEWEST_FIRST)}


def on_queues(*, of_broadcasts: bool) -> Document:
    """The query for broadcasts' messages, or for all others."""
    return {"queue": BROADCAST_QUEUE if of_broadcasts else {"$ne": BROADCAST_QUEUE}}


class StillWaiting(NamedTuple):
    """Describes the overdue messages whose frames aren't lost, but waiting behind a backlog."""

    after: Mapping[Queue, datetime]
    """They are on one of these queues, and fell due after its instant."""
    urgent_categories: Sequence[str]
    last_chance: datetime
    """An urgent message that will be late by then isn't left to wait, in case its frame is lost after all."""


class DueBy(NamedTuple):
    """Narrows the overdue messages to those that are due. After a failed enqueue, future ones are overdue too."""

    instant: datetime
    categories: Sequence[str] | None = None
    late_by: datetime | None = None

    def query(self) -> Document:
        due: Document = {"scheduledAt": {"$lte": self.instant}, "retryAt": {"$not": {"$gt": self.instant}}}
        if self.categories is not None:
            due["category"] = {"$in": list(self.categories)}
        return due | ({"lateAfter": {"$lte": self.late_by}} if self.late_by else {})


class MessageStore:
    NAME = "NotificationMessage"
    INDEXES = (
        IndexModel([("userId", 1), *NEWEST_FIRST], name="by_user"),
        IndexModel(
            [("userId", 1), ("localDate", 1), ("label", 1), ("slot", 1), ("serial", 1)],
            name="by_occurrence",
        ),
        IndexModel(
            [("userId", 1), ("localDate", 1), ("group", 1)],
            name="by_group",
            partialFilterExpression={"group": {"$exists": True}},
        ),
        IndexModel(
            [("localDate", 1), ("_id", 1)],
            name="of_broadcasts",
            partialFilterExpression={"queue": BROADCAST_QUEUE},
        ),
        IndexModel([("wakeAt", 1)], name="open", sparse=True),
        IndexModel([("checkAt", 1)], name="to_check", sparse=True),
        carried_events.INDEX,
        *troubled_messages.INDEXES,
    )

    def __init__(self, collection: Collection, damage: Damage) -> None:
        self._messages = collection
        self._damage = damage

    @driver_errors()
    def plan(self, messages: Sequence[Message], planned_ahead: Container[str] = ()) -> list[Message]:
        """Inserts the messages that are missing, and brings forward pending ones that now fall earlier.

        Returns the messages that need a frame: those, and pending ones whose queue or late limit an edit has changed.
        After a change that reconsiders them, it also returns the pending ones and those that get a second chance.

        `planned_ahead` names the users whose messages are probably new. Those aren't read unless their insert fails.
        """
        owners = {
            each.id: each.user_id
            for each in messages
            if not (each.user_id in planned_ahead and _can_move(each))
        }
        query = with_ids(self._messages, owners, owners.values())
        found = self._messages.find(query, READ_BY_PLANNERS, hint="_id_") if owners else ()
        stored = {each["_id"]: each for each in found}
        updates = updates_for([each for each in messages if each.id in stored], stored)
        moved = update_each(self._messages, updates, new_revision(), owners)
        # A consumer or another planner came in between, and may have known less.
        lost = [m for m in messages if m.reconsidered_at and m.id in updates.keys() - moved]
        missing = [message for message in messages if message.id not in stored]
        changed = [message for message in messages if message.id in moved]
        return changed + self.insert(missing) + (self.plan(lost) if lost else [])

    @driver_errors()
    def insert(self, messages: Sequence[Message], event: Event | None = None) -> list[Message]:
        """Inserts the messages that don't exist yet, each with the event. Returns the ones that need a frame."""
        if not messages:
            return []
        try:
            carried = carried_events.holding(event)
            self._messages.insert_many((to_document(each) | carried for each in messages), ordered=False)
        except BulkWriteError as error:
            existing = duplicate_positions(error)
            inserted = [message for position, message in enumerate(messages) if position not in existing]
            # Another planner was faster, and may have used an older zone. Planning again brings those forward.
            to_replan = [messages[position] for position in existing if _can_move(messages[position])]
            return inserted + self.plan(to_replan)
        return list(messages)

    @driver_errors()
    def join_alerts(self, alerts: Sequence[Message]) -> list[Message]:
        """Inserts pushes to caregivers. One whose id exists joins that message, which is then decided again."""
        merged: dict[str, Message] = {}
        for alert in alerts:
            first = merged.setdefault(alert.id, alert)
            if first is not alert:
                merged[alert.id] = first.model_copy(
                    update={"joined_watch_ids": (*first.watch_ids, alert.watch_id)}
                )
        inserted = self.insert(list(merged.values()))
        if not (joining := [merged[id_] for id_ in merged.keys() - {alert.id for alert in inserted}]):
            return inserted
        writes = [UpdateOne(self._only(each), _join(each), hint="_id_") for each in joining]
        self._messages.bulk_write(writes, ordered=False)
        # guard: decide-a-joined-alert-again
        return inserted + self.plan(joining)

    @driver_errors()
    def held_by_pause(self, now: datetime, still_paused: Sequence[str], *, of_broadcasts: bool) -> list[str]:
        """Returns the ids of the messages that wait for a resume, except those of these categories."""
        query = {"wakeAt": {"$gt": now}, "heldByPause": True, "status": Status.PENDING}
        query |= on_queues(of_broadcasts=of_broadcasts)
        found = self._messages.find(query | {"category": {"$nin": list(still_paused)}}, ["_id"], hint="open")
        return [document["_id"] for document in found]

    @driver_errors()
    def pending(self, ids: Sequence[str], user_ids: Iterable[str | None] = ()) -> list[Message]:
        query = with_ids(self._messages, ids, user_ids) | {"status": Status.PENDING}
        return self._damage.set_aside(self._find_to_update(query, hint="_id_", batch_size=len(ids) + 1))

    @driver_errors()
    def apply(self, transitions: Sequence[Transition], commit_id: str | None = None) -> list[Transition]:
        """Stores each transition whose message is still as it was read, and returns those.

        After an error, repeat the call with the same `commit_id`. What the first call stored is then returned too.
        """
        updates = {
            each.before.id: GuardedUpdate(
                _still_as_read(each.before),
                _to_update(each.fields) | carried_events.adding(each.event),
            )
            for each in transitions
        }
        owners = {each.before.id: each.before.user_id for each in transitions}
        won = update_each(self._messages, updates, commit_id or new_revision(), owners)
        return [transition for transition in transitions if transition.before.id in won]

    @driver_errors()
    def wake_later(self, entries: Iterable[FrameEntry]) -> None:
        """Moves the `wakeAt` of pending messages to when their frames are due. It may miss one that changes shards."""
        owners: defaultdict[datetime, dict[str, str | None]] = defaultdict(dict)
        for entry in entries:
            owners[entry.due][entry.id] = entry.user_id
        writes = [
            UpdateMany(
                with_ids(self._messages, own, own.values()) | {"status": Status.PENDING},
                {"$max": {"wakeAt": instant}},
                hint="_id_",
            )
            for instant, own in owners.items()
        ]
        if writes:
            self._messages.bulk_write(writes, ordered=False)

    def overdue(
        self,
        status: Status,
        before: datetime,
        page: int,
        exclude: StillWaiting | None = None,
        only: DueBy | None = None,
        *,
        of_broadcasts: bool | None = None,
    ) -> Iterator[list[Message]]:
        """Yields pages. One that can't be read is read again by every sweep, until it could no longer ring."""
        query: Document = {"wakeAt": {"$lte": before}, "status": status} | (only.query() if only else {})
        if of_broadcasts is not None:
            query |= on_queues(of_broadcasts=of_broadcasts)
        if exclude and exclude.after:
            waiting = [
                {"queue": queue, "wakeAt": {"$gt": instant}} for queue, instant in exclude.after.items()
            ]
            pressing = on_queues(of_broadcasts=False) | {
                "category": {"$in": list(exclude.urgent_categories)},
                "lateAfter": {"$lt": exclude.last_chance},
            }
            query["$or"] = [{"$nor": waiting}, pressing]
        return self._damage.pages(
            lambda skip: self._find_to_update(
                query, hint="open", sort=MOST_OVERDUE_FIRST, limit=page, skip=skip
            ),
            end=lambda ids: self._fail_unreadable(ids, overdue_since=before - RECENT),
        )

    def to_check(self, by: datetime, page: int) -> Iterator[list[Message]]:
        query, batch = {"checkAt": {"$lte": by}}, batch_for_a_page(self._messages, page)
        return self._damage.pages(
            lambda skip: self._find_to_update(query, hint="to_check", limit=page, skip=skip, batch_size=batch)
        )

    @driver_errors()
    def summaries(self, queries: Sequence[RecentQuery]) -> list[MessageSummary]:
        return read_summaries(self._messages, self.NAME, queries)

    @driver_errors()
    def rings(self, reminders: Sequence[tuple[str, str]], first: date) -> list[RingLog]:
        return read_rings(self._messages, reminders, first)

    @driver_errors()
    def of_occurrences(self, watches: Sequence[Watch | Message]) -> list[Message]:
        """Returns the scheduled pushes and the snoozes of these occurrences, on every device."""
        found = readable(parse_message, read_occurrences(self._messages, self.NAME, watches))
        return [message for message in found if message.kind in (Kind.REMINDER, Kind.SNOOZE)]

    @driver_errors()
    def get(self, user_id: str, message_id: str) -> Message | None:
        return read_one(
            "message", parse_message, self._messages.find_one({"_id": message_id, "userId": user_id})
        )

    @driver_errors()
    def get_many(self, user_id: str, ids: Sequence[str]) -> list[Message]:
        """Raises CorruptError if one of them can't be read."""
        found = self._messages.find(with_ids(self._messages, ids, [user_id]), hint="_id_")
        read = read_all("message", parse_message, found)
        return [message for id_ in ids if (message := read.get(id_))]

    def in_any_status(self, owners: Mapping[str, str | None]) -> list[Message]:
        """Takes each one's user, if known, by its id. Leaves out those that can't be read or updated."""
        if not owners:
            return []
        query = with_ids(self._messages, owners, owners.values())
        return self._find_to_update(query, hint="_id_", batch_size=len(owners) + 1).records

    @driver_errors()
    def of_group(self, user_id: str, group: str, day: date) -> list[Message]:
        """Returns the leads of the group's pushes, of every kind."""
        query = {"userId": user_id, "localDate": str(day), "group": group}
        return readable(parse_message, self._messages.find(query, sort=BY_DATE))

    @driver_errors()
    def pending_snoozes(self, user_ids: Sequence[str], after: datetime) -> list[Message]:
        query = {"userId": {"$in": list(user_ids)}, "scheduledAt": {"$gt": after}}
        found = self._messages.find(query | {"kind": Kind.SNOOZE, "status": Status.PENDING}, hint="by_user")
        return readable(parse_message, found)

    @driver_errors()
    def labels_still_open(self, user_id: str, labels: Sequence[str], since: datetime) -> set[str]:
        query = {"userId": user_id, "scheduledAt": {"$gte": since}, "label": {"$in": list(labels)}}
        query["kind"] = {"$nin": [kind for kind in Kind if not RULES[kind].is_of_a_reminder]}
        return set(
            self._messages.distinct("label", query | {"status": {"$in": [Status.PENDING, Status.SENDING]}})
        )

    @driver_errors()
    def watches_with_open_alerts(self, caregiver_ids: Sequence[str], since: datetime) -> set[str]:
        """Returns the ids of the watches whose push to one of these caregivers is still open."""
        query = {
            "userId": {"$in": list(caregiver_ids)},
            "scheduledAt": {"$gte": since},
            "kind": {"$in": [Kind.ESCALATION, Kind.ALL_CLEAR]},
        }
        found = self._messages.find(query | {"wakeAt": {"$exists": True}})
        return {id_ for message in readable(parse_message, found) for id_ in message.watch_ids}

    @driver_errors()
    def note_press(self, snoozes: Sequence[Message], pressed_id: str) -> None:
        if snoozes:
            update = {"$addToSet": {"presses": pressed_id}}
            self._messages.update_many(all_of(self._messages, snoozes), update, hint="_id_")

    @driver_errors()
    def newest(self, user_id: str, limit: int) -> list[Message]:
        found = self._messages.find({"userId": user_id}, hint="by_user", sort=NEWEST_FIRST, limit=limit)
        return readable(parse_message, found)

    @driver_errors()
    def page(self, query: PageQuery) -> tuple[list[Message], Place | None]:
        ids, end = find_page(self._messages, query)
        found = self._messages.find(
            with_ids(self._messages, ids, [query.user_id]), hint="_id_", sort=NEWEST_FIRST
        )
        return readable(parse_message, filter(query.matches, found)), end

    @driver_errors()
    def mark_opened(self, message: Message, now: datetime, event: Event | None) -> bool:
        """Returns False if it had been opened before."""
        unopened = self._only(message) | {"openedAt": None}
        update = {"$set": {"openedAt": now}} | carried_events.adding(event)
        return bool(self._messages.update_one(unopened, update, hint="_id_").matched_count)

    @driver_errors()
    def delete(self, messages: Sequence[Message]) -> None:
        if messages:
            self._messages.delete_many(all_of(self._messages, messages), hint="_id_")

    @driver_errors()
    def delete_untried_of(self, request: NotificationRequest) -> None:
        """Deletes a notification's messages that no consumer has claimed yet, so that they are planned anew."""
        own = {"userId": request.user_id, "scheduledAt": request.scheduled_at, "label": request.label}
        untried = {"kind": Kind.NOTIFICATION, "status": Status.PENDING, "attempts": 0}
        self._messages.delete_many(own | untried | on_queues(of_broadcasts=False))

    @driver_errors()
    def broadcasts_sent_to(self, user_id: str, since: datetime) -> set[int]:
        """Returns the nonces of those that were sent to the user, may have been, or are waiting to be."""
        query: Document = {"userId": user_id, "scheduledAt": {"$gte": since}} | on_queues(of_broadcasts=True)
        return set(self._messages.distinct("nonce", query | {"status": {"$ne": Status.MISSED}}))

    @driver_errors()
    def count_of_broadcast(self, id_prefix: str, nonce: int) -> Counter[tuple[Status, str | None]]:
        """Counts those whose ids begin with this, by status and reason."""
        own = {"_id": {"$gte": id_prefix, "$lt": f"{id_prefix}g"}, "nonce": nonce}
        group = {"_id": {"status": "$status", "reason": "$reason"}, "count": {"$sum": 1}}
        rows = self._messages.aggregate([{"$match": own}, {"$group": group}])
        return Counter({(row["_id"].get("status"), row["_id"].get("reason")): row["count"] for row in rows})

    @driver_errors()
    def delete_from(self, user_id: str, start: datetime) -> None:
        """Deletes all that `delete_portion_before` doesn't, so also a message whose instant is damaged."""
        delete_all(self._messages, {"userId": user_id, "scheduledAt": {"$not": {"$lt": start}}}, _BY_USER)

    @driver_errors()
    def delete_portion_before(self, user_id: str, end: datetime) -> bool:
        """Begins with the newest, which may still be open or await a receipt. Returns whether none are left."""
        return delete_portion(self._messages, {"userId": user_id, "scheduledAt": {"$lt": end}}, _BY_USER)

    def _only(self, message: Message) -> Document:
        return {"_id": message.id} | owned_by(self._messages, message.user_id)

    @driver_errors()
    def _find_to_update(self, query: Document, **options: Any) -> QueryResult[Message]:
        return read_all("message", _parse_for_update, self._messages.find(query, **options))

    @driver_errors()
    def _fail_unreadable(self, ids: Sequence[Any], overdue_since: datetime) -> int:
        """Ends those of these messages that are still open and have been overdue that long. Returns how many."""
        if not ids:
            return 0
        still_open = {"status": {"$in": [Status.PENDING, Status.SENDING]}, "wakeAt": {"$lt": overdue_since}}
        update = to_update(
            {"status": Status.FAILED, "reason": Reason.CORRUPT, "wake_at": None, "claim": None}
        )
        if failed := self._messages.update_many(
            {"_id": {"$in": list(ids)}} | still_open, update
        ).modified_count:
            self._damage.metrics.add(Metric.UNSENT, failed, reason=Reason.CORRUPT)
        return failed


def _can_move(message: Message) -> bool:
    return message.kind is Kind.REMINDER or message.is_of_a_broadcast


def parse_message(document: Document) -> Message:
    return Message.model_validate(upgrade_message(document))


_shown_document = lru_cache(maxsize=4096)(to_document)


def _to_update(fields: dict[str, Any]) -> Document:
    if "local_date" in fields:
        fields = fields | {"local_date": str(fields["local_date"])}
    if shown := fields.get("shown"):
        fields = fields | {"shown": _shown_document(shown)}
    replaces = fields.get("replaces")
    return to_update(fields | {"replaces": list(map(str, replaces))} if replaces else fields)


def _parse_for_update(document: Document) -> Message:
    """Refuses a message whose every transition would lose, such as one with an instant stored as text."""
    message = parse_message(document)
    guard = _still_as_read(message)
    if [*map(document.get, guard)] != [*guard.values()]:
        raise CorruptError("a stored message can't be updated")
    return message


def _still_as_read(message: Message) -> Document:
    guard = {
        # guard: transition-guards-status
        "status": message.status,
        # guard: transition-guards-instant
        "scheduledAt": message.scheduled_at,
        # guard: transition-guards-attempts
        "attempts": message.attempts,
        # guard: transition-guards-claim
        "claim": message.claim,
        "checkAt": message.check_at,
    }
    # guard: transition-guards-reconsidering
    if message.status is Status.PENDING:
        guard["reconsideredAt"] = message.reconsidered_at
    return guard


def _join(alert: Message) -> Document:
    return {"$addToSet": {"joinedWatchIds": {"$each": alert.watch_ids}}, "$unset": {"reconsideredAt": None}}
