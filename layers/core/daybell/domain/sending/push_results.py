"""The errors that Expo can give, for one push or for a whole request."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from enum import StrEnum
from typing import NamedTuple


class PushError(StrEnum):
    """An error for one push, which becomes the message's reason.

    It comes in the ticket (Expo's immediate answer) or in the receipt (Apple's or Google's, fetched later).
    """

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
    """Why a whole request failed. Except after UNCONFIRMED, it is certain that Expo accepted none of it."""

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
    """After MIXED_PROJECTS: the request's tokens, by the Expo project that they belong to."""
    retry_after: timedelta | None = None
