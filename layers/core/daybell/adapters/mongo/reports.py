"""Queries over the whole database, for status, doctor and forecast. Each uses an index and stops at a limit.

With ten million users an exact count would outlast the timeout, and load the database just when it is struggling.
The limit applies to what a query looks for, so no number of healthy records can hide it.
"""

from collections import Counter
from collections.abc import Collection as Many
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Literal, NamedTuple

from daybell.adapters.mongo import armed
from daybell.adapters.mongo import troubled_messages as troubled
from daybell.adapters.mongo.carried_events import CARRIES_ONE
from daybell.adapters.mongo.damage import QueryResult, read_all
from daybell.adapters.mongo.database import Database
from daybell.adapters.mongo.day_logs import DayLogStore
from daybell.adapters.mongo.devices import NATIVE_ONLY, DeviceStore
from daybell.adapters.mongo.documents import Document, driver_errors
from daybell.adapters.mongo.messages import MessageStore, on_queues, parse_message
from daybell.adapters.mongo.outbox import Outbox
from daybell.adapters.mongo.user_documents import read_users
from daybell.adapters.mongo.users import UserStore
from daybell.adapters.mongo.watches import BY_ESCALATION, ESCALATED, WatchStore
from daybell.domain.alarms.listing import HORIZON
from daybell.domain.history.day_log import DayLog
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import NOT_NEEDED, Message
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.providers import ProviderName
from daybell.domain.sending.provider_replies import CREDENTIAL_ERRORS
from daybell.domain.users.armed import NOT_REVIEWED
from daybell.domain.users.content import MAX_LATE_LIMIT_MINUTES
from daybell.domain.users.user import User

_OPEN = {"wakeAt": {"$type": "date"}}
_WAITS_FOR_A_RESUME = {"$and": ["$heldByPause", {"$gt": ["$wakeAt", "$lateAfter"]}]}
_SET_ASIDE = {"setAsideAt": {"$type": "date"}}
_NO_HOUSEKEEPING = {
    "$nor": [
        {"kind": Kind.ALARMS_CHANGED},
        {
            "kind": {"$in": [Kind.ALARMS_STALE, Kind.FOLLOW_UP]},
            "watchId": None,
            "reason": {"$in": NOT_NEEDED},
        },
    ]
}
"""Leaves out what `Message.is_housekeeping` names."""


class Tally(NamedTuple):
    """How many messages a query found, and when the first and the last of them were due."""

    messages: int
    first: datetime
    last: datetime


