"""The port that `daybell dev` listens on. It stands in front of the API and the page."""

import errno
import os
from collections.abc import Callable
from datetime import UTC, datetime
from email.utils import format_datetime
from typing import Self

from daybell.api.request import MAX_HISTORY_BYTES
from daybell.local.dev.exchange import Response
from daybell.local.dev.origin import SECURITY_HEADERS, check_origin
from daybell.local.http_server import HttpServer, Request
from daybell.local.servers import ServerError
from daybell.wiring import SystemClock

_REAL_NOW = SystemClock().now


class PortTakenError(ServerError):
    pass


class Front:
    """Serves `respond` while it is entered, refusing other websites and turning errors into problem documents."""

    def __init__(
        self, port: int, respond: Callable[[Request], Response], now: Callable[[], datetime] = _REAL_NOW
    ) -> None:
        self._respond, self._now = respond, now
        # One byte more than the API's highest limit is kept, so that the API itself answers a large body with 413.
        self._server = HttpServer(self._respond_safely, port, max_body_bytes=MAX_HISTORY_BYTES + 1)

    @property
    def url(self) -> str:
        return self._server.url

    def __enter__(self) -> Self:
        port = self._server.port
        try:
            self._server.start()
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise PortTakenError(f"port {port} is in use. Pass another --port, or 0 for any.") from None
            raise ServerError(f"can't listen on port {port}: {os.strerror(error.errno or 0)}") from None
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()

    def _respond_safely(self, request: Request) -> Response:
        try:
            check_origin(request)
            response = self._respond(request)
        except Exception as error:
            response = Response.of_error(error)
        date = format_datetime(self._now().astimezone(UTC), usegmt=True)  # The client sets its clock by it.
        return response._replace(headers={"Date": date, **SECURITY_HEADERS, **response.headers})
