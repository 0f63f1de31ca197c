"""A whole Daybell that lasts for one simulation, and shares nothing with any other."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pydantic import SecretStr

from daybell import wiring
from daybell.local.aws.bus import LocalBus
from daybell.local.aws.delay_queue import DelayQueue
from daybell.local.aws.runtime import keep_stdout_clear, set_up_database, stay_offline
from daybell.local.sandbox import Sandbox
from daybell.local.sandbox.combined import Sandboxes
from daybell.local.servers import MongoServer
from daybell.local.simulate.simulation import VIRTUAL_TIME_SETTINGS, Simulation, VirtualClock
from daybell.settings import Settings
from daybell.stages.invocation import Services


class Simulator(NamedTuple):
    services: Services
    sandboxes: Sandboxes
    simulation: Simulation
    bus: LocalBus


@contextmanager
def simulator(
    start: datetime, config: Path | None = None, rate_limit: int | None = None
) -> Iterator[Simulator]:
    stay_offline()
    keep_stdout_clear()
    clock, queue, bus = VirtualClock(start), DelayQueue(), LocalBus()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="daybell-")))
        mongo = MongoServer(folder, expire=False, wait_for_disk=False)
        stack.callback(mongo.kill)  # its data is about to be deleted, so there is nothing to flush
        mongo.start()
        sandboxes = stack.enter_context(Sandboxes(Sandbox(clock.now), clock.now))
        settings = _settings(mongo.uri, sandboxes, config)
        if rate_limit:
            settings = settings.model_copy(update={"rate_limit": rate_limit})
        services = stack.enter_context(closing(wiring.build(settings, clock=clock, broker=queue, bus=bus)))
        set_up_database(services)
        yield Simulator(services, sandboxes, Simulation(services, queue), bus)


def _settings(mongo_uri: str, sandboxes: Sandboxes, config: Path | None) -> Settings:
    """Constructed, so that no DAYBELL_* variable is read: one could name a real database's secret."""
    return Settings.model_construct(
        mongo_uri=SecretStr(mongo_uri),
        **sandboxes.settings,
        config=config,
        **VIRTUAL_TIME_SETTINGS,
    )
