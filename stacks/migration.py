"""Applies the indexes and migrations during a deploy, by running the sweeper once and waiting for it."""

import hashlib
import json

from aws_cdk import Duration, Stack
from aws_cdk import aws_iam as iam
from aws_cdk import custom_resources as custom
from constructs import Construct

from .environment_settings import Deployment
from .function_specs import SWEEPER
from .functions import Function, Layer
from .logs import log_group
from .roles import function_arn

_LAMBDA_IS_BUSY = "TooManyRequestsException|ResourceConflictException|ResourceNotReadyException"


class Migration(Construct):
    """Invokes the sweeper whenever the layer or the functions' settings have changed.

    The deploy succeeds even if the sweeper fails, because Lambda answers 200 for a function that raised. That
    matters on a first deploy, when Atlas doesn't allow the NAT's address yet. The sweeper's scheduled runs keep
    trying, and the alarms fire until one succeeds.
    """

    def __init__(self, scope: Construct, *, deployment: Deployment, sweeper: Function, layer: Layer) -> None:
        super().__init__(scope, "Migration")
        logs = log_group(self, f"/aws/lambda/{deployment.prefix}-migration", deployment)
        release = hashlib.sha256(json.dumps([layer.digest, deployment.variables()]).encode()).hexdigest()
        invoke = custom.AwsSdkCall(
            service="Lambda",
            action="Invoke",
            parameters={
                "FunctionName": sweeper.function.function_name,
                "InvocationType": "RequestResponse",
                "Payload": "{}",
            },
            physical_resource_id=custom.PhysicalResourceId.of(release),  # a new id repeats the call
            output_paths=["StatusCode", "FunctionError"],
            ignore_error_codes_matching=_LAMBDA_IS_BUSY,
        )
        role = self._role(function_arn(self, deployment, SWEEPER), logs.log_group_arn)
        custom.AwsCustomResource(
            self,
            "Sweep",
            on_update=invoke,
            role=role,
            log_group=logs,
            install_latest_aws_sdk=False,
            timeout=Duration.seconds(SWEEPER.timeout.total_seconds() + 60),
            service_timeout=Duration.minutes(10),
        )
        # The CDK's function both refers to the role and depends on it, which cfn-lint reports as redundant.
        provider = "AWS" + custom.AwsCustomResource.PROVIDER_FUNCTION_UUID.replace("-", "")
        Stack.of(self).node.find_child(provider).node.find_child("Resource").node.remove_dependency(role)

    def _role(self, sweeper_arn: str, logs_arn: str) -> iam.Role:
        statements = [
            iam.PolicyStatement(actions=["lambda:InvokeFunction"], resources=[sweeper_arn]),
            iam.PolicyStatement(actions=["logs:CreateLogStream", "logs:PutLogEvents"], resources=[logs_arn]),
        ]
        return iam.Role(
            self,
            "Role",
            assumed_by=iam.ServicePrincipal("lambda.amazonaws.com"),
            inline_policies={"sweep": iam.PolicyDocument(statements=statements)},
        )
