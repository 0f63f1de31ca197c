"""Sends a claimed group to its provider, and turns each outcome into a transition for the caller to commit."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime, timedelta

from daybell.adapters.push.provider import Provider, Split
from daybell.domain.errors import UnavailableError
from daybell.domain.messages import transitions
from daybell.domain.messages.transitions import Transition
from daybell.domain.occurrences.reasons import PushError, Reason, RequestError
from daybell.domain.providers import ProviderName
from daybell.domain.sending.notification import Push
from daybell.domain.sending.provider_replies import (
    CREDENTIAL_ERRORS,
    OUTAGE_ERRORS,
    Accepted,
    Failure,
    NotSent,
    ProviderReply,
    Rejected,
    Unknown,
)
from daybell.domain.sending.routing import falls_back
from daybell.domain.time.backoff import backoff
from daybell.domain.users.device import Retirement
from daybell.stages.invocation import Invocation
from daybell.stages.retire import retire_recipients
from daybell.stages.send.gated_provider import GatedProvider
from daybell.stages.token_health import note_direct_outcomes
from daybell.telemetry import Metric, logger

_DELAY_AFTER_EXPIRY = timedelta(seconds=1)
"""A push whose late limit or quiet hours arrived while it waited is decided again after this."""

_LONGEST_RETRY_SECONDS = 20
_LONGEST_WAIT_FOR_A_PERMIT = timedelta(seconds=1)


def time_for_a_request(invocation: Invocation, provider: Provider) -> timedelta:
    """Returns the longest that a request, and committing its answer, can take."""
    return provider.longest_request + timedelta(seconds=3 * invocation.settings.database_timeout_seconds)


class Requests:
    """The requests for one group. There is usually one, but a provider may split a batch that it has refused."""

    def __init__(self, invocation: Invocation, gated: GatedProvider, pushes: Sequence[Push]) -> None:
        self._invocation = invocation
        self._provider, self._breaker, self._permits = gated
        self._is_expo = self._provider.name is ProviderName.EXPO
        self._batches = deque(self._provider.batches(pushes))
        self._is_stopped = False
        self.may_be_an_outage = False
        """Whether a request has failed in a way that calls for a probe. The batches after it aren't sent."""

    def for_each_batch(self, job: Callable[[list[Push]], None]) -> None:
        """Runs a job that calls `send`, until no batch is left.

        Several run at once. One after another, a single bad token would keep its group claimed and waiting for seconds.
        """
        while count := min(len(self._batches), self._invocation.settings.requests_in_flight):
            first, *others = (self._batches.popleft() for _ in range(count))
            with ThreadPoolExecutor(count) as pool:
                running = [pool.submit(job, batch) for batch in others]
                job(first)
            for each in running:
                each.result()

    def stop_if_breaker_is_open(self) -> None:
        """If the circuit breaker is open, or can't be read, `send` releases the batches that are left."""
        try:
            if self._breaker.is_open():
                self._is_stopped = True
        except UnavailableError:
            self._is_stopped = True

    def send(self, batch: list[Push]) -> list[Transition]:
        """Makes one request. Pushes that can't be sent now are released, and will be decided again."""
        invocation, now = self._invocation, self._invocation.clock.now()
        if self._is_stopped or not invocation.has_time(time_for_a_request(invocation, self._provider)):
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
        with self._breaker.watching_request():
            answer = self._provider.send(batch, now)
        if isinstance(answer, Split):
            self._queue_parts(answer)
            return expired
        self._report_failures(answer)
        self._count_fallbacks(batch, answer)
        with suppress(UnavailableError):  # The receipt checker will do it, or the token's next push.
            if self._is_expo:
                self._retire_dead_tokens(batch, answer, now)
            else:
                note_direct_outcomes(invocation, batch, answer, now)
        return expired + self._transitions(batch, answer, now)

    def _transitions(
        self, batch: list[Push], replies: Sequence[ProviderReply], sent_at: datetime
    ) -> list[Transition]:
        now = self._invocation.clock.now()
        check_at = sent_at + self._invocation.settings.receipt_delay if self._is_expo else None
        # What is retried gets one delay, so that it stays one frame.
        delay = backoff(min(push.message.attempts for push in batch), first=2, longest=_LONGEST_RETRY_SECONDS)

        def transition(push: Push, reply: ProviderReply) -> Transition:
            match reply:
                case Accepted(ticket):
                    # A group's follow-ups stay together only if all its members count from one minute.
                    with_its_riders = push.riders[0].message.sent_at if push.riders else None
                    return transitions.accepted(push.message, ticket, with_its_riders or sent_at, check_at)
                case NotSent(error) | Rejected(error) if falls_back(push, reply):
                    # After the first try, it may be going to and fro between two providers that fail.
                    at_once = push.message.attempts == 1
                    return transitions.retried(push.message, now if at_once else now + delay, error)
                case Rejected(RequestError.INVALID):
                    return transitions.failed(push.message, Reason.INVALID_MESSAGE)
                case Rejected(error):
                    # The receipt checker counts Expo's against the token, unless the whole platform is failing.
                    return transitions.failed(push.message, error).also(sent_at=sent_at, check_at=check_at)
                case NotSent(RequestError.THROTTLED, None) if self._is_expo and push.message.attempts == 1:
                    # It needs a new permit, and that is delay enough.
                    return transitions.retried(push.message, now, RequestError.THROTTLED)
                case NotSent(error, retry_after):
                    return transitions.retried(push.message, now + max(delay, retry_after or delay), error)
                case Unknown():
                    # guard: unconfirmed-is-not-resent
                    resend = push.category.resend_unconfirmed
                    return transitions.unconfirmed(push.message, now, resend=resend).also(sent_at=sent_at)

        return [transition(push, reply) for push, reply in zip(batch, replies, strict=True)]

    def _queue_parts(self, split: Split) -> None:
        self._count_failed_request(split.error, sum(map(len, split.parts)))
        with suppress(UnavailableError):
            self._invocation.db.devices.remember_projects(split.projects)
        self._batches.extendleft(reversed(split.parts))

    def _report_failures(self, replies: Sequence[ProviderReply]) -> None:
        """Counts the errors, and warns the other consumers of those that concern them too."""
        failed = [reply for reply in replies if not isinstance(reply, Accepted)]
        if refused := sum(reply.error in CREDENTIAL_ERRORS for reply in failed):
            self._invocation.metrics.add_provider_error(
                self._provider.name, RequestError.CREDENTIALS, refused
            )
        for failure in {reply for reply in failed if isinstance(reply.error, RequestError)}:
            self._count_failed_request(failure.error, failed.count(failure))
            with suppress(UnavailableError):  # Committing the result matters more than warning the others.
                if failure.error in OUTAGE_ERRORS:
                    self.may_be_an_outage = self._is_stopped = True
                    if isinstance(failure, Unknown) and failure.retry_after:
                        self._breaker.hold(failure.retry_after)
                    else:
                        self._breaker.note_failure()
                elif isinstance(failure, Failure) and failure.error is RequestError.THROTTLED:
                    self._pause(failure.retry_after)

    def _pause(self, length: timedelta | None) -> None:
        """A consumer that waits for a permit holds up the other providers, so a long pause opens the breaker."""
        if self._invocation.direct and length and length > _LONGEST_WAIT_FOR_A_PERMIT:
            self._breaker.hold(length)
        else:
            self._permits.slow_down(length)

    def _count_failed_request(self, error: str, pushes: int) -> None:
        self._invocation.metrics.add_provider_error(
            self._provider.name, error, 1 if self._is_expo else pushes
        )
        logger.warning("a request failed", provider=self._provider.name, kind=error, pushes=pushes)

    def _count_fallbacks(self, batch: list[Push], replies: Sequence[ProviderReply]) -> None:
        for push, reply in zip(batch, replies, strict=True):
            if self._is_expo and isinstance(reply, Accepted):
                for own in set(push.providers) - {ProviderName.EXPO}:
                    self._invocation.metrics.add(Metric.FELL_BACK, provider=own)

    def _retire_dead_tokens(
        self, batch: list[Push], replies: Sequence[ProviderReply], sent_at: datetime
    ) -> None:
        invocation, unregistered = self._invocation, Rejected(PushError.DEVICE_NOT_REGISTERED)
        dead = [
            push.message.model_copy(update={"sent_at": sent_at})
            for push, reply in zip(batch, replies, strict=True)
            if reply == unregistered
        ]
        retire_recipients(invocation, dead, Retirement.DEVICE_NOT_REGISTERED)
