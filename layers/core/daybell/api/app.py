"""Puts the routers together, and answers an API Gateway event."""

import re
from functools import cache
from http import HTTPStatus
from typing import Any

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver
from aws_lambda_powertools.event_handler.openapi.exceptions import RequestValidationError
from aws_lambda_powertools.utilities.typing import LambdaContext

from daybell.api.problems import HttpError, problem_for
from daybell.api.request import ADMIN, ME, USERS, Call, caller, for_routing
from daybell.api.routes import devices, health, imports, messages, operations, reminders, user
from daybell.domain.errors import UnavailableError
from daybell.stages.invocation import Invocation
from daybell.telemetry import Metric

_ROUTERS = {
    "": [health.router],
    ME: [user.router, devices.router, reminders.router, messages.router],
    f"{USERS}/<userId>": [user.router, devices.router, reminders.router, messages.router],
    ADMIN: [operations.router, imports.router],
}


def answer(invocation: Invocation, event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    """Not thread-safe: Powertools keeps the request in the resolver, as Lambda sends a process one at a time."""
    app = resolver()
    try:
        call = Call(invocation, caller(event, invocation.settings.user_claim))
        event = for_routing(event)
        app.append_context(call=call)
        answered = app.resolve(event, context)
    except Exception as error:
        answered = _problem(invocation, error, has_body=bool(event.get("body")))
    if answered["statusCode"] == HTTPStatus.NO_CONTENT:
        answered["body"] = ""
    return answered


def routes() -> list[tuple[str, str]]:
    """Each (method, path) that is served, as API Gateway writes them."""
    return sorted(
        (method, re.sub(r"<(\w+)>", r"{\1}", prefix + rule.rstrip("/")))
        for prefix, routers in _ROUTERS.items()
        for router in routers
        for rule, methods, *_ in router._routes
        for method in methods
    )


@cache
def resolver() -> APIGatewayHttpResolver:
    app = APIGatewayHttpResolver(enable_validation=True)
    for prefix, routers in _ROUTERS.items():
        for router in routers:
            app.include_router(router, prefix=prefix)
            router.context = app.context
    app.exception_handler([Exception, RequestValidationError])(_pass_on)
    app.not_found(_no_route)
    return app


def _no_route(error: Exception) -> None:
    raise HttpError(HTTPStatus.NOT_FOUND, "no_route", "there is no such route")


def _pass_on(error: Exception) -> None:
    """Left to itself Powertools would log the error's text, and answer in a format of its own."""
    raise error


def _problem(invocation: Invocation, error: Exception, *, has_body: bool) -> dict[str, Any]:
    if isinstance(error, UnavailableError):
        invocation.metrics.add(Metric.DATABASE_FAILURES)
    if isinstance(error, RequestValidationError) and not has_body and error.errors()[0]["loc"][0] == "body":
        error = HttpError(HTTPStatus.BAD_REQUEST, "not_json", "the body is empty, and must be a JSON object")
    return problem_for(error)
