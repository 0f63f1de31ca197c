"""Secrets Manager. Values are kept for five minutes, so a rotated secret is picked up without a deploy."""

import json
from functools import cache
from typing import TYPE_CHECKING

from daybell.domain.errors import ConfigError, UnavailableError

if TYPE_CHECKING:
    from aws_lambda_powertools.utilities.parameters import SecretsProvider


def read_secret(name: str, key: str) -> str:
    """Returns the secret's text or, if the secret is a JSON object, its value under `key`."""
    from aws_lambda_powertools.utilities.parameters import GetParameterError

    try:
        text = str(_provider().get(name, max_age=300)).strip()
    except GetParameterError as error:
        raise UnavailableError(f"Secrets Manager: {error}") from None
    if not text.startswith("{"):
        return text
    try:
        return str(json.loads(text)[key]).strip()
    except (ValueError, KeyError):
        raise ConfigError(f'the secret {name} must be plain text, or JSON with a "{key}"') from None


@cache
def _provider() -> "SecretsProvider":
    """The imports are deferred because boto3 takes half a second to load, and only a deployment needs it."""
    from aws_lambda_powertools.utilities.parameters import SecretsProvider
    from botocore.config import Config

    return SecretsProvider(boto_config=Config(connect_timeout=2, read_timeout=2, retries={"max_attempts": 1}))
