"""The health check, which is the only route that needs no credentials."""

from typing import Literal

from aws_lambda_powertools.event_handler.api_gateway import Router

from daybell.api.request import current
from daybell.views import View

router = Router()


class Health(View):
    status: Literal["ok"]


@router.get("/health", summary="200 while the database answers")
def health() -> Health:
    current(router).invocation.db.ping()
    return Health(status="ok")
