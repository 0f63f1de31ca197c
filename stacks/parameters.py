"""Passes values from the base stack to the service stack, through Parameter Store.

CloudFormation reads each parameter once for a deploy, and the CDK never skips a stack that has such parameters. So a
new broker reaches the functions even if the service's template is unchanged. An export couldn't change while it is
in use, and `Fn::GetStackOutput` is resolved for each use, which can throttle a deploy, and goes stale.
"""

from collections.abc import Mapping

from aws_cdk import CfnParameter, Fn
from aws_cdk import aws_iam as iam
from aws_cdk import aws_ssm as ssm
from constructs import Construct

from .broker import Broker
from .environment_settings import Deployment
from .function_specs import ALL_FUNCTIONS, FunctionSpec
from .network import Network


def publish(
    base: Construct,
    deployment: Deployment,
    network: Network,
    broker: Broker,
    roles: Mapping[FunctionSpec, iam.Role],
) -> None:
    values = {
        "BrokerArn": broker.arn,
        "BrokerSecretArn": broker.secret.secret_arn,
        "BrokerUrls": broker.urls,
        "RoleNames": ",".join(roles[spec].role_name for spec in ALL_FUNCTIONS),
        "SecurityGroupId": network.functions.security_group_id,
        "SubnetIds": ",".join(subnet.subnet_id for subnet in network.subnets),
    }
    for name, value in values.items():
        ssm.CfnParameter(base, f"{name}Parameter", name=_path(deployment, name), type="String", value=value)


class FromBase:
    """What the service stack knows of the base stack."""

    def __init__(self, service: Construct, deployment: Deployment) -> None:
        def read(name: str) -> str:
            kind = "AWS::SSM::Parameter::Value<String>"
            return CfnParameter(service, name, type=kind, default=_path(deployment, name)).value_as_string

        self.broker_arn = read("BrokerArn")
        self.broker_secret_arn = read("BrokerSecretArn")
        self.broker_urls = read("BrokerUrls")
        self.security_group_id = read("SecurityGroupId")
        self.subnet_ids = Fn.split(",", read("SubnetIds"))
        self._role_names = Fn.split(",", read("RoleNames"))

    def role_name(self, spec: FunctionSpec) -> str:
        return Fn.select(ALL_FUNCTIONS.index(spec), self._role_names)


def _path(deployment: Deployment, name: str) -> str:
    return f"/{deployment.prefix}/{name}"
