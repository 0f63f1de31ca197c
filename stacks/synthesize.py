"""Builds the checkout's own CDK app, and checks it against cdk-nag's rules."""

from collections.abc import Sequence

from aws_cdk import App, Validations
from cdk_nag import AwsSolutionsChecks

from .environment import add_environment
from .environment_settings import Deployment


def synthesize(deployments: Sequence[Deployment]) -> None:
    app = App()
    Validations.of(app).add_plugins(AwsSolutionsChecks(app, write_suppressions_to_cloud_formation=True))
    for deployment in deployments:
        add_environment(app, deployment)
    app.synth()
