"""The boundary for damage. A store gives the records that it can read, and sets the others aside here.

A record that is set aside is left as it is and tried again, since it may be repaired.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from daybell.adapters.mongo.documents import Document
from daybell.domain.errors import CorruptError, UnreadablePausesError
from daybell.telemetry import Metric, MetricBuffer, log_crash, logger

_IDS_LOGGED = 5

_R = TypeVar("_R", bound=BaseModel)


@dataclass
class QueryResult(Generic[_R]):
    """The records that a query found, by `_id`, and the ids of the documents that couldn't be read."""

    kind: str
    """What the records are, for the log."""
    by_id: dict[Any, _R] = field(default_factory=dict)
    unreadable_ids: list[Any] = field(default_factory=list)

    @property
    def records(self) -> list[_R]:
        return list(self.by_id.values())

    def get(self, id_: Any) -> _R | None:
        """Returns None only for a record that doesn't exist. One that can't be read raises CorruptError."""
        if id_ in self.unreadable_ids:
            raise CorruptError(f"a stored {self.kind} can't be read", self.kind)
        return self.by_id.get(id_)

    def lacks(self, id_: Any) -> bool:
        return id_ not in self.by_id and id_ not in self.unreadable_ids

    def __bool__(self) -> bool:
        return bool(self.by_id or self.unreadable_ids)


def read_all(kind: str, parse: Callable[[Document], _R], documents: Iterable[Document]) -> QueryResult[_R]:
    read: QueryResult[_R] = QueryResult(kind)
    for document in documents:
        try:
            read.by_id[document["_id"]] = parse(document)
        except (ValidationError, CorruptError):
            read.unreadable_ids.append(document["_id"])
    return read


def readable(parse: Callable[[Document], _R], documents: Iterable[Document]) -> list[_R]:
    """For a list, which leaves out what can't be read."""
    records = []
    for document in documents:
        try:
            records.append(parse(document))
        except ValidationError:
            continue
    return records


def read_one(kind: str, parse: Callable[[Document], _R], document: Document | None) -> _R | None:
    """Raises CorruptError for a document that can't be read."""
    return None if document is None else read_all(kind, parse, [document]).get(document["_id"])


class Damage:
    """Logs and counts what is set aside, which is how the alarm `set-aside` learns of it."""

    def __init__(self) -> None:
        self.metrics = MetricBuffer()
        """The latest invocation's. Lambda gives a process one at a time."""

    def report(self, kind: str, count: int = 1, ids: Sequence[Any] = ()) -> None:
        """Pass only ids that are hashes, as those of messages and watches are."""
        if count:
            self.metrics.add(Metric.SET_ASIDE, count)
            named = {"ids": [str(id_) for id_ in ids[:_IDS_LOGGED]]} if ids else {}
            logger.warning("set aside as unreadable", extra={"kind": kind, "count": count} | named)

    def report_error(self, error: Exception, kind: str, ids: Sequence[Any] = ()) -> None:
        """For a record that is put off because its rules raised. A CorruptError itself says what is damaged."""
        if isinstance(error, CorruptError):
            kind = error.kind
        else:
            log_crash(error)
        self.report(kind, ids=ids)

    def report_pauses(self, error: UnreadablePausesError) -> None:
        self.metrics.add(Metric.UNREADABLE_SWITCHES)
        logger.error("sending has stopped", cause=str(error))

    def set_aside(self, read: QueryResult[_R]) -> list[_R]:
        """Reports the messages or watches that couldn't be read, and returns the others."""
        self.report(read.kind, len(read.unreadable_ids), read.unreadable_ids)
        return read.records

    def pages(
        self, read: Callable[[int], QueryResult[_R]], end: Callable[[Sequence[Any]], int] = lambda _: 0
    ) -> Iterator[list[_R]]:
        """Repeats a query until it finds nothing. The caller must update each page so that it stops matching.

        `read` takes how many to skip: the unreadable ones so far, less those that `end` says it has ended.
        """
        skip = 0
        while page := read(skip):
            skip += len(page.unreadable_ids) - end(page.unreadable_ids)
            yield self.set_aside(page)
