"""Builds the layer and each environment's two stacks, and checks them against cdk-nag's rules."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from aws_cdk import App, Environment, Tags, Validations
from cdk_nag import AwsSolutionsChecks

from stacks.base import BaseStack
from stacks.environment_settings import Deployment
from stacks.layer import build_layer
from stacks.service import ServiceStack


def synthesize(deployments: Sequence[Deployment]) -> None:
    app = App()
    Validations.of(app).add_plugins(AwsSolutionsChecks(app, write_suppressions_to_cloud_formation=True))
    with tempfile.TemporaryDirectory() as folder:
        layer = build_layer(Path(folder, "layer.zip"))
        for deployment in deployments:
            _add_stacks(app, deployment, layer)
        app.synth()


def _add_stacks(app: App, deployment: Deployment, layer: Path) -> None:
    env = Environment(account=deployment.account, region=deployment.region)
    base = BaseStack(app, deployment=deployment, env=env)
    service = ServiceStack(app, deployment=deployment, env=env, base=base, layer=layer)
    for stack in (base, service):
        stack.termination_protection = deployment.termination_protection
        Tags.of(stack).add("daybell:environment", deployment.environment)
