"""What Expo can answer, sorted by what it means for a message and for its token."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from enum import StrEnum
from typing import NamedTuple


class PushError(StrEnum):
    """An error in a ticket or a receipt. It becomes the message's reason."""

    DEVICE_NOT_REGISTERED = "device_not_registered"
    MESSAGE_RATE_EXCEEDED = "message_rate_exceeded"
    MESSAGE_TOO_BIG = "message_too_big"
    INVALID_CREDENTIALS = "invalid_credentials"
    MISMATCH_SENDER_ID = "mismatch_sender_id"
    DEVELOPER_ERROR = "developer_error"
    EXPO_ERROR = "expo_error"
    PROVIDER_ERROR = "provider_error"
    UNKNOWN_ERROR = "unknown_error"


CREDENTIAL_ERRORS = frozenset({PushError.INVALID_CREDENTIALS, PushError.MISMATCH_SENDER_ID})

TOKEN_ERRORS = frozenset(
    {PushError.DEVELOPER_ERROR, PushError.EXPO_ERROR, PushError.PROVIDER_ERROR, PushError.UNKNOWN_ERROR}
)
"""These may be the token's fault. Credential, size and rate errors say nothing about it."""


class RequestError(StrEnum):
    """Why a whole request failed. Under all but the first, Expo certainly accepted nothing."""

    UNCONFIRMED = "unconfirmed"
    UNREACHABLE = "unreachable"
    THROTTLED = "throttled"
    CREDENTIALS = "credentials"
    INVALID = "invalid"
    """Some message in it is malformed; Expo doesn't reliably say which."""
    MIXED_PROJECTS = "mixed_projects"
    REFUSED = "refused"


class RequestFailure(NamedTuple):
    error: RequestError
    projects: Mapping[str, Sequence[str]] = {}
    """The request's tokens by project, when they were mixed."""
    retry_after: timedelta | None = None
