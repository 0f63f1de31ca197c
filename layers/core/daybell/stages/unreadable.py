"""Reports what can't be read. A stored record is left as it is and tried again, since it may be repaired."""

from daybell.adapters.mongo.documents import QueryResult
from daybell.domain.errors import UnreadableSwitchesError
from daybell.domain.messages.message import Message
from daybell.stages.invocation import Invocation
from daybell.telemetry import Metric, logger

_IDS_LOGGED = 5


def readable(invocation: Invocation, read: QueryResult[Message]) -> list[Message]:
    """Reports the messages that couldn't be read, and returns the others."""
    # A message's id is a hash, so it may be logged.
    ids = [str(id_) for id_ in read.unreadable_ids[:_IDS_LOGGED]]
    report_unreadable(invocation, "message", len(read.unreadable_ids), ids=ids)
    return read.records


def report_unreadable(invocation: Invocation, kind: str, count: int = 1, **details: list[str]) -> None:
    if count:
        invocation.metrics.add(Metric.SET_ASIDE, count)
        logger.warning("set aside as unreadable", extra={"kind": kind, "count": count} | details)


def report_unreadable_switches(invocation: Invocation, error: UnreadableSwitchesError) -> None:
    invocation.metrics.add(Metric.UNREADABLE_SWITCHES)
    logger.error("sending has stopped", cause=str(error))
