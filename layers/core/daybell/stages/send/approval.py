"""Approves a group: decides each message from a snapshot, stores what isn't sent, and returns what is."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from daybell.domain.messages import transitions
from daybell.domain.messages.message import Message, Status
from daybell.domain.messages.transitions import Transition
from daybell.domain.sending.decision import Hold, Send, Skip, Wait
from daybell.domain.sending.grouping import Gathering, promised_ids
from daybell.domain.sending.notification import Push
from daybell.stages.alarms import report_stale_alarms
from daybell.stages.commit import commit
from daybell.stages.invocation import Invocation
from daybell.stages.send.rung_alarms import RungAlarms
from daybell.stages.send.snapshot import Snapshot

_MAX_TRIES = 3
_DELAY_AFTER_LAST_TRY = timedelta(seconds=1)
_WHILE_ITS_LEAD_IS_SENT = timedelta(seconds=5)

_NOTED_FOR_THE_HISTORY = ("replaces", "shown", "escalates_anyway", "excused")


class Approved(NamedTuple):
    """A message that is to be sent, and isn't claimed yet."""

    stored: Message
    """As it was read. The push's own message may have a newer category, zone and instant."""
    push: Push
    decided_at: datetime
    riders: tuple[Message, ...] = ()
    """For a group's push: the other members' messages, as they were read."""

    @property
    def all_stored(self) -> tuple[Message, ...]:
        return self.stored, *self.riders


def approve_group(invocation: Invocation, messages: Sequence[Message]) -> list[Approved]:
    """Returns the messages to send. The others are ended, or enqueued again if they aren't due.

    A user's messages are decided again if another consumer changed their daily count, or a group's member, first.
    """
    approved: list[Approved] = []
    for _ in range(_MAX_TRIES):
        if not messages:
            return approved
        decisions = _Decisions(invocation, messages)
        conflicts = decisions.store()
        approved += [each for each in decisions.approved if each.stored.user_id not in conflicts]
        again = (each for each in decisions.approved if each.stored.user_id in conflicts)
        messages = [stored for each in again for stored in each.all_stored]
    retry_at = invocation.clock.now() + _DELAY_AFTER_LAST_TRY
    commit(invocation, [transitions.released(message, retry_at) for message in messages])
    return approved


def unchanged_ids(invocation: Invocation, pushes: Sequence[Push]) -> set[str]:
    """Decides the pushes again without storing anything, and returns the ids of those that come out the same."""
    decisions = _Decisions(invocation, [each.message for push in pushes for each in push.parts])
    now = {each.stored.id: each.push for each in decisions.approved}
    return {
        push.message.id
        for push in pushes
        if push.message.id in now and push.is_the_same_as(now[push.message.id])
    }


class _Decisions:
    """The decisions for a group, made from one read of the database. None of them is written until `store`."""

    def __init__(self, invocation: Invocation, messages: Sequence[Message]) -> None:
        self._invocation = invocation
        self._now = invocation.clock.now()
        self._snapshot = Snapshot(invocation, messages)
        self._pushes: list[Push] = []
        self._waiting: list[Message] = []
        self._transitions: list[Transition] = []
        self._of_erased_users: list[Message] = []
        self._rung_alarms = RungAlarms(self._snapshot, self._now)
        rung = self._rung_alarms.ids
        stored = {each.id: each for each in self._snapshot.messages if each.id not in rung}
        promised = promised_ids((*messages, *self._snapshot.others))
        for message in sorted(stored.values(), key=lambda message: (message.scheduled_at, message.label)):
            if message.id in promised and message.status is Status.PENDING:
                self._transitions.append(transitions.released(message, self._now + _WHILE_ITS_LEAD_IS_SENT))
            else:
                self._decide(message)
        self.approved = [
            Approved(
                stored[push.message.id],
                push,
                self._now,
                tuple(stored[each.message.id] for each in push.riders),
            )
            for push in self._snapshot.as_sent(list(self._not_waiting_for_members(stored)), self._now)
        ]

    def store(self) -> set[str]:
        """Returns the users to decide again, because another consumer wrote first."""
        db = self._invocation.db
        self._rung_alarms.store(self._invocation)
        if warned := self._snapshot.warned_devices():
            report_stale_alarms(self._invocation, warned)
        won = {each.before.id for each in commit(self._invocation, self._transitions)}
        lost = (each.before for each in self._transitions if each.before.id not in won)
        db.messages.delete(self._of_erased_users)
        may_be_led_by_another = {each.user_id for each in lost if self._snapshot.gathering_of(each)}
        return may_be_led_by_another | db.users.save_send_states(self._snapshot.send_states)

    def _not_waiting_for_members(self, stored: Mapping[str, Message]) -> Iterator[Push]:
        """If one of a group's members waits to be tried again, the others wait for it."""
        retries: dict[tuple[Gathering | None, datetime], datetime] = {
            (gathering, message.scheduled_at): message.due_at
            for message in sorted(self._waiting, key=lambda each: each.due_at)
            if (gathering := self._snapshot.gathering_of(message))
        }
        for push in self._pushes:
            message = push.message
            if retries and (
                retry_at := retries.get((self._snapshot.gathering_of(message), message.scheduled_at))
            ):
                self._transitions.append(transitions.released(stored[message.id], retry_at))
            else:
                yield push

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
                self._waiting.append(message)
                self._transitions.append(transitions.requeued(message, self._now).rebased_on(stored))
            case Hold(message):
                self._transitions.append(transitions.held_by_pause(message).rebased_on(stored))
            case Skip(message, reason, underlying_reason, may_have_rung, outcome):
                missed = transitions.missed(message, reason).rebased_on(stored)
                if may_have_rung:  # If an edit now moves its slot, that doesn't ring on the same day.
                    missed = missed.also(unconfirmed=max(1, message.unconfirmed))
                names = ("replaces",) if message.has_rung else _NOTED_FOR_THE_HISTORY
                noted = {name: getattr(outcome, name) for name in names} if outcome else {}
                self._transitions.append(missed.also(underlying_reason=underlying_reason, **noted))
            case Send(push):
                self._pushes.append(push)
