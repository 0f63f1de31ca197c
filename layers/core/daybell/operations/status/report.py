"""The shape of the status report, as the API returns it."""

from pydantic import Field

from daybell.domain.providers import ProviderName
from daybell.domain.record import Instant, Record
from daybell.operations.checks import Check
from daybell.operations.responses.answers import AnswerCounts
from daybell.operations.responses.pauses import Pauses
from daybell.operations.status.outcomes import Outcomes


class UserCounts(Record):
    total: int
    overdue: int = Field(description="Users with a reminder that fell due before the creator planned it.")
    unplanned: int = Field(description="Written or imported, and waiting for the creator's next run.")
    set_aside: int = Field(
        description="Users whose document, or one of whose reminders or devices, can't be read."
    )
    set_aside_ids: list[str] = Field(description="The ids of the first few users that are set aside.")


class MessageCounts(Record):
    open: int
    overdue: int
    oldest_overdue: Instant | None
    receipts_overdue: int
    watches_overdue: int = Field(0, description="Occurrences whose follow-up or escalation is overdue.")


class EventCounts(Record):
    unpublished: int
    oldest: Instant | None


class PhoneAlarmCounts(Record):
    devices: int = Field(0, description="Those that hold an alarm that is still to come.")
    stale: int = Field(0, description="Those of them on which such an alarm is out of date.")


class Report(Record):
    at: Instant
    environment: str
    count_limit: int = Field(description="Every count but `users.total` stops here.")
    pauses: Pauses
    breaker_open_until: Instant | None = Field(
        alias="holdUntil", description="Set while the circuit breaker stops sending during an Expo outage."
    )
    direct_holds: dict[ProviderName, Instant | None] = Field(
        {}, description="The same for each direct provider that is configured."
    )
    last_runs: dict[str, Instant | None]
    users: UserCounts
    messages: MessageCounts
    phone_alarms: PhoneAlarmCounts = Field(default_factory=PhoneAlarmCounts)
    since: Instant = Field(description="When `recent` begins. Later than asked if it reached `countLimit`.")
    recent: Outcomes
    answers: AnswerCounts = Field(default_factory=AnswerCounts, description="For the same span as `recent`.")
    events: EventCounts | None = Field(None, description="Null without an event bus.")
    findings: list[Check] = Field([], description="What needs attention. Empty when all is well.")
