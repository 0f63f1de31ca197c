"""Daybell's stacks, for a CDK app of your own. See docs/deploy.md."""

from importlib import import_module
from typing import Any

from daybell.settings import shipped

try:
    from aws_cdk import Stack
    from constructs import Construct
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("daybell.cdk needs the cdk extra: pip install 'daybell[cdk]'") from error

__all__ = ["Daybell"]

# The modules of stacks/ become this package's. Under their own name they would clash with many apps' `stacks`.
__path__.append(str(shipped("stacks")))


class Daybell:
    """Adds the stacks `daybell-<environment>-base` and `-service` to an app or a stage.

    The keywords are the settings of cdk.json: `Daybell(app, "dev", mongo_secret="daybell/dev/mongo")`.
    """

    base: Stack
    service: Stack

    def __init__(self, scope: Construct, environment: str, **settings: Any) -> None:
        deployment = import_module(".environment_settings", __name__).deployment_from_keywords(
            environment, settings
        )
        self.base, self.service = import_module(".environment", __name__).add_environment(scope, deployment)
