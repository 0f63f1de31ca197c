"""The table of reasons: what each means for the history and for follow-ups, and how it is explained."""

from enum import Enum, IntEnum, auto
from typing import NamedTuple, assert_never

from daybell.domain.occurrences.reasons import PushError, Reason, RequestError

_FOLLOWED_UP, _LEFT_ALONE = True, False


class Ending(IntEnum):
    """Where devices differ, the greater counts. The numbers are stored."""

    VOID = 0
    """It wasn't an occurrence after all: its slot was removed, or is one with another."""
    NO_DEVICE = 10
    SILENCED = 20
    """The user's own settings kept it quiet."""
    UNSENT = 30
    """It was answered already, an operator had paused it, or it was lost."""
    UNCONFIRMED = 40
    RANG = 50


class SecondChance(Enum):
    """When a message that ended without ringing is decided again, if it is still within its late limit."""

    NEVER = auto()
    IF_ITS_TIME_RETURNS = auto()
    """A change of zone has put its occurrence later."""
    AFTER_ANY_CHANGE = auto()
    """Also after an undo, and after an edit that moves a slot onto it."""


class Meaning(NamedTuple):
    ending: Ending
    is_followed_up: bool
    """Whether the occurrence still gets its follow-ups and its escalation."""
    sentence: str
    """Free of Daybell's jargon, so that support can pass it on to the user."""
    second_chance: SecondChance = SecondChance.NEVER


def meaning_of(reason: str) -> Meaning:
    """Takes a stored reason. An unknown one counts as wanted, so that its dose isn't given up."""
    return _MEANINGS.get(reason) or Meaning(
        Ending.UNSENT, _FOLLOWED_UP, f'The recorded reason is "{reason}", which has no description yet.'
    )


