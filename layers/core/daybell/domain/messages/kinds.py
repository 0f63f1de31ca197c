"""The kinds of push, and the rules that apply to each."""

from enum import StrEnum
from typing import NamedTuple, assert_never


class Kind(StrEnum):
    """What caused a message."""

    REMINDER = "reminder"
    """A reminder's schedule."""
    SNOOZE = "snooze"
    """The user snoozed an earlier push of the occurrence."""
    FOLLOW_UP = "follow_up"
    """The occurrence is still unanswered."""
    ESCALATION = "escalation"
    """Another user's occurrence is still unanswered, and this user is their caregiver."""
    ALL_CLEAR = "all_clear"
    """All that an escalation told this caregiver of has been answered."""
    NOTIFICATION = "notification"
    """The backend asked for one push. Its id is the message's label."""
    TEST = "test"
    """`POST /test`. Snoozing a test gives another test."""
    ALARMS_CHANGED = "alarms_changed"
    """An alarm that the device holds is out of date. This silent push has it arm anew."""
    ALARMS_STALE = "alarms_stale"
    """The device hasn't armed anew, and an alarm would ring at the wrong time or for the wrong dose."""
    ALARMS_ENDED = "alarms_ended"
    """The device was logged out, or its user erased. This silent push is never stored."""


class KindRules(NamedTuple):
    is_of_a_reminder: bool = False
    """Whether its label names one of its user's reminders. Any other kind's label may equal one by chance."""
    is_for_a_caregiver: bool = False
    """Such a push is urgent, tells of another user, and is stopped only by the caregiver's `enabled`."""
    obeys_choices: bool = False
    """Whether the user's categories, pause and `sendFrom` can stop it."""
    obeys_quiet_hours: bool = False
    outwaits_quiet_hours: bool = False
    """Whether it is sent when they end. A reminder's push would be stale by then."""
    has_buttons: bool = False
    """Whether it can be answered and snoozed."""
    is_about_alarms: bool = False
    is_silent: bool = False


def _rules_of(kind: Kind) -> KindRules:
    """It is a `match`, so that a kind without rules fails the type check."""
    match kind:
        case Kind.REMINDER | Kind.FOLLOW_UP:
            return KindRules(
                is_of_a_reminder=True, obeys_choices=True, obeys_quiet_hours=True, has_buttons=True
            )
        case Kind.SNOOZE:
            return KindRules(is_of_a_reminder=True, obeys_choices=True, has_buttons=True)
        case Kind.NOTIFICATION:
            return KindRules(obeys_choices=True, obeys_quiet_hours=True, outwaits_quiet_hours=True)
        case Kind.ESCALATION | Kind.ALL_CLEAR:
            return KindRules(is_for_a_caregiver=True)
        case Kind.TEST:
            return KindRules(has_buttons=True)
        case Kind.ALARMS_STALE:
            return KindRules(is_about_alarms=True)
        case Kind.ALARMS_CHANGED | Kind.ALARMS_ENDED:
            return KindRules(is_about_alarms=True, is_silent=True)
    assert_never(kind)


RULES = {kind: _rules_of(kind) for kind in Kind}
