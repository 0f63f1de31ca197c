"""What APNs and FCM share: one request for each push, and a credential that expires."""

import json
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple, Protocol

from pydantic_core import to_json

from daybell.adapters.push.direct.connection import (
    CONNECT_TIMEOUT_SECONDS,
    PING_TIMEOUT_SECONDS,
    NoResponse,
    Request,
    RequestResult,
    Response,
)
from daybell.adapters.push.direct.pool import Pool
from daybell.adapters.push.provider import read_retry_after
from daybell.domain.errors import ConfigError, UnavailableError
from daybell.domain.limits.rate_limit import Pace
from daybell.domain.occurrences.reasons import RequestError
from daybell.domain.providers import ProviderName
from daybell.domain.sending.notification import Push
from daybell.domain.sending.provider_replies import Failure, NotSent, ProviderReply, Unknown
from daybell.domain.users.device import NativeToken

_TIME_FOR_A_CREDENTIAL_SECONDS = 6
_LONGEST_RETRY_AFTER_SECONDS = 600

STALE_CREDENTIAL = NotSent(RequestError.CREDENTIALS, timedelta())
"""The outcome for an answer that a new credential, on a new connection, should cure."""

STALE_CONNECTION = NotSent(RequestError.REFUSED, timedelta())
"""The outcome for an answer that a new connection should cure. The credential is kept."""


class Credential(NamedTuple):
    bearer: str
    app: str
    """Apple's topic, or Google's project."""


class Credentials(Protocol):
    def check(self) -> None:
        """Raises ConfigError or UnavailableError unless the secret can be read and is well formed."""

    def current(self) -> Credential:
        """Raises ConfigError or UnavailableError if there is none."""

    def discard(self, stale: Credential) -> None:
        """Makes `current` return a new one, unless another thread has already done that."""


class DirectSender(ABC):
    name: ProviderName
    _scheme: str
    """How the provider spells the word before the credential."""

    def __init__(
        self, credentials: Credentials, pools: Sequence[Pool], rate: int, timeout_seconds: float
    ) -> None:
        """The first pool is for production and the last for development builds."""
        self._credentials = credentials
        self._pools = pools
        self._timeout_seconds = timeout_seconds
        self.rate_limit = Pace(self.name, rate)
        before_writing = _TIME_FOR_A_CREDENTIAL_SECONDS + PING_TIMEOUT_SECONDS + CONNECT_TIMEOUT_SECONDS
        self.longest_request = timedelta(seconds=timeout_seconds + before_writing)

    def batches(self, pushes: Sequence[Push]) -> list[list[Push]]:
        by_host: defaultdict[Pool, list[Push]] = defaultdict(list)
        for push in pushes:
            by_host[self._pool_for(push)].append(push)
        return [by_host[pool] for pool in self._pools if pool in by_host]

    def send(self, batch: Sequence[Push], now: datetime) -> Sequence[ProviderReply]:
        return self._deliver(
            self._pool_for(batch[0]),
            lambda app: [self._request(push, app, now) for push in batch],
            len(batch),
        )

    def probe(self) -> Failure | None:
        [outcome] = self._deliver(self._pools[0], lambda app: [self._probe_request(app)], 1)
        return outcome if isinstance(outcome, Failure) and isinstance(outcome.error, RequestError) else None

    def check_credentials(self) -> None:
        self._credentials.check()

    def close(self) -> None:
        for pool in self._pools:
            pool.close()

    @abstractmethod
    def _request(self, push: Push, app: str, now: datetime) -> Request: ...

    @abstractmethod
    def _probe_request(self, app: str) -> Request: ...

    @abstractmethod
    def _outcome(self, response: Response) -> ProviderReply:
        """Reads an answer whose status is 200 or 4xx."""

    def _pool_for(self, push: Push) -> Pool:
        return self._pools[-1 if native_token(push).sandbox else 0]

    def _deliver(
        self, pool: Pool, requests_for: Callable[[str], list[Request]], count: int
    ) -> list[ProviderReply]:
        """Writes for half of the timeout at most, so that even the last request has time to be answered."""
        outcomes: list[ProviderReply] = [STALE_CREDENTIAL] * count
        write_until = None
        with suppress(ConfigError, UnavailableError):
            for is_first_try in (True, False):
                credential = self._credentials.current()
                write_until = write_until or time.monotonic() + self._timeout_seconds / 2
                unsent = [position for position in range(count) if _is_stale(outcomes[position])]
                requests = requests_for(credential.app)
                for request in requests:
                    request.headers["authorization"] = f"{self._scheme} {credential.bearer}"
                deadline = write_until + self._timeout_seconds / 2
                answers = pool.exchange(
                    [requests[each] for each in unsent], credential.bearer, write_until, deadline
                )
                for position, answer in zip(unsent, answers, strict=True):
                    outcomes[position] = self._read(answer)
                if not (is_first_try and any(map(_is_stale, outcomes))):
                    break
                if any(outcome is STALE_CREDENTIAL for outcome in outcomes):
                    self._credentials.discard(credential)
                pool.close()
        return outcomes

    def _read(self, answer: RequestResult) -> ProviderReply:
        if answer is NoResponse.NOT_SENT:
            return NotSent(RequestError.UNREACHABLE)
        if not isinstance(answer, Response):
            return Unknown()
        if answer.status == 200 or 400 <= answer.status < 500:
            return self._outcome(answer)
        return Unknown(retry_after=retry_after(answer))


def _is_stale(outcome: ProviderReply) -> bool:
    return outcome is STALE_CREDENTIAL or outcome is STALE_CONNECTION


def retry_after(response: Response) -> timedelta | None:
    return read_retry_after(response.headers, _LONGEST_RETRY_AFTER_SECONDS)


def native_token(push: Push) -> NativeToken:
    assert push.device.native, "only a device with a native token has a direct provider"
    return push.device.native


def to_body(document: dict[str, Any]) -> bytes:
    return to_json(document)


def from_body(response: Response) -> Any:
    """Returns None for a body that isn't JSON, such as a gateway's page."""
    with suppress(ValueError):
        return json.loads(response.body)
    return None
