"""What a device has armed: the reminders that it holds as local alarms. `domain/alarms/` has the rules."""

from datetime import UTC, datetime

from daybell.domain.record import Instant, Record

NOT_REVIEWED = datetime(2000, 1, 1, tzinfo=UTC)
REMOVED = ""
"""The present revision of an alarm that is no longer to ring."""


class WarningPush(Record):
    """The visible push that tells of stale alarms."""

    message_id: str
    at: Instant


class ArmedAlarm(Record):
    id: str
    """Its message's. For a group, that is the lead's."""
    revision: str
    at: Instant
    rider_ids: tuple[str, ...] | None = None
    labels: tuple[str, ...] | None = None
    """Those of its reminders. Like `rider_ids`, they are known once a review has found the alarm right."""
    outdated_by: str | None = None
    """The present revision, if that is another. Once the alarm's time has come, no review changes this."""
    misleads_since: Instant | None = None
    """When its time or its doses were first seen to be wrong, and not only its wording."""
    warning: WarningPush | None = None
    is_reported: bool | None = None
    """Whether the backend has been told that it misleads."""

    @property
    def message_ids(self) -> tuple[str, ...]:
        return self.id, *(self.rider_ids or ())

    @property
    def is_stale(self) -> bool:
        return self.outdated_by is not None


class Armed(Record):
    sequence: int
    revision: str | None = None
    """A random value that every write replaces."""
    alarms: tuple[ArmedAlarm, ...] = ()
    """The soonest first. Those whose time has come stay for a while, as they may have rung."""
    reviewed_at: Instant | None = None
    """When they were last compared with what is to ring. None if none was still to come."""
    silent_pushes: tuple[Instant, ...] = ()
    """When those of the last hour were due, and one that is waiting."""
    silent_push_id: str | None = None
    """The latest one's message, for as long as an alarm is stale."""
    report_at: Instant | None = None
    """When the backend is told of the alarms that mislead, unless the device arms anew first."""

    def coming(self, now: datetime) -> list[ArmedAlarm]:
        return [each for each in self.alarms if each.at > now]

    def past(self, now: datetime) -> list[ArmedAlarm]:
        return [each for each in self.alarms if each.at <= now]

    def calls_for(self, message_id: str) -> bool:
        """Whether a silent push or a warning is still needed."""
        warnings = (each.warning.message_id for each in self.alarms if each.warning)
        return message_id in (self.silent_push_id, *warnings)
