"""Claims a group, makes its request to Expo and records the answer."""

import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from daybell.adapters.push.expo import CONNECT_TIMEOUT_SECONDS
from daybell.domain.errors import UnavailableError
from daybell.domain.messages import transitions
from daybell.domain.messages.message import Reason
from daybell.domain.messages.transitions import Transition
from daybell.domain.sending.notification import Push
from daybell.domain.sending.push_results import CREDENTIAL_ERRORS, PushError, RequestError, RequestFailure
from daybell.domain.sending.rate_limit import Permit
from daybell.domain.time.backoff import backoff
from daybell.domain.users.device import Retirement
from daybell.stages.commit import commit
from daybell.stages.invocation import Invocation
from daybell.stages.send.decide import Ready, review, still_wanted
from daybell.stages.send.permits import Gate
from daybell.telemetry import Metric, logger

_STILL_TRUE = timedelta(seconds=1)
"""A decision older than this waited for its permit, and is made again."""

_OUTDATED = timedelta(seconds=2)
"""A claimed batch that is this old waited for a failover or for its neighbours' requests, and is checked again."""

_CLAIM_SLACK = timedelta(seconds=5)
"""Past the function's timeout, for clocks that differ."""


def time_to_deliver(invocation: Invocation) -> timedelta:
    """The longest that a request and the record of its answer can take."""
    settings = invocation.settings
    request = CONNECT_TIMEOUT_SECONDS + settings.expo_timeout_seconds
    return timedelta(seconds=request + 3 * settings.database_timeout_seconds)


