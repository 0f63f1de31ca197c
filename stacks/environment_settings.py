"""Reads and validates an environment's settings, from cdk.json or from the keywords of `daybell.cdk.Daybell`."""

import hashlib
import json
import re
from collections.abc import Mapping
from ipaddress import IPv4Network
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel, to_snake
from pydantic_core import to_json

from daybell.domain.errors import ConfigError
from daybell.domain.plain_words import summarize
from daybell.domain.providers import ProviderName
from daybell.domain.queues import Partitions
from daybell.settings import Settings, read_catalog

from .setting_types import (
    Account,
    BrokerSize,
    CertificateArn,
    DatabaseName,
    DomainName,
    Email,
    EventBus,
    HostedZoneId,
    KeyArn,
    LogDays,
    Origin,
    Policy,
    Region,
    SecretId,
    SubnetId,
    TagKey,
    TagValue,
    Url,
    VpcId,
    WeeklyTime,
    Word,
    Zone,
)

_ENVIRONMENT_NAME = r"[a-z][a-z0-9]{0,19}"

_AUDIT_DAYS = 400
"""Enough to restore a yearly backup."""


def _runtime_field(name: str) -> Any:
    """Returns the default and bounds of a runtime setting, so that synth accepts only what the functions do."""
    return Settings.model_fields[name]


