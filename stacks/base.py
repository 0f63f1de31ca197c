"""The base stack: the network, the broker and the roles. They are slow to create, or must outlive a release."""

from aws_cdk import App, CfnOutput, Environment, Fn, Stack

from stacks.broker import Broker
from stacks.environment_settings import Deployment
from stacks.function_specs import ALL_FUNCTIONS
from stacks.network import Network
from stacks.roles import FunctionRole


class BaseStack(Stack):
    def __init__(self, app: App, *, deployment: Deployment, env: Environment) -> None:
        description = f"Daybell {deployment.environment}: network, broker and roles"
        super().__init__(app, f"{deployment.prefix}-base", env=env, description=description)
        self.network = Network(self, deployment=deployment)
        self.broker = Broker(self, deployment=deployment, network=self.network)
        self.roles = {spec: FunctionRole(self, deployment=deployment, spec=spec) for spec in ALL_FUNCTIONS}

        # Lambda deletes a function's network interfaces some time after the function, using the function's role.
        # If the role were deleted first, they would stay and block the deletion of the VPC. A security group can't
        # be deleted while they exist, so making the groups depend on the roles keeps the roles for long enough.
        for group in (self.network.functions, self.broker.security_group):
            group.node.add_dependency(*self.roles.values())

        # The service stack gets the URLs as one string. The CDK would pass a list as a chain of joins and splits.
        CfnOutput(self, "BrokerUrls", value=self.broker.urls, description="Reachable inside the VPC only")
        self.broker_urls = Fn.get_stack_output(self.stack_name, "BrokerUrls")

        if addresses := self.network.addresses:
            CfnOutput(self, "NatAddresses", value=",".join(addresses), description="Allow these in Atlas")

    @property
    def availability_zones(self) -> list[str]:
        """Lets CloudFormation choose two zones at deploy time.

        By default the CDK looks them up in AWS during synth, if the account and the region are set.
        """
        return [Fn.select(index, Fn.get_azs()) for index in range(2)]