class Delivery:
    def __init__(self, invocation: Invocation, gate: Gate, permit: Permit) -> None:
        self._invocation = invocation
        self._gate = gate
        self._permit = permit
        self._batches: list[list[Push]] = []
        self._expo_is_up: bool | None = None

    def deliver(self, group: Sequence[Ready]) -> Sequence[Ready]:
        """Returns the group untouched if an outage has begun since its permit was given."""
        invocation = self._invocation
        if any(invocation.clock.now() - item.decided_at > _STILL_TRUE for item in group):
            group = review(invocation, [item.stored for item in group])
        if not self._permit.probe and self._gate.is_held():
            return group
        outdated_at = min((item.decided_at for item in group), default=invocation.clock.now()) + _OUTDATED
        self._batches = _by_project(self._claim(group))
        invocation.clock.sleep_until(self._permit.at)
        while self._batches:
            batch = self._batches.pop()
            self._persist(
                self._request(self._checked(batch) if invocation.clock.now() > outdated_at else batch)
            )
        if self._permit.probe:
            self._gate.end_probe(recovered=self._expo_is_up)
        return ()

    def _claim(self, group: Sequence[Ready]) -> list[Push]:
        claim, until = secrets.token_hex(8), self._invocation.deadline + _CLAIM_SLACK
        claims = [
            transitions.claimed(push.message, claim, until)
            .also(fingerprint=push.device.fingerprint, platform=push.device.platform, wording=push.wording)
            .of(stored)
            for stored, push, _ in group
        ]
        try:
            won = self._invocation.db.messages.claim(claims, claim)
        except UnavailableError:  # the claim may be stored, and only we know that nothing was sent under it
            self._persist(
                [transitions.released(change.after, self._invocation.clock.now()) for change in claims]
            )
            raise
        pairs = zip(group, claims, strict=True)
        return [item.push._replace(message=change.after) for item, change in pairs if item.stored.id in won]

    def _checked(self, batch: list[Push]) -> list[Push]:
        """What has changed goes back to pending, to be decided like any other message."""
        wanted: set[str] = set()
        with suppress(UnavailableError):
            wanted = still_wanted(self._invocation, batch)
        now = self._invocation.clock.now()
        self._persist(
            [transitions.released(push.message, now) for push in batch if push.message.id not in wanted]
        )
        return [push for push in batch if push.message.id in wanted]

    def _request(self, batch: list[Push]) -> list[Transition]:
        now = self._invocation.clock.now()
        if self._expo_is_up is False or not self._invocation.has_time(time_to_deliver(self._invocation)):
            return [transitions.released(push.message, now) for push in batch]
        expired = [transitions.released(p.message, now + _STILL_TRUE) for p in batch if p.expires_at < now]
        if not (batch := [push for push in batch if push.expires_at >= now]):
            return expired
        answer = self._invocation.expo.send([push.payload(now) for push in batch])
        if isinstance(answer, RequestFailure):
            return expired + self._after_failure(batch, answer, now)
        self._expo_is_up = True
        return expired + self._after_tickets(batch, answer, now)

    def _after_tickets(
        self, batch: list[Push], tickets: list[str | PushError], sent_at: datetime
    ) -> list[Transition]:
        invocation, check_at = self._invocation, sent_at + self._invocation.settings.receipt_delay
        changes, too_often = [], []
        for push, ticket in zip(batch, tickets, strict=True):
            if not isinstance(ticket, PushError):
                changes.append(transitions.accepted(push.message, ticket, sent_at, check_at))
                invocation.metrics.lateness_ms.append(
                    (sent_at - push.message.scheduled_at) / timedelta(milliseconds=1)
                )
            elif ticket is PushError.MESSAGE_RATE_EXCEEDED:
                too_often.append(push)
            else:  # weighed against the token later, beside the receipts of what was sent with it
                changes.append(
                    transitions.failed(push.message, ticket).also(sent_at=sent_at, check_at=check_at)
                )
        if refused := sum(ticket in CREDENTIAL_ERRORS for ticket in tickets):
            invocation.metrics.add(Metric.EXPO_ERRORS, refused, kind=RequestError.CREDENTIALS)
        dead = [
            change.after
            for change in changes
            if change.fields.get("reason") is PushError.DEVICE_NOT_REGISTERED
        ]
        with suppress(UnavailableError):  # the receipt checker tries again
            retired = invocation.db.devices.retire_after(
                dead, Retirement.DEVICE_NOT_REGISTERED, invocation.clock.now()
            )
            invocation.metrics.add(Metric.TOKENS_RETIRED, retired)
        return changes + self._retried(too_often, PushError.MESSAGE_RATE_EXCEEDED)

    def _after_failure(
        self, batch: list[Push], failure: RequestFailure, sent_at: datetime
    ) -> list[Transition]:
        error = failure.error
        self._invocation.metrics.add(Metric.EXPO_ERRORS, kind=error)
        logger.warning("a request to Expo failed", kind=error, pushes=len(batch))
        self._expo_is_up = error not in (RequestError.UNCONFIRMED, RequestError.UNREACHABLE)
        with suppress(UnavailableError):  # recording the answer matters more than warning the others
            if not self._expo_is_up:
                self._gate.hold()
            elif error is RequestError.THROTTLED:
                self._gate.slow_down(failure.retry_after)
        if error is RequestError.UNCONFIRMED:
            now = self._invocation.clock.now()
            return [
                transitions.unconfirmed(p.message, now, resend=p.category.resend_unconfirmed).also(
                    sent_at=sent_at
                )
                for p in batch
            ]
        if error not in (RequestError.INVALID, RequestError.MIXED_PROJECTS):
            return self._retried(batch, error, failure.retry_after)
        if len(batch) == 1:
            return [transitions.failed(batch[0].message, Reason.INVALID_MESSAGE)]
        self._batches += self._split(batch, failure.projects)
        return []

    def _split(self, batch: list[Push], projects: Mapping[str, Sequence[str]]) -> list[list[Push]]:
        """By project where Expo has named them, else in halves: one bad message in 100 takes 14 more requests."""
        main = max(projects, key=lambda name: len(projects[name]), default=None)
        foreign = {token: name for name, tokens in projects.items() if name != main for token in tokens}
        found = {push.device: foreign[push.device.token] for push in batch if push.device.token in foreign}
        with suppress(UnavailableError):
            self._invocation.db.devices.remember_projects(found)
        parts: defaultdict[str | None, list[Push]] = defaultdict(list)
        for push in batch:
            parts[found.get(push.device)].append(push)
        half = len(batch) // 2
        return list(parts.values()) if len(parts) > 1 else [batch[half:], batch[:half]]

    def _retried(
        self, batch: list[Push], error: str, not_before: timedelta | None = None
    ) -> list[Transition]:
        """One delay for the whole batch, so that it stays one frame."""
        if not batch:
            return []
        self._invocation.metrics.add(Metric.RETRIED, len(batch))
        delay = backoff(min(push.message.attempts for push in batch), first=2, longest=60)
        retry_at = self._invocation.clock.now() + max(delay, not_before or delay)
        return [transitions.released(push.message, retry_at, error) for push in batch]

    def _persist(self, changes: list[Transition]) -> None:
        """Outlasts a failover: what isn't recorded would end as unconfirmed."""
        invocation = self._invocation
        while True:
            try:
                return commit(invocation, changes)
            except UnavailableError:
                if not invocation.has_time(
                    timedelta(seconds=invocation.settings.database_timeout_seconds + 1)
                ):
                    raise
                invocation.clock.sleep_until(invocation.clock.now() + backoff(1, first=1, longest=1))


def _by_project(pushes: list[Push]) -> list[list[Push]]:
    """The largest last, which is sent first."""
    batches: defaultdict[str | None, list[Push]] = defaultdict(list)
    for push in pushes:
        batches[push.device.project].append(push)
    return sorted(batches.values(), key=len)
