"""What every stage takes as its first argument: the clients, the deadline and the metrics."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta

from daybell.adapters.activemq import Broker
from daybell.adapters.mongo.database import Database
from daybell.adapters.push.expo import Expo
from daybell.domain.catalog import Catalog
from daybell.domain.time.clock import Clock
from daybell.settings import Settings
from daybell.telemetry import MetricBuffer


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

    def start_invocation(self, timeout: timedelta) -> "Invocation":
        deadline = self.clock.now() + timeout
        return Invocation(
            **{each.name: getattr(self, each.name) for each in fields(Services)}, deadline=deadline
        )

    def close(self) -> None:
        self.broker.close()
        self.db.close()


@dataclass(frozen=True)
class Invocation(Services):
    """The services, plus the state of one Lambda invocation."""

    deadline: datetime
    """When Lambda will stop the function."""
    metrics: MetricBuffer = field(default_factory=MetricBuffer)
    broker_failed: threading.Event = field(default_factory=threading.Event)
    """Set once an enqueue has failed. The invocation then leaves the broker alone: each try could cost a timeout."""

    def has_time(self, needed: timedelta = timedelta(seconds=20)) -> bool:
        return self.clock.now() + needed <= self.deadline
