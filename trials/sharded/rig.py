"""The real handlers under a virtual clock. The clock, the frames and Expo outlast a change of database."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime

from daybell import wiring
from daybell.local.aws.bus import LocalBus
from daybell.local.aws.delay_queue import DelayQueue
from daybell.local.aws.runtime import set_up_database
from daybell.local.sandbox import Sandbox
from daybell.local.simulate.simulation import VIRTUAL_TIME_SETTINGS, Simulation, VirtualClock
from daybell.settings import Settings
from daybell.stages.invocation import Services

START = datetime(2027, 1, 15, 7, 0, tzinfo=UTC)


class Rig:
    def __init__(self) -> None:
        self.clock, self._queue = VirtualClock(START), DelayQueue()
        self.sandbox = Sandbox(self.clock.now)

    @contextmanager
    def on(self, uri: str, database: str) -> Iterator[tuple[Services, Simulation]]:
        given = {"mongo_uri": uri, "database": database, "expo_url": self.sandbox.url}
        settings = Settings.model_validate(VIRTUAL_TIME_SETTINGS | given)
        services = wiring.build(settings, clock=self.clock, broker=self._queue, bus=LocalBus())
        with closing(services.db):  # Closing the queue would empty it.
            set_up_database(services)
            yield services, Simulation(services, self._queue)


@contextmanager
def open_rig() -> Iterator[Rig]:
    rig = Rig()
    with rig.sandbox:
        yield rig
