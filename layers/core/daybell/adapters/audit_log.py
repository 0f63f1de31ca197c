"""The audit log: who read, changed, exported or erased which user. Its entries are lines in the api function's log.

That log group outlives its stack. An environment that was destroyed and deployed again has one for each stack, and all
but the first have the stack's creation time at the end of their name. The readers here read them all.
"""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from daybell.domain.batching import batched
from daybell.domain.errors import UnavailableError
from daybell.domain.record import Instant, Record
from daybell.telemetry import logger

SELF = "self"

_USERS_PER_LINE = 100
_STACKS_CREATION = re.compile(r"-\d{8}T\d{6}$")


class Action(StrEnum):
    READ = "read"
    CHANGE = "change"
    EXPORT = "export"
    ERASE = "erase"


class AuditEntry(Record):
    at: Instant
    caller: str
    """An IAM ARN, or `SELF` for a user's own app."""
    action: Action
    user_ids: tuple[str, ...]
    caregiver_id: str | None = None
    """Under /patients: the user who acts. The others in `user_ids` are their patients."""
    item: str | None = None
    """The name of the shared item that an operator changed, such as a template. The route says of which kind."""
    route: str
    """The route's pattern. The path isn't logged, as it may hold a label."""
    status: int


class _Line(Record):
    audit: AuditEntry


def write(entry: AuditEntry) -> None:
    """An entry with many users takes several lines, to stay within CloudWatch's limit for one."""
    fields = entry.model_dump(mode="json", exclude_none=True)
    for user_ids in batched(entry.user_ids, _USERS_PER_LINE) if entry.user_ids else [()]:
        logger.info("audit", audit=fields | {"userIds": list(user_ids)})


def read_writes(log_group: str, since: datetime) -> list[AuditEntry]:
    """Returns the changes and erasures since an instant, the oldest first."""
    entries = (each for group in _groups(log_group) for each in _read(group, startTime=_milliseconds(since)))
    return sorted(
        (each for each in entries if each.action in (Action.CHANGE, Action.ERASE)), key=lambda each: each.at
    )


def reaches_back_to(log_group: str, instant: datetime, now: datetime) -> bool:
    """Only an earlier entry shows that the log was being written by then, and that none of its group has expired since.

    The log groups that came after that one must be too young to have lost anything.
    """
    for group in reversed(_groups(log_group)):
        if any(_read(group, endTime=_milliseconds(instant))):
            return True
        if (days := group.get("retentionInDays")) and group["creationTime"] < _milliseconds(
            now - timedelta(days)
        ):
            break
    return False


def _groups(log_group: str) -> list[dict[str, Any]]:
    """Returns all of the environment's audit log groups, the oldest first, given the name of any."""
    name = _STACKS_CREATION.sub("", log_group)
    listed = _search(log_group, "describe_log_groups", "logGroups", logGroupNamePrefix=name)
    groups = [each for each in listed if _STACKS_CREATION.sub("", each["logGroupName"]) == name]
    if not groups:
        raise UnavailableError(f"the audit log {log_group} can't be read: this region has no such log group")
    return sorted(groups, key=lambda each: each["creationTime"])


def _read(group: dict[str, Any], **period: int) -> Iterator[AuditEntry]:
    name = group["logGroupName"]
    for message in _search(
        name, "filter_log_events", "events[].message", logGroupName=name, filterPattern="audit", **period
    ):
        yield from (
            _Line.model_validate_json(line).audit for line in message.splitlines() if '"audit":{' in line
        )


def _search(log_group: str, operation: str, expression: str, **parameters: object) -> Iterator[Any]:
    import boto3  # Late, as it takes half a second to load and only a restore needs it.
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield from boto3.client("logs").get_paginator(operation).paginate(**parameters).search(expression)
    except (BotoCoreError, ClientError) as error:
        raise UnavailableError(f"the audit log {log_group} can't be read: {error}") from None


def _milliseconds(instant: datetime) -> int:
    return round(instant.timestamp() * 1000)
