"""What is slow to make or must not change at a release: the network, its addresses, and the broker."""

from aws_cdk import App, CfnOutput, Environment, Fn, Stack

from stacks.broker import Broker
from stacks.deployment import Deployment
from stacks.duties import DUTIES
from stacks.network import Network
from stacks.roles import FunctionRole


class BaseStack(Stack):
    def __init__(self, app: App, *, deployment: Deployment, env: Environment) -> None:
        description = f"Daybell {deployment.environment}: network, broker and roles"
        super().__init__(app, f"{deployment.prefix}-base", env=env, description=description)
        self.network = Network(self, deployment=deployment)
        self.broker = Broker(self, deployment=deployment, network=self.network)
        self.roles = {duty: FunctionRole(self, deployment=deployment, duty=duty) for duty in DUTIES}

        # Lambda removes its network interfaces late, and with the function's role. Were the role gone first,
        # they would stay for good and block the deletion of the VPC. A group can't go until they have.
        for group in (self.network.functions, self.broker.security_group):
            group.node.add_dependency(*self.roles.values())

        # Joined on this side, since a list would cross between the stacks as a chain of joins and splits.
        CfnOutput(self, "BrokerUrls", value=self.broker.urls, description="Reachable inside the VPC only")
        self.broker_urls = Fn.get_stack_output(self.stack_name, "BrokerUrls")

        if addresses := self.network.addresses:
            CfnOutput(self, "NatAddresses", value=",".join(addresses), description="Allow these in Atlas")

    @property
    def availability_zones(self) -> list[str]:
        """Left to CloudFormation. With an account and a region set, the CDK would ask AWS during synth."""
        return [Fn.select(index, Fn.get_azs()) for index in range(2)]
