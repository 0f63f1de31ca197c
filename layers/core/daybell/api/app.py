"""Mounts the routers under their prefixes, and answers an API Gateway event."""

import re
from functools import cache
from http import HTTPStatus
from typing import Any

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver
from aws_lambda_powertools.event_handler.openapi.exceptions import RequestValidationError
from aws_lambda_powertools.utilities.typing import LambdaContext

from daybell.api.access import grant_for
from daybell.api.audit import Audited, audit
from daybell.api.problems import HttpError, problem_for
from daybell.api.request import ADMIN, ME, USERS, RequestContext, authorized_user_id, normalize_event
from daybell.api.routes import (
    adoption,
    alarms,
    broadcasts,
    caregivers,
    defaults,
    devices,
    health,
    history,
    imports,
    messages,
    notifications,
    occurrences,
    operations,
    patients,
    previews,
    reminders,
    reports,
    shared_imports,
    templates,
    user,
)
from daybell.api.routing import Route, check_not_misrouted, find_route
from daybell.api.write_limits import count_write
from daybell.domain.errors import UnavailableError
from daybell.stages.invocation import Invocation
from daybell.telemetry import Metric
from daybell.views import to_body

_FOR_A_USER = [
    user.router,
    devices.router,
    alarms.router,
    reminders.router,
    occurrences.router,
    reports.router,
    messages.router,
    caregivers.router,
    patients.router,
]
_FOR_A_PATIENT = [occurrences.router, reports.router]
_ROUTERS = {
    "": [health.router],
    ME: _FOR_A_USER,
    f"{USERS}/<userId>": [*_FOR_A_USER, caregivers.backend_router, notifications.backend_router],
    f"{ME}/patients/<patientId>": _FOR_A_PATIENT,
    f"{USERS}/<userId>/patients/<patientId>": _FOR_A_PATIENT,
    ADMIN: [
        operations.router,
        imports.router,
        history.router,
        shared_imports.router,
        defaults.router,
        broadcasts.router,
        templates.router,
        previews.router,
        adoption.router,
        reports.admin_router,
    ],
}


def answer(invocation: Invocation, event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    """Returns the response to one request. Any error becomes a problem document.

    This is not thread-safe, because Powertools keeps the current request in the shared resolver. Lambda gives a
    process only one request at a time.
    """
    app, route = resolver(), find_route(event, routes())
    audited = Audited()
    try:
        request = RequestContext(invocation, authorized_user_id(event, invocation.settings.user_claim))
        audited.user_ids += filter(None, [request.user_id])
        check_not_misrouted(event, route)
        grant = grant_for(invocation, request.user_id, route, event["rawPath"], audited)
        counted = count_write(invocation, request.user_id, route, event["rawPath"], grant)
        headers = {"Content-Type": "application/json; charset=utf-8"}
        app.append_context(
            request_context=request,
            response_headers=headers,
            audited=audited,
            counted_user=counted,
            grant=grant,
        )
        response = app.resolve(normalize_event(event), context)
        response["headers"] |= headers
    except Exception as error:
        response = _error_response(invocation, error, has_body=bool(event.get("body")))
    audit(event, route, audited, response["statusCode"], invocation.clock.now())
    if response["statusCode"] == HTTPStatus.NO_CONTENT:
        response["body"] = ""
    return response


@cache
def routes() -> list[Route]:
    """Returns every route that is served."""
    return sorted(
        Route(method, re.sub(r"<(\w+)>", r"{\1}", prefix + rule.rstrip("/")))
        for prefix, routers in _ROUTERS.items()
        for router in routers
        for rule, methods, *_ in router._routes
        for method in methods
    )


@cache
def resolver() -> APIGatewayHttpResolver:
    app = APIGatewayHttpResolver(enable_validation=True, serializer=to_body)
    for prefix, routers in _ROUTERS.items():
        for router in routers:
            app.include_router(router, prefix=prefix)
            router.context = app.context
    app.exception_handler([Exception, RequestValidationError])(_reraise)
    app.not_found(_no_route)
    return app


def _no_route(error: Exception) -> None:
    raise HttpError(HTTPStatus.NOT_FOUND, "no_route", "there is no such route")


def _reraise(error: Exception) -> None:
    """Passes an error on to `answer`. Powertools would log its text, which may be private, and use its own format."""
    raise error


def _error_response(invocation: Invocation, error: Exception, *, has_body: bool) -> dict[str, Any]:
    if isinstance(error, UnavailableError):
        invocation.metrics.add(Metric.DATABASE_FAILURES)
    if isinstance(error, RequestValidationError) and not has_body and error.errors()[0]["loc"][0] == "body":
        error = HttpError(HTTPStatus.BAD_REQUEST, "not_json", "the body is empty, and must be a JSON object")
    return problem_for(error)
