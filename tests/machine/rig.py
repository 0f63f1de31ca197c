"""Drives the real handlers, with mishaps, and has the promises judged as it goes."""

import json
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from daybell.api import app
from daybell.domain.errors import UnavailableError
from daybell.local.aws.gateway import http_event
from daybell.local.aws.runtime import Context, invoke, mq_event
from daybell.local.simulate.simulation import Simulation
from daybell.settings import TIMEOUTS
from tests.machine import liveness, safety, stored
from tests.machine.changes import Erase, applied
from tests.machine.evidence import Evidence, Pushed, Witness
from tests.machine.mishaps import Failure, Killed, Mishap, Tripwire
from tests.machine.model import MINUTE

TICK = timedelta(milliseconds=10)
"""Passes around each request, so that it is clear what came first."""

SMOOTHLY = Mishap()

_MOST_RUNS = 150
"""In a row. An hour's calm takes about 20."""

_A_WHILE = timedelta(seconds=62)
"""Longer than the shortest late limit, and within a consumer's timeout."""


class _Span(NamedTuple):
    """Of an invocation under way, and of those that run inside it."""

    first_version: int
    """The oldest that it may have read."""
    began: datetime
    depth: int


class Rig:
    def __init__(self, world):
        self.world, self.clock = world, world.clock
        self.evidence = Evidence(world)
        self._services = replace(world.services, expo=Witness(world.services.expo, self.evidence))
        self._simulation = Simulation(self._services, world.queue)
        self.crashes = self._judged = self._deliveries = 0
        self._messages = {}
        self._postponed = {}
        self._erased = set()
        self._span = None
        self._under_way = None
        self._batch, self._other_batches = [], []

    def write(self, change, mishap=SMOOTHLY):
        """Like a real client, this repeats a request that got no answer."""
        evidence = self.evidence
        self._messages_now()  # an erasure would take the names of pushes that are on their way
        self.clock.sleep_until(self.clock.now() + TICK)
        with self._overlapping():
            if self._under_way:
                return self._write_as_rival(change)
            before, own = evidence.accounts, (change, self.clock.now())
            self._under_way = [own]
            evidence.suppose(applied(before, own))
            answered = self._request(change, mishap)
            (_, *rivals), self._under_way = self._under_way, None
            orders = [[*rivals, own], [own, *rivals]]
            if not answered or (rivals and isinstance(change, Erase)):
                orders = [[*order, (change, self.clock.now())] for order in orders]
                self._request_in_calm(change)
            evidence.suppose(stored.reconcile(evidence, [applied(before, *order) for order in orders]))
        return None

    def snooze(self, minutes):
        """Of the latest push. A repeat finds the snooze that is there."""
        evidence = self.evidence
        if not evidence.pushed:
            return
        last = evidence.pushed[-1]
        snooze = last.ring._replace(serial=last.ring.serial + 1)
        due = evidence.snoozes.get(snooze, self.clock.now() + minutes * MINUTE)
        for device in {snooze.device, *evidence.accounts[snooze.user].phones}:
            evidence.snoozes.setdefault(snooze._replace(device=device), due)
        self.world.ok(
            "POST", f"/messages/{last.push['collapseId']}/snooze", {"minutes": minutes}, user=snooze.user
        )

    def invoke(self, name, mishap=SMOOTHLY, event=None):
        """False if it didn't finish."""
        with self._overlapping():
            return (
                self._disturbed(name, mishap, lambda services: invoke(name, event or {}, services))
                is not None
            )

    def consume(self, mishap=SMOOTHLY, *, replay=True):
        self.deliver(list(self.world.queue.take(self.clock.now()).values()), mishap, replay=replay)

    def deliver(self, batches, mishap, *, replay=True):
        """The mishap befalls one queue's batch, each in its turn. Lambda replays a batch that fails."""
        self._deliveries += 1
        self._batch = batches.pop(self._deliveries % len(batches)) if batches else []
        self._other_batches = batches
        if not self.invoke("consumer", mishap, mq_event(self._batch)) and replay:
            self.duplicate()
        self.other_queues()

    def duplicate(self):
        self.invoke("consumer", event=mq_event(self._batch))

    def dying_duplicate(self):
        """It dies holding its claim, just after Expo has taken the push."""
        self.invoke("consumer", Mishap("Expo.", failure=Failure.CRASH_AFTER), mq_event(self._batch))

    def sweep(self):
        self.invoke("sweeper")

    def create(self):
        self.invoke("creator")

    def check_receipts(self):
        self.invoke("receipts")

    def stall(self):
        self.run_for(_A_WHILE)

    def freeze(self, duration=_A_WHILE):
        self.clock.sleep_until(self.clock.now() + duration)

    def withhold_permit(self):
        """What the consumer read before so long a wait excuses nothing."""
        self.freeze()
        self._span = self._span._replace(first_version=len(self.evidence.versions) - 1)

    def other_queues(self):
        while self._other_batches:
            self.invoke("consumer", event=mq_event(self._other_batches.pop()))

    def run_for(self, duration):
        """Every function runs on its timer."""
        with self._overlapping():
            outermost = self._span.depth == 1
            for runs, _ in enumerate(self._simulation.runs_until(self.clock.now() + duration)):
                safety.require(runs < _MOST_RUNS, "P3 a message goes round without end")
                self._look(only_expo=True)
                if outermost:
                    self._span = _Span(len(self.evidence.versions) - 1, self.clock.now(), 1)

    def calm(self, duration):
        start = self.clock.now()
        self.world.sandbox.recover()
        planned = {self.evidence.ring(id_) for id_ in self._messages_now()}
        self.run_for(duration)
        liveness.judge_calm(
            self.evidence, start, start + duration, planned if self.evidence.troubles else set()
        )

    def lose_the_broker(self):
        self.evidence.troubles += 1
        self.world.queue.close()

    def _write_as_rival(self, change):
        before = self.evidence.versions[self._span.first_version].accounts
        self._under_way.append((change, self.clock.now()))
        own, rival = self._under_way
        self._request_in_calm(change)
        for order in ([rival], [own, rival], [rival, own]):
            self.evidence.suppose(applied(before, *order))

    def _request_in_calm(self, change):
        safety.require(
            self._request(change, SMOOTHLY), "P4 a write is refused though nothing is wrong", change
        )

    def _request(self, change, mishap):
        method, path, body = change.request(self.clock.now())
        headers = {"authorization": f"Bearer dev:{change.user}"}
        event = http_event(method, f"/v1/me{path}", headers, json.dumps(body).encode() if body else b"")
        if isinstance(change, Erase):
            self._erased.add(change.user)
        send = _beside_another_request if len(self._under_way or ()) > 1 else _alone
        answer = self._disturbed("api", mishap, lambda services: send(event, services))
        assert not answer or answer["statusCode"] in (200, 204, 404, 422, 503), answer
        self.clock.sleep_until(self.clock.now() + TICK)
        return answer and answer["statusCode"] != 503

    def _disturbed(self, name, mishap, call):
        if mishap == SMOOTHLY:
            return call(self._services)
        evidence, held, result = self.evidence, set(), None
        deadline = self.clock.now() + TIMEOUTS[name]

        def run_rivals(rivals):
            held.update(evidence.claims())
            self._look()
            for rival in rivals:
                rival(self) if callable(rival) else self.write(rival)

        evidence.troubles += 1
        tripwire = Tripwire(mishap, run_rivals, lambda: self.clock.now() > deadline)
        with suppress(Killed, UnavailableError):
            result = call(tripwire.around(self._services))
        if tripwire.rival_error:
            raise tripwire.rival_error
        self.crashes += result is None
        if result is None and name == "consumer":
            for ring, attempt in held | evidence.claims():
                evidence.doubts[ring].add(attempt)
        evidence.troubles += 1
        return result

    @contextmanager
    def _overlapping(self):
        """What runs inside another invocation may have read anything that held since that one began."""
        outer = self._span
        first, at, depth = outer or (len(self.evidence.versions) - 1, self.clock.now(), 0)
        if not self._under_way:
            first = len(self.evidence.versions) - 1
        self._span = _Span(first, at, depth + 1)
        yield
        self._look()
        self._span = outer
        if not outer:
            safety.judge_repeats(self.evidence)
            stored.judge_doubts(self.evidence, self._messages)
            while self._erased:
                user = self._erased.pop()
                stored.judge_erasure(self.evidence, user)
                self.evidence.forget(user)

    def _look(self, *, only_expo=False):
        evidence, (first, began, _) = self.evidence, self._span
        for accepted in self.world.sandbox.accepted_since(self._judged):
            self._judged += 1
            id_ = accepted.push["collapseId"]
            pushed = Pushed(evidence.ring(id_), accepted.at, accepted.push, evidence.troubles)
            safety.judge_push(
                evidence, pushed, evidence.versions[max(first, self._postponed.get(id_, 0)) :], began
            )
            evidence.pushed.append(pushed)
        if not self._under_way and (evidence.verdicts or not only_expo):
            accounts = stored.reconcile(evidence, [evidence.accounts])
            if accounts is not evidence.accounts:
                evidence.suppose(accounts)
        if not only_expo:
            before, after = self._messages, self._messages_now()
            self._messages = after
            stored.judge_messages(evidence, before, after)
            later = [
                id_ for id_ in before.keys() & after if after[id_]["scheduledAt"] > before[id_]["scheduledAt"]
            ]
            self._postponed |= dict.fromkeys(later, first)

    def _messages_now(self):
        return {message["_id"]: message for message in self.evidence.messages()}


def _alone(event, services):
    return invoke("api", event, services)


def _beside_another_request(event, services):
    """On Lambda it would have a process to itself. Here it borrows the router from the request it interrupts."""
    context, timeout = app.resolver().context, TIMEOUTS["api"]
    interrupted = dict(context)
    try:
        return app.answer(services.start_invocation(timeout), event, Context(services, timeout))
    finally:
        context.update(interrupted)
