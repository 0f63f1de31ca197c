"""NotificationUser: zone, preferences, reminders, a revision and the planning cursor."""

import zlib
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from collections.abc import Collection as Many
from datetime import date, datetime
from typing import Any, NamedTuple

from pymongo import IndexModel, InsertOne, ReturnDocument, UpdateMany, UpdateOne
from pymongo.errors import BulkWriteError

from daybell.adapters.mongo import carried_events
from daybell.adapters.mongo.damage import Damage, QueryResult, read_all
from daybell.adapters.mongo.documents import (
    PORTION,
    Collection,
    Document,
    driver_errors,
    duplicate_positions,
    new_revision,
    to_document,
    to_update,
)
from daybell.adapters.mongo.format_2 import with_locale_sources
from daybell.adapters.mongo.guarded_updates import GuardedUpdate, update_stamped
from daybell.adapters.mongo.routing import batch_for_a_page, is_sharded, updates_of_all, write_despite_moves
from daybell.adapters.mongo.shared import SharedStore
from daybell.adapters.mongo.user_documents import (
    UserAsRead,
    editable_fields,
    read_users,
    unreadable_reminders_as_json,
    user_document,
)
from daybell.domain.batching import batched
from daybell.domain.messages.events import Event
from daybell.domain.planning import LOOK_AHEAD, LOOK_BACK, PLANNING_RULES, Plan
from daybell.domain.time.parsing import FIRST_DATE
from daybell.domain.users.caregiver import Caregiver, Right
from daybell.domain.users.following import with_defaults
from daybell.domain.users.send_state import SendState
from daybell.domain.users.shared import NO_VERSION, NOTHING_SHARED
from daybell.domain.users.user import DateSpan, User

UNFINISHED_PAGES = 3
"""How many pages of users a creator may still be planning when it asks for the next."""

_PAGES_PER_QUERY = 20
_HASHES = 1024
_BY_VERSION = {"plannedVersion": 1, "bucket": 1}
_HAS_RIGHTS = {"caregivers.can": {"$exists": True}}


class Shard(NamedTuple):
    """The share of users that one creator plans: those whose `bucket` is `number` modulo `of`."""

    number: int = 0
    of: int = 1


