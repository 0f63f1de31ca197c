"""Sending, top to bottom: read, decide, wait for a permit, claim, send, commit.

The invocation's own thread does the first three steps. It hands each group of up to 100 pushes to a worker thread
for the last three, so that several requests to Expo can be in flight while the next group is read.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import timedelta

from daybell.domain.messages.frame import GROUP_SIZE
from daybell.domain.sending.rate_limit import Permit
from daybell.stages.commit import commit
from daybell.stages.invocation import Invocation
from daybell.stages.send.circuit_breaker import CircuitBreaker
from daybell.stages.send.claim import claim, release_changed
from daybell.stages.send.decide import Approved, decide_group
from daybell.stages.send.expo_requests import ExpoRequests, time_for_a_request
from daybell.stages.send.permits import Permits
from daybell.stages.unreadable import readable

_MAX_DECISION_AGE_AT_CLAIM = timedelta(seconds=1)
"""A group that waited longer than this for its permit is decided again."""

_MAX_DECISION_AGE_AT_REQUEST = timedelta(seconds=2)
"""A claimed batch that waited longer than this, for a failover or for the batch before it, is checked again."""

_TIME_TO_CLAIM = timedelta(seconds=5)


class Pipeline:
    def __init__(self, invocation: Invocation, message_ids: Iterable[str]) -> None:
        self._invocation = invocation
        self._clock = invocation.clock
        self._breaker = CircuitBreaker(invocation)
        self._permits = Permits(invocation, self._breaker)
        # A group that started later than this might not have its result committed before Lambda stops us.
        self._latest_start = invocation.deadline - time_for_a_request(invocation) - _TIME_TO_CLAIM
        self._unread = deque(message_ids)
        self._approved: deque[Approved] = deque()
        self._workers: set[Future[Sequence[Approved]]] = set()

    def run(self) -> list[str]:
        """Sends what is due and wanted. Returns the ids of the messages that there was no time for."""
        max_workers = self._invocation.settings.requests_in_flight
        with ThreadPoolExecutor(max_workers) as pool:
            while self._unread or self._approved or self._workers:
                self._wait_for_workers(leaving=max_workers - 1)
                self._read_and_decide()
                if permit := self._wait_for_permit():
                    group = [self._approved.popleft() for _ in range(permit.size)]
                    self._workers.add(pool.submit(self._claim_send_and_commit, group, permit))
                    if permit.probe:
                        self._wait_for_workers(leaving=0)
                elif self._unread or self._approved:
                    break  # Time has run out.
                else:
                    self._wait_for_workers(leaving=0)
        self._wait_for_workers(leaving=0)
        return [*(approved.stored.id for approved in self._approved), *self._unread]

    def _read_and_decide(self) -> None:
        """Steps 1 and 2, until a full group is approved. Skipped messages end here, and use none of the rate."""
        invocation = self._invocation
        while self._unread and len(self._approved) < GROUP_SIZE and self._clock.now() <= self._latest_start:
            ids = [self._unread.popleft() for _ in range(min(GROUP_SIZE, len(self._unread)))]
            messages = readable(invocation, invocation.db.messages.pending(ids))
            self._approved += decide_group(invocation, messages)

    def _wait_for_permit(self) -> Permit | None:
        """Step 3. Returns None if nothing is approved, or if no permit comes in time."""
        if not self._approved:
            return None
        wanted, urgent = min(len(self._approved), GROUP_SIZE), self._approved[0].push.category.urgent
        return self._permits.wait(wanted, urgent=urgent, until=self._latest_start)

    def _claim_send_and_commit(self, group: Sequence[Approved], permit: Permit) -> Sequence[Approved]:
        """Steps 4 to 6. If the circuit breaker has opened meanwhile, it returns the group to wait for a new permit."""
        invocation, clock = self._invocation, self._clock
        # guard: decide-again-after-waiting
        if any(clock.now() - approved.decided_at > _MAX_DECISION_AGE_AT_CLAIM for approved in group):
            group = decide_group(invocation, [approved.stored for approved in group])
        if not permit.probe and self._breaker.is_open():
            return group
        decided_at = min((approved.decided_at for approved in group), default=clock.now())

        pushes = claim(invocation, group)

        clock.sleep_until(permit.at)
        requests = ExpoRequests(invocation, pushes, self._breaker, self._permits)
        while batch := requests.next_batch():  # There is just one, unless Expo has refused a push in it.
            # guard: look-again-before-the-request
            # guard: decide-again-after-waiting
            if clock.now() - decided_at > _MAX_DECISION_AGE_AT_REQUEST:
                batch = release_changed(invocation, batch)
            results = requests.send(batch)

            commit(invocation, results, retry=True)  # A result that isn't stored would end as `unconfirmed`.

        if permit.probe:
            self._breaker.end_probe(expo_is_up=requests.expo_is_up)
        return ()

    def _wait_for_workers(self, leaving: int) -> None:
        """Waits until at most `leaving` are busy. A group that a worker returns goes to the front of the line."""
        while len(self._workers) > leaving:
            done, self._workers = wait(self._workers, return_when=FIRST_COMPLETED)
            for worker in done:
                self._approved.extendleft(reversed(worker.result()))
