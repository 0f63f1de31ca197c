"""How a provider can end a push, and the errors that it can give for one push or for a whole request."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum


class PushError(StrEnum):
    """An error for one push, which becomes the message's reason.

    It comes in the ticket (Expo's immediate answer) or in the receipt (Apple's or Google's, fetched later).
    """

    DEVICE_NOT_REGISTERED = "device_not_registered"
    BAD_DEVICE_TOKEN = "bad_device_token"
    """From a direct provider: either the token is dead, or our own configuration doesn't match it."""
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
    {
        PushError.BAD_DEVICE_TOKEN,
        PushError.DEVELOPER_ERROR,
        PushError.EXPO_ERROR,
        PushError.PROVIDER_ERROR,
        PushError.UNKNOWN_ERROR,
    }
)
"""These may be the token's fault. Credential, size and rate errors say nothing about it."""


class RequestError(StrEnum):
    """Why a whole request failed. Except after UNCONFIRMED, it is certain that the provider accepted none of it."""

    UNCONFIRMED = "unconfirmed"
    UNREACHABLE = "unreachable"
    THROTTLED = "throttled"
    CREDENTIALS = "credentials"
    INVALID = "invalid"
    """Some message in it is malformed; Expo doesn't reliably say which."""
    MIXED_PROJECTS = "mixed_projects"
    REFUSED = "refused"


@dataclass(frozen=True, slots=True)
class Accepted:
    ticket: str


@dataclass(frozen=True, slots=True)
class Rejected:
    """The provider won't take this push, now or later. INVALID means that it found the push malformed."""

    error: PushError | RequestError
    dead_since: datetime | None = None
    """When APNs learnt that the token was dead."""


@dataclass(frozen=True, slots=True)
class NotSent:
    """It certainly wasn't accepted, so it is safe to try again."""

    error: PushError | RequestError
    retry_after: timedelta | None = None


@dataclass(frozen=True, slots=True)
class Unknown:
    """It may or may not have been accepted."""

    error: RequestError = RequestError.UNCONFIRMED
    retry_after: None = None


Failure = NotSent | Unknown
Outcome = Accepted | Rejected | Failure

OUTAGE_ERRORS = frozenset(
    {RequestError.UNCONFIRMED, RequestError.UNREACHABLE, RequestError.CREDENTIALS, RequestError.REFUSED}
)
"""After one of these, the next request may well fail too, whatever it holds."""
