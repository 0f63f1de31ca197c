"""What the consumer needs of a push provider. Payloads, batching and error tables belong to each adapter."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple, Protocol

from daybell.domain.limits.rate_limit import Pace, RateLimit
from daybell.domain.occurrences.reasons import RequestError
from daybell.domain.providers import ProviderName
from daybell.domain.sending.notification import Push
from daybell.domain.sending.provider_replies import Failure, ProviderReply
from daybell.domain.users.device import Device

SILENT_COLLAPSE_KEY = "daybell-silent"
"""With it, FCM keeps one silent push for an offline phone. Past 100 pushes without a key, FCM drops them all."""


def read_retry_after(headers: Mapping[str, str], longest_seconds: int) -> timedelta | None:
    given = headers.get("retry-after", "")
    return timedelta(seconds=min(float(given), longest_seconds)) if given.isdecimal() else None


class Split(NamedTuple):
    """The provider refused a batch for the sake of some of its pushes, and accepted none. Send the parts instead."""

    error: RequestError
    parts: list[list[Push]]
    projects: Mapping[Device, str]
    """The devices that turned out to belong to another project. Storing that spares the next split."""


class Provider(Protocol):
    name: ProviderName
    longest_request: timedelta

    @property
    def rate_limit(self) -> RateLimit | Pace: ...

    def batches(self, pushes: Sequence[Push]) -> list[list[Push]]:
        """Divides a group of up to 100 into what can be sent together, in the order in which to send it."""

    def send(self, batch: Sequence[Push], now: datetime) -> Sequence[ProviderReply] | Split:
        """Tries each push once, and returns their outcomes in order. It never raises."""

    def probe(self) -> Failure | None:
        """Sends a push to a token that nobody owns. Returns None if the provider itself answered."""


class DirectProvider(Provider, Protocol):
    """APNs or FCM. It answers for each push at once, and has no receipts."""

    def check_credentials(self) -> None:
        """Raises ConfigError or UnavailableError unless its secret can be read and is well formed."""

    def close(self) -> None:
        """Closes its kept connections."""
