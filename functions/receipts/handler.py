"""Every five minutes: asks Expo what became of the pushes, and retires dead tokens."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from daybell.stages.receipts import check_receipts
from daybell.wiring import invocation


def handler(event: object, context: LambdaContext) -> dict[str, int]:
    with invocation(context) as run:
        check_receipts(run)
        return run.tally.totals()
