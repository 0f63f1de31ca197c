"""Reads current truth for a group of messages, ends or puts back those that aren't to be sent."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from daybell.domain.messages import transitions
from daybell.domain.messages.history import History
from daybell.domain.messages.message import Message, Reason
from daybell.domain.messages.transitions import Transition
from daybell.domain.sending.decision import Send, Skip, Wait, decide
from daybell.domain.sending.notification import Push
from daybell.domain.sending.preferences import Preferences
from daybell.domain.users.send_state import SendState
from daybell.domain.users.user import RECENT, User
from daybell.stages.commit import commit, count_set_aside
from daybell.stages.invocation import Invocation
from daybell.telemetry import log_crash

_ROUNDS = 3
_AFTER_LOST_ROUNDS = timedelta(seconds=1)


class Ready(NamedTuple):
    stored: Message
    push: Push
    decided_at: datetime


def review(invocation: Invocation, messages: Sequence[Message]) -> list[Ready]:
    """Messages of a user whose ledger another consumer wrote first are decided again."""
    ready: list[Ready] = []
    for _ in range(_ROUNDS):
        if not messages:
            return ready
        decided, lost = _Round(invocation, messages).play()
        ready += [item for item in decided if item.stored.user_id not in lost]
        messages = [item.stored for item in decided if item.stored.user_id in lost]
    commit(
        invocation, [transitions.released(m, invocation.clock.now() + _AFTER_LOST_ROUNDS) for m in messages]
    )
    return ready


def still_wanted(invocation: Invocation, claimed: Sequence[Push]) -> set[str]:
    """The message ids of those that current truth would send just as they are."""
    fresh = {
        item.stored.id: item.push.content
        for item in _Round(invocation, [p.message for p in claimed]).decide()
    }
    return {push.message.id for push in claimed if fresh.get(push.message.id) == push.content}


def read_preferences(
    invocation: Invocation, users: Sequence[User], with_history: Sequence[User]
) -> dict[str, Preferences]:
    recent: defaultdict[str, list[Message]] = defaultdict(list)
    if with_history:
        for message in invocation.db.messages.recent(
            [user.id for user in with_history], invocation.clock.now() - RECENT
        ):
            recent[message.user_id].append(message)
    return {
        user.id: Preferences(user, History(recent.get(user.id, ())), invocation.catalog) for user in users
    }


class _Round:
    def __init__(self, invocation: Invocation, messages: Sequence[Message]) -> None:
        self._invocation = invocation
        self._messages = sorted(messages, key=lambda message: (message.scheduled_at, message.label))
        self._now = invocation.clock.now()
        self._switches = invocation.db.control.switches()
        users = invocation.db.users.get_many({message.user_id for message in messages})
        devices = invocation.db.devices.get_many((message.user_id, message.device_id) for message in messages)
        count_set_aside(invocation, "device", len(devices.unreadable_ids))
        self._corrupt_users = users.unreadable_ids
        self._devices = {(device.user_id, device.device_id): device for device in devices.records}
        self._intents = read_preferences(
            invocation, users.records, [u for u in users.records if u.needs_history(self._now)]
        )
        self._ready: list[Ready] = []
        self._changes: list[Transition] = []
        self._ledgers: dict[str, SendState] = {}
        self._orphans: list[Message] = []
        self._postponed: set[str] = set()

    def decide(self) -> list[Ready]:
        """Stores nothing."""
        for message in self._messages:
            self._take(message)
        return self._ready

    def play(self) -> tuple[list[Ready], set[str]]:
        """What is to be sent, and the users whose part of that is void."""
        self.decide()
        db = self._invocation.db
        commit(self._invocation, self._changes)
        # If the user flew back while we postponed, their planner found nothing to bring forward. It must look again.
        db.users.touch_many(self._postponed, self._now)
        db.messages.delete(self._orphans)
        return self._ready, db.users.save_ledgers(self._ledgers)

    def _take(self, stored: Message) -> None:
        if stored.user_id in self._corrupt_users:
            return self._set_aside(stored)
        if (intent := self._intents.get(stored.user_id)) is None:
            return self._orphans.append(stored)
        device = self._devices.get((stored.user_id, stored.device_id))
        try:
            decision = decide(stored, intent, device, self._switches, self._now)
        except Exception as error:
            log_crash(error)
            return self._set_aside(stored)
        return self._follow(decision, stored, intent)

    def _follow(self, decision: Wait | Skip | Send, stored: Message, intent: Preferences) -> None:
        match decision:
            case Wait(message):
                self._changes.append(transitions.requeued(message, self._now).of(stored))
                if message.scheduled_at > stored.scheduled_at:
                    self._postponed.add(stored.user_id)
            case Skip(message, reason):
                self._changes.append(transitions.missed(message, reason).of(stored))
            case Send(push, ledger):
                self._ready.append(Ready(stored, push, self._now))
                if ledger is not intent.user.ledger:
                    self._ledgers[stored.user_id] = ledger
                    user = intent.user.model_copy(update={"ledger": ledger})
                    self._intents[stored.user_id] = replace(intent, user=user)

    def _set_aside(self, stored: Message) -> None:
        self._changes.append(transitions.failed(stored, Reason.CORRUPT))
        count_set_aside(self._invocation, "user")
