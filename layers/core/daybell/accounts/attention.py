"""Records a tap or a snooze on a reminder that has `backOff`. An answer records itself, in its own write."""

from datetime import datetime

from daybell.domain.messages.kinds import RULES
from daybell.domain.messages.message import Message
from daybell.domain.time.backoff import contended_attempts
from daybell.domain.users.user import User
from daybell.stages.invocation import Invocation


def note_attention(invocation: Invocation, message: Message, at: datetime, read: User | None = None) -> None:
    """Ends the backing off of the message's reminder. Pass the user if this request has already read them."""
    if not RULES[message.kind].is_of_a_reminder:
        return
    users = invocation.db.users
    for _ in contended_attempts(invocation.clock):
        user, read = read or users.get_many([message.user_id]).by_id.get(message.user_id), None
        if not (user and (reminder := user.find(message.label))):
            return
        state = reminder.state_after_attention(at)
        if state is reminder.state or users.save_marks(user.with_state(reminder.label, state), None):
            return
