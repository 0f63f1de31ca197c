"""Users who switch their reminders off through the API while the faults go on."""

import threading
import time
from collections.abc import Iterable
from datetime import datetime
from http import HTTPStatus

from benchmarks.lab import clock
from benchmarks.population import Person
from daybell.local.aws import gateway
from daybell.stages.invocation import Services


class OptOuts:
    def __init__(self, services: Services) -> None:
        self._services = services
        self.confirmed_at: dict[str, datetime] = {}
        """For each token, the time at which the API confirmed its user's opt-out."""

    def follow(self, plan: Iterable[tuple[datetime, Person]]) -> threading.Thread:
        """Starts a thread that opts each person out at the given time, and returns the thread."""

        def work() -> None:
            for instant, person in plan:
                clock.sleep_until(instant)
                self.make(person)

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        return thread

    def make(self, person: Person) -> None:
        """Opts the person out, trying again until the API answers 200, as an app does."""
        while self._patch(person) != HTTPStatus.OK:
            time.sleep(1)
        for token in person.tokens:
            self.confirmed_at.setdefault(token, clock.now())

    def _patch(self, person: Person) -> int:
        return gateway.call(self._services, "PATCH", "/v1/me", {"enabled": False}, user=person.id).status
