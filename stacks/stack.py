"""What an environment's two stacks have in common: their names, account, region, tags and permissions boundary."""

from aws_cdk import Aws, CfnRule, Environment, Fn, PermissionsBoundary, Stack, Tags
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
            suppress_template_indentation=True,  # With every partition, it would near CloudFormation's 1 MB.
        )
        # Set here and not in cdk.json, so that a team's own app gives the same policies.
        self.node.set_context("@aws-cdk/aws-iam:minimizePolicies", True)
        for key, value in (deployment.tags | {"daybell:environment": deployment.environment}).items():
            Tags.of(self).add(key, value)
        if deployment.regions and not deployment.region:
            self._require_the_region_of(*next(iter(deployment.regions.items())))

    def _require_the_region_of(self, setting: str, region: str) -> None:
        """The synth may not know the stack's region. CloudFormation checks a rule before it changes anything."""
        CfnRule(self, "Region").add_assertion(
            Fn.condition_equals(Aws.REGION, region),
            f"The setting {setting} is in {region}, and this stack isn't.",
        )


def _boundary(policy: str | None) -> PermissionsBoundary | None:
    if policy is None:
        return None
    return PermissionsBoundary.from_arn(policy) if ":" in policy else PermissionsBoundary.from_name(policy)
