"""A role for each function. Here it may only join the VPC; the service stack grants the rest."""

from aws_cdk import ArnFormat, Stack
from aws_cdk import aws_iam as iam
from constructs import Construct

from stacks.deployment import Deployment
from stacks.duties import Duty
from stacks.nag import acknowledge

_TO_JOIN_THE_VPC = (
    "ec2:AssignPrivateIpAddresses",
    "ec2:CreateNetworkInterface",
    "ec2:DeleteNetworkInterface",
    "ec2:DescribeNetworkInterfaces",
    "ec2:DescribeSubnets",
    "ec2:UnassignPrivateIpAddresses",
)
_TO_POLL = ("ec2:DescribeSecurityGroups", "ec2:DescribeVpcs")


def function_name(deployment: Deployment, duty: Duty) -> str:
    return f"{deployment.prefix}-{duty.name}"


def function_arn(scope: Construct, deployment: Deployment, duty: Duty) -> str:
    """Known before the function exists, so a policy that names it has spread through IAM by its first use."""
    return Stack.of(scope).format_arn(
        service="lambda",
        resource="function",
        resource_name=function_name(deployment, duty),
        arn_format=ArnFormat.COLON_RESOURCE_NAME,
    )


class FunctionRole(iam.Role):
    def __init__(self, scope: Construct, *, deployment: Deployment, duty: Duty) -> None:
        actions = [*_TO_JOIN_THE_VPC, *(_TO_POLL if duty.queue else ())]
        for_lambda = iam.PolicyStatement(actions=actions, resources=["*"])
        not_for_our_code = iam.PolicyStatement(
            effect=iam.Effect.DENY,
            actions=actions,
            resources=["*"],
            conditions={"ArnEquals": {"lambda:SourceFunctionArn": function_arn(scope, deployment, duty)}},
        )
        super().__init__(
            scope,
            f"{duty.name}-role",
            assumed_by=iam.ServicePrincipal("lambda.amazonaws.com"),
            inline_policies={"network": iam.PolicyDocument(statements=[for_lambda, not_for_our_code])},
        )
        acknowledge(
            self,
            "IAM5[Resource::*]",
            reason="Lambda needs these EC2 actions on every resource. The function's own code is denied them.",
        )
