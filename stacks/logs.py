"""Log groups, which expire and go with their stack."""

from aws_cdk import RemovalPolicy
from aws_cdk import aws_logs as logs
from constructs import Construct

from stacks.deployment import Deployment


def log_group(scope: Construct, name: str, deployment: Deployment) -> logs.LogGroup:
    """One that stayed behind would, by its name, fail the next deploy of the environment."""
    group = logs.LogGroup(scope, "Logs", log_group_name=name, removal_policy=RemovalPolicy.DESTROY)
    resource = group.node.default_child
    assert isinstance(resource, logs.CfnLogGroup)
    resource.retention_in_days = deployment.log_retention_days
    return group
