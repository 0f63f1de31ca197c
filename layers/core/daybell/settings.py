"""Typed settings, read from DAYBELL_* environment variables. On AWS the stacks set them."""

import errno
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import (
    BaseSettings,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from daybell.domain.catalog import Catalog, parse_catalog
from daybell.domain.errors import ConfigError
from daybell.domain.plain_words import summarize
from daybell.domain.providers import ProviderName
from daybell.domain.queues import Partitions
from daybell.domain.users.user_claim import check_user_claim

CREATOR_EVERY = timedelta(minutes=5)
RECEIPTS_EVERY = timedelta(minutes=5)
SWEEPER_EVERY = timedelta(minutes=2)

MIGRATION_STUCK_AFTER = timedelta(minutes=30)
"""How long migrations may make no progress before `daybell doctor` fails and the alarm rings."""

TIMEOUTS = {
    "api": timedelta(seconds=29),
    "creator": timedelta(seconds=280),
    "consumer": timedelta(seconds=120),
    "receipts": timedelta(seconds=280),
    "sweeper": timedelta(seconds=110),
}

CONSUMER_BATCH_SIZE = 50
"""Frames per invocation. It is high enough to reach the rate limit even when each frame names one message."""

QUEUE_POLICY = (
    f'prioritizedMessages="true" queuePrefetch="{CONSUMER_BATCH_SIZE}" lazyDispatch="true" maxPageSize="1000"'
)
"""The attributes of ActiveMQ's `policyEntry` that let an urgent frame overtake a backlog.

No frame can overtake those that a consumer has prefetched, so it prefetches one batch and not 1,000. And the broker
doesn't see a new frame while a page of others waits in its memory. So it reads frames only as consumers have room, and
a page is larger than the 400 frames that its check for expired ones reads ahead.
"""

CONSUMER_CONCURRENCY = 5
"""Lambda's own limit for each ActiveMQ event source mapping."""

MAX_FILE_BYTES = 32_000_000


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="DAYBELL_", frozen=True, hide_input_in_errors=True)

    environment: str = "local"
    config: Path | None = None
    secret_refresh_seconds: float = Field(5 * 60, ge=0, le=24 * 60 * 60)

    mongo_secret: str | None = None
    """A secret that holds the connection string, alone or as {"uri": ...}."""
    mongo_uri: SecretStr | None = None
    database: str = "daybell"
    database_timeout_seconds: float = Field(5, gt=0)

    broker_urls: Annotated[tuple[str, ...], NoDecode] = ()
    """Comma-separated `stomp+ssl://host:port`: one broker, or both of a pair."""
    broker_secret: str | None = None
    """A secret that holds {"username": ..., "password": ...}."""
    broker_ca_file: Path | None = None
    broker_timeout_seconds: float = Field(5, gt=0)
    partitions: Partitions = {}
    """JSON such as {"meal": 4}."""
    consumer_prefix: str | None = Field(None, min_length=1)
    """The consumer functions' names, up to the queue's. Without it, the sweeper can't bypass the broker."""

    expo_url: str = Field("https://exp.host", min_length=1)
    expo_secret: str | None = None
    """A secret that holds the access token, alone or as {"token": ...}."""
    expo_timeout_seconds: float = Field(15, gt=0, le=20)

    apns_secret: str | None = None
    """A secret that holds {"key": the .p8 file's text, "keyId": ..., "teamId": ..., "topic": the bundle id}."""
    apns_url: str | None = Field(None, min_length=1)
    """Stands in for both of Apple's hosts. Without a secret, the credentials are throwaway ones."""
    apns_rate_limit: int = Field(10_000, ge=1)
    fcm_secret: str | None = None
    """A secret that holds a service account's key file."""
    fcm_url: str | None = Field(None, min_length=1)
    """Stands in for Google's host. Without a secret, the credentials are throwaway ones."""
    fcm_rate_limit: int = Field(10_000, ge=1)
    direct_ca_file: Path | None = None
    """The certificate authority of `apns_url` and `fcm_url`."""
    direct_timeout_seconds: float = Field(10, gt=0, le=15)
    """How long APNs and FCM have to answer a group of pushes."""

    slow_request_seconds: float = Field(2, gt=0)
    """A request that has had no answer for this long sets off a probe."""

    user_claim: Annotated[str, AfterValidator(check_user_claim)] = "sub"
    discreet: bool = False
    """Every push has its category's discreet text, and no variable, `url` or `data`."""
    rate_limit: int = Field(600, ge=1)
    reserved_rate: int = Field(6, ge=0)
    """The part of the rate limit that only urgent categories may use."""
    requests_in_flight: int = Field(4, ge=1)
    """How many groups of pushes one consumer invocation may have in flight."""
    receipt_delay_seconds: float = Field(15 * 60, ge=0)
    retention_days: int = Field(30, ge=4, le=3650)
    """How long messages are kept. At least 4, because a stored message is what stops a second ring."""
    answer_retention_days: int = Field(400, ge=4, le=3650)
    """How long answered and unanswered occurrences are kept."""

    event_bus: str | None = Field(None, min_length=1)
    """The name or the ARN of an EventBridge bus. Without one, no event is stored or published."""
    alarm_key: str | None = Field(None, min_length=1)
    """The ARN of the KMS key of the alarms' topic, for the doctor."""

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        *_: Any,
        **__: Any,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """No setting comes from a file, and each source costs a cold start a pass over all fields."""
        return init_settings, env_settings

    @field_validator("broker_urls", mode="before")
    @classmethod
    def _split(cls, urls: object) -> object:
        return tuple(filter(None, map(str.strip, urls.split(",")))) if isinstance(urls, str) else urls

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.reserved_rate >= self.rate_limit:
            raise ValueError("reserved_rate must be below rate_limit")
        if not self.database or set(self.database) & set('/\\. "$'):
            raise ValueError('database must be a name without a space or any of / \\ . " $')
        return self

    @property
    def direct_providers(self) -> tuple[ProviderName, ...]:
        """The providers that are configured beside Expo."""
        given = {
            ProviderName.APNS: self.apns_secret or self.apns_url,
            ProviderName.FCM: self.fcm_secret or self.fcm_url,
        }
        return tuple(name for name in given if given[name])

    @property
    def total_rate_limit(self) -> int:
        """The pushes a second that all providers take together."""
        direct = {ProviderName.APNS: self.apns_rate_limit, ProviderName.FCM: self.fcm_rate_limit}
        return self.rate_limit + sum(direct[name] for name in self.direct_providers)

    @property
    def secret_refresh(self) -> timedelta:
        return timedelta(seconds=self.secret_refresh_seconds)

    @property
    def retention(self) -> timedelta:
        return timedelta(days=self.retention_days)

    @property
    def answer_retention(self) -> timedelta:
        return timedelta(days=self.answer_retention_days)

    @property
    def receipt_delay(self) -> timedelta:
        return timedelta(seconds=self.receipt_delay_seconds)


def read_settings(**given: Any) -> Settings:
    """Reads the environment. Keyword arguments override it."""
    try:
        return Settings(**given)
    except ValidationError as error:
        raise ConfigError(f"DAYBELL_* settings: {summarize(error)}") from None
    except SettingsError as error:
        raise ConfigError(f"DAYBELL_* settings: {error}: {error.__cause__}") from None
    except RecursionError:
        raise ConfigError("DAYBELL_* settings: a value is nested too deep") from None


def shipped(name: str) -> Path:
    """Locates a file or folder such as daybell.toml: inside the package if installed, else in the checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).exists() else package.parents[2] / name


def read_whole(path: Path) -> bytes:
    """Reads a file that has to fit in memory. Raises OSError for one that is too large, or has no end."""
    with path.open("rb") as file:
        raw = file.read(MAX_FILE_BYTES + 1)
    if len(raw) > MAX_FILE_BYTES:
        raise OSError(errno.EFBIG, f"it is over {MAX_FILE_BYTES // 1_000_000} MB", str(path))
    return raw


def read_catalog(path: Path | None = None) -> Catalog:
    path = path or shipped("daybell.toml")
    try:
        return parse_catalog(read_whole(path), str(path))
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
