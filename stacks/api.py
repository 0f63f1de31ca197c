"""The HTTP API: a route for each that the handler serves, guarded according to its prefix."""

import json
from collections.abc import Sequence
from typing import Any

from aws_cdk import Stack
from aws_cdk import aws_apigatewayv2 as gateway
from aws_cdk import aws_apigatewayv2_authorizers as authorizers
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk.aws_apigatewayv2_integrations import HttpLambdaIntegration
from constructs import Construct

from daybell.api.app import routes
from daybell.domain.errors import ConfigError
from stacks.deployment import Deployment
from stacks.logs import log_group
from stacks.nag import acknowledge

_APP, _BACKEND, _OPERATOR, _OPEN = "/v1/me", "/v1/users", "/v1/admin", "/health"

# A path holds a user's id and a label. The route key is the pattern, with its {braces} unfilled.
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
        self.http = gateway.HttpApi(self, "Http", api_name=deployment.prefix, create_default_stage=False)
        self._add_stage(deployment)
        self._add_routes(deployment, handler)
        self.backend_policy = self._policy("Backend", [_BACKEND])
        self.operator_policy = self._policy("Operator", [_BACKEND, _OPERATOR])

    def _add_stage(self, deployment: Deployment) -> None:
        logs = log_group(self, f"/aws/vendedlogs/{deployment.prefix}-access", deployment)
        rate = deployment.api_rate_limit
        gateway.CfnStage(
            self,
            "Stage",
            api_id=self.http.api_id,
            stage_name="$default",
            auto_deploy=True,
            default_route_settings=gateway.CfnStage.RouteSettingsProperty(
                throttling_rate_limit=rate, throttling_burst_limit=2 * rate
            ),
            access_log_settings=gateway.CfnStage.AccessLogSettingsProperty(
                destination_arn=logs.log_group_arn, format=json.dumps(_ACCESS_LOG)
            ),
        )

    def _add_routes(self, deployment: Deployment, handler: lambda_.IFunction) -> None:
        # A permission for each route would pass the 20 KB that a function's resource policy may hold.
        integration = HttpLambdaIntegration("Handler", handler, scope_permission_to_route=False)
        guards = _guards(deployment)
        for method, path in sorted(routes(), key=lambda route: route[1]):
            if (guard := guards[_prefix(path)]) is None:
                continue
            (route,) = self.http.add_routes(
                path=path, methods=[gateway.HttpMethod(method)], integration=integration, authorizer=guard
            )
            if path == _OPEN:
                acknowledge(
                    route, "APIG4", reason="A health check has no credentials, and learns of no user."
                )

    def _policy(self, caller: str, prefixes: Sequence[str]) -> iam.ManagedPolicy:
        """Each method is spelled out: a wildcard there also matches slashes, and so other prefixes."""
        calls = sorted(
            {f"{method}{_prefix(path)}/*" for method, path in routes() if _prefix(path) in prefixes}
        )
        stack = Stack.of(self)
        arns = [
            stack.format_arn(
                service="execute-api", resource=self.http.api_id, resource_name=f"$default/{call}"
            )
            for call in calls
        ]
        statement = iam.PolicyStatement(actions=["execute-api:Invoke"], resources=arns)
        policy = iam.ManagedPolicy(self, f"{caller}Policy", statements=[statement])
        for arn in arns:
            acknowledge(
                policy,
                f"IAM5[Resource::{_as_in_findings(stack.resolve(arn))}]",
                reason="The wildcard stands for the paths under one prefix of this API.",
            )
        return policy


def _guards(deployment: Deployment) -> dict[str, gateway.IHttpRouteAuthorizer | None]:
    """With no issuer the app's prefix has no guard, and its routes aren't deployed."""
    jwt, signed = deployment.jwt, authorizers.HttpIamAuthorizer()
    token = authorizers.HttpJwtAuthorizer("Jwt", jwt.issuer, jwt_audience=[*jwt.audience]) if jwt else None
    return {_APP: token, _BACKEND: signed, _OPERATOR: signed, _OPEN: gateway.HttpNoneAuthorizer()}


def _prefix(path: str) -> str:
    for prefix in (_APP, _BACKEND, _OPERATOR):
        if f"{path}/".startswith(f"{prefix}/"):
            return prefix
    if path != _OPEN:
        raise ConfigError(f"The handler serves {path}, and stacks/api.py doesn't say who may call it.")
    return path


def _as_in_findings(arn: dict[str, Any]) -> str:
    """cdk-nag spells a joined ARN with each reference in angle brackets."""
    _, parts = arn["Fn::Join"]
    return "".join(part if isinstance(part, str) else f"<{part['Ref']}>" for part in parts)
