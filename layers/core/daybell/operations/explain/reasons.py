"""One sentence for each reason code, free of Daybell's jargon so that support can pass it on to the user."""

from daybell.domain.messages.message import Reason
from daybell.domain.sending.push_results import PushError, RequestError
from daybell.domain.users.device import MAX_ACTIVE_DEVICES, Retirement
from daybell.domain.users.token_health import FAILURES_TO_RETIRE

_SENTENCES: dict[str, str] = {
    Reason.OPTED_OUT: "The reminder, its category or all reminders were switched off in the settings.",
    Reason.ON_PAUSE: "The reminder, or all that aren't urgent, had been paused for that date in the settings.",
    Reason.CANCELLED: "It was deleted, moved to another time or otherwise no longer needed when it was due.",
    Reason.MERGED: "A clock change put two of the reminder's times on the same moment, so it rang once.",
    Reason.TOO_LATE: "It couldn't be sent before its late limit, so it was dropped rather than sent stale.",
    Reason.NO_DEVICE: "No device was signed in with notifications allowed.",
    Reason.NO_PROVIDER: "The service isn't set up to reach this device, which the people who run it have to mend.",
    Reason.MUTED: "This kind of notification is switched off in the device's own settings.",
    Reason.QUIET_HOURS: "It fell inside the quiet hours chosen in the settings.",
    Reason.DAILY_CAP: "The chosen maximum of reminders for that day had already been reached.",
    Reason.ALREADY_DONE: "It had already been marked as done or skipped.",
    Reason.ALREADY_RUNG: "It had already rung, before its time or the time zone was changed.",
    Reason.BEFORE_SEND_FROM: "Reminders for this account were set to start at a later time.",
    Reason.PAUSED: "Sending was paused by the people who run the service.",
    Reason.UNCONFIRMED: "The push service never confirmed it, so it may or may not have arrived.",
    Reason.INVALID_MESSAGE: "The push service refused it as malformed.",
    Reason.CORRUPT: "Its stored data is damaged, which the people who run the service have to repair.",
    PushError.DEVICE_NOT_REGISTERED: (
        "Apple or Google no longer knows the app on this device, usually because it was uninstalled."
    ),
    PushError.BAD_DEVICE_TOKEN: "Apple or Google didn't recognize the address that the app gave for this device.",
    PushError.MESSAGE_RATE_EXCEEDED: "Apple or Google held it back because the device was getting too many.",
    PushError.MESSAGE_TOO_BIG: "Its text and data were too large for a notification.",
    PushError.INVALID_CREDENTIALS: (
        "Apple or Google refused the app's push credentials, which is no fault of the device."
    ),
    PushError.MISMATCH_SENDER_ID: (
        "The app's Android push credentials don't match the installed app, which is no fault of the device."
    ),
    PushError.DEVELOPER_ERROR: "The push service refused it because of how the app is set up.",
    PushError.EXPO_ERROR: "The push service had an error of its own while handling it.",
    PushError.PROVIDER_ERROR: "Apple or Google had an error while delivering it.",
    PushError.UNKNOWN_ERROR: "The push service reported an error without saying which.",
    RequestError.UNREACHABLE: "The push service couldn't be reached.",
    RequestError.THROTTLED: "The push service was receiving too many notifications at once and asked us to wait.",
    RequestError.CREDENTIALS: "The push service refused our access token, which is no fault of the device.",
    RequestError.INVALID: "The push service refused the batch that it was in as malformed.",
    RequestError.MIXED_PROJECTS: "The push service refused its batch for holding devices of more than one app.",
    RequestError.REFUSED: "The push service refused the request without saying why.",
    Retirement.LOGGED_OUT: "The account was signed out on this device.",
    Retirement.PERMISSION_DENIED: "Notifications for the app are switched off in the device's own settings.",
    Retirement.RETIRED_BEFORE_IMPORT: "The system that was used before Daybell had given this device up.",
    Retirement.TOKEN_MOVED: "A newer sign-in on the same device took over its notifications.",
    Retirement.TOO_MANY_DEVICES: (
        f"The account has more than {MAX_ACTIVE_DEVICES} devices, and this was the one unused for longest."
    ),
    Retirement.REPEATED_FAILURES: (
        f"{FAILURES_TO_RETIRE} notifications in a row failed, so none is sent until the app is opened again."
    ),
    "no_reminders": "The account has no reminder that is still to ring.",
}


def explain_reason(reason: str) -> str:
    """Returns the sentence for a reason. An unknown one, perhaps from a newer deployment, is quoted instead."""
    return _SENTENCES.get(reason) or f'The recorded reason is "{reason}", which has no description yet.'
