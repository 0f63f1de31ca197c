"""Reads what is deployed, so that a synth can refuse a harmful change before CloudFormation begins it."""

import os
from collections.abc import Iterable
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from daybell.domain.errors import UnavailableError

Template = dict[str, Any]

_NEVER_CREATED = (
    "REVIEW_IN_PROGRESS",
    "CREATE_FAILED",
    "ROLLBACK_IN_PROGRESS",
    "ROLLBACK_COMPLETE",
    "ROLLBACK_FAILED",
)


_LOOKUP_ROLE = "arn:{partition}:iam::{account}:role/cdk-hnb659fds-lookup-role-{account}-{region}"
"""`cdk bootstrap` makes it, for reading."""

_CONFIG = Config(connect_timeout=5, read_timeout=15, retries={"max_attempts": 2})


def live_templates(
    stack_names: Iterable[str], account: str | None, region: str | None
) -> dict[str, Template] | None:
    """Returns the template of each of these stacks that has been created. Raises UnavailableError if AWS won't say.

    It returns None, and calls nothing, unless the CDK's command line has signed in to AWS.
    """
    if not (signed_in_to := os.environ.get("CDK_DEFAULT_ACCOUNT")):
        return None
    try:
        session = _session(account or signed_in_to, region or os.environ.get("CDK_DEFAULT_REGION"))
        client = session.client("cloudformation", config=_CONFIG)
        return {
            name: client.get_template(StackName=name)["TemplateBody"]
            for name in stack_names
            if _was_created(client, name)
        }
    except (BotoCoreError, ClientError) as error:
        raise UnavailableError(str(error)) from None


def _session(account: str, region: str | None) -> Any:
    """Uses the lookup role, as the CDK does, or else the caller's own credentials.

    Those may be another account's, where finding no stack would prove nothing: `cdk --profile` doesn't reach the app.
    """
    own = boto3.Session(region_name=region)
    sts = own.client("sts", config=_CONFIG)
    role = _LOOKUP_ROLE.format(partition=sts.meta.partition, account=account, region=sts.meta.region_name)
    try:
        lent = sts.assume_role(RoleArn=role, RoleSessionName="daybell-synth")["Credentials"]
    except ClientError:
        if sts.get_caller_identity()["Account"] != account:
            raise UnavailableError(
                f"the default credentials aren't for the account {account}; set AWS_PROFILE"
            ) from None
        return own
    return boto3.Session(lent["AccessKeyId"], lent["SecretAccessKey"], lent["SessionToken"], region)


def _was_created(client: Any, name: str) -> bool:
    try:
        return client.describe_stacks(StackName=name)["Stacks"][0]["StackStatus"] not in _NEVER_CREATED
    except ClientError as error:
        if "does not exist" not in str(error):
            raise
        return False
