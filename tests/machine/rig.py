"""Runs the real handlers, injects faults into them, and checks the promises after every step."""

import json
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from daybell.api import app
from daybell.local.aws import gateway
from daybell.local.aws.gateway import http_event
from daybell.local.aws.runtime import Context, invoke, mq_event
from daybell.local.simulate.simulation import Simulation
from daybell.settings import TIMEOUTS
from tests.machine import liveness, safety, stored
from tests.machine.changes import Erase, applied
from tests.machine.evidence import AcceptedPush, Evidence, ExpoRecorder
from tests.machine.faults import NO_FAULT, Failure, Fault, FaultInjector
from tests.machine.model import MINUTE
from tests.machine.places import Place

TICK = timedelta(milliseconds=10)
"""The clock moves this far before and after each request, so that timestamps show what came first."""

_MAX_INVOCATIONS_IN_A_ROW = 150
"""More than this means an endless loop. An hour without faults takes about 20."""

_LONG_DELAY = timedelta(seconds=62)
"""Longer than the shortest late limit, and within a consumer's timeout."""


class _Span(NamedTuple):
    """An invocation that is under way. Its rivals run inside it, each in a span one level deeper."""

    first_version: int
    """The index of the oldest version of the model that it may have read."""
    began: datetime
    """When the outermost invocation started."""
    depth: int