def _row(reason: Reason | PushError | RequestError) -> Meaning:  # noqa: C901
    """It is a `match`, so that a reason without a row fails the type check."""
    match reason:
        case Reason.OPTED_OUT:
            return Meaning(
                Ending.SILENCED,
                _LEFT_ALONE,
                "The reminder, its category or all reminders were switched off in the settings.",
                SecondChance.IF_ITS_TIME_RETURNS,
            )
        case Reason.ON_PAUSE:
            return Meaning(
                Ending.SILENCED,
                _LEFT_ALONE,
                "The reminder, or the whole account, had been paused for that date in the settings.",
                SecondChance.IF_ITS_TIME_RETURNS,
            )
        case Reason.CANCELLED:
            return Meaning(
                Ending.VOID,
                _LEFT_ALONE,
                "It was deleted, moved to another time or otherwise no longer needed when it was due.",
                SecondChance.AFTER_ANY_CHANGE,
            )
        case Reason.MERGED:
            return Meaning(
                Ending.VOID,
                _LEFT_ALONE,
                "A clock change put two of the reminder's times on the same moment, so it rang once.",
                SecondChance.IF_ITS_TIME_RETURNS,
            )
        case Reason.TOO_LATE:
            return Meaning(
                Ending.UNSENT,
                _FOLLOWED_UP,
                "It couldn't be sent before its late limit, so it was dropped rather than sent stale.",
                SecondChance.IF_ITS_TIME_RETURNS,
            )
        case Reason.PASSED_OVER:
            return Meaning(
                Ending.UNSENT,
                _LEFT_ALONE,
                "A change of time zone or of its time put it too far in the past to make up for.",
                SecondChance.AFTER_ANY_CHANGE,
            )
        case Reason.NO_DEVICE:
            return Meaning(
                Ending.NO_DEVICE,
                _FOLLOWED_UP,
                "No device was signed in with notifications allowed.",
                SecondChance.IF_ITS_TIME_RETURNS,
            )
        case Reason.NO_PROVIDER:
            return Meaning(
                Ending.UNSENT,
                _FOLLOWED_UP,
                "The service isn't set up to reach this device, which the people who run it have to mend.",
                SecondChance.IF_ITS_TIME_RETURNS,
            )
        case Reason.MUTED:
            return Meaning(
                Ending.UNSENT,
                _FOLLOWED_UP,
                "This kind of notification is switched off in the device's own settings.",
                SecondChance.IF_ITS_TIME_RETURNS,
            )
        case Reason.QUIET_HOURS:
            return Meaning(
                Ending.SILENCED,
                _LEFT_ALONE,
                "It fell inside the quiet hours chosen in the settings.",
                SecondChance.IF_ITS_TIME_RETURNS,
            )
        case Reason.DAILY_CAP:
            return Meaning(
                Ending.SILENCED,
                _LEFT_ALONE,
                "The chosen maximum of reminders for that day had already been reached.",
                SecondChance.IF_ITS_TIME_RETURNS,
            )
        case Reason.BACKED_OFF:
            return Meaning(
                Ending.SILENCED,
                _LEFT_ALONE,
                "The reminder had been ignored for a while, so it rings on fewer days until it is answered or tapped.",
                SecondChance.IF_ITS_TIME_RETURNS,
            )
        case Reason.ALREADY_DONE:
            return Meaning(
                Ending.UNSENT,
                _FOLLOWED_UP,
                "It had already been marked as done or skipped.",
                SecondChance.AFTER_ANY_CHANGE,
            )
        case Reason.ALREADY_RUNG:
            return Meaning(
                Ending.VOID,
                _LEFT_ALONE,
                "It had already rung or been taken, before its time or the time zone was changed.",
                SecondChance.IF_ITS_TIME_RETURNS,
            )
        case Reason.BEFORE_SEND_FROM:
            return Meaning(
                Ending.SILENCED, _LEFT_ALONE, "Reminders for this account were set to start at a later time."
            )
        case Reason.BEFORE_IMPORT:
            return Meaning(
                Ending.UNSENT, _LEFT_ALONE, "It was due while another system was still sending the reminders."
            )
        case Reason.PAUSED:
            return Meaning(
                Ending.UNSENT,
                _LEFT_ALONE,
                "Sending was paused by the people who run the service.",
                SecondChance.IF_ITS_TIME_RETURNS,
            )
        case Reason.UNCONFIRMED | RequestError.UNCONFIRMED:
            return Meaning(
                Ending.UNCONFIRMED,
                _FOLLOWED_UP,
                "The push service never confirmed it, so it may or may not have arrived.",
            )
        case Reason.INVALID_MESSAGE:
            return Meaning(Ending.UNSENT, _FOLLOWED_UP, "The push service refused it as malformed.")
        case Reason.CORRUPT:
            return Meaning(
                Ending.UNSENT,
                _FOLLOWED_UP,
                "Its stored data is damaged, which the people who run the service have to repair.",
            )
        case PushError.DEVICE_NOT_REGISTERED:
            return Meaning(
                Ending.UNSENT,
                _FOLLOWED_UP,
                "Apple or Google no longer knows the app on this device, usually because it was uninstalled.",
            )
        case PushError.BAD_DEVICE_TOKEN:
            return Meaning(
                Ending.UNSENT,
                _FOLLOWED_UP,
                "Apple or Google didn't recognize the address that the app gave for this device.",
            )
        case PushError.MESSAGE_RATE_EXCEEDED:
            return Meaning(
                Ending.UNSENT,
                _FOLLOWED_UP,
                "Apple or Google held it back because the device was getting too many.",
            )
        case PushError.MESSAGE_TOO_BIG:
            return Meaning(
                Ending.UNSENT, _FOLLOWED_UP, "Its text and data were too large for a notification."
            )
        case PushError.INVALID_CREDENTIALS:
            return Meaning(
                Ending.UNSENT,
                _FOLLOWED_UP,
                "Apple or Google refused the app's push credentials, which is no fault of the device.",
            )
        case PushError.MISMATCH_SENDER_ID:
            return Meaning(
                Ending.UNSENT,
                _FOLLOWED_UP,
                "The app's Android push credentials don't match the installed app, which is no fault of the device.",
            )
        case PushError.DEVELOPER_ERROR:
            return Meaning(
                Ending.UNSENT, _FOLLOWED_UP, "The push service refused it because of how the app is set up."
            )
        case PushError.EXPO_ERROR:
            return Meaning(
                Ending.UNSENT, _FOLLOWED_UP, "The push service had an error of its own while handling it."
            )
        case PushError.PROVIDER_ERROR:
            return Meaning(Ending.UNSENT, _FOLLOWED_UP, "Apple or Google had an error while delivering it.")
        case PushError.UNKNOWN_ERROR:
            return Meaning(
                Ending.UNSENT, _FOLLOWED_UP, "The push service reported an error without saying which."
            )
        case RequestError.UNREACHABLE:
            return Meaning(Ending.UNSENT, _FOLLOWED_UP, "The push service couldn't be reached.")
        case RequestError.THROTTLED:
            return Meaning(
                Ending.UNSENT,
                _FOLLOWED_UP,
                "The push service was receiving too many notifications at once and asked us to wait.",
            )
        case RequestError.CREDENTIALS:
            return Meaning(
                Ending.UNSENT,
                _FOLLOWED_UP,
                "The push service refused our access token, which is no fault of the device.",
            )
        case RequestError.INVALID:
            return Meaning(
                Ending.UNSENT, _FOLLOWED_UP, "The push service refused the batch that it was in as malformed."
            )
        case RequestError.MIXED_PROJECTS:
            return Meaning(
                Ending.UNSENT,
                _FOLLOWED_UP,
                "The push service refused its batch for holding devices of more than one app.",
            )
        case RequestError.REFUSED:
            return Meaning(
                Ending.UNSENT, _FOLLOWED_UP, "The push service refused the request without saying why."
            )
    assert_never(reason)


_MEANINGS: dict[str, Meaning] = {reason: _row(reason) for reason in (*Reason, *PushError, *RequestError)}
