"""Reads what is deployed, so that a synth can refuse a harmful change before CloudFormation begins it."""

import os
from collections.abc import Iterable
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from daybell.domain.errors import UnavailableError

from .environment_settings import Deployment

Template = dict[str, Any]

_NEVER_CREATED = (
    "REVIEW_IN_PROGRESS",
    "CREATE_FAILED",
    "ROLLBACK_IN_PROGRESS",
    "ROLLBACK_COMPLETE",
    "ROLLBACK_FAILED",
)


def live_templates(deployment: Deployment, stack_names: Iterable[str]) -> dict[str, Template] | None:
    """Returns the template of each of these stacks that has been created. Raises UnavailableError if AWS won't say.

    It returns None, and calls nothing, unless the CDK's command line has signed in to AWS.
    """
    if not (signed_in_to := os.environ.get("CDK_DEFAULT_ACCOUNT")):
        return None
    account = deployment.account or signed_in_to
    config = Config(connect_timeout=5, read_timeout=15, retries={"max_attempts": 2})
    try:
        session = boto3.Session(region_name=deployment.region or os.environ.get("CDK_DEFAULT_REGION"))
        # `cdk --profile` doesn't reach this process, which may then have another account's credentials.
        if session.client("sts", config=config).get_caller_identity()["Account"] != account:
            raise UnavailableError(
                f"the default credentials aren't for the account {account}; set AWS_PROFILE"
            )
        client = session.client("cloudformation", config=config)
        return {
            name: client.get_template(StackName=name)["TemplateBody"]
            for name in stack_names
            if _was_created(client, name)
        }
    except (BotoCoreError, ClientError) as error:
        raise UnavailableError(str(error)) from None


def _was_created(client: Any, name: str) -> bool:
    try:
        return client.describe_stacks(StackName=name)["Stacks"][0]["StackStatus"] not in _NEVER_CREATED
    except ClientError as error:
        if "does not exist" not in str(error):
            raise
        return False
