"""The nested stack that holds the gateway's newer routes, as a stack can have only 500 resources.

The routes of the releases up to e0f0f08 stay in the service stack for good. CloudFormation would create a moved route
before it deleted the old one, and API Gateway refuses a second route with the same method and path.
"""

from aws_cdk import NestedStack
from constructs import Construct

from daybell.api.routing import Route

_FOR_A_USER = {
    "": "GET PATCH DELETE",
    "/caregivers": "GET",
    "/caregivers/{caregiverId}": "DELETE",
    "/categories": "GET",
    "/devices": "GET",
    "/devices/{deviceId}": "PUT DELETE",
    "/export": "GET",
    "/messages": "GET",
    "/messages/{id}/opened": "POST",
    "/messages/{id}/snooze": "POST",
    "/occurrences": "GET",
    "/reminders": "GET",
    "/reminders/{label}": "GET PUT PATCH DELETE",
    "/reminders/{label}/done/{date}": "PUT DELETE",
    "/reminders/{label}/done/{date}/{slot}": "PUT DELETE",
    "/reminders/{label}/skipped/{date}": "PUT DELETE",
    "/reminders/{label}/skipped/{date}/{slot}": "PUT DELETE",
    "/test": "POST",
}
_FOR_THE_BACKEND = {"/caregivers/{caregiverId}": "PUT DELETE", "/notifications/{id}": "PUT DELETE"}
_FOR_OPERATORS = {
    "/checks": "GET",
    "/checks/direct/{provider}": "GET",
    "/checks/expo": "GET",
    "/forecast": "GET",
    "/forecast/sample": "GET",
    "/import": "POST",
    "/pause": "POST",
    "/pauses": "GET",
    "/pings": "POST",
    "/pings/{nonce}": "GET",
    "/resume": "POST",
    "/status": "GET",
    "/users": "GET",
}
_BY_PREFIX = {
    "": {"/health": "GET"},
    "/v1/me": _FOR_A_USER,
    "/v1/users/{userId}": _FOR_A_USER | _FOR_THE_BACKEND,
    "/v1/admin": _FOR_OPERATORS,
}
IN_THE_SERVICE_STACK = frozenset(
    Route(method, prefix + path)
    for prefix, paths in _BY_PREFIX.items()
    for path, methods in paths.items()
    for method in methods.split()
)
"""Never add to these, and never take one away while the API serves it."""


class RouteStack(NestedStack):
    def __init__(self, scope: Construct) -> None:
        super().__init__(scope, "Routes", description="Daybell: routes of the HTTP API")
