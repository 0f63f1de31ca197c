"""Every reason why a push doesn't ring, Daybell's and the providers'. They are stored and public, so none is renamed.

`meanings.py` has a row for each.
"""

from enum import StrEnum


class Reason(StrEnum):
    """Why a message wasn't sent. A `PushError` from a provider can be a message's reason too."""

    OPTED_OUT = "opted_out"
    ON_PAUSE = "on_pause"
    """The user's or the reminder's own `pause`. An operator's is `PAUSED`."""
    CANCELLED = "cancelled"
    MERGED = "merged"
    TOO_LATE = "too_late"
    PASSED_OVER = "passed_over"
    """A change of zone or an edit put it further into the past than its late limit, and it isn't made up for."""
    NO_DEVICE = "no_device"
    NO_PROVIDER = "no_provider"
    """The device has only a native token, and its provider isn't configured or can't reach it."""
    MUTED = "muted"
    """The device has reported the category's Android channel as blocked."""
    QUIET_HOURS = "quiet_hours"
    DAILY_CAP = "daily_cap"
    BACKED_OFF = "backed_off"
    ALREADY_DONE = "already_done"
    ALREADY_RUNG = "already_rung"
    BEFORE_SEND_FROM = "before_send_from"
    BEFORE_IMPORT = "before_import"
    """Another system was responsible for it. Only an imported history has it, and never a message."""
    PAUSED = "paused"
    UNCONFIRMED = "unconfirmed"
    INVALID_MESSAGE = "invalid_message"
    CORRUPT = "corrupt"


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
