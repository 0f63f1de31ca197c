"""What has happened so far: the model's versions, and what was seen at Expo."""

from collections import defaultdict
from datetime import date, datetime
from typing import NamedTuple

from daybell.local.sandbox import Fault
from tests.machine.model import Ring, Version

_UNCLEAR = {fault for fault in Fault if fault.accepts} | {Fault.ERROR_500, Fault.ERROR_503}


class Pushed(NamedTuple):
    """From the sandbox's log of what it accepted."""

    ring: Ring
    at: datetime
    push: dict
    troubles: int


class Verdict(NamedTuple):
    """Expo has, in a ticket or a receipt, an error for a push to this token."""

    ring: Ring
    at: datetime
    token: str
    error: str


class Evidence:
    def __init__(self, world):
        self.world = world
        self.versions = [Version(world.clock.now(), {})]
        self.pushed = []
        self.verdicts = []
        self.flaws = {}
        """The error that Expo gives for a token."""
        self.doubts = defaultdict(set)
        """For a ring, the attempts whose outcome the product can't know."""
        self.tried = set()
        """The rings that were claimed at some time, and so may have counted as rung."""
        self.snoozes = {}
        self.troubles = 0
        self._rings = {}

    @property
    def accounts(self):
        return self.versions[-1].accounts

    def suppose(self, accounts):
        self.versions.append(Version(self.world.clock.now(), accounts))

    def due(self, ring, account):
        return self.snoozes[ring] if ring.serial else ring.instant(account.timezone)

    def messages(self, **query):
        """A push names neither its user nor its device, so those are remembered from the stored message."""
        found = list(self.world.collection("Message").find(query))
        for m in found:
            day = date.fromisoformat(m["localDate"])
            self._rings[m["_id"]] = Ring(m["userId"], m["deviceId"], m["label"], day, m["slot"], m["serial"])
        return found

    def ring(self, message_id):
        if message_id not in self._rings:
            self.messages()
        return self._rings[message_id]

    def claims(self):
        held = {
            (self.ring(message["_id"]), message["attempts"]) for message in self.messages(status="sending")
        }
        self.tried |= {ring for ring, _ in held}
        return held

    def forget(self, user):
        """Someone who signs up again after an erasure starts afresh."""
        self.pushed = [each for each in self.pushed if each.ring.user != user]
        self.verdicts = [each for each in self.verdicts if each.ring.user != user]
        self.snoozes = {ring: due for ring, due in self.snoozes.items() if ring.user != user}


class Witness:
    """Stands before the Expo adapter, since the sandbox logs no push of a request that it turned away."""

    def __init__(self, expo, evidence):
        self._expo, self._evidence = expo, evidence
        self.receipts = expo.receipts

    def send(self, payloads):
        evidence, sandbox = self._evidence, self._evidence.world.sandbox
        tokens = {evidence.ring(payload["collapseId"]): payload["to"] for payload in payloads}
        evidence.tried |= tokens.keys()
        before = len(sandbox.answered)
        answer = self._expo.send(payloads)
        for request in sandbox.answered[before:]:
            for ring, token in tokens.items():
                self._note(request, before, ring, token)
        return answer

    def _note(self, request, number, ring, token):
        evidence = self._evidence
        if request.fault in _UNCLEAR:
            evidence.doubts[ring].add(f"request {number}")
        elif request.status == 200 and token in evidence.flaws:
            evidence.verdicts.append(Verdict(ring, request.at, token, evidence.flaws[token]))
            evidence.troubles += 1
