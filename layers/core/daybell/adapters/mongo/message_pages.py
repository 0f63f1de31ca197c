"""Finds a page of a user's messages, newest first, with bounded work whatever the filters."""

from datetime import datetime
from typing import NamedTuple

from daybell.adapters.mongo.documents import Collection, Document
from daybell.adapters.mongo.recent_messages import BY_DATE
from daybell.domain.users.user import MAX_REMINDERS

MOST_SEARCHED = 5000
"""How many of a user's messages one page looks through. An index for each filter would slow every push."""

NEWEST_FIRST = [("scheduledAt", -1), ("_id", -1)]

Place = tuple[datetime, str]
"""A message's `scheduledAt` and id, which order a user's messages."""


class PageQuery(NamedTuple):
    user_id: str
    since: datetime
    filters: dict[str, str]
    after: Place | None
    limit: int
    with_riders: bool = False

    def matches(self, message: Document) -> bool:
        """A group's push is one message, which has the group's label. A member's own label finds its part in it."""
        label, others = (
            self.filters.get("label"),
            {name: own for name, own in self.filters.items() if name != "label"},
        )
        is_listed = (
            label in (message.get("label"), message.get("group"))
            if label
            else self.with_riders or "leadId" not in message
        )
        return is_listed and others.items() <= message.items()


def find_page(messages: Collection, query: PageQuery) -> tuple[list[str], Place | None]:
    """Returns the page's ids, and the place to go on from unless that was all.

    With filters, a page can be short or empty and yet not be the last, unless they name a label and a date.
    """
    find = _of_a_date if {"label", "localDate"} <= query.filters.keys() else _among_the_newest
    return find(messages, query)


def _of_a_date(messages: Collection, query: PageQuery) -> tuple[list[str], Place | None]:
    """The client looks for its push in this one page, however many newer messages there are."""
    user_id, since, filters, after, limit, _ = query
    own: Document = {"userId": user_id, "scheduledAt": {"$gte": since}} | filters
    label = own.pop("label")
    found = {
        _place(each)
        for name in ("label", "group")
        for each in messages.find(own | {name: label}, ["scheduledAt"], sort=BY_DATE)
    }
    places = sorted((place for place in found if not after or place < after), reverse=True)
    return [id_ for _, id_ in places[:limit]], places[limit - 1] if len(places) > limit else None


def _among_the_newest(messages: Collection, query: PageQuery) -> tuple[list[str], Place | None]:
    most = (
        MOST_SEARCHED if query.filters else query.limit * MAX_REMINDERS
    )  # A whole group can be one message.
    ids: list[str] = []
    last = None
    with messages.find(
        _the_rest(query),
        list({"scheduledAt", "group", "leadId", *query.filters}),
        hint="by_user",
        sort=NEWEST_FIRST,
        limit=most + 1,
        batch_size=0 if query.filters else query.limit + 1,
    ) as searched:
        for number, each in enumerate(searched):
            matches = query.matches(each)
            if number == most or (matches and len(ids) == query.limit):
                return ids, last
            ids += [each["_id"]] if matches else []
            last = _place(each)
    return ids, None


def _the_rest(query: PageQuery) -> Document:
    """Matches the user's messages that come after the last page."""
    own = {"userId": query.user_id}
    if query.after is None:
        return own | {"scheduledAt": {"$gte": query.since}}
    instant, id_ = query.after
    as_early = {"scheduledAt": {"$gte": max(query.since, instant), "$lte": instant}, "_id": {"$lt": id_}}
    earlier = {"scheduledAt": {"$gte": query.since, "$lt": instant}}
    return {"$or": [own | as_early, own | earlier]}


def _place(message: Document) -> Place:
    return message["scheduledAt"], message["_id"]