class Reports:
    def __init__(self, db: Database, limit: int) -> None:
        self._users = db.collection(UserStore.NAME)
        self._messages = db.collection(MessageStore.NAME)
        self._db, self._limit = db, limit

    @driver_errors()
    def count_users(self) -> int:
        """Reads the collection's metadata, so it can be a little off after a crash."""
        return self._users.estimated_document_count()

    @driver_errors()
    def count_unplanned(self, after: datetime | None, until: datetime) -> int:
        """Counts the users whose cursor lies in this span."""
        span = {"$lte": until} | ({"$gt": after} if after else {})
        return self._users.count_documents({"cursor": span}, hint="due", limit=self._limit)

    @driver_errors()
    def set_aside(self) -> list[str]:
        found = self._users.find(_SET_ASIDE, {"_id": 1}, limit=self._limit)
        return [str(document["_id"]) for document in found]

    @driver_errors()
    def count_unknown_names(self, field: Literal["category", "template"], known: Many[str]) -> Counter[str]:
        """Counts by name the reminders whose category or template, as their user has set it, is none of these."""
        names = sorted(known)
        own = self._count_unknown("reminders", field, names)
        return own + self._count_unknown("overrides", f"values.{field}", names)

    def _count_unknown(self, array: str, field: str, names: list[str]) -> Counter[str]:
        # With `$nin`, MongoDB would read every user. The gaps between the known names are ranges of the index.
        gaps = [{"$lt": names[0]}, *({"$gt": a, "$lt": b} for a, b in pairwise(names)), {"$gt": names[-1]}]
        pipeline: list[Document] = [
            {"$match": {"$or": [{array: {"$elemMatch": {field: gap}}} for gap in gaps]}},
            {"$limit": self._limit},
            {"$unwind": f"${array}"},
            {"$match": {f"{array}.{field}": {"$type": "string", "$nin": names}}},
            {"$sortByCount": f"${array}.{field}"},
        ]
        return Counter({str(group["_id"]): group["count"] for group in self._users.aggregate(pipeline)})

    @driver_errors()
    def count_native_only(self, providers: Many[str]) -> Counter[str]:
        """Counts by provider the active devices that have a token of one of these, and none of Expo's."""
        query = NATIVE_ONLY | {"native.provider": {"$in": list(providers)}}
        return self._count_by(DeviceStore.NAME, query, {"native.provider": 1}, "$native.provider")

    @driver_errors()
    def count_armed(self, now: datetime) -> int:
        """Counts the devices that hold an alarm that is still to come. Each was reviewed when it was armed."""
        reviewed = [{armed.REVIEWED_AT: each} for each in (NOT_REVIEWED, {"$gte": now - HORIZON})]
        query = {"$or": reviewed, "alarms.alarms.at": {"$gt": now}}
        return self._db.collection(DeviceStore.NAME).count_documents(query, limit=self._limit)

    @driver_errors()
    def count_stale(self, now: datetime) -> int:
        """Counts the devices on which such an alarm is out of date."""
        coming = {"$elemMatch": {"at": {"$gt": now}, "outdatedBy": {"$exists": True}}}
        query = armed.HAS_STALE | {"active": True, "alarms.alarms": coming}
        return self._count_by(DeviceStore.NAME, query, armed.BY_STALENESS, None).total()

    @driver_errors()
    def count_open(self) -> int:
        return self._messages.count_documents(_OPEN, hint="open", limit=self._limit)

    @driver_errors()
    def overdue(self, before: datetime, now: datetime) -> tuple[int, datetime | None]:
        """Returns how many open messages were due before an instant, and when the oldest was.

        Those that were retried or requeued have an index. The others should have woken by that instant, as should the
        future ones that the broker refused, which the query has to read past. One that a consumer has claimed or just
        handed back is looked for among the next to wake, so a peak can hide it until the peak is sent or late.

        A broadcast waits its turn, so its messages are never overdue. The queries read past them too.
        """
        late = {"scheduledAt": {"$lt": before}, "$expr": {"$not": _WAITS_FOR_A_RESUME}}
        late |= on_queues(of_broadcasts=False) | _NO_HOUSEKEEPING
        tallies = self._tally(late | troubled.RETRIED | _OPEN, troubled.BY_RETRY)
        others = late | {"retryAt": None}
        if sum(each.messages for each in tallies) < self._limit:  # The next query also reads past those.
            tallies += self._tally(others | {"wakeAt": {"$lt": before}}, {"wakeAt": 1})
        for wakes in {"$gte": before, "$lte": now}, {"$gt": now}:
            tallies += self._tally({"wakeAt": wakes}, {"wakeAt": 1}, then=others)
        count = min(self._limit, sum(each.messages for each in tallies))
        return count, min((each.first for each in tallies), default=None)

    @driver_errors()
    def count_due(self, since: datetime, until: datetime, *, with_broadcasts: bool = True) -> int:
        query = _due(since, until) | ({} if with_broadcasts else on_queues(of_broadcasts=False))
        return self._messages.count_documents(query, limit=self._limit)

    @driver_errors()
    def count_failed(self, since: datetime, until: datetime, exclude: Many[str]) -> Counter[str]:
        """Counts by reason. Errors of credentials have a limit of their own, so that no other can hide them."""
        counts: Counter[str] = Counter()
        for reasons in {"$in": list(CREDENTIAL_ERRORS)}, {"$nin": [*CREDENTIAL_ERRORS, *exclude]}:
            query = troubled.FAILED | {"reason": reasons} | _due(since, until)
            counts += self._count_by(MessageStore.NAME, query, troubled.BY_REASON, "$reason")
        return counts

    @driver_errors()
    def count_missed(
        self, reason: Reason, since: datetime, until: datetime, categories: Many[str] | None = None
    ) -> int:
        """Counts those that were due in the span, or waited until their late limit passed in it."""
        own: Document = {"reason": reason} | (
            {} if categories is None else {"category": {"$in": list(categories)}}
        )
        earlier = {"$gte": since - timedelta(minutes=MAX_LATE_LIMIT_MINUTES), "$lt": since}
        spans = [_due(since, until)]
        if reason is not Reason.NO_PROVIDER:
            spans.append({"scheduledAt": earlier, "lateAfter": {"$gte": since}} | _NO_HOUSEKEEPING)
        found = (self._count_by(MessageStore.NAME, own | span, troubled.BY_REASON, None) for span in spans)
        return min(self._limit, sum(each.total() for each in found))

    @driver_errors()
    def count_late(self, since: datetime, until: datetime, by: timedelta) -> int:
        """Finds only pushes that were sent later than `ON_TIME_WITHIN`."""
        query = _due(since, until) | {"lateSeconds": {"$gt": by.total_seconds()}}
        return self._count_by(MessageStore.NAME, query, troubled.BY_LATENESS, None).total()

    @driver_errors()
    def refused_keys(self, platform: str | None, since: datetime) -> list[Tally]:
        """Tallies the newest pushes through Expo for which Apple or Google refused the app's key."""
        refused = troubled.FAILED | _through_expo(platform, since)
        order = dict.fromkeys(troubled.BY_REASON, -1)
        return [
            each for reason in CREDENTIAL_ERRORS for each in self._tally(refused | {"reason": reason}, order)
        ]

    @driver_errors()
    def refused_requests(self, platform: str | None, since: datetime) -> list[Tally]:
        """Tallies the newest pushes that Expo has never accepted, because it refused the access token."""
        query = troubled.REFUSED | _through_expo(platform, since) | {"ticket": None}
        return self._tally(query, dict.fromkeys(troubled.BY_LAST_ERROR, -1))

    @driver_errors()
    def count_unchecked(self, before: datetime) -> int:
        query = {"checkAt": {"$lt": before}}
        return self._messages.count_documents(query, hint="to_check", limit=self._limit)

    @driver_errors()
    def newest_messages(self, since: datetime, until: datetime) -> QueryResult[Message]:
        # No hint: while the retention period is being changed, another index stands in for `expiry`.
        found = self._messages.find(_due(since, until), sort=[("scheduledAt", -1)], limit=self._limit)
        return read_all("message", parse_message, found)

    @driver_errors()
    def day_logs(self, keys: Many[str]) -> dict[str, DayLog]:
        found = self._db.collection(DayLogStore.NAME).find({"_id": {"$in": list(keys)}}, {"outcomes": False})
        return read_all("day log", DayLog.model_validate, found).by_id

    @driver_errors()
    def count_escalated(self, since: datetime, until: datetime) -> int:
        query = {"scheduledAt": {"$gte": since, "$lte": until}} | ESCALATED
        return self._count_by(WatchStore.NAME, query, BY_ESCALATION, None).total()

    @driver_errors()
    def count_unreviewed(self, before: datetime) -> int:
        """Counts the watches that should have followed up or escalated by then."""
        query = {"wakeAt": {"$lte": before}, "queue": {"$ne": None}}
        return self._db.collection(WatchStore.NAME).count_documents(query, limit=self._limit)

    @driver_errors()
    def count_unpublished(self) -> int:
        """Counts the documents that carry events, which nearly always have one each."""
        carriers = map(self._db.collection, Outbox.CARRIERS)
        return min(
            self._limit, sum(each.count_documents(CARRIES_ONE, limit=self._limit) for each in carriers)
        )

    @driver_errors()
    def users_after(self, user_id: str) -> QueryResult[User]:
        found = self._users.find({"_id": {"$gt": user_id}}, sort=[("_id", 1)], limit=self._limit)
        return read_users(found, self._db.shared)

    @driver_errors()
    def random_users(self) -> QueryResult[User]:
        return read_users(self._users.aggregate([{"$sample": {"size": self._limit}}]), self._db.shared)

    def _count_by(self, collection: str, query: Document, order: Document, key: str | None) -> Counter[str]:
        pipeline = [*self._first(query, order), {"$group": {"_id": key, "count": {"$sum": 1}}}]
        groups = self._db.collection(collection).aggregate(pipeline)
        return Counter({str(group["_id"]): group["count"] for group in groups})

    def _tally(self, query: Document, order: Document, then: Document | None = None) -> list[Tally]:
        """Returns one, or none if no message matches. `then` narrows the messages after the limit."""
        span = {"first": {"$min": "$scheduledAt"}, "last": {"$max": "$scheduledAt"}}
        pipeline = [
            *self._first(query, order),
            {"$match": then or {}},
            {"$group": {"_id": None, "count": {"$sum": 1}, **span}},
        ]
        return [
            Tally(each["count"], each["first"], each["last"]) for each in self._messages.aggregate(pipeline)
        ]

    def _first(self, query: Document, order: Document) -> list[Document]:
        return [{"$match": query}, {"$sort": order}, {"$limit": self._limit}]


def _due(since: datetime, until: datetime) -> Document:
    return {"scheduledAt": {"$gte": since, "$lte": until}} | _NO_HOUSEKEEPING


def _through_expo(platform: str | None, since: datetime) -> Document:
    return {"provider": ProviderName.EXPO, "platform": platform, "scheduledAt": {"$gte": since}}
