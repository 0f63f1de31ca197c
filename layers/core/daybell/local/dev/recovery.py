"""Picks up the work that an earlier run of `daybell dev` left in the database."""

from daybell.domain.messages.message import Status
from daybell.domain.messages.transitions import Transition
from daybell.settings import TIMEOUTS
from daybell.stages.enqueue import enqueue, enqueue_watches
from daybell.stages.invocation import Services

_NO_LIMIT = 0


def recover(services: Services) -> None:
    """Enqueues every open message and watch, and expires every claim: the last run's frames and workers are gone.

    The sweeper would do the same, but only once they are overdue.
    """
    invocation = services.start_invocation(TIMEOUTS["sweeper"])
    messages, now = invocation.db.messages, invocation.clock.now()
    end_of_time = now.replace(year=9999, month=1, day=1)
    claimed = next(messages.overdue(Status.SENDING, end_of_time, _NO_LIMIT), [])
    messages.apply([Transition(message, {"wake_at": now}) for message in claimed])
    enqueue(invocation, next(messages.overdue(Status.PENDING, end_of_time, _NO_LIMIT), []))
    enqueue_watches(invocation, next(invocation.db.watches.overdue(end_of_time, _NO_LIMIT, framed=True), []))
