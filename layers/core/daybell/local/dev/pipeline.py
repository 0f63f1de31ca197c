"""Daybell with its phones, from a start or a reset until the next. Its subclasses decide how time passes."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from datetime import datetime
from http import HTTPStatus

from daybell.api.problems import HttpError
from daybell.local.aws.gateway import http_event
from daybell.local.aws.runtime import invoke
from daybell.local.dev.events import PostingBus
from daybell.local.dev.exchange import Response
from daybell.local.dev.inspector import Inspector
from daybell.local.dev.memory import Memory
from daybell.local.dev.phones import Phones
from daybell.local.dev.titles import Titles
from daybell.local.http_server import Request
from daybell.stages.invocation import Services


class Pipeline(ABC):
    def __init__(self, services: Services, phones: Phones, bus: PostingBus, memory: Memory) -> None:
        self.services, self.phones, self.bus = services, phones, bus
        self._titles = Titles(services, memory)
        self._inspector = Inspector(services, phones, bus, self._titles)

    @abstractmethod
    def running(self) -> AbstractContextManager[None]:
        """Picks up the work that the database holds, and invokes the functions until it is left."""

    @property
    def has_broker(self) -> bool:
        return True

    @property
    def busy(self) -> bool:
        """Whether an invocation is still under way after `running` has been left."""
        return False

    def now(self) -> datetime:
        return self.services.clock.now()

    def respond(self, request: Request) -> Response:
        """While the broker is down only /health fails. Writes still succeed, as they do on AWS."""
        if request.path == "/health" and not self.has_broker:
            raise not_ready("the consumers have lost ActiveMQ")
        if request.path.startswith("/dev/"):
            self.phones.catch_up()
            response = self._inspector.respond(request)
        else:
            event = http_event(*request, user_claim=self.services.settings.user_claim)
            self._titles.note_before(event)
            response = Response.of_handler(invoke("api", event, self.services))
        if request.method != "GET" and response.status < HTTPStatus.MULTIPLE_CHOICES:
            self._after_a_write()
        return response

    def _after_a_write(self) -> None:
        self.phones.renew_alarms()


def not_ready(detail: str) -> HttpError:
    return HttpError(HTTPStatus.SERVICE_UNAVAILABLE, "not_ready", detail)
