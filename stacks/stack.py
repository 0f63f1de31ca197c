"""What an environment's two stacks have in common: their names, account, region, tags and permissions boundary."""

from aws_cdk import Environment, PermissionsBoundary, Stack, Tags
from constructs import Construct

from .environment_settings import Deployment


class EnvironmentStack(Stack):
    def __init__(self, scope: Construct, part: str, contents: str, deployment: Deployment) -> None:
        name = f"{deployment.prefix}-{part}"
        super().__init__(
            scope,
            name,
            stack_name=name,
            description=f"Daybell {deployment.environment}: {contents}",
            env=Environment(account=deployment.account, region=deployment.region),
            permissions_boundary=_boundary(deployment.permissions_boundary),
            termination_protection=deployment.termination_protection,
        )
        # Set here and not in cdk.json, so that a team's own app gives the same policies.
        self.node.set_context("@aws-cdk/aws-iam:minimizePolicies", True)
        for key, value in (deployment.tags | {"daybell:environment": deployment.environment}).items():
            Tags.of(self).add(key, value)


def _boundary(policy: str | None) -> PermissionsBoundary | None:
    if policy is None:
        return None
    return PermissionsBoundary.from_arn(policy) if ":" in policy else PermissionsBoundary.from_name(policy)
