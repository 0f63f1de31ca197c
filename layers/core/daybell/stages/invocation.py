"""What every stage takes as its first argument: the clients, the deadline and the metrics."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta
from typing import TypeVar

from daybell.adapters.activemq import Broker
from daybell.adapters.consumers import Consumers
from daybell.adapters.events import Bus
from daybell.adapters.mongo.database import Database
from daybell.adapters.mongo.documents import new_revision
from daybell.adapters.mongo.routing import Owned
from daybell.adapters.push.expo import Expo
from daybell.adapters.push.provider import DirectProvider, Provider
from daybell.domain.catalog import Catalog
from daybell.domain.limits.claim_times import ClaimTimes
from daybell.domain.messages.events import Event
from daybell.domain.messages.frame import Frame
from daybell.domain.providers import ProviderName
from daybell.domain.time.clock import Clock
from daybell.settings import Settings
from daybell.telemetry import MetricBuffer

_TIME_FOR_A_PAGE = timedelta(seconds=20)

_T = TypeVar("_T")


@dataclass(frozen=True)
class Services:
    """The settings and clients, which are built once for a process."""

    settings: Settings
    catalog: Catalog
    clock: Clock
    db: Database
    broker: Broker
    expo: Expo
    clock_offset: Callable[[], timedelta]
    """Returns how far the database's clock is ahead of `clock`."""
    bus: Bus | None
    direct: Mapping[ProviderName, DirectProvider]
    consumers: Consumers | None
    """Only the sweeper may invoke them."""
    claim_times: ClaimTimes = field(default_factory=ClaimTimes, kw_only=True)
    process_id: str = field(default_factory=new_revision, kw_only=True)

    @property
    def providers(self) -> Mapping[ProviderName, Provider]:
        return {ProviderName.EXPO: self.expo, **self.direct}

    def database_time(self) -> datetime:
        """The time by the database's clock, which all consumers share."""
        return self.clock.now() + self.clock_offset()

    def start_invocation(self, timeout: timedelta) -> "Invocation":
        deadline = self.clock.now() + timeout
        invocation = Invocation(
            **{each.name: getattr(self, each.name) for each in fields(Services)}, deadline=deadline
        )
        self.db.damage.metrics = invocation.metrics
        return invocation

    def close(self) -> None:
        self.broker.close()
        self.db.close()
        for provider in self.direct.values():
            provider.close()


@dataclass(frozen=True)
class Invocation(Services):
    """The services, plus the state of one Lambda invocation."""

    deadline: datetime
    """When Lambda will stop the function."""
    metrics: MetricBuffer = field(default_factory=MetricBuffer)
    broker_failed: threading.Event = field(default_factory=threading.Event)
    """Set once an enqueue has failed. The invocation then leaves the broker alone: each try could cost a timeout."""
    carriers: deque[tuple[str, str, str | None]] = field(default_factory=deque)
    """The collection, key and owner of each document in which this invocation may have stored an event."""
    divert: Callable[[Sequence[Frame]], Sequence[Frame]] | None = None
    """Set while the broker is bypassed. It is offered every new frame, and returns those that go to the broker."""

    def if_published(self, event: Event | None) -> Event | None:
        """Without a bus, no event is stored."""
        return event if self.bus else None

    def publish_later(self, collection: str, keys: Iterable[str | Owned]) -> None:
        """Has the events of these documents published by the end of the invocation. Call it after the write.

        For a message or a watch, pass the record itself, whose user says which shard has it.
        """
        if self.bus:
            self.carriers.extend(
                (collection, key, None) if isinstance(key, str) else (collection, key.id, key.user_id)
                for key in keys
            )

    def has_time(self, needed: timedelta = _TIME_FOR_A_PAGE) -> bool:
        return self.clock.now() + needed <= self.deadline

    def in_time(self, pages: Iterator[list[_T]], needed: timedelta = _TIME_FOR_A_PAGE) -> Iterator[list[_T]]:
        """Yields pages for as long as there is time for one more."""
        while self.has_time(needed) and (page := next(pages, None)) is not None:
            yield page
