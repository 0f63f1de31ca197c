"""What a user can expect: when their reminders ring next, or why nothing is being sent."""

from daybell.domain.errors import UnreadableSwitchesError
from daybell.domain.sending.not_sending import why_not_sending
from daybell.domain.sending.preferences import Preferences
from daybell.domain.sending.switches import EVERYTHING, Switches
from daybell.domain.sending.upcoming import Upcoming
from daybell.domain.users.user import User
from daybell.stages.history import read_histories
from daybell.stages.invocation import Invocation


def read_upcoming(invocation: Invocation, user: User) -> Upcoming:
    history = read_histories(invocation, [user])[user.id]
    return Upcoming(Preferences(user, invocation.catalog), history, invocation.clock.now())


def read_not_sending(invocation: Invocation, user: User) -> list[str]:
    devices = invocation.db.devices.of_user(user.id)
    try:
        switches = invocation.db.control.switches()
    except UnreadableSwitchesError:  # Nothing is sent, which to a user is the same as a pause.
        switches = Switches(paused=(EVERYTHING,))
    return why_not_sending(Preferences(user, invocation.catalog), devices, switches, invocation.clock.now())
