"""The faults of a chaos run.

Each returns how many pushes it is allowed to lose: those in flight when it began, and the probes during it.
"""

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

_TIMEOUT_SECONDS = 180
_FAULT_SECONDS = {Fault.ACCEPT_THEN_HANG: 17, Fault.REFUSE: 20}
_MAY_LOSE_PUSHES = (Fault.ERROR_500, Fault.ERROR_503)
"""Under these faults Expo accepts nothing, but the sender can't know that. No other Expo fault may lose a push."""

_CIRCUIT_BREAKER_DELAY = timedelta(seconds=EXPO_LATENCY_SECONDS + 1)
"""How long after the first failed request a consumer may still send a whole group.

The answer has to arrive, the circuit breaker has to be stored as open, and a consumer that checked the breaker
just before has to finish its claim.
"""


class Faults:
    def __init__(self, lab: Lab, mongo: ReplicaSet, people: Sequence[Person], opt_outs: OptOuts) -> None:
        self._lab = lab
        self._mongo = mongo
        self._people = people
        self._opt_outs = opt_outs
        self._abandoned: set[str] = set()
        self._consumers = {queue: lab.consumers(*[queue] * CONSUMERS_A_QUEUE) for queue in QUEUES}

    def shuffled(self, rng: random.Random) -> list[tuple[str, Callable[[], int]]]:
        faults: list[tuple[str, Callable[[], int]]] = [
            *[("kill consumers that await Expo's answer", self._kill_mid_request)] * 3,
            *[("kill consumers that hold a claim", self._kill_mid_claim)] * 2,
            ("kill the broker", partial(self._kill_broker, wipe=False)),
            ("kill the broker and wipe its store", partial(self._kill_broker, wipe=True)),
            ("freeze the broker", self._freeze_broker),
            *[("kill MongoDB's primary", self._kill_primary)] * 2,
            *((f"Expo: {fault}", partial(self._fail_expo, fault)) for fault in Fault),
            ("Expo: 503 for two minutes", self._long_outage),
        ]
        rng.shuffle(faults)
        return faults

    def await_traffic(self, pushes: int = 50) -> None:
        """Waits until that many more pushes have been accepted.

        A fault proves nothing if the system is idle, or is still recovering from the previous fault.
        """
        sandbox = self._lab.sandbox
        seen = len(sandbox.accepted)
        _wait_or_fail(lambda: len(sandbox.accepted_since(seen)) >= pushes, "pushes didn't flow")

    def _kill_mid_request(self) -> int:
        killed_queues: list[Queue] = []
        first, done = threading.Lock(), threading.Event()

        def kill_on_first_request(pushes: list[dict[str, str]]) -> None:
            if first.acquire(blocking=False):
                killed_queues.append(self._lab.services.catalog.category(pushes[0]["categoryId"]).queue)
                self._kill(killed_queues[0])
                done.set()

        self._lab.sandbox.on_send = kill_on_first_request
        _wait_or_fail(done.is_set, "no request arrived")
        self._lab.sandbox.on_send = None
        return self._restart_consumers(killed_queues[0])

    def _kill_mid_claim(self) -> int:
        earlier = self._claimed("meal")
        _wait_or_fail(lambda: bool(self._claimed("meal") - earlier), "nothing was claimed", every=0.005)
        self._kill("meal")
        return self._restart_consumers("meal")

    def _kill(self, queue: Queue) -> None:
        for consumer in self._consumers[queue]:
            consumer.child.kill()

    def _restart_consumers(self, queue: Queue) -> int:
        """Replaces a queue's killed consumers, and counts their abandoned claims that Expo had not accepted."""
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
        """Kills the primary just as Expo accepts a request, so that the result is committed across the failover."""
        self.await_traffic(1)
        self._mongo.kill_primary()
        time.sleep(8)
        self._mongo.restart_dead()
        return 0

    def _long_outage(self) -> int:
        """Makes Expo fail for two minutes. Halfway through, some users whose pushes are waiting opt out."""
        began = clock.now()

        def opt_out() -> None:
            waiting = [p for p in self._people if began < p.reminders[0].instant < clock.now()]
            for person in waiting[:100]:
                self._opt_outs.make(person)

        threading.Timer(60, opt_out).start()
        return self._fail_expo(Fault.ERROR_503, seconds=120)

    def _fail_expo(self, fault: Fault, seconds: float | None = None) -> int:
        sandbox = self._lab.sandbox
        seen = len(sandbox.answered)

        def failed_requests() -> list[Answered]:
            return [answered for answered in sandbox.answered[seen:] if answered.fault]

        sandbox.fail(fault, times=None)
        if fault is not Fault.REFUSE:
            _wait_or_fail(lambda: bool(failed_requests()), "no request arrived")
        time.sleep(seconds or _FAULT_SECONDS.get(fault, 3))
        sandbox.recover()
        return in_flight_and_probes(failed_requests()) if fault in _MAY_LOSE_PUSHES else 0


def in_flight_and_probes(failed: Sequence[Answered]) -> int:
    """Counts the pushes that an outage may lose: the probes, and those sent before the circuit breaker opened.

    A request of several pushes that came after the breaker should have opened is not counted.
    """
    return sum(
        each.size for each in failed if each.size == 1 or each.at - failed[0].at <= _CIRCUIT_BREAKER_DELAY
    )


def _wait_or_fail(condition: Callable[[], bool], failure: str, every: float = 0.05) -> None:
    if not wait_until(condition, _TIMEOUT_SECONDS, every):
        raise LabError(f"{failure} for {_TIMEOUT_SECONDS} seconds")
