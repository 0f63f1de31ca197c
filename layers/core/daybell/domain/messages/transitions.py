"""Every way in which a message changes state. The store applies each as one guarded update."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from daybell.domain.messages.message import Message, Reason, Status

RESEND_DELAYS = (timedelta(seconds=10), timedelta(seconds=60))
"""Spread out, so that one short outage doesn't use up both."""

_CLOSED: dict[str, Any] = {"wake_at": None, "retry_at": None, "claim": None}
_LOCATION = ("category", "timezone", "scheduled_at")


class Transition(NamedTuple):
    before: Message
    """As it was read. The update applies only if the message is still so."""
    fields: dict[str, Any]

    @property
    def after(self) -> Message:
        return self.before.model_copy(update=self.fields)

    def also(self, **fields: Any) -> "Transition":
        return Transition(self.before, self.fields | fields)

    def of(self, stored: Message) -> "Transition":
        """The same for a message that a decision has relocated: guards what was stored, and saves the move."""
        moved = {name: getattr(self.before, name) for name in _LOCATION} if stored is not self.before else {}
        return Transition(stored, moved | self.fields)


def missed(message: Message, reason: Reason) -> Transition:
    """A resend that is called off doesn't undo the attempt before it, which may have arrived."""
    if message.unconfirmed:
        return failed(message, Reason.UNCONFIRMED)
    return Transition(message, _CLOSED | {"status": Status.MISSED, "reason": reason})


def failed(message: Message, reason: str) -> Transition:
    return Transition(message, _CLOSED | {"status": Status.FAILED, "reason": reason})


def requeued(message: Message, now: datetime) -> Transition:
    return Transition(message, {"wake_at": max(message.due_at, now)})


def claimed(message: Message, claim: str, until: datetime) -> Transition:
    fields = {"status": Status.SENDING, "claim": claim, "wake_at": until, "attempts": message.attempts + 1}
    return Transition(message, fields)


def accepted(message: Message, ticket: str, sent_at: datetime, check_at: datetime) -> Transition:
    fields = {"status": Status.SUCCESS, "ticket": ticket, "sent_at": sent_at, "check_at": check_at}
    return Transition(message, _CLOSED | fields)


def released(message: Message, retry_at: datetime, error: str | None = None) -> Transition:
    """Only for what Expo certainly didn't accept."""
    fields = {"status": Status.PENDING, "claim": None, "retry_at": retry_at, "wake_at": retry_at}
    return Transition(message, fields | {"last_error": error or message.last_error})


def unconfirmed(message: Message, now: datetime, *, resend: bool) -> Transition:
    if resend and message.unconfirmed < len(RESEND_DELAYS):
        transition = released(message, now + RESEND_DELAYS[message.unconfirmed], Reason.UNCONFIRMED)
    else:
        transition = failed(message, Reason.UNCONFIRMED)
    return transition.also(unconfirmed=message.unconfirmed + 1)
