"""The record of a story that the checks read: every version of the model, and what was seen at Expo."""

from collections import defaultdict
from datetime import date, datetime
from typing import NamedTuple

from tests.machine.model import Delivery, Version
from tests.machine.overtaking import first_chances
from tests.machine.safety import require


class AcceptedPush(NamedTuple):
    """A push that Expo accepted, from the sandbox's log."""

    delivery: Delivery
    at: datetime
    push: dict


class TokenError(NamedTuple):
    """An error that Expo has for a push to this token, in its ticket or its receipt."""

    delivery: Delivery
    at: datetime
    token: str
    error: str


class Evidence:
    def __init__(self, world):
        self.world = world
        self.versions = [Version(world.clock.now(), {})]
        self.accepted = []
        self.token_errors = []
        self.broken_tokens = {}
        """For each token that is broken now, the error that Expo gives."""
        self.unknown_outcomes = defaultdict(set)
        """For each delivery, the attempts of which Daybell can't know whether Expo accepted them."""
        self.claimed = set()
        """The deliveries that were claimed at some time, which Daybell may therefore count as rung."""
        self.put_off_until = {}
        """For each delivery that a consumer has held, the instant that it was last put off to."""
        self.snoozes = {}
        """For each snoozed delivery, when it is due."""
        self.snooze_minutes = {}
        self.fault_for_pushes = None
        """While it is set, every request with a push gets this fault, and probes are answered."""
        self.disturbances = 0
        """Grows whenever a fault begins or ends."""
        self._deliveries = {}

    @property
    def accounts(self):
        return self.versions[-1].accounts

    def add_version(self, accounts, **pauses):
        self.versions.append(
            self.versions[-1]._replace(at=self.world.clock.now(), accounts=accounts, **pauses)
        )

    def dues(self, delivery, account):
        """Returns the instants at which it may be due unless it is held, earliest first. Mostly there is one."""
        return [self.snoozes[delivery]] if delivery.snooze_count else first_chances(delivery, account)

    def latest_due(self, delivery, account):
        due = self.dues(delivery, account)[-1]
        return max(due, self.put_off_until.get(delivery, due))

    def messages(self, **query):
        """Returns stored messages, and remembers each one's delivery, since a push names no user or device."""
        found = list(self.world.collection("Message").find(query))
        for m in found:
            require(m["kind"] in ("reminder", "snooze"), "P4 a kind of message that nobody asked for", m)
            day = date.fromisoformat(m["localDate"])
            self._deliveries[m["_id"]] = Delivery(
                m["userId"], m["deviceId"], m["label"], day, m["slot"], m["serial"]
            )
        return found

    def delivery(self, message_id):
        if message_id not in self._deliveries:
            self.messages()
        return self._deliveries[message_id]

    def open_claims(self):
        """Returns the delivery and the attempt of each message that is claimed now, and notes them as claimed."""
        held = {
            (self.delivery(message["_id"]), message["attempts"])
            for message in self.messages(status="sending")
        }
        self.claimed |= {delivery for delivery, _ in held}
        return held

    def forget(self, user):
        """Forgets an erased user's pushes, so that they start afresh if they sign up again."""
        self.accepted = [each for each in self.accepted if each.delivery.user != user]
        self.token_errors = [each for each in self.token_errors if each.delivery.user != user]
        self.put_off_until = {each: at for each, at in self.put_off_until.items() if each.user != user}
        self.snoozes = {delivery: due for delivery, due in self.snoozes.items() if delivery.user != user}


class ExpoRecorder:
    """Wraps the Expo adapter to note which deliveries were in a failed request. The sandbox doesn't log those."""

    def __init__(self, expo, evidence):
        self._expo, self._evidence = expo, evidence

    def __getattr__(self, name):
        return getattr(self._expo, name)

    def send(self, batch, now):
        evidence, sandbox = self._evidence, self._evidence.world.sandbox
        tokens = {evidence.delivery(push.message.id): push.device.token for push in batch}
        evidence.claimed |= tokens.keys()
        before = len(sandbox.answered)
        if evidence.fault_for_pushes:
            sandbox.fail(evidence.fault_for_pushes)
        answer = self._expo.send(batch, now)
        for request in sandbox.answered[before:]:
            for delivery, token in tokens.items():
                self._note(request, before, delivery, token)
        return answer

    def _note(self, request, number, delivery, token):
        evidence = self._evidence
        if request.fault and request.fault.hides_the_outcome:
            evidence.unknown_outcomes[delivery].add(f"request {number}")
        elif request.status == 200 and token in evidence.broken_tokens:
            evidence.token_errors.append(
                TokenError(delivery, request.at, token, evidence.broken_tokens[token])
            )
            evidence.disturbances += 1
