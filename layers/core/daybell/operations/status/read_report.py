"""Reads the status report from the database. Runs in the api function."""

from datetime import datetime, timedelta

from daybell.adapters.mongo.reports import Reports
from daybell.domain.errors import UnreadablePausesError
from daybell.domain.planning import LOOK_BACK
from daybell.domain.providers import ProviderName
from daybell.domain.rules.operator_pauses import EVERYTHING, OperatorPauses
from daybell.operations.doctor.names import shared_findings
from daybell.operations.doctor.scheduled_runs import MAX_MISSED_RUNS, read_last_runs
from daybell.operations.limits import COUNT_LIMIT
from daybell.operations.responses.pauses import Pauses
from daybell.operations.status.answers import count_answers
from daybell.operations.status.findings import findings
from daybell.operations.status.outcomes import Outcomes
from daybell.operations.status.report import EventCounts, MessageCounts, PhoneAlarmCounts, Report, UserCounts
from daybell.operations.status.troubles import count_troubles
from daybell.settings import RECEIPTS_EVERY
from daybell.stages.invocation import Invocation

_IDS_SHOWN = 5


def read_report(
    invocation: Invocation, window: timedelta, late_after: timedelta, limit: int = COUNT_LIMIT
) -> Report:
    """Reports the present state, and the outcomes of the last `window`. Each count stops at `limit`.

    The outcomes then describe the newest messages. The findings always cover the whole window.
    """
    now = invocation.clock.now()
    reports = Reports(invocation.db, limit)
    try:
        operator_pauses, pauses_are_readable = invocation.db.operator_pauses.get(), True
    except UnreadablePausesError:
        operator_pauses, pauses_are_readable = OperatorPauses(paused=(EVERYTHING,)), False
    recent = reports.newest_messages(now - window, now).records
    since = recent[-1].scheduled_at if len(recent) == limit else now - window
    report = Report(
        at=now,
        environment=invocation.settings.environment,
        count_limit=limit,
        pauses=Pauses.of(operator_pauses, invocation.catalog),
        breaker_open_until=_held_until(invocation, ProviderName.EXPO, now),
        direct_holds={name: _held_until(invocation, name, now) for name in invocation.direct},
        last_runs=read_last_runs(invocation),
        users=_count_users(reports, now),
        messages=_count_messages(reports, now, late_after),
        phone_alarms=PhoneAlarmCounts(devices=reports.count_armed(now), stale=reports.count_stale(now)),
        since=since,
        recent=Outcomes.of(recent),
        answers=count_answers(reports, recent, since, now),
        events=_count_events(invocation, reports) if invocation.bus else None,
    )
    troubles = count_troubles(invocation, now - window, now, late_after, limit)
    found = findings(report, troubles, late_after, pauses_are_readable=pauses_are_readable)
    return report.model_copy(update={"findings": [*found, *shared_findings(invocation)]})


def _held_until(invocation: Invocation, provider: ProviderName, now: datetime) -> datetime | None:
    breaker = invocation.db.breakers.get(provider)
    return breaker.look_again_at(now) if breaker.is_open(now) else None


def _count_users(reports: Reports, now: datetime) -> UserCounts:
    """Counts the users, and those whom the creator has yet to plan.

    A write to a user sets their planning cursor back by LOOK_BACK until they are planned again. So a cursor that
    far behind counts as `unplanned`, which is normal, and only a more recent one in the past as `overdue`.
    """
    set_aside, just_written = reports.set_aside(), now - LOOK_BACK + timedelta(minutes=1)
    return UserCounts(
        total=reports.count_users(),
        overdue=reports.count_unplanned(just_written, now),
        unplanned=reports.count_unplanned(None, just_written),
        set_aside=len(set_aside),
        set_aside_ids=set_aside[:_IDS_SHOWN],
    )


def _count_messages(reports: Reports, now: datetime, late_after: timedelta) -> MessageCounts:
    overdue, oldest = reports.overdue(now - late_after, now)
    return MessageCounts(
        open=reports.count_open(),
        overdue=overdue,
        oldest_overdue=oldest,
        receipts_overdue=reports.count_unchecked(now - MAX_MISSED_RUNS * RECEIPTS_EVERY),
        watches_overdue=reports.count_unreviewed(now - late_after),
    )


def _count_events(invocation: Invocation, reports: Reports) -> EventCounts:
    return EventCounts(unpublished=reports.count_unpublished(), oldest=invocation.db.outbox.oldest())
