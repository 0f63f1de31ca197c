"""Users who switch their reminders off through the API while the faults go on."""

import threading
from collections.abc import Iterable
from datetime import datetime
from http import HTTPStatus

from benchmarks.population import Person
from daybell.local.aws import gateway
from daybell.stages.invocation import Services


class OptOuts:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._clock = services.clock
        self._stopped = threading.Event()
        self.confirmed_at: dict[str, datetime] = {}
        """For each token, the time at which the API confirmed its user's opt-out."""

    def follow(self, plan: Iterable[tuple[datetime, Person]]) -> None:
        """Starts a thread that opts each person out at the given time, until `stop`."""

        def work() -> None:
            for instant, person in plan:
                if self._stopped.wait((instant - self._clock.now()).total_seconds()):
                    return
                self.make(person)

        threading.Thread(target=work, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def make(self, person: Person) -> None:
        """Opts the person out, trying again until the API answers 200, as an app does."""
        while self._patch(person) != HTTPStatus.OK:
            if self._stopped.wait(1):
                return
        for token in person.tokens:
            self.confirmed_at.setdefault(token, self._clock.now())

    def _patch(self, person: Person) -> int:
        return gateway.call(self._services, "PATCH", "/v1/me", {"enabled": False}, user=person.id).status
