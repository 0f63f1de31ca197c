"""The layer, and a function with the permissions of its duty and no others."""

import hashlib
from pathlib import Path

from aws_cdk import ArnFormat, Duration, Stack
from aws_cdk import aws_ec2 as ec2
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from constructs import Construct

from daybell.settings import CONSUMER_BATCH_SIZE
from stacks.base import BaseStack
from stacks.broker import Broker
from stacks.deployment import Deployment
from stacks.duties import Duty
from stacks.layer import PYTHON_VERSION, ROOT
from stacks.logs import log_group
from stacks.nag import acknowledge
from stacks.roles import function_name

_RUNTIME = lambda_.Runtime(f"python{PYTHON_VERSION}", lambda_.RuntimeFamily.PYTHON)


class Layer(lambda_.LayerVersion):
    def __init__(self, scope: Construct, *, deployment: Deployment, archive: Path) -> None:
        super().__init__(
            scope,
            "Layer",
            layer_version_name=deployment.prefix,
            code=lambda_.Code.from_asset(str(archive)),
            compatible_runtimes=[_RUNTIME],
            compatible_architectures=[lambda_.Architecture.ARM_64],
        )
        self.digest = hashlib.sha256(archive.read_bytes()).hexdigest()


class Function(Construct):
    def __init__(
        self, scope: Construct, *, deployment: Deployment, duty: Duty, base: BaseStack, layer: Layer
    ) -> None:
        super().__init__(scope, duty.name)
        self._duty = duty
        name = function_name(deployment, duty)
        logs = log_group(self, f"/aws/lambda/{name}", deployment)
        self._policy = iam.Policy(self, "Policy", roles=[base.roles[duty]])
        self._allow(["logs:CreateLogStream", "logs:PutLogEvents"], logs.log_group_arn)
        self.function = lambda_.Function(
            self,
            "Function",
            function_name=name,
            code=lambda_.Code.from_asset(str(ROOT / "functions" / duty.code), exclude=["__pycache__", ".*"]),
            handler="handler.handler",
            runtime=_RUNTIME,
            architecture=lambda_.Architecture.ARM_64,
            layers=[layer],
            memory_size=duty.memory_mb,
            timeout=Duration.seconds(duty.timeout.total_seconds()),
            environment=deployment.variables(),
            role=base.roles[duty].without_policy_updates(),
            log_group=logs,
            vpc=base.network.vpc,
            vpc_subnets=ec2.SubnetSelection(subnets=base.network.subnets),
            security_groups=[base.network.functions],
        )
        # Whatever calls the function waits for it, and so for its permissions: Lambda checks a mapping's.
        self.function.node.add_dependency(self._policy)
        self._give_secrets(deployment, base)
        acknowledge(
            self.function, "L1", reason=f"The layer is built for Python {PYTHON_VERSION} and tested on it."
        )

    def consume(self, broker: Broker) -> None:
        assert self._duty.queue
        self._allow(["mq:DescribeBroker"], broker.arn)
        login = lambda_.CfnEventSourceMapping.SourceAccessConfigurationProperty(
            type="BASIC_AUTH", uri=broker.secret.secret_arn
        )
        lambda_.CfnEventSourceMapping(
            self,
            "Mapping",
            function_name=self.function.function_name,
            event_source_arn=broker.arn,
            queues=[self._duty.queue],
            source_access_configurations=[login],
            batch_size=CONSUMER_BATCH_SIZE,
            maximum_batching_window_in_seconds=0,  # unset, every push would wait another 500 ms
        )

    def _give_secrets(self, deployment: Deployment, base: BaseStack) -> None:
        self._allow_secret(deployment.mongo_secret)
        if self._duty.calls_expo and deployment.expo_secret:
            self._allow_secret(deployment.expo_secret)
            self.function.add_environment("DAYBELL_EXPO_SECRET", deployment.expo_secret)
        if self._duty.enqueues:
            self._allow(["secretsmanager:GetSecretValue"], base.broker.secret.secret_arn)
            self.function.add_environment("DAYBELL_BROKER_SECRET", base.broker.secret.secret_arn)
            self.function.add_environment("DAYBELL_BROKER_URLS", base.broker_urls)
        if deployment.secrets_key_arn:
            decrypt = self._allow(["kms:Decrypt"], deployment.secrets_key_arn)
            decrypt.add_condition("StringLike", {"kms:ViaService": "secretsmanager.*.amazonaws.com"})

    def _allow_secret(self, name_or_arn: str) -> None:
        """Secrets Manager ends an ARN with six random characters, and `name-*` would match other secrets."""
        by_name = Stack.of(self).format_arn(
            service="secretsmanager",
            resource="secret",
            resource_name=f"{name_or_arn}-??????",
            arn_format=ArnFormat.COLON_RESOURCE_NAME,
        )
        self._allow(["secretsmanager:GetSecretValue"], name_or_arn if ":" in name_or_arn else by_name)

    def _allow(self, actions: list[str], resource: str) -> iam.PolicyStatement:
        statement = iam.PolicyStatement(actions=actions, resources=[resource])
        self._policy.add_statements(statement)
        return statement