class _Section(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", frozen=True, strict=True)


class ExistingVpc(_Section):
    vpc_id: VpcId
    subnet_ids: tuple[SubnetId, ...] = Field(min_length=1, max_length=16)


class Jwt(_Section):
    issuer: Url
    audience: tuple[Word, ...] = Field(min_length=1, max_length=50)
    scopes: tuple[Word, ...] = Field((), max_length=10)
    user_claim: Word = _runtime_field("user_claim")


class Domain(_Section):
    name: DomainName
    certificate_arn: CertificateArn
    hosted_zone_id: HostedZoneId | None = None


class DirectProvider(NamedTuple):
    secret: str
    rate_limit: int


class EnvironmentSettings(_Section):
    """One entry of `environments` in cdk.json. docs/deploy.md describes each setting."""

    account: Account | None = None
    region: Region | None = None
    termination_protection: bool = False
    permissions_boundary: Policy | None = None
    tags: dict[TagKey, TagValue] = Field({}, max_length=40)
    kms_key_arn: KeyArn | None = None
    config: Path | None = None
    discreet: bool = False

    mongo_secret: SecretId
    expo_secret: SecretId | None = None
    apns_secret: SecretId | None = None
    fcm_secret: SecretId | None = None
    secrets_key_arn: KeyArn | None = None
    database: DatabaseName | None = None

    existing_vpc: ExistingVpc | None = None
    vpc_cidr: IPv4Network = IPv4Network("10.42.0.0/20")
    availability_zones: tuple[Zone, ...] | None = Field(None, min_length=2, max_length=2)

    broker: Literal["single", "pair"] = "single"
    broker_size: BrokerSize | None = None
    broker_maintenance: WeeklyTime = "SUNDAY 03:10"
    broker_logs: bool = False
    partitions: Partitions = {}

    jwt: Jwt | None = None
    api_rate_limit: int = Field(100, ge=1, le=2500)
    domain: Domain | None = None
    cors_origins: tuple[Origin, ...] = ()

    rate_limit: int = _runtime_field("rate_limit")
    reserved_rate: int = _runtime_field("reserved_rate")
    apns_rate_limit: int = _runtime_field("apns_rate_limit")
    fcm_rate_limit: int = _runtime_field("fcm_rate_limit")
    retention_days: int = _runtime_field("retention_days")
    answer_retention_days: int = _runtime_field("answer_retention_days")
    event_bus: EventBus | None = None
    shards: int = Field(1, ge=1, le=32)
    log_retention_days: LogDays = 30
    audit_retention_days: LogDays | None = None

    alarm_emails: tuple[Email, ...] = ()
    lateness_alarm_seconds: int = Field(120, ge=1)
    too_late_alarm_count: int = Field(1, ge=1)
    retirement_alarm_count: int = Field(100, ge=1)
    runbook_url: Url | None = None

    @model_validator(mode="after")
    def _check_rates(self) -> Self:
        if self.reserved_rate >= self.rate_limit:
            raise ValueError("reservedRate must be below rateLimit")
        for name in (ProviderName.APNS, ProviderName.FCM):
            if f"{name}_rate_limit" in self.model_fields_set and name not in self.direct_providers:
                raise ValueError(f"{name}RateLimit has no effect without {name}Secret")
        return self

    @model_validator(mode="after")
    def _check_network(self) -> Self:
        if not 16 <= self.vpc_cidr.prefixlen <= 24:
            raise ValueError("vpcCidr must be between a /16 and a /24")
        if (zones := self.availability_zones) and zones[0] == zones[1]:
            raise ValueError("availabilityZones names a zone twice")
        if self.existing_vpc is None:
            return self
        if zones:
            raise ValueError(
                "availabilityZones is for a new VPC: with existingVpc, the subnets choose the zones"
            )
        if "vpc_cidr" in self.model_fields_set:
            raise ValueError("vpcCidr is for a new VPC: remove it, or existingVpc")
        subnets = self.existing_vpc.subnet_ids
        if len(set(subnets)) < len(subnets):
            raise ValueError("existingVpc.subnetIds names a subnet twice")
        if len(subnets) < self.brokers:
            raise ValueError("existingVpc.subnetIds needs subnets in two zones for a broker pair")
        return self

    @model_validator(mode="after")
    def _check_one_region(self) -> Self:
        if len(set((regions := self.regions).values())) > 1:
            listed = ", ".join(f"{setting} is in {region}" for setting, region in regions.items())
            raise ValueError(f"these settings must be of one region: {listed}")
        return self

    @property
    def regions(self) -> dict[str, str]:
        """The region of each setting that names one. A function reaches only the services of its own region."""
        arns = {
            "kmsKeyArn": self.kms_key_arn,
            "secretsKeyArn": self.secrets_key_arn,
            "mongoSecret": self.mongo_secret,
            "expoSecret": self.expo_secret,
            "apnsSecret": self.apns_secret,
            "fcmSecret": self.fcm_secret,
            "eventBus": self.event_bus,
            "domain.certificateArn": self.domain.certificate_arn if self.domain else None,
        }
        zones = enumerate(self.availability_zones or ())
        return (
            ({"region": self.region} if self.region else {})
            | {setting: arn.split(":")[3] for setting, arn in arns.items() if arn and ":" in arn}
            | {f"availabilityZones.{index}": zone[:-1] for index, zone in zones}
        )

    @property
    def broker_instance_type(self) -> BrokerSize:
        return self.broker_size or ("mq.m5.large" if self.broker == "pair" else "mq.t3.micro")

    @property
    def audit_days(self) -> int:
        return self.audit_retention_days or max(_AUDIT_DAYS, self.log_retention_days)

    @property
    def brokers(self) -> int:
        return 2 if self.broker == "pair" else 1

    @property
    def direct_providers(self) -> dict[ProviderName, DirectProvider]:
        """The providers that are configured beside Expo."""
        given = (
            (ProviderName.APNS, self.apns_secret, self.apns_rate_limit),
            (ProviderName.FCM, self.fcm_secret, self.fcm_rate_limit),
        )
        return {name: DirectProvider(secret, limit) for name, secret, limit in given if secret}


class Deployment(EnvironmentSettings):
    """An environment's settings, together with its name."""

    environment: str

    @property
    def prefix(self) -> str:
        """The start of every resource name.

        An environment's name can't contain a hyphen, so two environments never produce the same resource name.
        """
        return f"daybell-{self.environment}"

    @property
    def broker_name(self) -> str:
        """It changes with `broker` and with the key, because a replacement is created while the old broker exists."""
        key = f"-{hashlib.sha256(self.kms_key_arn.encode()).hexdigest()[:6]}" if self.kms_key_arn else ""
        return f"{self.prefix}-{self.broker}{key}"

    def variables(self) -> dict[str, str]:
        """Returns the environment variables that every function gets.

        The database is named after the environment by default, so that environments can share a cluster.
        A direct provider's secret is named even to the functions that may not read it: that is how they know that
        the provider is configured.
        """
        variables = {
            "DAYBELL_ENVIRONMENT": self.environment,
            "DAYBELL_MONGO_SECRET": self.mongo_secret,
            "DAYBELL_DATABASE": self.database or self.prefix,
            "DAYBELL_RATE_LIMIT": str(self.rate_limit),
            "DAYBELL_RESERVED_RATE": str(self.reserved_rate),
            "DAYBELL_RETENTION_DAYS": str(self.retention_days),
            "DAYBELL_ANSWER_RETENTION_DAYS": str(self.answer_retention_days),
        } | ({"DAYBELL_USER_CLAIM": self.jwt.user_claim} if self.jwt else {})
        if self.discreet:
            variables["DAYBELL_DISCREET"] = "true"
        if self.partitions:
            variables["DAYBELL_PARTITIONS"] = json.dumps(self.partitions)
        for name, provider in self.direct_providers.items():
            variables[f"DAYBELL_{name.upper()}_SECRET"] = provider.secret
            variables[f"DAYBELL_{name.upper()}_RATE_LIMIT"] = str(provider.rate_limit)
        return variables


def read_deployments(context: Mapping[str, Any]) -> list[Deployment]:
    """Returns the environments that the context's `environment` names, such as "dev" or "dev,prod"."""
    for name in map(to_camel, EnvironmentSettings.model_fields):
        if name in context:
            raise ConfigError(f"{name} belongs in cdk.json, under one of the environments")
    environments = _environments(context.get("environments"))
    names = dict.fromkeys(map(str.strip, str(context.get("environment", "")).split(",")))
    return [_deployment(name, environments) for name in names]


def deployment_from_keywords(name: str, keywords: Mapping[str, Any]) -> Deployment:
    """Settings may be spelled as in Python or as in cdk.json. An error spells them as in Python."""
    _check_name(name)
    try:
        settings = EnvironmentSettings.model_validate_json(
            to_json(keywords, serialize_unknown=True), by_name=True
        )
    except ValidationError as error:
        cause = re.sub(r"\b[a-z]+([A-Z][a-z]+)+\b", lambda word: to_snake(word[0]), summarize(error))
        raise ConfigError(f"Daybell {name!r}: {cause}") from None
    return _named(name, settings)


def _environments(given: object) -> dict[str, Any]:
    """Returns the context's `environments`: an object from cdk.json, or JSON text from the command line."""
    try:
        environments = json.loads(given) if isinstance(given, str) else given
    except ValueError as error:
        raise ConfigError(f"environments isn't JSON: {error}") from None
    if not isinstance(environments, dict):
        raise ConfigError("environments must be an object in cdk.json's context, which only `npx cdk` reads")
    return environments


def _deployment(name: str, environments: Mapping[str, Any]) -> Deployment:
    if name not in environments:
        raise ConfigError(f"environment {name!r} isn't in cdk.json, which has {', '.join(environments)}")
    _check_name(name)
    try:
        settings = EnvironmentSettings.model_validate_json(json.dumps(environments[name]))
    except ValidationError as error:
        raise ConfigError(f"cdk.json: environments.{name}: {summarize(error)}") from None
    return _named(name, settings)


def _check_name(name: str) -> None:
    if not re.fullmatch(_ENVIRONMENT_NAME, name):
        raise ConfigError(
            f"environment {name!r} must be up to 20 lowercase letters and digits, a letter first"
        )


def _named(name: str, settings: EnvironmentSettings) -> Deployment:
    read_catalog(settings.config)  # A mistake in it stops the synth, and not the functions.
    return Deployment.model_construct(environment=name, **dict(settings))
