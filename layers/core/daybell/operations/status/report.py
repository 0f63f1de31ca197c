"""Whether reminders are going out on time, and what needs attention if they aren't."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from pydantic import Field

from daybell.domain.messages.message import Reason, Status
from daybell.domain.record import Instant, Record
from daybell.domain.sending.push_results import CREDENTIAL_ERRORS, PushError
from daybell.operations.checks import Check, failed
from daybell.operations.pauses import Pauses
from daybell.operations.phrases import counted, duration
from daybell.operations.status.outcomes import OutcomeCount, Outcomes

_TOLERATED_LOSS = 0.01
"""A trip east or one bad token loses the odd message in a healthy deployment."""

_WHY_LATE = (
    "`daybell doctor` finds a queue without a consumer, and `daybell forecast` a peak above the rate limit."
)


class UserCounts(Record):
    total: int
    overdue: int = Field(description="Something of theirs was due, and the creator hasn't planned it.")
    unplanned: int = Field(description="Written or imported, and waiting for the creator's next run.")
    set_aside: int = Field(description="Their document can't be read, so they get nothing.")
    set_aside_ids: list[str] = Field(description="The first few.")


class MessageCounts(Record):
    open: int
    overdue: int
    oldest_overdue: Instant | None
    receipts_overdue: int


class Report(Record):
    at: Instant
    environment: str
    count_limit: int = Field(description="Every count but `users.total` stops here.")
    pauses: Pauses
    hold_until: Instant | None = Field(description="Set while sending is held back for an Expo outage.")
    last_runs: dict[str, Instant | None]
    users: UserCounts
    messages: MessageCounts
    since: Instant = Field(description="Where `recent` begins: later than asked if it reached the limit.")
    recent: Outcomes
    findings: list[Check] = Field([], description="What needs attention. Empty when all is well.")


def findings(report: Report, late_after: timedelta) -> list[Check]:
    return [*_stops(report), *_planning(report), *_delays(report, late_after), *_losses(report.recent)]


def _stops(report: Report) -> Iterator[Check]:
    if report.pauses.paused:
        yield failed("pause", report.pauses.in_words(), "`daybell resume` ends the pause.")
    if report.hold_until:
        detail = "Sending is held back, because a request to Expo failed or wasn't answered."
        fix = "It ends when the next push gets through. If it lasts, `daybell doctor` tries Expo."
        yield failed("hold", detail, fix)


def _planning(report: Report) -> Iterator[Check]:
    users, limit = report.users, report.count_limit
    if users.overdue:
        detail = f"Reminders fell due unplanned for {counted(users.overdue, 'user', limit)}."
        yield failed("planning", detail, "Read each creator shard's log; if runs time out, add shards.")
    if users.set_aside:
        named = ", ".join(users.set_aside_ids)
        detail = (
            f"Unreadable, and getting nothing: {counted(users.set_aside, 'user', limit)}, such as {named}."
        )
        fix = "Repair the document in NotificationUser and PATCH the user with {}, or erase the user."
        yield failed("set aside", detail, fix)


def _delays(report: Report, late_after: timedelta) -> Iterator[Check]:
    messages, lateness, limit = report.messages, report.recent.lateness, report.count_limit
    if messages.oldest_overdue:
        waited = duration(report.at - messages.oldest_overdue)
        detail = f"{counted(messages.overdue, 'message', limit)} overdue, the oldest by {waited}."
        yield failed("overdue", detail, _WHY_LATE)
    if lateness and (p99 := timedelta(seconds=lateness.p99)) > late_after:
        yield failed(
            "lateness", f"The slowest 1% of recent pushes were {duration(p99)} late or more.", _WHY_LATE
        )
    if messages.receipts_overdue:
        detail = (
            f"{counted(messages.receipts_overdue, 'receipt', limit)} not fetched, so dead tokens stay active."
        )
        yield failed("receipts", detail, "Check the receipts function's schedule and log.")


def _losses(recent: Outcomes) -> Iterator[Check]:
    lost: Counter[str | None] = Counter()
    for outcome in filter(_is_loss, recent.counts):
        lost[outcome.reason] += outcome.count
    if lost.total() > _TOLERATED_LOSS * recent.messages or lost.keys() & CREDENTIAL_ERRORS:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in lost.most_common())
        detail = f"{lost.total():,} of {counted(recent.messages, 'recent message')} lost: {reasons}."
        yield failed("losses", detail, "Run `daybell doctor`; docs/runbook.md goes through the causes.")


def _is_loss(outcome: OutcomeCount) -> bool:
    """What a user wanted and didn't get. An uninstalled app is a user's choice."""
    if outcome.status is Status.FAILED:
        return outcome.reason != PushError.DEVICE_NOT_REGISTERED
    return outcome.reason == Reason.TOO_LATE
