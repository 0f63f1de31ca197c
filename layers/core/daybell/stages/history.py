"""Reads users' recent messages, on which the daily cap and edited schedules depend."""

from collections import defaultdict
from collections.abc import Sequence

from daybell.domain.messages.history import History
from daybell.domain.messages.message import Message
from daybell.domain.users.user import RECENT, User
from daybell.stages.invocation import Invocation


def read_histories(invocation: Invocation, users: Sequence[User]) -> defaultdict[str, History]:
    """Returns the histories by user id, from one query. Any other id gets an empty history."""
    messages: defaultdict[str, list[Message]] = defaultdict(list)
    if users:
        since = invocation.clock.now() - RECENT
        for message in invocation.db.messages.recent([user.id for user in users], since):
            messages[message.user_id].append(message)
    return defaultdict(History, {user_id: History(own) for user_id, own in messages.items()})
