"""What the stages do with a stored record or a frame that can't be read."""

from daybell.adapters.mongo.documents import QueryResult
from daybell.domain.messages.message import Message
from daybell.stages.invocation import Invocation
from daybell.telemetry import Metric, logger


def readable(invocation: Invocation, read: QueryResult[Message]) -> list[Message]:
    """Ends the messages that couldn't be read, and returns the others."""
    if read.unreadable_ids:
        invocation.db.messages.set_aside(read.unreadable_ids)
        count_unreadable(invocation, "message", len(read.unreadable_ids))
    return read.records


def count_unreadable(invocation: Invocation, kind: str, count: int = 1) -> None:
    if count:
        invocation.metrics.add(Metric.SET_ASIDE, count)
        logger.warning("set aside as unreadable", kind=kind, count=count)