class Rig:
    def __init__(self, world):
        self.world, self.clock = world, world.clock
        self.evidence = Evidence(world)
        self.injectors = []
        """One for each invocation that was given a fault."""
        self._services = replace(world.services, expo=ExpoRecorder(world.services.expo, self.evidence))
        self._simulation = Simulation(self._services, world.queue)
        self._pushes_checked = self._batch_turn = 0
        self._messages = {}
        self._postponed_under = {}
        """For a postponed message, the version under which that happened. Older ones can't justify sending it."""
        self._erased = set()
        self._span = None
        self._writes_under_way = None
        self._batch, self._other_batches = [], []

    # Users

    def write(self, change, fault=NO_FAULT):
        """Makes a change through the API and in the model. Like a real client, it repeats an unanswered request."""
        evidence = self.evidence
        self._read_messages()  # Remembers whose they are, in case this erases one whose push is in flight.
        self.clock.sleep_until(self.clock.now() + TICK)
        with self._checked_span():
            if self._writes_under_way:
                return self._write_as_rival(change)
            before, own = evidence.accounts, (change, self.clock.now())
            self._writes_under_way = [own]
            evidence.add_version(applied(before, own))
            answered = self._request(change, fault)
            (_, *rivals), self._writes_under_way = self._writes_under_way, None
            orders = [[*rivals, own], [own, *rivals]]
            if not answered or (rivals and isinstance(change, Erase)):
                orders = [[*order, (change, self.clock.now())] for order in orders]
                self._request_without_fault(change)
            if fault != NO_FAULT:  # It may have been stored later than it began.
                orders.append([*rivals, (change, self.clock.now())])
            evidence.add_version(stored.find_stored(evidence, [applied(before, *order) for order in orders]))
        return None

    def snooze(self, minutes):
        """Snoozes the latest push. Other minutes move a snooze that no consumer has touched."""
        evidence = self.evidence
        if not evidence.accepted:
            return
        last = evidence.accepted[-1]
        snooze, due = (
            last.delivery._replace(snooze_count=last.delivery.snooze_count + 1),
            self.clock.now() + minutes * MINUTE,
        )
        account, is_new = evidence.versions[-1].account(snooze), snooze not in evidence.snoozes
        copies = [
            snooze._replace(device=each) for each in {snooze.device, *evidence.accounts[snooze.user].devices}
        ]
        asked_before = [each for each in evidence.snoozes if each.occurrence == snooze.occurrence]
        if asked_before and (
            is_new or evidence.snoozes[snooze] <= self.clock.now() or evidence.claimed & {*asked_before}
        ):
            return  # What a press does then depends on the consumers' progress. tests/accounts has those cases.
        if evidence.snooze_minutes.get(snooze.occurrence) == minutes and not is_new:
            due = evidence.snoozes[snooze]
        path = f"/v1/me/messages/{last.push['collapseId']}/snooze"
        status, answer = self.world.call("POST", path, {"minutes": minutes}, user=snooze.user)
        if status == 200:
            evidence.snoozes |= dict.fromkeys(copies, due)
            evidence.snooze_minutes[snooze.occurrence] = minutes
        else:
            causes = account and (
                account.reasons_not_to_send(snooze, due, due)
                or account.may_be_done(snooze)
                or account.may_be_stopped(snooze, due)
            )
            safety.require(
                status == 422 and (causes or not account), "P4 a snooze was refused without a cause", answer
            )

    # Operators

    def pause(self):
        assert self.world.call("POST", "/v1/admin/pause", {}).status == 200
        self.evidence.add_version(self.evidence.accounts, is_paused=True)

    def resume(self, fault=NO_FAULT, *, drop=False):
        """The operator repeats it only if the pause still stands. Otherwise the sweeper has to finish it."""
        call = partial(gateway.call, method="POST", target="/v1/admin/resume", body={"drop": drop})
        dropped = {"dropped_at": self.clock.now()} if drop else {}
        self.evidence.add_version(self.evidence.accounts, is_paused=False, **dropped)
        with self._checked_span():
            self._run("api", fault, call)
        if self.world.call("GET", "/v1/admin/pauses").body["paused"]:
            assert call(self._services).status == 200

    # Functions

    def invoke(self, function, fault=NO_FAULT, event=None):
        """Runs a function's handler, and returns whether it finished."""
        with self._checked_span():
            result = self._run(function, fault, lambda services: invoke(function, event or {}, services))
            return result is not None

    def consume(self, fault=NO_FAULT, *, replay=True):
        """Delivers the frames that are due."""
        self.deliver(list(self.world.queue.take(self.clock.now()).values()), fault, replay=replay)

    def deliver(self, batches, fault, *, replay=True):
        """Gives each queue's batch to a consumer. Only one gets the fault, and the queues take turns at that.

        With `replay`, a batch whose consumer fails is delivered again, as Lambda does.
        """
        self._batch_turn += 1
        self._batch = batches.pop(self._batch_turn % len(batches)) if batches else []
        self._other_batches = batches
        if not self.invoke("consumer", fault, mq_event(self._batch)) and replay:
            self.deliver_again()
        self.deliver_other_queues()

    def deliver_again(self):
        self.invoke("consumer", event=mq_event(self._batch))

    def deliver_again_and_crash(self):
        """The second consumer dies holding its claim, just after Expo has accepted the push."""
        crash = Fault(Place.CONSUMER_SENDS, failure=Failure.CRASH_AFTER)
        self.invoke("consumer", crash, mq_event(self._batch))

    def deliver_other_queues(self):
        while self._other_batches:
            self.invoke("consumer", event=mq_event(self._other_batches.pop()))

    def sweep(self):
        self.invoke("sweeper")

    def create(self):
        self.invoke("creator")

    def check_receipts(self):
        self.invoke("receipts")

    # Time

    def stall(self):
        """As a rival, holds up the interrupted invocation for a minute while everything else runs."""
        self.run_for(_LONG_DELAY)

    def freeze(self, duration=_LONG_DELAY):
        """Lets time pass while nothing runs."""
        self.clock.sleep_until(self.clock.now() + duration)

    def delay_permit(self):
        """Makes a consumer wait a minute. It must then read again, so older versions no longer justify a push."""
        self.freeze()
        self._span = self._span._replace(first_version=len(self.evidence.versions) - 1)

    def run_for(self, duration):
        """Lets time pass while frames are delivered and every function runs on its timer."""
        with self._checked_span():
            outermost = self._span.depth == 1
            for runs, _ in enumerate(self._simulation.runs_until(self.clock.now() + duration)):
                safety.require(runs < _MAX_INVOCATIONS_IN_A_ROW, "P3 a message goes round without end")
                self._check(with_messages=False)
                if outermost:
                    self._span = _Span(len(self.evidence.versions) - 1, self.clock.now(), 1)

    def run_without_faults(self, duration):
        """Ends Expo's faults, runs everything, and checks that what fell due was sent."""
        start = self.clock.now()
        self.world.sandbox.recover()
        planned = {self.evidence.delivery(id_) for id_ in self._read_messages()}
        self.run_for(duration)
        maybe_without_frame = planned if self.evidence.disturbances else set()
        liveness.check_progress(self.evidence, start, start + duration, maybe_without_frame)

    # Faults outside an invocation

    def lose_the_broker(self):
        self.evidence.disturbances += 1
        self.world.queue.close()

    @contextmanager
    def broken_token(self, token, error, *, in_ticket=False):
        """Makes Expo give this error for pushes to the token, in their receipts or their tickets."""
        sandbox = self.world.sandbox
        self.evidence.broken_tokens[token] = error
        (sandbox.fail_ticket if in_ticket else sandbox.fail_receipt)(token, error)
        yield
        sandbox.reinstall(token)
        del self.evidence.broken_tokens[token]

    def _write_as_rival(self, change):
        """Makes a change in the middle of another. The model gets a version for each state that may result."""
        before = self.evidence.versions[self._span.first_version].accounts
        self._writes_under_way.append((change, self.clock.now()))
        own, rival = self._writes_under_way
        self._request_without_fault(change)
        for order in ([rival], [own, rival], [rival, own]):
            self.evidence.add_version(applied(before, *order))

    def _request_without_fault(self, change):
        safety.require(
            self._request(change, NO_FAULT), "P4 a write is refused though nothing is wrong", change
        )

    def _request(self, change, fault):
        """Sends a change to the API, and returns whether it got an answer other than 503."""
        method, path, body = change.request(self.clock.now())
        headers = {"authorization": f"Bearer dev:{change.user}"}
        event = http_event(method, f"/v1/me{path}", headers, json.dumps(body).encode() if body else b"")
        if isinstance(change, Erase):
            self._erased.add(change.user)
        send = _invoke_api_inside_a_request if len(self._writes_under_way or ()) > 1 else _invoke_api
        answer = self._run("api", fault, lambda services: send(event, services))
        assert not answer or answer["statusCode"] in (200, 204, 404, 422, 503), answer
        self.clock.sleep_until(self.clock.now() + TICK)
        return answer and answer["statusCode"] != 503

    def _run(self, function, fault, handler):
        """Calls `handler` with services that have the fault. Returns its result, or None if it didn't finish."""
        if fault == NO_FAULT:
            return handler(self._services)
        assert isinstance(fault.at, int) or fault.at.function == function, f"{fault.at} is not in {function}"
        evidence, claims = self.evidence, set()
        deadline = self.clock.now() + TIMEOUTS[function]

        def run_rivals(rivals):
            claims.update(evidence.open_claims())
            self._check()
            for rival in rivals:
                rival(self) if callable(rival) else self.write(rival)

        evidence.disturbances += 1
        injector = FaultInjector(fault, self.world.sandbox, run_rivals, lambda: self.clock.now() > deadline)
        self.injectors.append(injector)
        result = injector.run(handler, self._services)
        if result is None and function == "consumer":
            for delivery, attempt in claims | evidence.open_claims():
                evidence.unknown_outcomes[delivery].add(attempt)
        evidence.disturbances += 1
        return result

    @contextmanager
    def _checked_span(self):
        """Wraps an invocation: notes which versions it may read, and checks the promises when it ends.

        One that runs in the middle of a write may see the state from before that write or from after it.
        """
        outer = self._span
        first, began, depth = outer or (len(self.evidence.versions) - 1, self.clock.now(), 0)
        if not self._writes_under_way:
            first = len(self.evidence.versions) - 1
        self._span = _Span(first, began, depth + 1)
        yield
        self._check()
        self._span = outer
        if not outer:
            safety.check_repeats(self.evidence)
            stored.check_unconfirmed(self.evidence, self._messages)
            while self._erased:
                user = self._erased.pop()
                stored.check_erasure(self.evidence, user)
                self.evidence.forget(user)

    def _check(self, *, with_messages=True):
        """Checks the new pushes and the database. Without messages it is quicker, and reads only if a token failed."""
        evidence, (first, began, _) = self.evidence, self._span
        if with_messages or any(each.may_hold_doses for each in evidence.accounts.values()):
            stored.check_holds(evidence, evidence.versions[first:])
        for logged in self.world.sandbox.accepted_since(self._pushes_checked):
            self._pushes_checked += 1
            id_ = logged.push["collapseId"]
            accepted = AcceptedPush(evidence.delivery(id_), logged.at, logged.push)
            versions = evidence.versions[max(first, self._postponed_under.get(id_, 0)) :]
            safety.check_push(evidence, accepted, versions, began)
            evidence.accepted.append(accepted)
        if not self._writes_under_way and (evidence.token_errors or with_messages):
            accounts = stored.find_stored(evidence, [evidence.accounts])
            if accounts is not evidence.accounts:
                evidence.add_version(accounts)
        if with_messages:
            before, after = self._messages, self._read_messages()
            self._messages = after
            stored.check_messages(evidence, before, after)
            postponed = [
                id_ for id_ in before.keys() & after if after[id_]["scheduledAt"] > before[id_]["scheduledAt"]
            ]
            self._postponed_under |= dict.fromkeys(postponed, first)

    def _read_messages(self):
        return {message["_id"]: message for message in self.evidence.messages()}


def _invoke_api(event, services):
    return invoke("api", event, services)


def _invoke_api_inside_a_request(event, services):
    """On Lambda each request has its own process. Here two share a router, so the first one's context is restored."""
    context, timeout = app.resolver().context, TIMEOUTS["api"]
    interrupted = dict(context)
    try:
        return app.answer(services.start_invocation(timeout), event, Context(services, timeout))
    finally:
        context.update(interrupted)
