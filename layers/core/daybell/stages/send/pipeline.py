"""Sending, top to bottom: read, decide, wait for a permit, claim, send, commit.

The invocation's own thread does the first three steps. It hands each group of up to 100 pushes for one provider
to a worker thread for the last three, so that several requests can be in flight while the next group is read.
"""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import datetime, timedelta
from typing import NamedTuple

from daybell.domain.limits.rate_limit import Permit
from daybell.domain.messages.frame import FrameEntry
from daybell.domain.messages.priority import Rank
from daybell.domain.sending.notification import Push
from daybell.stages.commit import commit
from daybell.stages.invocation import Invocation
from daybell.stages.send.approval import Approved, approve_group
from daybell.stages.send.backlog import Backlog
from daybell.stages.send.circuit_breaker import wait_until_one_closes
from daybell.stages.send.claim import claim, release_changed
from daybell.stages.send.gated_provider import GatedProvider, gated_providers
from daybell.stages.send.requests import Requests, time_for_a_request
from daybell.stages.send.tail import Tail
from daybell.stages.send.waiting_line import NextGroup, WaitingLine

_MAX_DECISION_AGE_AT_CLAIM = timedelta(seconds=1)
"""A group that waited longer than this for its permit is decided again."""

_READ_AHEAD = _MAX_DECISION_AGE_AT_CLAIM / 2
"""One read takes as many groups as have left in this time. Its queries cost much the same for 100 and for 400."""

_MAX_DECISION_AGE_AT_REQUEST = timedelta(seconds=2)
"""A claimed batch that waited longer than this, for a failover or for a refused request, is checked again."""

_MAX_BREAKER_AGE = timedelta(milliseconds=500)
"""After a claim that took longer, the circuit breaker is read again. An outage may have begun meanwhile."""

_TIME_TO_CLAIM = timedelta(seconds=5)

_LAST_CHANCE = timedelta(seconds=15)
"""During an outage, an urgent push with only this long to live isn't put back: it might come round too late."""


class Unfinished(NamedTuple):
    entries: list[FrameEntry]
    outage_until: datetime | None
    """When to try them again, if their providers are down. With None, the invocation ran out of time."""


