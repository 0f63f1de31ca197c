"""Every two minutes, and once at each deploy: recovers what is overdue, and keeps the schema current."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from daybell.stages.sweep import sweep
from daybell.wiring import start_invocation


def handler(event: object, context: LambdaContext) -> dict[str, int]:
    with start_invocation(context) as invocation:
        try:
            sweep(invocation)
        finally:  # last, so that an index that takes long to build holds up no message
            invocation.db.schema.migrate()
        return invocation.metrics.totals()
