"""Runs the database's migrations. Only the sweeper does, so no request or push ever waits for one."""

from datetime import timedelta

from daybell.adapters.mongo.migrations import Progress, Step
from daybell.domain.errors import UnavailableError
from daybell.stages.invocation import Invocation
from daybell.telemetry import Metric, logger

_TIME_LIMIT = timedelta(minutes=1)
"""The most that one sweeper run spends on migrations, so that the next sweep starts on time."""

_SHORTEST_TRY = timedelta(seconds=1)


def migrate(invocation: Invocation) -> None:
    """Runs the steps that are left, in order, until one fails or time runs out. The next run resumes there."""
    migrations, clock = invocation.db.migrations, invocation.clock
    time_to_finish = timedelta(seconds=invocation.settings.database_timeout_seconds)
    stop_at = min(clock.now() + _TIME_LIMIT, invocation.deadline - time_to_finish)
    error, has_advanced = None, False
    steps = [] if migrations.are_finished() else migrations.steps_left()
    if steps and not migrations.progress():  # `are_finished` relies on it, if this run dies during a build.
        migrations.note_unfinished(Progress(clock.now(), None, None))
    while steps:
        try:
            if not _run(invocation, steps[0], stop_at - clock.now()):
                break
            has_advanced = True
        except UnavailableError as failure:
            error = str(failure)
            logger.warning("a migration step failed", step=str(steps[0]), cause=error)
            break
        steps = migrations.steps_left_after_first(steps)
    invocation.metrics.add(Metric.MIGRATION_STEPS_LEFT, len(steps))
    stalled_for = timedelta()
    if steps:
        # An index build may also have ended since the last run, which leaves fewer steps.
        now, noted = clock.now(), migrations.progress()
        since = noted.advanced_at if noted and noted.steps_left == len(steps) and not has_advanced else now
        migrations.note_unfinished(Progress(since, len(steps), error))
        stalled_for = now - since
    else:
        migrations.note_finished()
    invocation.metrics.add(Metric.MIGRATION_STALLED_SECONDS, int(stalled_for.total_seconds()))


def _run(invocation: Invocation, step: Step, time_limit: timedelta) -> bool:
    finished = time_limit >= _SHORTEST_TRY and invocation.db.migrations.run(step, time_limit)
    logger.info(
        "a migration step finished" if finished else "a migration step needs more time", step=str(step)
    )
    return finished
