"""The faults. Each returns how many pushes it may cost: those in flight when it struck, and the probes."""

import random
import threading
import time
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial

from benchmarks.chaos.opt_outs import OptOuts
from benchmarks.lab import EXPO_LATENCY_SECONDS, Lab, LabError, clock, wait_until
from benchmarks.population import Person
from daybell.adapters.mongo.messages import MessageStore
from daybell.domain.messages.message import Status
from daybell.domain.queues import QUEUES, Queue
from daybell.local.sandbox import Answered, Fault
from daybell.local.servers import ReplicaSet

CONSUMERS_A_QUEUE = 2

_PATIENCE_SECONDS = 180
_SECONDS_OF = {Fault.ACCEPT_THEN_HANG: 17, Fault.REFUSE: 20}
_MAY_LOSE = (Fault.ERROR_500, Fault.ERROR_503)
"""Expo accepts nothing, and its answer doesn't say so. After any other fault nothing may be missing."""

_UNTIL_ALL_KNOW = timedelta(seconds=EXPO_LATENCY_SECONDS + 1)
"""From the first request that fails: its answer, then the hold's write and a claim that had just got past it."""


class Faults:
    def __init__(self, lab: Lab, mongo: ReplicaSet, people: Sequence[Person], opt_outs: OptOuts) -> None:
        self._lab = lab
        self._mongo = mongo
        self._people = people
        self._opt_outs = opt_outs
        self._abandoned: set[str] = set()
        self._consumers = {queue: lab.consumers(*[queue] * CONSUMERS_A_QUEUE) for queue in QUEUES}

    def shuffled(self, chance: random.Random) -> list[tuple[str, Callable[[], int]]]:
        faults: list[tuple[str, Callable[[], int]]] = [
            *[("kill consumers that await Expo's answer", self._kill_mid_request)] * 3,
            *[("kill consumers that hold a claim", self._kill_mid_claim)] * 2,
            ("kill the broker", partial(self._kill_broker, wipe=False)),
            ("kill the broker and wipe its store", partial(self._kill_broker, wipe=True)),
            ("freeze the broker", self._freeze_broker),
            *[("kill MongoDB's primary", self._kill_primary)] * 2,
            *((f"Expo: {fault}", partial(self._spoil_expo, fault)) for fault in Fault),
            ("Expo: 503 for two minutes", self._long_outage),
        ]
        chance.shuffle(faults)
        return faults

    def await_traffic(self, pushes: int = 50) -> None:
        """A fault that strikes an idle system, or one still held back by the last fault, would prove nothing."""
        sandbox = self._lab.sandbox
        seen = len(sandbox.accepted)
        _insist(lambda: len(sandbox.accepted_since(seen)) >= pushes, "pushes didn't flow")

    def _kill_mid_request(self) -> int:
        struck: list[Queue] = []
        first, done = threading.Lock(), threading.Event()

        def strike(pushes: list[dict[str, str]]) -> None:
            if first.acquire(blocking=False):
                struck.append(self._lab.services.catalog.category(pushes[0]["categoryId"]).queue)
                self._kill(struck[0])
                done.set()

        self._lab.sandbox.on_send = strike
        _insist(done.is_set, "no request arrived")
        self._lab.sandbox.on_send = None
        return self._replace(struck[0])

    def _kill_mid_claim(self) -> int:
        earlier = self._claimed("meal")
        _insist(lambda: bool(self._claimed("meal") - earlier), "nothing was claimed", every=0.005)
        self._kill("meal")
        return self._replace("meal")

    def _kill(self, queue: Queue) -> None:
        for consumer in self._consumers[queue]:
            consumer.child.kill()

    def _replace(self, queue: Queue) -> int:
        """Counts the claims that the dead left behind, but for those that Expo had already accepted."""
        accepted = {each.push["collapseId"] for each in self._lab.sandbox.accepted}
        in_flight = self._claimed(queue) - accepted - self._abandoned
        self._abandoned |= in_flight
        self._consumers[queue] = self._lab.consumers(*[queue] * CONSUMERS_A_QUEUE)
        return len(in_flight)

    def _claimed(self, queue: Queue) -> set[str]:
        query = {
            "wakeAt": {"$gt": clock.now() + timedelta(minutes=1)},
            "status": Status.SENDING,
            "queue": queue,
        }
        return set(self._lab.services.db.collection(MessageStore.NAME).distinct("_id", query))

    def _kill_broker(self, *, wipe: bool) -> int:
        self._lab.broker.kill()
        if wipe:
            self._lab.broker.wipe()
        time.sleep(5)
        self._lab.broker.start()
        return 0

    def _freeze_broker(self) -> int:
        self._lab.broker.freeze()
        time.sleep(12)
        self._lab.broker.thaw()
        return 0

    def _kill_primary(self) -> int:
        """Strikes as Expo accepts a request, so that its answer has to be recorded across the failover."""
        self.await_traffic(1)
        self._mongo.kill_primary()
        time.sleep(8)
        self._mongo.restart_dead()
        return 0

    def _long_outage(self) -> int:
        """Halfway through, users whose pushes are being held back opt out."""
        began = clock.now()

        def opt_out() -> None:
            held = [p for p in self._people if began < p.reminders[0].instant < clock.now()]
            for person in held[:100]:
                self._opt_outs.make(person)

        threading.Timer(60, opt_out).start()
        return self._spoil_expo(Fault.ERROR_503, seconds=120)

    def _spoil_expo(self, fault: Fault, seconds: float | None = None) -> int:
        sandbox = self._lab.sandbox
        seen = len(sandbox.answered)

        def spoiled() -> list[Answered]:
            return [answered for answered in sandbox.answered[seen:] if answered.fault]

        sandbox.fail(fault, times=None)
        if fault is not Fault.REFUSE:
            _insist(lambda: bool(spoiled()), "no request arrived")
        time.sleep(seconds or _SECONDS_OF.get(fault, 3))
        sandbox.recover()
        return in_flight_and_probes(spoiled()) if fault in _MAY_LOSE else 0


def in_flight_and_probes(failed: Sequence[Answered]) -> int:
    """A larger request that came after the consumers should have held back isn't excused."""
    return sum(each.size for each in failed if each.size == 1 or each.at - failed[0].at <= _UNTIL_ALL_KNOW)


def _insist(condition: Callable[[], bool], complaint: str, every: float = 0.05) -> None:
    if not wait_until(condition, _PATIENCE_SECONDS, every):
        raise LabError(f"{complaint} for {_PATIENCE_SECONDS} seconds")
