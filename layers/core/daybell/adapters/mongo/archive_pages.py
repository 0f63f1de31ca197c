"""Reads all users' messages and watches of past dates, a page at a time, for the archive."""

from collections.abc import Callable, Iterator
from datetime import date
from typing import NamedTuple

from daybell.adapters.mongo.damage import readable
from daybell.adapters.mongo.database import Database
from daybell.adapters.mongo.documents import Document, driver_errors
from daybell.adapters.mongo.format_2 import upgrade_message
from daybell.adapters.mongo.messages import MessageStore, on_queues
from daybell.adapters.mongo.watches import WatchStore
from daybell.domain.follow_ups.watch import Watch
from daybell.domain.messages.kinds import RULES, Kind
from daybell.domain.messages.message import MessageResult, id_prefix
from daybell.domain.record import Instant

_DOCUMENTS_PER_PAGE = 2000


class PastMessage(MessageResult):
    kind: Kind
    labels: tuple[str, ...] | None = None
    opened_at: Instant | None = None


class Page(NamedTuple):
    results: list[MessageResult | Watch]
    """Those that hold an occurrence's outcome, or may."""
    tapped: list[PastMessage]
    place: str
    """Where the next page begins."""
    of_broadcasts: bool = False


_FIELDS = [*(field.alias or name for name, field in PastMessage.model_fields.items()), "test", "serial"]


class ArchivePages:
    def __init__(self, db: Database, before: date, *, with_broadcasts: bool) -> None:
        self._db, self._before = db, before
        self._sources: dict[str, Callable[[str], Page | None]] = {
            "messages": self._messages,
            "watches": self._watches,
        } | ({"broadcasts": self._broadcasts} if with_broadcasts else {})

    def after(self, places: dict[str, str]) -> Iterator[tuple[str, Page]]:
        """Yields each with the name of its source."""
        for name, read in self._sources.items():
            place = places.get(name, "")
            while page := read(place):
                yield name, page
                place = page.place

    def _messages(self, after: str) -> Page | None:
        if not (documents := self._by_id(MessageStore.NAME, after, _FIELDS)):
            return None
        messages = [each for each in _parsed(documents) if RULES[each.kind].is_of_a_reminder]
        tapped = [each for each in messages if each.opened_at]
        return Page([each for each in messages if each.kind is Kind.REMINDER], tapped, documents[-1]["_id"])

    def _watches(self, after: str) -> Page | None:
        if not (documents := self._by_id(WatchStore.NAME, after, None)):
            return None
        return Page(list(readable(Watch.model_validate, documents)), [], documents[-1]["_id"])

    def _broadcasts(self, after: str) -> Page | None:
        """Their ids don't begin with their dates, so a place has both."""
        day, _, id_ = after.partition("/")
        rest_of_the_date = {"localDate": day, "_id": {"$gt": id_}}
        for query in rest_of_the_date, {"localDate": {"$gt": day, "$lt": str(self._before)}}:
            query = on_queues(of_broadcasts=True) | query
            if documents := self._find(MessageStore.NAME, query, _FIELDS, ["localDate", "_id"]):
                messages, last = _parsed(documents), documents[-1]
                tapped = [each for each in messages if each.opened_at]
                return Page(list(messages), tapped, f"{last['localDate']}/{last['_id']}", of_broadcasts=True)
        return None

    def _by_id(self, collection: str, after: str, fields: list[str] | None) -> list[Document]:
        """Ids begin with the date."""
        return self._find(
            collection, {"_id": {"$gt": after, "$lt": id_prefix(self._before)}}, fields, ["_id"]
        )

    @driver_errors()
    def _find(
        self, collection: str, query: Document, fields: list[str] | None, order: list[str]
    ) -> list[Document]:
        found = self._db.collection(collection).find(query, fields, sort=[(name, 1) for name in order])
        return list(found.limit(_DOCUMENTS_PER_PAGE).batch_size(_DOCUMENTS_PER_PAGE))


def _parsed(documents: list[Document]) -> list[PastMessage]:
    return readable(PastMessage.model_validate, map(upgrade_message, documents))
