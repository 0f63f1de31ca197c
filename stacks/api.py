"""The HTTP API: a gateway route for each route of the api function, with the authorizer for its path prefix."""

import json
from collections.abc import Sequence
from typing import Any

from aws_cdk import Duration, Stack
from aws_cdk import aws_apigatewayv2 as gateway
from aws_cdk import aws_apigatewayv2_authorizers as authorizers
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk.aws_apigatewayv2_integrations import HttpLambdaIntegration
from constructs import Construct

from daybell.api.app import routes
from daybell.domain.errors import ConfigError

from .environment_settings import Deployment
from .logs import log_group
from .nag import acknowledge
from .route_stack import IN_THE_SERVICE_STACK, RouteStack

_APP, _BACKEND, _OPERATOR, _HEALTH = "/v1/me", "/v1/users", "/v1/admin", "/health"

_SUPPORT_CALLS = (
    f"GET{_BACKEND}/*",
    *(f"GET{_OPERATOR}/{name}" for name in ("defaults", "pauses", "status")),
)
_NOT_FOR_SUPPORT = (f"GET{_BACKEND}/*/export*",)
"""An export holds push tokens, with which anyone can send to the user's phone.

The last wildcard covers `/export/` and the like, as AWS doesn't say which of those the gateway routes.
"""

_MAX_BURST = 1250
"""An account's burst quota in the regions that have the lowest. A stage can't have more than its account."""

# Paths contain user ids and labels, so the log has the route's pattern instead, such as /v1/users/{userId}.
_ACCESS_LOG = {
    "requestId": "$context.requestId",
    "time": "$context.requestTimeEpoch",
    "route": "$context.routeKey",
    "status": "$context.status",
    "milliseconds": "$context.responseLatency",
    "gatewayError": "$context.error.responseType",
    "authorizerError": "$context.authorizer.error",
    "functionRequestId": "$context.integration.requestId",
}


class Api(Construct):
    def __init__(self, scope: Construct, *, deployment: Deployment, handler: lambda_.IFunction) -> None:
        super().__init__(scope, "Api")
        self.http = gateway.HttpApi(
            self,
            "Http",
            api_name=deployment.prefix,
            create_default_stage=False,
            cors_preflight=_cors(deployment),
        )
        self.stage = self._add_stage(deployment)
        self._add_routes(deployment, handler)
        self.backend_policy = self._caller_policy("Backend", _calls_under(_BACKEND))
        self.operator_policy = self._caller_policy("Operator", _calls_under(_BACKEND, _OPERATOR))
        self.support_policy = self._caller_policy("Support", _SUPPORT_CALLS)
        self.support_policy.add_statements(self._statement(_NOT_FOR_SUPPORT, iam.Effect.DENY))

    def _add_stage(self, deployment: Deployment) -> gateway.CfnStage:
        logs = log_group(self, f"/aws/vendedlogs/{deployment.prefix}-access", deployment)
        rate = deployment.api_rate_limit
        return gateway.CfnStage(
            self,
            "Stage",
            api_id=self.http.api_id,
            stage_name="$default",
            auto_deploy=True,
            default_route_settings=gateway.CfnStage.RouteSettingsProperty(
                throttling_rate_limit=rate, throttling_burst_limit=min(2 * rate, _MAX_BURST)
            ),
            access_log_settings=gateway.CfnStage.AccessLogSettingsProperty(
                destination_arn=logs.log_group_arn, format=json.dumps(_ACCESS_LOG)
            ),
        )

    def _add_routes(self, deployment: Deployment, handler: lambda_.IFunction) -> None:
        # A stack's routes share one permission. One each would exceed the 20 KB limit of a function's policy.
        integration = HttpLambdaIntegration("Handler", handler, scope_permission_to_route=False)
        by_prefix = _authorizers_by_prefix(deployment)
        scopes = list(deployment.jwt.scopes) if deployment.jwt and deployment.jwt.scopes else None
        nested = RouteStack(self)
        # The integration and the authorizer are made inside the first route that uses them, and named after it.
        for served in sorted(routes(), key=lambda each: (each not in IN_THE_SERVICE_STACK, each.path)):
            method, path = served
            if (authorizer := by_prefix[_prefix(path)]) is None:
                continue
            route = gateway.HttpRoute(
                self.http if served in IN_THE_SERVICE_STACK else nested,
                method + path,
                http_api=self.http,
                route_key=gateway.HttpRouteKey.with_(path, gateway.HttpMethod(method)),
                integration=integration,
                authorizer=authorizer,
                authorization_scopes=scopes if _prefix(path) == _APP else None,
            )
            if path == _HEALTH:
                acknowledge(
                    route, "APIG4", reason="A health check has no credentials, and learns of no user."
                )

    def _caller_policy(self, caller: str, calls: Sequence[str]) -> iam.ManagedPolicy:
        statement = self._statement(calls, iam.Effect.ALLOW)
        policy = iam.ManagedPolicy(self, f"{caller}Policy", statements=[statement])
        for arn in (each for each in statement.resources if each.endswith("*")):
            acknowledge(
                policy,
                f"IAM5[Resource::{_as_cdk_nag_prints(Stack.of(self).resolve(arn))}]",
                reason="The wildcard stands for the paths under one prefix of this API.",
            )
        return policy

    def _statement(self, calls: Sequence[str], effect: iam.Effect) -> iam.PolicyStatement:
        arns = [
            Stack.of(self).format_arn(
                service="execute-api", resource=self.http.api_id, resource_name=f"$default/{call}"
            )
            for call in calls
        ]
        return iam.PolicyStatement(effect=effect, actions=["execute-api:Invoke"], resources=arns)


