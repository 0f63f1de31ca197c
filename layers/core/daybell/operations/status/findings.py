"""Decides what in a status report needs an operator's attention, and says how to fix it."""

from collections.abc import Iterator
from datetime import timedelta

from daybell.domain.messages.message import ON_TIME_WITHIN
from daybell.domain.sending.provider_replies import CREDENTIAL_ERRORS
from daybell.operations.checks import Check, failed
from daybell.operations.doctor.scheduled_runs import check_runs
from daybell.operations.pauses import unreadable_pauses
from daybell.operations.phrases import counted, duration
from daybell.operations.status.report import Report
from daybell.operations.status.troubles import Troubles
from daybell.settings import SWEEPER_EVERY

_FIX_LATENESS = (
    "`daybell doctor` finds a queue without a consumer, and `daybell forecast` a peak above the rate limit."
)


def findings(
    report: Report, troubles: Troubles, late_after: timedelta, *, pauses_are_readable: bool
) -> list[Check]:
    return [
        *_stopped_functions(report),
        *(_sending_stopped(report) if pauses_are_readable else [unreadable_pauses()]),
        *_planning_problems(report),
        *_delays(report, troubles, late_after),
        *_losses(troubles),
        *_doses_lost_to_a_pause(troubles),
        *_unpublished_events(report),
    ]


def _stopped_functions(report: Report) -> list[Check]:
    return [check for check in check_runs(report.last_runs, report.at) if check.result == "failed"]


def _sending_stopped(report: Report) -> Iterator[Check]:
    if report.pauses.paused:
        yield failed("pause", report.pauses.in_words(), "`daybell resume` ends the pause.")
    if report.breaker_open_until:
        what = "What goes through Expo" if report.direct_holds else "Sending"
        detail = f"{what} is held back, because Expo fails requests or doesn't answer them."
        fix = "What waits is sent within 30 seconds of Expo's recovery. `daybell doctor` names the error."
        yield failed("hold", detail, fix)
    for name in (name for name, until in report.direct_holds.items() if until):
        detail = (
            f"{name.shown} fails requests, throttles them or doesn't answer. "
            "Its devices are reached through Expo if they have that token too, and the others wait."
        )
        yield failed(
            f"{name} hold", detail, "It ends when a probe is answered. `daybell doctor` names the error."
        )


def _planning_problems(report: Report) -> Iterator[Check]:
    users, limit = report.users, report.count_limit
    if users.overdue:
        detail = f"Reminders fell due unplanned for {counted(users.overdue, 'user', limit)}."
        yield failed("planning", detail, "Read each creator shard's log; if runs time out, add shards.")
    if users.set_aside:
        affected, named = counted(users.set_aside, "user", limit), ", ".join(users.set_aside_ids)
        detail = f"Missing reminders because a record can't be read: {affected}, such as {named}."
        fix = "`daybell explain` names an unreadable reminder. Repair or replace it, and it rings again by itself."
        yield failed("set aside", detail, fix)


def _delays(report: Report, troubles: Troubles, late_after: timedelta) -> Iterator[Check]:
    messages, lateness, limit = report.messages, report.recent.lateness, report.count_limit
    if messages.oldest_overdue:
        waited = duration(report.at - messages.oldest_overdue)
        detail = f"{counted(messages.overdue, 'message', limit)} overdue, the oldest by {waited}."
        yield failed("overdue", detail, _FIX_LATENESS)
    if messages.watches_overdue:
        affected = counted(messages.watches_overdue, "occurrence", limit)
        detail = f"A follow-up or an escalation is overdue for {affected}."
        yield failed("follow-ups", detail, _FIX_LATENESS)
    # The newest messages decide if they are all of the span's, or if the index lacks such small delays.
    newest_decide = troubles.due < limit or late_after < ON_TIME_WITHIN
    timed = troubles._replace(due=troubles.due_without_broadcasts)
    if newest_decide and lateness and (p99 := timedelta(seconds=lateness.p99)) > late_after:
        yield failed(
            "lateness", f"The slowest 1% of recent pushes were {duration(p99)} late or more.", _FIX_LATENESS
        )
    elif timed.is_too_many(timed.late):
        detail = f"{_share(timed.late, timed)} went out over {duration(late_after)} late."
        yield failed("lateness", detail, _FIX_LATENESS)
    if messages.receipts_overdue:
        detail = (
            f"{counted(messages.receipts_overdue, 'receipt', limit)} not fetched, so dead tokens stay active."
        )
        yield failed("receipts", detail, "Check the receipts function's schedule and log.")


def _unpublished_events(report: Report) -> Iterator[Check]:
    """One that failed once waits for the next sweep, which is no cause for concern."""
    if (events := report.events) and events.oldest and (age := report.at - events.oldest) > 2 * SWEEPER_EVERY:
        waiting = counted(events.unpublished, "event", report.count_limit)
        detail = f"{waiting} unpublished, the oldest for {duration(age)}."
        yield failed("events", detail, "The sweeper's log has EventBridge's error. None is lost meanwhile.")


def _losses(troubles: Troubles) -> Iterator[Check]:
    """Reports lost messages if there are too many, or if even one was lost to bad push credentials."""
    lost = troubles.lost
    if troubles.is_too_many(lost.total()) or lost.keys() & CREDENTIAL_ERRORS:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in lost.most_common())
        detail = f"{_share(lost.total(), troubles)} lost: {reasons}."
        yield failed("losses", detail, "Run `daybell doctor`; docs/runbook.md goes through the causes.")


def _doses_lost_to_a_pause(troubles: Troubles) -> Iterator[Check]:
    if troubles.paused_doses:
        lost = counted(troubles.paused_doses, "urgent message", troubles.count_limit)
        fix = "They are listed as unanswered. Check on those users by other means."
        yield failed("paused doses", f"{lost} ended as `paused`, and never rang.", fix)


def _share(count: int, troubles: Troubles) -> str:
    """A message that passed its late limit in the span may have been due before it, and so isn't among `due`."""
    if count >= troubles.count_limit:
        return f"At least {counted(count, 'recent message')}"
    return f"{count:,} of {counted(max(count, troubles.due), 'recent message', troubles.due_limit)}"
