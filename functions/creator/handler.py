"""Every five minutes for each shard: writes and enqueues the next half hour's messages."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from daybell.adapters.mongo.users import Shard
from daybell.stages.plan import plan_shard
from daybell.wiring import start_invocation


def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, int]:
    with start_invocation(context, in_bulk=True) as invocation:
        plan_shard(invocation, Shard(event.get("shard", 0), event.get("shards", 1)))
        return invocation.metrics.totals()
