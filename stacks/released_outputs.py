"""Keeps the outputs of the base stack that the service stack of the release aa3c4bb reads.

An upgrade changes the base stack first. If the service stack's update then fails, it goes back to that release's
template, which needs them.
"""

import json
from collections.abc import Iterable

from aws_cdk import CfnOutput, Stack, Token
from aws_cdk import aws_iam as iam
from constructs import Construct

from .broker import Broker
from .network import Network


def keep_released_outputs(base: Stack, network: Network, broker: Broker, roles: Iterable[iam.Role]) -> None:
    values = [broker.arn, broker.secret.secret_arn, network.functions.security_group_id]
    values += (subnet.subnet_id for subnet in network.subnets)
    values += (value for role in roles for value in (role.role_name, role.role_arn))
    # These construct ids give the logical ids that the CDK chooses for its weak references.
    scope = Construct(base, "Publish")
    for value in filter(Token.is_unresolved, values):
        CfnOutput(scope, "Output" + json.dumps(base.resolve(value), separators=(",", ":")), value=value)
