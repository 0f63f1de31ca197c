"""The faults of a chaos run. Each notes its episode in the journal, and ends its fault even if a wait fails."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from daybell.adapters.mongo.messages import MessageStore
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Status
from daybell.domain.providers import ProviderName
from daybell.domain.queues import BROADCAST_QUEUE, QUEUES, Queue
from daybell.local.sandbox import Fault, Sandbox
from daybell.local.sandbox.direct import DirectFault, DirectSandbox
from daybell.local.servers import ReplicaSet
from trials.faults import Disruption, operator_pause, outage
from trials.lab import Lab, LabError, clock, wait_until
from trials.verdict.evidence import Episode, EpisodeKind, Journal, claimed, unconfirmed_around
from trials.verdict.keys import PushKey

CONSUMERS_A_QUEUE = 2

_TIMEOUT_SECONDS = 150
_TIME_FOR_A_WRITE_SECONDS = 0.5


class Faults:
    """Nothing here waits past `deadline`."""

    def __init__(
        self,
        lab: Lab,
        mongo: ReplicaSet,
        direct: Mapping[str, DirectSandbox],
        journal: Journal,
        deadline: datetime,
    ) -> None:
        self.expo: Mapping[str, Sandbox] = {ProviderName.EXPO: lab.sandbox}
        self.direct = direct
        self._lab = lab
        self._mongo = mongo
        self._journal = journal
        self._deadline = deadline
        self._abandoned: set[PushKey] = set()
        self._stopped: dict[Queue, tuple[datetime, frozenset[PushKey]]] = {}
        started = iter(lab.consumers(*[queue for queue in QUEUES for _ in range(CONSUMERS_A_QUEUE)]))
        self._consumers = {queue: [next(started) for _ in range(CONSUMERS_A_QUEUE)] for queue in QUEUES}

    def await_traffic(
        self, pushes: int = 50, at: Mapping[str, Sandbox | DirectSandbox] | None = None
    ) -> None:
        """Waits until Expo, or each provider in `at`, has accepted that many more pushes.

        A fault proves nothing if the system is idle, or is still recovering from the previous fault.
        """
        seen = {sandbox: len(sandbox.accepted) for sandbox in (at or self.expo).values()}
        self.wait(
            lambda: all(len(each.accepted_since(seen[each])) >= pushes for each in seen), "pushes didn't flow"
        )

    def pause(self, seconds: float) -> None:
        until = clock.now() + timedelta(seconds=seconds)
        clock.sleep_until(min(until, self._deadline))
        if until > self._deadline:
            raise LabError("it was cut short, to end the run in time")

    def kill_mid_request(self, name: str) -> None:
        killed: list[Queue] = []
        first, done = threading.Lock(), threading.Event()

        def kill_on_first_request(pushes: list[dict[str, Any]]) -> None:
            if first.acquire(blocking=False):
                about = pushes[0]["data"]["daybell"]
                queue = self._lab.services.catalog.category(about["category"]).queue
                killed.append(BROADCAST_QUEUE if about["kind"] == Kind.NOTIFICATION else queue)
                self.stop_consumers(killed[0])
                done.set()

        self._lab.sandbox.on_send = kill_on_first_request
        try:
            self.wait(done.is_set, "no request arrived")
        finally:
            self._lab.sandbox.on_send = None
        self.restart_consumers(name)

    def kill_mid_claim(self, name: str) -> None:
        def claims() -> set[str]:
            query = {
                "wakeAt": {"$gt": clock.now() + timedelta(minutes=1)},
                "status": Status.SENDING,
                "queue": "meal",
            }
            return set(self._lab.services.db.collection(MessageStore.NAME).distinct("_id", query))

        earlier = claims()
        self.wait(lambda: bool(claims() - earlier), "nothing was claimed", every=0.005)
        self.stop_consumers("meal")
        self.restart_consumers(name)

    def stop_consumers(self, queue: Queue) -> None:
        """Kills a queue's consumers and notes their claims, once any write that they had begun has landed."""
        began = clock.now()
        for consumer in self._consumers[queue]:
            consumer.child.kill()
        time.sleep(_TIME_FOR_A_WRITE_SECONDS)
        held = claimed(self._lab.services.db, {"queue": queue}) - self._abandoned
        self._abandoned |= held
        self._stopped[queue] = began, held

    def restart_consumers(self, name: str) -> None:
        while self._stopped:
            queue, (began, held) = self._stopped.popitem()
            self._journal.episodes.append(Episode(name, EpisodeKind.OTHER, began, clock.now(), held))
            self._consumers[queue] = self._lab.consumers(*[queue] * CONSUMERS_A_QUEUE)

    def kill_broker(self, name: str, seconds: float, *, wipe: bool = False) -> None:
        broker = self._lab.broker

        def kill() -> None:
            broker.kill()
            if wipe:
                broker.wipe()

        self.hold(name, Disruption(kill, broker.start), seconds)

    def lose_broker(self, name: str, seconds: float, *, hangs: bool) -> None:
        """Pushes must flow all the same. Those that do in its second half can only have bypassed the broker."""
        broker = self._lab.broker
        begin, end = (broker.freeze, broker.thaw) if hangs else (broker.kill, broker.start)
        with self._episode(name, Disruption(begin, end, kind=EpisodeKind.BROKER_LOSS)):
            began = clock.now()
            self.pause(seconds / 2)
            self.await_traffic()
            self.pause(seconds - (clock.now() - began).total_seconds())

    def freeze_broker(self, name: str) -> None:
        self.hold(name, Disruption(self._lab.broker.freeze, self._lab.broker.thaw), 12)

    def pause_sending(self, name: str, seconds: float) -> None:
        self.hold(name, operator_pause(self._lab.services), seconds)

    def kill_primary(self, name: str) -> None:
        """Kills the primary just as Expo accepts a request, so that the result is committed across the failover."""
        self.await_traffic(1)
        self.hold(name, Disruption(self._mongo.kill_primary, self._mongo.restart_dead), 8)

    def kill_database(self, name: str, seconds: float) -> None:
        self.await_traffic(1)
        self.hold(name, Disruption(self._mongo.stop, self._mongo.restart_dead), seconds)

    def fail_expo(
        self, name: str, fault: Fault, seconds: float, meanwhile: Callable[[], None] = lambda: None
    ) -> None:
        self._hold_once_fired(name, outage(self.expo, fault), seconds, meanwhile)
        if fault is Fault.REFUSE:  # Closing the port resets the connections that it hadn't read yet.
            episode = self._journal.episodes.pop()
            cut_off = unconfirmed_around(self._lab.services.db, episode.began)
            self._journal.episodes.append(episode._replace(claimed=cut_off))

    def fail_direct(self, name: str, fault: DirectFault, seconds: float) -> None:
        """Fails APNs and FCM together."""
        self.await_traffic(1, self.direct)
        self._hold_once_fired(name, outage(self.direct, fault), seconds)

    def drop_direct_connections(self, name: str) -> None:
        """The sandboxes never see what was being written just then. It is still claimed a moment later."""
        began = clock.now()
        for sandbox in self.direct.values():
            sandbox.drop_connections(silently=True)
        self.pause(0.5)
        in_flight = claimed(self._lab.services.db, {"provider": {"$in": list(self.direct)}})
        self._journal.episodes.append(Episode(name, EpisodeKind.OTHER, began, clock.now(), in_flight))

    def hold(self, name: str, disruption: Disruption, seconds: float) -> None:
        """Goes on past `seconds` if it hasn't fired yet."""
        with self._episode(name, disruption):
            self.pause(seconds)
            self.wait(disruption.has_fired, "no request failed")

    def _hold_once_fired(
        self, name: str, disruption: Disruption, seconds: float, meanwhile: Callable[[], None] = lambda: None
    ) -> None:
        """The seconds count from the first failed request, and include the time that `meanwhile` takes."""
        with self._episode(name, disruption):
            self.wait(disruption.has_fired, "no request arrived")
            fired_at = clock.now()
            meanwhile()
            self.pause(seconds - (clock.now() - fired_at).total_seconds())

    @contextmanager
    def _episode(self, name: str, disruption: Disruption) -> Iterator[None]:
        began = clock.now()
        try:
            disruption.begin()
            yield
        finally:
            self._journal.episodes += disruption.episodes(name, began, disruption.stop(clock.now))

    def wait(self, condition: Callable[[], bool], failure: str, every: float = 0.05) -> None:
        timeout = max(0, min(_TIMEOUT_SECONDS, (self._deadline - clock.now()).total_seconds()))
        if not wait_until(condition, timeout, every):
            raise LabError(f"{failure} for {timeout:.0f} seconds")
