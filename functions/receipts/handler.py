"""Every five minutes: asks Expo what became of the pushes, retires dead tokens, archives, and counts."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from daybell.stages.archive import archive
from daybell.stages.count import count
from daybell.stages.reach import count_reach
from daybell.stages.receipts import check_receipts
from daybell.wiring import start_invocation


def handler(event: object, context: LambdaContext) -> dict[str, int]:
    with start_invocation(context, in_bulk=True) as invocation:
        try:
            archive(invocation)  # It stops after a minute. A backlog of receipts could take the whole run.
        finally:
            check_receipts(invocation)
        count_reach(invocation)
        count(invocation)  # It takes what time is left.
        return invocation.metrics.totals()