class UserStore:
    NAME = "NotificationUser"
    INDEXES = (
        IndexModel([("cursor", 1), ("bucket", 1)], name="due"),
        IndexModel([("tzdata", 1), ("bucket", 1)], name="by_zone_rules"),
        IndexModel(list(_BY_VERSION.items()), name="by_version"),
        IndexModel("setAsideAt", name="set_aside", sparse=True),
        IndexModel("recount.first", name="to_recount", sparse=True),
        IndexModel("caregivers.caregiverId", name="by_caregiver", sparse=True),
        IndexModel(
            [("caregivers.caregiverId", 1), ("caregivers.can", 1), ("_id", 1)],
            name="by_right",
            partialFilterExpression=_HAS_RIGHTS,
        ),
        IndexModel("answerers.caregiverId", name="by_answerer", sparse=True),
        IndexModel("reminders.category", name="by_category"),
        IndexModel("reminders.template", name="by_template"),
        IndexModel("overrides.values.category", name="by_overridden_category", sparse=True),
        IndexModel("overrides.values.template", name="by_overridden_template", sparse=True),
        carried_events.INDEX,
    )

    def __init__(
        self,
        collection: Collection,
        devices: Collection,
        shared: SharedStore,
        damage: Damage,
        unfinished_erasures: Callable[[Many[str]], Mapping[str, datetime]],
    ) -> None:
        self._users = collection
        self._devices = devices
        self._shared = shared
        self._damage = damage
        self._unfinished_erasures = unfinished_erasures

    @driver_errors()
    def get(self, user_id: str) -> User | None:
        return self.get_many([user_id]).get(user_id)

    @driver_errors()
    def as_read(self, user_id: str) -> UserAsRead:
        return UserAsRead(next(iter(self._find([user_id])), None), self._shared)

    @driver_errors()
    def get_many(self, user_ids: Many[str]) -> QueryResult[User]:
        return read_users(self._find(user_ids), self._shared)

    @driver_errors()
    def get_linked(
        self, user_id: str, caregiver_id: str, right: Right, erased_at: datetime | None
    ) -> User | None:
        """Finds the user only if they give this caregiver the right."""
        found = self._users.find({"_id": user_id} | _giving(caregiver_id, [right], erased_at))
        return read_users(with_locale_sources(found, self._devices), self._shared).get(user_id)

    @driver_errors()
    def links_to(
        self, caregiver_id: str, erased_at: datetime | None, after: str, limit: int
    ) -> QueryResult[Caregiver]:
        """Returns those that have a right, by the id of the user who is cared for, and in that order."""
        giving = _giving(caregiver_id, list(Right), erased_at)
        found = self._users.find(
            {"_id": {"$gt": after}} | giving | _HAS_RIGHTS, giving, sort=[("_id", 1)], limit=limit
        )
        return read_all("user", lambda document: Caregiver.model_validate(document["caregivers"][0]), found)

    def new(self, user_ids: Many[str]) -> list[User]:
        """Returns users who aren't stored yet."""
        shared = self._shared.get() if user_ids else NOTHING_SHARED
        return [with_defaults(User(id=id_, planned_version=shared.version), shared) for id_ in user_ids]

    @driver_errors()
    def unreadable_reminders(self, user_id: str) -> list[dict[str, Any]]:
        """Returns each one's label, and the reminder as it is stored, in MongoDB's Extended JSON."""
        return unreadable_reminders_as_json(next(iter(self._find([user_id])), {}))

    @driver_errors()
    def existing(self, user_ids: Many[str]) -> set[str]:
        """`distinct` wouldn't do: it also finds the copies that a shard still has of users who have moved away."""
        found = self._users.find({"_id": {"$in": list(user_ids)}}, ["_id"], batch_size=len(user_ids) + 1)
        return {each["_id"] for each in found}

    @driver_errors()
    def save(
        self,
        users: Sequence[User],
        now: datetime,
        first_cursors: Mapping[str, datetime | None] | None = None,
        events: Sequence[Event] = (),
    ) -> list[User]:
        """Stores each user whose revision is still the one that was read, and returns those as stored.

        A write moves the cursor back, so the user is planned again. To spare users that, pass `first_cursors` for
        new ones with nothing due, or for stored ones whose plan still holds. Only a new user's can be None.
        """
        cursors = {user.id: _moved_back(user, now) for user in users} | dict(first_cursors or {})
        erased = self._unfinished_erasures([user.id for user in users if user.revision is None])
        saved = [
            user.model_copy(
                update={
                    "revision": new_revision(),
                    "cursor": cursors[user.id],
                    "erased_at": erased.get(user.id, user.erased_at),
                }
            )
            for user in users
        ]
        stored = self._stored_if_damaged(users)
        writes = [
            _write(
                user.revision,
                new,
                stored.get(user.id),
                [each for each in events if each.user_id == user.id],
                now,
            )
            for user, new in zip(users, saved, strict=True)
        ]
        try:
            result = self._users.bulk_write(writes, ordered=False).bulk_api_result
        except BulkWriteError as error:
            duplicate_positions(error)
            result = dict(error.details)
        if result["nInserted"] + result["nMatched"] == len(saved):
            return saved
        ours = _still_having({user.id: user.revision for user in saved})
        won = set(self._users.distinct("_id", ours))
        return [user for user in saved if user.id in won]

    @driver_errors()
    def save_marks(
        self, user: User, events: Iterable[Event | None] = (), replan_at: datetime | None = None
    ) -> User | None:
        """Like `save`, for an answer and its events. The cursor stays, unless the answer has the user planned again."""
        written: Document = {"revision": new_revision()}
        fields = editable_fields(user, self._stored_if_damaged([user]).get(user.id))
        update = to_update(fields | written) | carried_events.adding_all(events)
        if replan_at:
            written["cursor"] = _moved_back(user, replan_at)
            update["$min"] = {"cursor": written["cursor"]}
        has_won = self._users.update_one(_unchanged(user.id, user.revision), update).matched_count
        return user.model_copy(update=written) if has_won else None

    @driver_errors()
    def touch(self, user_id: str, now: datetime, notifies_until: datetime | None = None) -> User | None:
        """Makes the user due for planning, and keeps any plan that is under way from advancing the cursor."""
        update = _touched(now) | ({"$max": {"notifiesUntil": notifies_until}} if notifies_until else {})
        document = self._users.find_one_and_update(
            {"_id": user_id}, update, return_document=ReturnDocument.AFTER
        )
        return UserAsRead(document, self._shared).with_known_defaults()

    @driver_errors()
    def note_alarms_until(self, user_id: str, until: datetime) -> None:
        """The new revision has a write that is under way read the user again, and so learn of the alarms."""
        self._users.update_one(
            {"_id": user_id, "alarmsUntil": {"$not": {"$gte": until}}},
            {"$set": {"alarmsUntil": until, "revision": new_revision()}},
        )

    @driver_errors()
    def touch_many(self, user_ids: Many[str], now: datetime) -> None:
        if user_ids:
            self._users.bulk_write(
                [UpdateOne({"_id": id_}, _touched(now)) for id_ in user_ids], ordered=False
            )

    @driver_errors()
    def unlink_caregiver(self, caregiver_id: str, erased_at: datetime) -> bool:
        """Removes a portion of the links that were made before this erasure, and then of the names on answers.

        Returns whether that was all of them. Once a user's link is gone, no answer can add the name again.
        """
        link = {"caregiverId": caregiver_id, "afterErasure": {"$ne": erased_at}}
        theirs: list[Mapping[str, Any]] = [{f"theirs.{name}": value for name, value in link.items()}]
        unname = {"$unset": {f"answerers.$[theirs].{name}": True for name in link}}
        return self._update_portion(
            {"caregivers": {"$elemMatch": link}}, {"$pull": {"caregivers": link}}
        ) and self._update_portion({"answerers": {"$elemMatch": link}}, unname, theirs)

    @driver_errors()
    def note_erasure_finished(self, user_id: str, erased_at: datetime, now: datetime) -> None:
        """One who has signed up again is planned anew, as an erased message may have had the id of one of theirs."""
        self._users.update_one(
            {"_id": user_id, "erasedAt": erased_at}, _touched(now) | {"$unset": {"erasedAt": True}}
        )

    @driver_errors()
    def to_recount(self, before: date, limit: int) -> QueryResult[User]:
        """Returns those whose `recount` begins before this date."""
        return read_users(
            self._users.find({"recount.first": {"$lt": str(before)}}, limit=limit), self._shared
        )

    @driver_errors()
    def recount_all(self, user_ids: Sequence[str], last: date) -> None:
        """Sets their `recount` to all dates up to this one, without reading them."""
        if user_ids:
            span = DateSpan(first=FIRST_DATE, last=last).model_dump()
            self._users.bulk_write(
                updates_of_all(self._users, user_ids, {"$set": {"recount": span}}), ordered=False
            )

    @driver_errors()
    def end_recount(self, user: User) -> bool:
        """Returns False if the user has been written since they were read."""
        update = self._users.update_one(_unchanged(user.id, user.revision), {"$unset": {"recount": True}})
        return bool(update.matched_count)

    def due(self, now: datetime, shard: Shard, page: int) -> Iterator[list[User]]:
        return self._pages({"cursor": {"$lte": now + LOOK_AHEAD}}, "due", shard, page, now)

    def planned_before(
        self, version: datetime, now: datetime, shard: Shard, page: int
    ) -> Iterator[list[User]]:
        """Yields those whose last plan read an older version of all that is shared, idle users too."""
        return self._pages({"plannedVersion": {"$not": {"$gte": version}}}, _BY_VERSION, shard, page, now)

    def under_other_rules(self, now: datetime, shard: Shard, page: int) -> Iterator[list[User]]:
        return self._pages({"tzdata": {"$ne": PLANNING_RULES}}, "by_zone_rules", shard, page, now)

    def incompletely_planned(self, before: datetime, shard: Shard, page: int) -> Iterator[list[User]]:
        """Yields those of whom something was set aside when they were last planned."""
        return self._pages({"setAsideAt": {"$lt": before}}, "set_aside", shard, page, before)

    @driver_errors()
    def advance(self, plans: Sequence[Plan], now: datetime) -> None:
        """Moves each user's cursor to the end of their plan, unless the user has been written since they were read.

        Users with the same new cursor share one update. Any that a failover or a change of shard makes it miss are
        planned again.
        """
        revisions: defaultdict[tuple[datetime | None, ...], dict[str, str | None]] = defaultdict(dict)
        for plan in plans:
            self._damage.report("reminder", len(plan.user.unreadable_labels))
            is_complete = plan.is_complete and not plan.user.unreadable_labels
            # guard: record-the-version-that-was-read
            version = _stored(plan.user.shared.version)
            revisions[plan.cursor, version, None if is_complete else now][plan.user.id] = plan.user.revision
        complete = {"planned_at": min((plan.made_at for plan in plans), default=now)}
        writes = [
            UpdateMany(
                # guard: cursor-guards-revision
                filter=_still_having(planned),
                update=to_update(
                    {"cursor": cursor, "tzdata": PLANNING_RULES, "set_aside_at": set_aside_at}
                    | {"planned_version": version}
                    | ({} if set_aside_at else complete)
                ),
            )
            for (cursor, version, set_aside_at), planned in revisions.items()
        ]
        if writes:
            write_despite_moves(self._users, writes)

    @driver_errors()
    def save_send_states(self, states: Mapping[str, SendState]) -> set[str]:
        """Stores send states by user id, and returns the users whose state another consumer wrote first."""
        revision = new_revision()
        updates = {
            user_id: GuardedUpdate(
                {
                    # guard: send-state-guards-revision
                    "ledger.stamp": state.revision,
                },
                {"$set": {"ledger": to_document(state) | {"stamp": revision}}},
            )
            for user_id, state in states.items()
        }
        return states.keys() - update_stamped(self._users, updates, {"ledger.stamp": revision})

    @driver_errors()
    def delete(self, user_id: str, revision: str | None = None) -> bool:
        """With a revision, it deletes the user only if they still have it. Returns whether it deleted one."""
        unchanged = {"revision": revision} if revision else {}
        return bool(self._users.delete_one({"_id": user_id} | unchanged).deleted_count)

    def _update_portion(
        self, query: Document, update: Document, array_filters: list[Mapping[str, Any]] | None = None
    ) -> bool:
        """Returns whether no more users match."""
        writes = [
            UpdateOne(
                each | query, update | {"$set": {"revision": new_revision()}}, array_filters=array_filters
            )
            for each in self._users.find(query, ["_id"], limit=PORTION)
        ]
        if writes:
            self._users.bulk_write(writes, ordered=False)
        return len(writes) < PORTION

    def _find(self, user_ids: Many[str]) -> list[Document]:
        found = self._users.find({"_id": {"$in": list(user_ids)}}, batch_size=len(user_ids) + 1)
        return with_locale_sources(found, self._devices)

    def _stored_if_damaged(self, users: Sequence[User]) -> dict[str, Document]:
        damaged = [user.id for user in users if user.unreadable_labels]
        return {document["_id"]: document for document in self._find(damaged)} if damaged else {}

    def _set_aside(self, read: QueryResult[User], now: datetime) -> list[User]:
        """Moves the users who can't be read from `due` to `incompletely_planned`, and returns the others."""
        if read.unreadable_ids:
            planned = {"tzdata": PLANNING_RULES, "planned_version": _stored(self._shared.get().version)}
            update = to_update(planned | {"cursor": None, "set_aside_at": now})
            self._users.bulk_write(
                [UpdateOne({"_id": id_}, update) for id_ in read.unreadable_ids], ordered=False
            )
            self._damage.report(read.kind, len(read.unreadable_ids))
        return read.records

    def _pages(
        self, query: Document, index: str | Document, shard: Shard, page: int, now: datetime
    ) -> Iterator[list[User]]:
        """Yields pages of users. The caller must update each page so that it stops matching the query.

        A query has one timeout for all of its pages, so one query can't serve a long run. But each new
        query first has to skip the index entries that earlier pages left behind. Twenty pages each is a compromise.
        A new query leaves out the users of the last `UNFINISHED_PAGES` pages, whose updates may still be under way.

        `index` is a name, or the keys of an index that may not be built yet.
        """
        query = query | {"bucket": {"$mod": [shard.of, shard.number]}}
        unfinished: deque[list[Any]] = deque(maxlen=UNFINISHED_PAGES)
        pages = _PAGES_PER_QUERY
        while pages == _PAGES_PER_QUERY:
            pages, ids = 0, [id_ for each in unfinished for id_ in each]
            unread = query | ({"_id": {"$nin": ids}} if ids else {})
            with driver_errors():
                for documents in self._first_by_id(unread, index, page):
                    pages += 1
                    unfinished.append([document["_id"] for document in documents])
                    yield self._set_aside(read_users(documents, self._shared), now)

    def _first_by_id(self, query: Document, index: str | Document, page: int) -> Iterator[Sequence[Document]]:
        """Yields pages of the first users in the index's order.

        Sorted by id, a page's users share the pages of other indexes, and a frame's users share a shard.
        """
        limit = _PAGES_PER_QUERY * page
        order: Document = {"hint": index} if isinstance(index, str) else {"sort": index}
        if is_sharded(self._users.database.client):  # In one pipeline, every shard would read `limit` users.
            batch = batch_for_a_page(self._users, limit)
            first = self._users.find(query, ["_id"], limit=limit, batch_size=batch, **order)
            for ids in batched(sorted((each["_id"] for each in first), key=str), page):
                yield list(self._users.find({"_id": {"$in": ids}}, sort=[("_id", 1)], batch_size=page + 1))
            return
        sort = [{"$sort": order.pop("sort")}] if "sort" in order else []
        stages: list[Document] = [{"$match": query}, *sort, {"$limit": limit}, {"$sort": {"_id": 1}}]
        with self._users.aggregate(stages, batchSize=page, **order) as found:
            yield from batched(found, page)


