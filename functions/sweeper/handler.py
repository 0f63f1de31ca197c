"""Every two minutes, and once at each deploy: recovers what is overdue, and runs the database's migrations."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from daybell.stages.migrate import migrate
from daybell.stages.sweep import sweep
from daybell.wiring import start_invocation


def handler(event: object, context: LambdaContext) -> dict[str, int]:
    with start_invocation(context) as invocation:
        if not invocation.db.has_schema():  # A new database has nothing to sweep.
            migrate(invocation)
            return invocation.metrics.totals()
        try:
            sweep(invocation)
        finally:  # Migrations come second, so that a slow one holds up no message.
            migrate(invocation)
        return invocation.metrics.totals()
