"""The audit log: who read, changed, exported or erased which user. Its entries are lines in the api function's log."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from daybell.domain.batching import batched
from daybell.domain.errors import ConfigError, UnavailableError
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
    for user_ids in batched(entry.user_ids, _USERS_PER_LINE) if entry.user_ids else [()]:
        logger.info("audit", audit=entry.model_dump(mode="json") | {"userIds": list(user_ids)})


def read_writes(log_group: str, since: datetime, now: datetime) -> list[AuditEntry]:
    """Returns the changes and erasures since an instant. Raises ConfigError if the log doesn't reach back to it."""
    import boto3  # Late, as it takes half a second to load and only a restore needs it.
    from botocore.exceptions import BotoCoreError, ClientError

    start = round(since.timestamp() * 1000)
    try:
        logs = boto3.client("logs")
        groups = logs.describe_log_groups(logGroupNamePrefix=log_group)["logGroups"]
        _check_reach(log_group, groups, start, now - since)
        pages = logs.get_paginator("filter_log_events").paginate(
            logGroupName=log_group, startTime=start, filterPattern="audit"
        )
        lines = (line for message in pages.search("events[].message") for line in message.splitlines())
        entries = (_Line.model_validate_json(line).audit for line in lines if '"audit":{' in line)
        return [entry for entry in entries if entry.action in (Action.CHANGE, Action.ERASE)]
    except (BotoCoreError, ClientError) as error:
        raise UnavailableError(f"the audit log can't be read: {error}") from None


def _check_reach(name: str, groups: list[dict[str, Any]], start_ms: int, age: timedelta) -> None:
    group = next((each for each in groups if each["logGroupName"] == name), None)
    if group is None:
        raise ConfigError(f"there is no log group {name} in this account and region")
    days = group.get("retentionInDays")
    if group["creationTime"] > start_ms or (days and age > timedelta(days=days)):
        raise ConfigError(
            "the audit log doesn't reach back to the backup; give the erased users with --erased"
        )
