"""What a stage is given."""

from dataclasses import dataclass, field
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
    """Built once for a process."""

    settings: Settings
    catalog: Catalog
    clock: Clock
    db: Database
    broker: Broker
    expo: Expo

    def start_invocation(self, timeout: timedelta) -> "Invocation":
        deadline = self.clock.now() + timeout
        return Invocation(self.settings, self.catalog, self.clock, self.db, self.broker, self.expo, deadline)

    def close(self) -> None:
        self.broker.close()
        self.db.close()


@dataclass(frozen=True)
class Invocation(Services):
    """One invocation: the services, when Lambda will end it, and what it has counted."""

    deadline: datetime
    metrics: MetricBuffer = field(default_factory=MetricBuffer)

    def has_time(self, needed: timedelta = timedelta(seconds=20)) -> bool:
        return self.clock.now() + needed <= self.deadline
