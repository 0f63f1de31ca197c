"""Sends a claimed group to Expo, and turns each answer into transitions for the caller to commit."""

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
from daybell.domain.time.backoff import backoff
from daybell.domain.users.device import Retirement
from daybell.stages.invocation import Invocation
from daybell.stages.send.circuit_breaker import CircuitBreaker
from daybell.stages.send.permits import Permits
from daybell.telemetry import Metric, logger

_DELAY_AFTER_EXPIRY = timedelta(seconds=1)
"""A push whose late limit or quiet hours arrived while it waited is decided again after this."""


def time_for_a_request(invocation: Invocation) -> timedelta:
    """Returns the longest that a request to Expo, and committing its answer, can take."""
    settings = invocation.settings
    request = CONNECT_TIMEOUT_SECONDS + settings.expo_timeout_seconds
    return timedelta(seconds=request + 3 * settings.database_timeout_seconds)


class ExpoRequests:
    """The requests for one group. Call `next_batch` and `send` in turn until no batch is left.

    A request may hold the tokens of only one Expo project, and one malformed push fails all of it. A batch that
    is refused for either cause is split, and its parts come from `next_batch`.
    """

    def __init__(
        self, invocation: Invocation, pushes: list[Push], breaker: CircuitBreaker, permits: Permits
    ) -> None:
        self._invocation = invocation
        self._breaker = breaker
        self._permits = permits
        self._batches = _by_project(pushes)
        self.expo_is_up: bool | None = None
        """What the latest request showed. None until one has been made."""

    def next_batch(self) -> list[Push] | None:
        return self._batches.pop() if self._batches else None

    def send(self, batch: list[Push]) -> list[Transition]:
        """Makes one request. Pushes that can't be sent now are released, and will be decided again."""
        invocation, now = self._invocation, self._invocation.clock.now()
        if self.expo_is_up is False or not invocation.has_time(time_for_a_request(invocation)):
            return [transitions.released(push.message, now) for push in batch]
        expired = []
        # guard: look-again-before-the-request
        if any(push.expires_at < now for push in batch):
            expired = [
                transitions.released(p.message, now + _DELAY_AFTER_EXPIRY)
                for p in batch
                if p.expires_at < now
            ]
            batch = [push for push in batch if push.expires_at >= now]
        if not batch:
            return expired
        answer = invocation.expo.send([push.payload(now) for push in batch])
        if isinstance(answer, RequestFailure):
            return expired + self._after_failure(batch, answer, now)
        self.expo_is_up = True
        return expired + self._after_tickets(batch, answer, now)

    def _after_tickets(
        self, batch: list[Push], tickets: list[str | PushError], sent_at: datetime
    ) -> list[Transition]:
        check_at = sent_at + self._invocation.settings.receipt_delay
        results, rate_exceeded = [], []
        for push, ticket in zip(batch, tickets, strict=True):
            if not isinstance(ticket, PushError):
                results.append(transitions.accepted(push.message, ticket, sent_at, check_at))
            elif ticket is PushError.MESSAGE_RATE_EXCEEDED:
                rate_exceeded.append(push)
            else:
                # The receipt checker counts this against the token, unless the whole platform is failing.
                results.append(
                    transitions.failed(push.message, ticket).also(sent_at=sent_at, check_at=check_at)
                )
        if refused := sum(ticket in CREDENTIAL_ERRORS for ticket in tickets):
            self._invocation.metrics.add(Metric.EXPO_ERRORS, refused, kind=RequestError.CREDENTIALS)
        self._retire_dead_tokens(results)
        return results + self._retry(rate_exceeded, PushError.MESSAGE_RATE_EXCEEDED)

    def _retire_dead_tokens(self, results: list[Transition]) -> None:
        invocation = self._invocation
        dead = [
            each.after for each in results if each.fields.get("reason") is PushError.DEVICE_NOT_REGISTERED
        ]
        with suppress(UnavailableError):  # The receipt checker will retire them.
            retired = invocation.db.devices.retire_recipients(
                dead, Retirement.DEVICE_NOT_REGISTERED, invocation.clock.now()
            )
            invocation.metrics.add(Metric.TOKENS_RETIRED, retired)

    def _after_failure(
        self, batch: list[Push], failure: RequestFailure, sent_at: datetime
    ) -> list[Transition]:
        error = failure.error
        self._invocation.metrics.add(Metric.EXPO_ERRORS, kind=error)
        logger.warning("a request to Expo failed", kind=error, pushes=len(batch))
        self.expo_is_up = error not in (RequestError.UNCONFIRMED, RequestError.UNREACHABLE)
        with suppress(UnavailableError):  # Committing the result matters more than warning other consumers.
            if not self.expo_is_up:
                self._breaker.open()
            elif error is RequestError.THROTTLED:
                self._permits.slow_down(failure.retry_after)
        if error is RequestError.UNCONFIRMED:
            return [self._unconfirmed(push, sent_at) for push in batch]
        if error not in (RequestError.INVALID, RequestError.MIXED_PROJECTS):
            return self._retry(batch, error, failure.retry_after)
        if len(batch) == 1:
            return [transitions.failed(batch[0].message, Reason.INVALID_MESSAGE)]
        self._batches += self._split(batch, failure.projects)
        return []

    def _unconfirmed(self, push: Push, sent_at: datetime) -> Transition:
        # guard: unconfirmed-is-not-resent
        resend = push.category.resend_unconfirmed
        return transitions.unconfirmed(push.message, self._invocation.clock.now(), resend=resend).also(
            sent_at=sent_at
        )

    def _split(self, batch: list[Push], projects: Mapping[str, Sequence[str]]) -> list[list[Push]]:
        """Splits by project if Expo has named the projects, and remembers them. Otherwise it splits in halves.

        Halving finds one bad push among 100 in 14 more requests.
        """
        main = max(projects, key=lambda name: len(projects[name]), default=None)
        other_projects = {
            token: name for name, tokens in projects.items() if name != main for token in tokens
        }
        by_device = {
            p.device: other_projects[p.device.token] for p in batch if p.device.token in other_projects
        }
        with suppress(UnavailableError):
            self._invocation.db.devices.remember_projects(by_device)
        parts: defaultdict[str | None, list[Push]] = defaultdict(list)
        for push in batch:
            parts[by_device.get(push.device)].append(push)
        half = len(batch) // 2
        return list(parts.values()) if len(parts) > 1 else [batch[half:], batch[:half]]

    def _retry(self, batch: list[Push], error: str, min_delay: timedelta | None = None) -> list[Transition]:
        """The whole batch gets the same delay, so that it stays one frame."""
        if not batch:
            return []
        delay = backoff(min(push.message.attempts for push in batch), first=2, longest=60)
        retry_at = self._invocation.clock.now() + max(delay, min_delay or delay)
        return [transitions.retried(push.message, retry_at, error) for push in batch]


def _by_project(pushes: list[Push]) -> list[list[Push]]:
    """Returns a batch for each Expo project. The largest is last, and so is sent first."""
    batches: defaultdict[str | None, list[Push]] = defaultdict(list)
    for push in pushes:
        batches[push.device.project].append(push)
    return sorted(batches.values(), key=len)
