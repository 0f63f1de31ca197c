"""The audit log: who read, changed, exported or erased which user. Its entries are lines in the api function's log."""

from collections.abc import Iterator
from datetime import datetime
from enum import StrEnum

from daybell.domain.batching import batched
from daybell.domain.errors import UnavailableError
from daybell.domain.record import Instant, Record
from daybell.telemetry import logger

_USERS_PER_LINE = 100


class Action(StrEnum):
    READ = "read"
    CHANGE = "change"
    EXPORT = "export"
    ERASE = "erase"


class AuditEntry(Record):
    at: Instant
    caller: str
    """An IAM ARN, or `self` for a user who erased themselves."""
    action: Action
    user_ids: tuple[str, ...]
    route: str
    """The route's pattern. The path isn't logged, as it may hold a label."""
    status: int


class _Line(Record):
    audit: AuditEntry


def write(entry: AuditEntry) -> None:
    """An entry with many users takes several lines, to stay within CloudWatch's limit for one."""
    fields = entry.model_dump(mode="json")
    for user_ids in batched(entry.user_ids, _USERS_PER_LINE) if entry.user_ids else [()]:
        logger.info("audit", audit=fields | {"userIds": list(user_ids)})


def read_writes(log_group: str, since: datetime) -> list[AuditEntry]:
    """Returns the changes and erasures since an instant, the oldest first."""
    entries = _read(log_group, startTime=_milliseconds(since))
    return sorted(
        (each for each in entries if each.action in (Action.CHANGE, Action.ERASE)), key=lambda each: each.at
    )


def reaches_back_to(log_group: str, instant: datetime) -> bool:
    """Only an earlier entry shows that the log was being written by then, and that none of it has expired since."""
    return any(_read(log_group, endTime=_milliseconds(instant)))


def _read(log_group: str, **period: int) -> Iterator[AuditEntry]:
    import boto3  # Late, as it takes half a second to load and only a restore needs it.
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        pages = boto3.client("logs").get_paginator("filter_log_events")
        for message in pages.paginate(logGroupName=log_group, filterPattern="audit", **period).search(
            "events[].message"
        ):
            yield from (
                _Line.model_validate_json(line).audit for line in message.splitlines() if '"audit":{' in line
            )
    except (BotoCoreError, ClientError) as error:
        raise UnavailableError(f"the audit log {log_group} can't be read: {error}") from None


def _milliseconds(instant: datetime) -> int:
    return round(instant.timestamp() * 1000)