def _calls_under(*prefixes: str) -> list[str]:
    """Lists each HTTP method, because a wildcard for it also matches slashes.

    `*/v1/users/*` would allow `PUT/v1/admin/v1/users/x`.
    """
    return sorted({f"{method}{_prefix(path)}/*" for method, path in routes() if _prefix(path) in prefixes})


def _cors(deployment: Deployment) -> gateway.CorsPreflightOptions | None:
    if not deployment.cors_origins:
        return None
    return gateway.CorsPreflightOptions(
        allow_origins=list(dict.fromkeys(deployment.cors_origins)),
        allow_methods=[
            gateway.CorsHttpMethod(method) for method in sorted({route.method for route in routes()})
        ],
        allow_headers=["authorization", "content-type", "if-match", "if-none-match"],
        expose_headers=["date", "etag", "retry-after"],
        max_age=Duration.hours(1),
    )


def _authorizers_by_prefix(deployment: Deployment) -> dict[str, gateway.IHttpRouteAuthorizer | None]:
    """Returns each prefix's authorizer. Without a JWT issuer /v1/me has None, and its routes aren't deployed."""
    jwt, signed = deployment.jwt, authorizers.HttpIamAuthorizer()
    token = authorizers.HttpJwtAuthorizer("Jwt", jwt.issuer, jwt_audience=[*jwt.audience]) if jwt else None
    return {_APP: token, _BACKEND: signed, _OPERATOR: signed, _HEALTH: gateway.HttpNoneAuthorizer()}


def _prefix(path: str) -> str:
    """Returns the prefix that decides who may call a path. An unknown one stops synth, so no route is left open."""
    for prefix in (_APP, _BACKEND, _OPERATOR):
        if f"{path}/".startswith(f"{prefix}/"):
            return prefix
    if path != _HEALTH:
        raise ConfigError(f"The handler serves {path}, and stacks/api.py doesn't say who may call it.")
    return path


def _as_cdk_nag_prints(arn: dict[str, Any]) -> str:
    """Formats an ARN as cdk-nag does in a finding's id, with each reference in angle brackets."""
    _, parts = arn["Fn::Join"]
    return "".join(part if isinstance(part, str) else f"<{part['Ref']}>" for part in parts)
