"""Creates log groups whose events expire, and which are deleted with their stack."""

from aws_cdk import RemovalPolicy
from aws_cdk import aws_logs as logs
from constructs import Construct

from .environment_settings import Deployment


def log_group(scope: Construct, name: str, deployment: Deployment, days: int | None = None) -> logs.LogGroup:
    """Creates a log group. If it outlived its stack, its name would make the environment's next deploy fail."""
    group = logs.LogGroup(scope, "Logs", log_group_name=name, removal_policy=RemovalPolicy.DESTROY)
    resource = group.node.default_child
    assert isinstance(resource, logs.CfnLogGroup)
    resource.retention_in_days = days or deployment.log_retention_days
    resource.kms_key_id = deployment.kms_key_arn
    return group