def _giving(caregiver_id: str, rights: list[Right], erased_at: datetime | None) -> Document:
    """Matches a link with one of these rights, unless it is left from an erased user with the caregiver's id."""
    since = {"afterErasure": erased_at} if erased_at else {}
    return {"caregivers": {"$elemMatch": {"caregiverId": caregiver_id, "can": {"$in": rights}} | since}}


def _stored(version: datetime) -> datetime | None:
    return None if version == NO_VERSION else version


def _still_having(revisions: Mapping[str, str | None]) -> Document:
    """Matches the users, by id, who still have these revisions.

    Two `$in` lists are enough: revisions are random, so no user has another's.
    """
    return {"_id": {"$in": list(revisions)}, "revision": {"$in": list(revisions.values())}}


def _write(
    revision: str | None, user: User, stored: Document | None, events: Sequence[Event], now: datetime
) -> InsertOne[Document] | UpdateOne:
    if revision is None:
        added = {"bucket": _bucket(user.id, now), "tzdata": PLANNING_RULES} | carried_events.holding(*events)
        return InsertOne(
            user_document(user) | added | ({"erasedAt": user.erased_at} if user.erased_at else {})
        )
    update = to_update(editable_fields(user, stored)) | {"$min": {"cursor": user.cursor}}
    return UpdateOne(_unchanged(user.id, revision), update | carried_events.adding_all(events))


def _bucket(user_id: str, now: datetime) -> int:
    """Sorts users in the order in which they were stored, and ends in a hash, which spreads them over the creators.

    So the users of a query are neighbours on disk. In a random order, each update would rewrite a page of its own.
    """
    return round(now.timestamp() * 1000) * _HASHES + zlib.crc32(user_id.encode()) % _HASHES


def _unchanged(user_id: str, revision: str | None) -> Document:
    return {
        "_id": user_id,
        # guard: edit-guards-revision
        "revision": revision,
    }


def _moved_back(user: User, now: datetime) -> datetime:
    """Returns the cursor after a write. One that is already further back stays, as it shows an outage."""
    return min(user.cursor or now, now - LOOK_BACK)


def _touched(now: datetime) -> Document:
    return {"$set": {"revision": new_revision()}, "$min": {"cursor": now - LOOK_BACK}}
