"""Reads users' recent messages. What it reads for one user is bounded, whatever the user has done."""

from collections import defaultdict
from collections.abc import Collection as Many
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from typing import NamedTuple

from daybell.adapters.mongo.damage import readable
from daybell.adapters.mongo.documents import Collection, Document
from daybell.domain.batching import batched
from daybell.domain.follow_ups.watch import Watch
from daybell.domain.history.day_log import RingLog
from daybell.domain.messages.message import Message, MessageSummary, Status
from daybell.domain.time.schedule import DAY, MAX_SLOTS_PER_DAY
from daybell.domain.time.zones import MAX_DATES_APART
from daybell.domain.users.default import MAX_DEFAULTS
from daybell.domain.users.device import MAX_ACTIVE_DEVICES
from daybell.domain.users.user import MAX_REMINDERS

SCHEDULED: Document = {"serial": 0}
"""Matches occurrences' scheduled pushes, by their `snooze_count`. No other message affects what rings."""

BY_DATE: Document = {"userId": 1, "localDate": 1}
"""A sort that makes MongoDB choose the index `by_occurrence`. A hint would fail until that index is built.

MongoDB takes the index that finds its first 101 documents soonest. Without the sort that can be `by_user`, which
begins with the newest messages, and then goes on through all of the user's.
"""

MAX_MESSAGES_READ = (MAX_REMINDERS + MAX_DEFAULTS) * MAX_SLOTS_PER_DAY * MAX_ACTIVE_DEVICES
"""For each user and date: all that a day's schedules can hold. It takes thousands of edits in one day to have more."""

_SAME_BUT_FOR_THE_DEVICE = ("userId", "label", "localDate", "slot", "offset", "category", "status", "reason")
_SUMMARY = (*_SAME_BUT_FOR_THE_DEVICE, "scheduledAt", "sentAt", "putOffUntil", "ticket", "unconfirmed")
_USUAL_MESSAGES_A_DAY = 30

MAX_STAGES = 50
"""Atlas's Free and Flex clusters refuse a longer pipeline. Its subqueries' stages are counted too, to be safe."""


class RecentQuery(NamedTuple):
    user_id: str
    dates: Many[date]
    labels: Many[str] | None = None
    """None for all."""
    most_a_date: int = MAX_MESSAGES_READ

    @property
    def is_one_whole_day(self) -> bool:
        return self.labels is None and len(self.dates) == 1


def due_from(user_id: str, start: datetime) -> Document:
    """Matches a user's scheduled pushes or watches from an instant on, by the index that begins with `BY_DATE`."""
    first = start.date() - MAX_DATES_APART * DAY
    return {"userId": user_id, "localDate": {"$gte": str(first)}, "scheduledAt": {"$gte": start}}


def read_occurrences(
    messages: Collection, name: str, watches: Sequence[Watch | Message]
) -> Iterable[Document]:
    """Returns the scheduled pushes and the snoozes. Users whose occurrences have one name share a subquery."""
    users: defaultdict[tuple[date, str, str], list[str]] = defaultdict(list)
    for watch in watches:
        users[watch.local_date, watch.label, watch.slot].append(watch.user_id)
    matches = (
        {"userId": {"$in": own}, "localDate": str(day), "label": label, "slot": slot, "serial": {"$gte": 0}}
        for (day, label, slot), own in users.items()
    )
    subqueries: list[list[Document]] = [[{"$match": match}, {"$sort": BY_DATE}] for match in matches]
    return _read_together(messages, name, subqueries)


def read_rings(messages: Collection, reminders: Many[tuple[str, str]], first: date) -> list[RingLog]:
    """Takes users' ids with labels. Returns a log for each date, from `first` on, that counts for backing off."""
    match = SCHEDULED | {
        "userId": {"$in": sorted({user_id for user_id, _ in reminders})},
        "localDate": {"$gte": str(first)},
        "label": {"$in": sorted({label for _, label in reminders})},
        "canBackOff": True,
    }
    rang = {"$or": [{"$in": ["$status", [Status.SENDING, Status.SUCCESS]]}, {"$gt": ["$unconfirmed", 0]}]}
    by_date = {"userId": "$userId", "label": "$label", "day": "$localDate"}
    pipeline: list[Document] = [
        {"$match": match | {"$expr": rang}},
        {"$sort": BY_DATE},
        {"$group": {"_id": by_date, "at": {"$min": "$scheduledAt"}}},
    ]
    rows = messages.aggregate(pipeline, batchSize=MAX_MESSAGES_READ)
    return readable(
        RingLog.model_validate, (row["_id"] | {"rang": {row["_id"]["day"]: row["at"]}} for row in rows)
    )


def read_summaries(messages: Collection, name: str, queries: Sequence[RecentQuery]) -> list[MessageSummary]:
    of_a_day = [query for query in queries if query.is_one_whole_day]
    if len(of_a_day) > 1 and (found := _read_days_together(messages, of_a_day)) is not None:
        others = [query for query in queries if not query.is_one_whole_day]
        return found + (_read_each_apart(messages, name, others) if others else [])
    return _read_each_apart(messages, name, queries)


def _read_days_together(messages: Collection, queries: Sequence[RecentQuery]) -> list[MessageSummary] | None:
    """Costs MongoDB far less than a subquery for each user. Returns None if there are too many for one bound."""
    users: defaultdict[str, list[str]] = defaultdict(list)
    for query in queries:
        users[str(*query.dates)].append(query.user_id)
    found: list[Document] = []
    bound = _USUAL_MESSAGES_A_DAY * len(queries)
    for day, own in users.items():
        match = {"userId": {"$in": own}, "localDate": day} | SCHEDULED
        found += messages.find(match, _SUMMARY, sort=BY_DATE, limit=bound, batch_size=bound)
    return readable(MessageSummary.model_validate, found) if len(found) < bound else None


def _read_each_apart(messages: Collection, name: str, queries: Sequence[RecentQuery]) -> list[MessageSummary]:
    """An occurrence's messages that ended alike come back as one."""
    merged = {
        "_id": {field: f"${field}" for field in _SAME_BUT_FOR_THE_DEVICE},
        "scheduledAt": {"$min": "$scheduledAt"},
        "sentAt": {"$min": "$sentAt"},
        "putOffUntil": {"$max": "$putOffUntil"},
        "ticket": {"$max": "$ticket"},
        "unconfirmed": {"$max": {"$ifNull": ["$unconfirmed", 0]}},
    }
    rows = _read_together(messages, name, list(map(_matching, queries)), {"$group": merged})
    return readable(MessageSummary.model_validate, (row | row["_id"] for row in rows))


def _read_together(
    messages: Collection, name: str, subqueries: Sequence[list[Document]], *last_stages: Document
) -> Iterator[Document]:
    """Joins them into as few pipelines as can hold them.

    An `$or` wouldn't do, as MongoDB chooses each branch's index without regard to the sort.
    """
    stages_for_each = 1 + max(map(len, subqueries), default=0)
    for first, *others in batched(subqueries, (MAX_STAGES - len(last_stages)) // stages_for_each):
        unions = ({"$unionWith": {"coll": name, "pipeline": other}} for other in others)
        yield from messages.aggregate([*first, *unions, *last_stages], batchSize=MAX_MESSAGES_READ)


def _matching(query: RecentQuery) -> list[Document]:
    match = {"userId": query.user_id, "localDate": {"$in": sorted(map(str, query.dates))}} | SCHEDULED
    labels = {} if query.labels is None else {"label": {"$in": sorted(query.labels)}}
    return [{"$match": match | labels}, {"$sort": BY_DATE}, {"$limit": query.most_a_date * len(query.dates)}]
