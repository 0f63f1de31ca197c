"""Every five minutes: asks Expo what became of the pushes, and retires dead tokens."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from daybell.stages.receipts import check_receipts
from daybell.wiring import start_invocation


def handler(event: object, context: LambdaContext) -> dict[str, int]:
    with start_invocation(context) as invocation:
        check_receipts(invocation)
        return invocation.metrics.totals()