class Pipeline:
    def __init__(self, invocation: Invocation, entries: Sequence[FrameEntry]) -> None:
        self._invocation = invocation
        self._clock = invocation.clock
        self._providers = gated_providers(invocation)
        longest = max(time_for_a_request(invocation, gated.provider) for gated in self._providers.values())
        # A group that started later than this might not have its result committed before Lambda stops us.
        self._latest_start = invocation.deadline - longest - _TIME_TO_CLAIM
        self._line = WaitingLine(entries)
        self._backlog = Backlog(invocation, entries)
        self._tail = Tail(invocation, self._line, entries)
        self._workers: set[Future[Sequence[Approved]]] = set()
        self._groups_left_at = deque[datetime](maxlen=invocation.settings.requests_in_flight)

    def run(self) -> Unfinished:
        """Sends what is due and wanted, until an outage or the invocation's deadline stops it."""
        try:
            with ThreadPoolExecutor(self._invocation.settings.requests_in_flight) as pool:
                outage_until = self._send_groups(pool)
            self._wait_for_workers(leaving=0)
        finally:
            for gated in self._providers.values():
                gated.breaker.wait_for_probes()
        self._backlog.end(outage_until)
        self._tail.end()
        return Unfinished(self._line.unfinished(), outage_until)

    def _send_groups(self, pool: ThreadPoolExecutor) -> datetime | None:
        line, in_flight = self._line, self._invocation.settings.requests_in_flight
        while line or self._workers:
            if self._groups_to_read() > 1 and not line.suspended:  # So that no worker waits for the read.
                self._read_next()
            self._wait_for_workers(leaving=in_flight - 1 if line else 0)
            if not (line and self._has_time()):
                break
            self._backlog.note()
            line.suspended = [name for name, gated in self._providers.items() if gated.breaker.seems_open()]
            are_all_suspended = len(line.suspended) == len(self._providers)
            if line.is_held_up and self._workers and not are_all_suspended:
                # One may bring back a group that can go.
                self._wait_for_workers(leaving=len(self._workers) - 1)
                continue
            if are_all_suspended or line.is_held_up:
                if outage_until := self._wait_out_an_outage():
                    return outage_until
                continue
            self._read_next()
            if (next_group := line.next_group(self._clock.now())) and (
                permit := self._take_permit(next_group)
            ):
                gated, group = self._providers[next_group.provider], line.take_approved(permit.size)
                self._workers.add(pool.submit(self._claim_send_and_commit, gated, group, permit))
                self._groups_left_at.append(self._clock.now())
                self._tail.hand_out_if_others_are_free(permit)
        return None

    def _groups_to_read(self) -> int:
        since = self._clock.now() - _READ_AHEAD
        return max(1, sum(at > since for at in self._groups_left_at))

    def _read_next(self) -> None:
        self._read_and_decide(lambda: self._line.take_unread(self._groups_to_read()))

    def _wait_out_an_outage(self) -> datetime | None:
        """Returns None if a circuit breaker closes soon, and otherwise when to look again.

        Most messages go round unread until they near their late limit, so a backlog costs the database little.
        """
        soon = self._clock.now() + _LAST_CHANCE
        self._read_and_decide(lambda: self._line.take_unread_in_an_outage(soon))
        urgent = (
            each.push.expires_at
            for each in self._line.approved
            if each.push.priority(soon).rank is Rank.URGENT
        )
        last_chance = max((expires_at for expires_at in urgent if expires_at <= soon), default=None)
        breakers = [self._providers[name].breaker for name in self._line.suspended]
        return wait_until_one_closes(
            breakers, self._clock, last_chance and min(last_chance, self._latest_start)
        )

    def _read_and_decide(self, take_ids: Callable[[], list[str]]) -> None:
        """Steps 1 and 2. Skipped messages end here, and use none of the rate."""
        invocation = self._invocation
        while self._has_time() and (ids := take_ids()):
            messages = invocation.db.messages.pending(ids, self._line.users_of(ids))
            self._line.add(approve_group(invocation, messages), self._clock.now())

    def _take_permit(self, group: NextGroup) -> Permit | None:
        """Step 3. Returns None if there is none yet."""
        _, breaker, permits = self._providers[group.provider]
        if group.has_resends and not breaker.allows_resends():
            return None
        return permits.take(group.size, group.priority, until=self._latest_start, more=group.has_more)

    def _claim_send_and_commit(
        self, gated: GatedProvider, group: Sequence[Approved], permit: Permit
    ) -> Sequence[Approved]:
        """Steps 4 to 6. Returns the group if the breaker has opened meanwhile, or a device has a new provider."""
        invocation, clock, provider = self._invocation, self._clock, gated.provider.name
        # guard: decide-again-after-waiting
        if group and clock.now() - min(each.decided_at for each in group) > _MAX_DECISION_AGE_AT_CLAIM:
            group = approve_group(
                invocation, [stored for approved in group for stored in approved.all_stored]
            )
        if gated.breaker.is_open() or any(provider not in each.push.providers for each in group):
            return group
        decided_at = min((approved.decided_at for approved in group), default=clock.now())
        breaker_read_at = clock.now()

        pushes = claim(invocation, group, provider, permit.at)

        gated.permits.wait_for(permit)
        requests = Requests(invocation, gated, pushes)

        def send_and_commit(batch: list[Push]) -> None:
            if clock.now() - breaker_read_at > _MAX_BREAKER_AGE:
                requests.stop_if_breaker_is_open()
            # guard: look-again-before-the-request
            # guard: decide-again-after-waiting
            if clock.now() - decided_at > _MAX_DECISION_AGE_AT_REQUEST:
                batch = release_changed(invocation, batch)
            results = requests.send(batch)

            commit(invocation, results, retry=True)  # A result that isn't stored would end as `unconfirmed`.

        requests.for_each_batch(send_and_commit)
        if requests.may_be_an_outage:
            gated.breaker.probe_if_due()
        return ()

    def _wait_for_workers(self, leaving: int) -> None:
        """Waits until at most `leaving` are busy. A group that a worker returns goes back into the line."""
        while len(self._workers) > leaving:
            done, self._workers = wait(self._workers, return_when=FIRST_COMPLETED)
            for worker in done:
                self._line.put_first(worker.result())

    def _has_time(self) -> bool:
        return self._clock.now() <= self._latest_start
