"""Records a tap or a snooze on a reminder that has `backOff`. An answer records itself, in its own write."""

from datetime import datetime

from daybell.domain.messages.kinds import RULES
from daybell.domain.messages.message import Message
from daybell.domain.time.backoff import contended_attempts
from daybell.domain.users.user import User
from daybell.stages.invocation import Invocation


def note_attention(invocation: Invocation, message: Message, at: datetime, read: User | None = None) -> None:
    """Ends the backing off of the message's reminders. Pass the user if this request has already read them."""
    if not RULES[message.kind].is_of_a_reminder:
        return
    users = invocation.db.users
    for _ in contended_attempts(invocation.clock):
        user, read = read or users.get_many([message.user_id]).by_id.get(message.user_id), None
        if (attended := user) is None:
            return
        for reminder in filter(None, map(attended.find, message.labels or [message.label])):
            if (state := reminder.state_after_attention(at)) is not reminder.state:
                attended = attended.with_state(reminder.label, state)
        if attended is user or users.save_marks(attended):
            return
