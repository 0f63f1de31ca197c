"""Gathers `daybell status`'s report."""

from datetime import datetime, timedelta

from daybell.adapters.mongo.reports import Reports
from daybell.domain.messages.planning import LOOK_BACK
from daybell.operations.doctor.deployment import COUNT_LIMIT, MISSED_RUNS, check_runs, last_runs
from daybell.operations.pauses import Pauses
from daybell.operations.status.outcomes import Outcomes
from daybell.operations.status.report import MessageCounts, Report, UserCounts, findings
from daybell.settings import RECEIPTS_EVERY
from daybell.stages.invocation import Invocation

_IDS_SHOWN = 5


def report(
    invocation: Invocation, window: timedelta, late_after: timedelta, limit: int = COUNT_LIMIT
) -> Report:
    now, reports, switches = (
        invocation.clock.now(),
        Reports(invocation.db, limit),
        invocation.db.control.switches(),
    )
    recent = reports.newest_messages(now - window, now).records
    facts = Report(
        at=now,
        environment=invocation.settings.environment,
        count_limit=limit,
        pauses=Pauses.of(switches, invocation.catalog),
        hold_until=switches.breaker_open_until,
        last_runs=last_runs(invocation),
        users=_users(reports, now),
        messages=_messages(reports, now, late_after),
        since=recent[-1].scheduled_at if len(recent) == limit else now - window,
        recent=Outcomes.of(recent),
    )
    silent = [check for check in check_runs(facts.last_runs, now) if check.result == "failed"]
    return facts.model_copy(update={"findings": silent + findings(facts, late_after)})


def _users(reports: Reports, now: datetime) -> UserCounts:
    """Every write puts the cursor a whole LOOK_BACK behind for a moment, and that is no sign of trouble."""
    set_aside, written = reports.set_aside(), now - LOOK_BACK + timedelta(minutes=1)
    return UserCounts(
        total=reports.count_users(),
        overdue=reports.count_unplanned(written, now),
        unplanned=reports.count_unplanned(None, written),
        set_aside=len(set_aside),
        set_aside_ids=set_aside[:_IDS_SHOWN],
    )


def _messages(reports: Reports, now: datetime, late_after: timedelta) -> MessageCounts:
    overdue, oldest = reports.overdue(now - late_after)
    return MessageCounts(
        open=reports.count_open(),
        overdue=overdue,
        oldest_overdue=oldest,
        receipts_overdue=reports.count_unchecked(now - MISSED_RUNS * RECEIPTS_EVERY),
    )
