"""`daybell dev --clock`: the simulator runs the functions, on a clock that moves only when told."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from daybell.local.aws.delay_queue import DelayQueue
from daybell.local.dev.events import PostingBus
from daybell.local.dev.folder_time import FolderTime
from daybell.local.dev.memory import Memory
from daybell.local.dev.phones import Phones
from daybell.local.dev.pipeline import Pipeline
from daybell.local.dev.recovery import recover
from daybell.local.simulate.simulation import Simulation
from daybell.stages.invocation import Services


class StoppedClockPipeline(Pipeline):
    """`services` must have a VirtualClock and a DelayQueue. Only one thread at a time may use it."""

    def __init__(self, services: Services, phones: Phones, bus: PostingBus, memory: Memory) -> None:
        super().__init__(services, phones, bus, memory)
        assert isinstance(services.broker, DelayQueue)
        self._simulation = Simulation(services, services.broker)
        self._simulation.keeps_up = True
        self._folder_time = FolderTime(memory)
        self._overrun = timedelta()
        """A function that waits for a rate limit moves the clock past the end of a move. `now` hides that excess."""

    @contextmanager
    def running(self) -> Iterator[None]:
        recover(self.services)
        for function in ("sweeper", "creator", "receipts"):
            self._simulation.run(function)
        self._settle()
        yield

    def now(self) -> datetime:
        return self.services.clock.now() - self._overrun

    def step_towards(self, end: datetime) -> bool:
        """Does the next thing that is due by `end`, and returns whether there may be more."""
        clock = self.services.clock
        self._simulation.all_arrive = self.phones.all_arrive
        # At one instant the server goes before the phones.
        stop = max(min(end, self.phones.busy_at or end), clock.now())
        has_run = next(self._simulation.runs_until(stop), None) is not None
        phones_are_due = self.phones.busy_at is not None and self.phones.busy_at <= clock.now()
        self.phones.catch_up()
        self._overrun = max(clock.now() - end, timedelta())
        self._folder_time.note(self.now())
        return has_run or phones_are_due or clock.now() < end

    def _after_a_write(self) -> None:
        super()._after_a_write()
        self._settle()

    def _settle(self) -> None:
        now = self.now()
        while self.step_towards(now):
            pass
