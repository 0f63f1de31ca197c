"""Invoked for each request through API Gateway."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from daybell.api.app import answer
from daybell.wiring import start_invocation


def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    with start_invocation(context) as invocation:
        return answer(invocation, event, context)
