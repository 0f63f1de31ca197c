"""Starts the parts of `daybell dev` in order, and stops them in reverse order, even after a failed start."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, Self

from daybell import wiring
from daybell.adapters.mongo.database import Database
from daybell.domain.providers import ProviderName
from daybell.domain.time.clock import Clock
from daybell.local.aws.delay_queue import DelayQueue
from daybell.local.aws.runtime import empty_database, keep_stdout_clear, set_up_database, stay_offline
from daybell.local.dev.backends import Backends
from daybell.local.dev.events import PostingBus
from daybell.local.dev.folder_time import FolderTime
from daybell.local.dev.front import Front
from daybell.local.dev.memory import Memory
from daybell.local.dev.phones import Phones
from daybell.local.dev.pipeline import Pipeline
from daybell.local.dev.real_time import RealTimePipeline
from daybell.local.dev.site import Site
from daybell.local.dev.stopped_clock import StoppedClockPipeline
from daybell.local.sandbox import Sandbox
from daybell.local.sandbox.combined import Sandboxes
from daybell.local.simulate.simulation import VIRTUAL_TIME_SETTINGS, VirtualClock
from daybell.settings import Settings, read_catalog, read_settings
from daybell.stages.invocation import Services

_RECEIPT_DELAY_SECONDS = 2
_LOCAL_ONLY_SETTINGS = {
    "environment": "local",
    "database": "daybell",
    "mongo_secret": None,
    "broker_secret": None,
    "broker_ca_file": None,
    "consumer_prefix": None,
    "expo_secret": None,
    "apns_secret": None,
    "fcm_secret": None,
    "event_bus": None,
    "alarm_key": None,
}


class DevStack:
    """The whole local pipeline, as a context manager. Entering it returns once every part is ready.

    `settings` are fields of Settings, and override the DAYBELL_* variables. With `expo_url`, `apns_url` or
    `fcm_url`, that provider's pushes go there instead of to its sandbox. With `events_url`, events are posted there.
    With `clock`, time starts at that instant and moves only when told.
    """

    url: str

    def __init__(
        self,
        data_dir: Path,
        *,
        port: int = 0,
        clock: datetime | None = None,
        expo_url: str | None = None,
        apns_url: str | None = None,
        fcm_url: str | None = None,
        events_url: str | None = None,
        config: Path | None = None,
        activemq: bool = True,
        on_listening: Callable[[str], object] = lambda url: None,
        **settings: Any,
    ) -> None:
        self.backends = Backends(data_dir, activemq=activemq and not clock, real_time=not clock)
        self._clock: Clock = wiring.SystemClock()
        self.sandbox = Sandbox(lambda: self._clock.now())
        self.sandboxes = Sandboxes(self.sandbox, lambda: self._clock.now())
        urls = {ProviderName.EXPO: expo_url, ProviderName.APNS: apns_url, ProviderName.FCM: fcm_url}
        self.provider_urls = {name: url for name, url in urls.items() if url}
        self.events_url, self.clock_start = events_url, clock
        self._data_dir, self._port, self._on_listening = data_dir, port, on_listening
        self._setting_overrides = settings | {"config": config}
        self._pipeline: Pipeline | None = None

    def __enter__(self) -> Self:
        stay_offline()
        keep_stdout_clear()
        with ExitStack() as parts:
            self._start(parts)
            self._parts = parts.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._parts.close()

    @property
    def services(self) -> Services:
        """A reset replaces them."""
        assert self._pipeline, "the stack hasn't been entered"
        return self._pipeline.services

    @property
    def busy(self) -> bool:
        """Whether an invocation is still running. Meant to be asked after the stack has stopped."""
        return self._pipeline is not None and self._pipeline.busy

    def _start(self, parts: ExitStack) -> None:
        parts.enter_context(self.sandboxes)
        settings, site = self._settings(), Site()
        read_catalog(settings.config)  # Report a bad config file before waiting for the servers.
        self.url = parts.enter_context(Front(self._port, site.respond, site.now)).url
        parts.enter_context(self.backends.lock())
        self._memory = parts.enter_context(closing(Memory(self._data_dir / "dev.sqlite")))
        self._set_the_clock(has_data=self.backends.mongo.data_dir.exists())
        self._on_listening(self.url)
        parts.enter_context(self.backends.running())
        parts.enter_context(site.open(partial(self._run_a_pipeline, settings), partial(self._wipe, settings)))

    def _set_the_clock(self, *, has_data: bool) -> None:
        used_folder = self._data_dir if has_data else None
        start = FolderTime(self._memory).begin(
            self.clock_start, wiring.SystemClock().now(), used_folder=used_folder
        )
        if self.clock_start:
            self._clock = VirtualClock(start)

    @contextmanager
    def _run_a_pipeline(self, settings: Settings) -> Iterator[Pipeline]:
        """Each has services of its own, so that nothing that they cache outlasts a reset."""
        activemq, bus = self.backends.activemq, PostingBus(self._memory, self.events_url)
        broker = None if activemq else DelayQueue()
        with closing(wiring.build(settings, clock=self._clock, broker=broker, bus=bus)) as services:
            set_up_database(services)
            phones = Phones(services, self.sandboxes, bus, self._memory, elsewhere=self.provider_urls)
            kind = StoppedClockPipeline if self.clock_start else RealTimePipeline
            self._pipeline = pipeline = kind(services, phones, bus, self._memory)
            with bus.posting_meanwhile(), pipeline.running():
                if activemq:
                    activemq.wait_until(lambda: pipeline.has_broker)
                yield pipeline

    def _wipe(self, settings: Settings) -> None:
        with closing(Database(self.backends.mongo.uri, settings)) as database:
            empty_database(database)
        self._memory.clear()
        self.sandboxes.reset()
        self._set_the_clock(has_data=False)

    def _settings(self) -> Settings:
        activemq = self.backends.activemq
        receipt_delay = os.environ.get("DAYBELL_RECEIPT_DELAY_SECONDS", _RECEIPT_DELAY_SECONDS)
        fields: dict[str, Any] = {
            "mongo_uri": self.backends.mongo.uri,
            "broker_urls": (activemq.url,) if activemq else (),
            **self.sandboxes.settings,
            **{f"{name}_url": url for name, url in self.provider_urls.items()},
            **(VIRTUAL_TIME_SETTINGS if self.clock_start else {"receipt_delay_seconds": receipt_delay}),
            **_LOCAL_ONLY_SETTINGS,
            **self._setting_overrides,
        }
        return read_settings(**fields)
