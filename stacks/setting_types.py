"""The kinds of value that settings have. What AWS would refuse half an hour into a deploy is refused before synth."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator

_SECRET_NAME = r"[\w/+=.@-]{1,512}"
_HOST = r"[a-z0-9-]{1,63}(\.[a-z0-9-]{1,63})*"


def _matching(pattern: str, expected: str) -> AfterValidator:
    """Returns a validator for a pattern.

    Its error leaves out the value, which may be a secret that was pasted in place of the secret's name.
    """

    def check(value: str) -> str:
        if "${Token[" in value:
            raise ValueError("must be plain text, not a CDK token: it is checked before the deploy")
        if not re.fullmatch(pattern, value, re.ASCII):
            raise ValueError(f"must be {expected}")
        return value

    return AfterValidator(check)


SecretId = Annotated[
    str,
    _matching(
        rf"{_SECRET_NAME}|arn:aws[\w-]*:secretsmanager:[\w-]+:\d{{12}}:secret:{_SECRET_NAME}-\w{{6}}",
        "the name or the complete ARN of a secret in Secrets Manager, not its value",
    ),
]
KeyArn = Annotated[str, _matching(r"arn:aws[\w-]*:kms:[\w-]+:\d{12}:key/[\w-]+", "a KMS key's ARN")]
Url = Annotated[str, _matching(r"https://[^\s?#()]{1,400}", "an https URL with no query or fragment")]
Account = Annotated[str, _matching(r"\d{12}", "12 digits")]
Region = Annotated[str, _matching(r"[a-z]{2,4}(-[a-z]+)+-\d", "a region such as eu-west-1")]
VpcId = Annotated[str, _matching(r"vpc-[0-9a-f]{8,17}", "a VPC's id")]
SubnetId = Annotated[str, _matching(r"subnet-[0-9a-f]{8,17}", "a subnet's id")]
Email = Annotated[str, _matching(r"[^@\s]+@[^@\s]+\.[^@\s]+", "an email address")]
Word = Annotated[str, _matching(r"\S+", "text without spaces")]
DatabaseName = Annotated[str, _matching(r"[\w-]{1,38}", "up to 38 letters, digits, - and _")]
BrokerSize = Literal["mq.t3.micro", "mq.m5.large", "mq.m5.xlarge", "mq.m5.2xlarge", "mq.m5.4xlarge"]
WeeklyTime = Annotated[
    str, _matching(r"(MON|TUES|WEDNES|THURS|FRI|SATUR|SUN)DAY ([01]\d|2[0-3]):[0-5]\d", "like SUNDAY 03:10")
]
_BUS_NAME = r"[\w./-]{1,256}"
EventBus = Annotated[
    str,
    _matching(
        rf"{_BUS_NAME}|arn:aws[\w-]*:events:[\w-]+:\d{{12}}:event-bus/{_BUS_NAME}",
        "the name or the ARN of an EventBridge bus",
    ),
]
LogDays = Literal[1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 3653]
Zone = Annotated[
    str, _matching(r"[a-z]{2,4}(-[a-z]+)+-\d[a-z]", "a zone's name such as eu-west-1a, not its id")
]
Policy = Annotated[
    str,
    _matching(r"[\w+=,.@-]{1,128}|arn:aws[\w-]*:iam::(\d{12}|aws):policy/\S+", "an IAM policy's name or ARN"),
]
TagKey = Annotated[
    str,
    _matching(
        r"(?!(?i:aws:)|daybell:)[\w .:/=+@-]{1,128}",
        "up to 128 letters, digits, spaces and _ . : / = + - @, and not begin with aws: or daybell:",
    ),
]
TagValue = Annotated[
    str, _matching(r"[\w .:/=+@-]{1,256}", "1 to 256 letters, digits, spaces and _ . : / = + - @")
]
DomainName = Annotated[
    str, _matching(rf"[a-z0-9-]{{1,63}}\.{_HOST}", "a lowercase name such as reminders.example.com")
]
CertificateArn = Annotated[
    str, _matching(r"arn:aws[\w-]*:acm:[\w-]+:\d{12}:certificate/[\w-]+", "an ACM certificate's ARN")
]
HostedZoneId = Annotated[str, _matching(r"Z[A-Z0-9]{1,31}", "a Route 53 hosted zone's id")]
Origin = Annotated[
    str,
    _matching(rf"https?://{_HOST}(:\d{{1,5}})?", "an origin such as https://app.example.com, with no path"),
]
