"""Approves a group: decides each message from a snapshot, stores what isn't sent, and returns what is."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from daybell.domain.messages import transitions
from daybell.domain.messages.message import Message
from daybell.domain.messages.transitions import Transition
from daybell.domain.sending.decision import Hold, Send, Skip, Wait
from daybell.domain.sending.notification import Push
from daybell.stages.commit import commit
from daybell.stages.invocation import Invocation
from daybell.stages.send.snapshot import Snapshot

_MAX_TRIES = 3
_DELAY_AFTER_LAST_TRY = timedelta(seconds=1)


class Approved(NamedTuple):
    """A message that is to be sent, and isn't claimed yet."""

    stored: Message
    """As it was read. The push's own message may have a newer category, zone and instant."""
    push: Push
    decided_at: datetime


def approve_group(invocation: Invocation, messages: Sequence[Message]) -> list[Approved]:
    """Returns the messages to send. The others are ended, or enqueued again if they aren't due.

    If another consumer changed a user's daily count first, that user's messages are decided again.
    """
    approved: list[Approved] = []
    for _ in range(_MAX_TRIES):
        if not messages:
            return approved
        decisions = _Decisions(invocation, messages)
        conflicts = decisions.store()
        approved += [each for each in decisions.approved if each.stored.user_id not in conflicts]
        messages = [each.stored for each in decisions.approved if each.stored.user_id in conflicts]
    retry_at = invocation.clock.now() + _DELAY_AFTER_LAST_TRY
    commit(invocation, [transitions.released(message, retry_at) for message in messages])
    return approved


def unchanged_ids(invocation: Invocation, pushes: Sequence[Push]) -> set[str]:
    """Decides the pushes again without storing anything, and returns the ids of those that come out the same."""
    decisions = _Decisions(invocation, [push.message for push in pushes])
    before = {push.message.id: push for push in pushes}
    return {stored.id for stored, push, _ in decisions.approved if push.is_the_same_as(before[stored.id])}


class _Decisions:
    """The decisions for a group, made from one read of the database. Nothing is written until `store`."""

    def __init__(self, invocation: Invocation, messages: Sequence[Message]) -> None:
        self._invocation = invocation
        self._now = invocation.clock.now()
        self._snapshot = Snapshot(invocation, messages)
        self.approved: list[Approved] = []
        self._transitions: list[Transition] = []
        self._of_erased_users: list[Message] = []
        for message in sorted(messages, key=lambda message: (message.scheduled_at, message.label)):
            self._decide(message)

    def store(self) -> set[str]:
        """Returns the users to decide again, because another consumer updated their send state first."""
        db = self._invocation.db
        commit(self._invocation, self._transitions)
        db.messages.delete(self._of_erased_users)
        return db.users.save_send_states(self._snapshot.send_states)

    def _decide(self, stored: Message) -> None:
        try:
            decision = self._snapshot.decide(stored, self._now)
        except Exception as error:
            self._invocation.db.damage.report_error(error, "user")
            self._transitions.append(transitions.undecidable(stored, self._now))
            return

        match decision:
            case None:
                self._of_erased_users.append(stored)
            case Wait(message):
                self._transitions.append(transitions.requeued(message, self._now).rebased_on(stored))
            case Hold(message):
                self._transitions.append(transitions.held_by_pause(message).rebased_on(stored))
            case Skip(message, reason, underlying_reason, replaces, may_have_rung):
                missed = transitions.missed(message, reason).rebased_on(stored)
                if may_have_rung:  # If an edit now moves its slot, that doesn't ring on the same day.
                    missed = missed.also(unconfirmed=max(1, message.unconfirmed))
                self._transitions.append(missed.also(underlying_reason=underlying_reason, replaces=replaces))
            case Send(push):
                self.approved.append(Approved(stored, push, self._now))
