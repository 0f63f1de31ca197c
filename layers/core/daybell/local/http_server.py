"""The HTTP server behind `daybell dev` and the sandbox. It listens on loopback only and logs no requests.

Tornado speaks HTTP, on one event loop that all servers of the process share. Each request is answered in a
thread of its own, so a `respond` function may block without delaying the other requests.
"""

import asyncio
import socket
import struct
import sys
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from http import HTTPStatus
from typing import NamedTuple, cast
from weakref import WeakSet

from tornado import httpserver, httputil
from tornado.http1connection import HTTP1Connection
from tornado.iostream import IOStream

from daybell.local.servers.server import LOOPBACK


class Request(NamedTuple):
    method: str
    target: str
    """The path and query exactly as they were sent, neither decoded nor normalised."""
    headers: Mapping[str, str]
    """The names are in lower case."""
    body: bytes

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]


@dataclass(frozen=True)
class Disconnect:
    """Closes the connection instead of sending a proper response."""

    raw_bytes: bytes = b""
    """Written to the socket as they are, before it is closed."""
    reset: bool = False
    """Whether the client sees a TCP reset rather than an orderly close."""


Respond = Callable[[Request], tuple[int, Mapping[str, str], bytes] | Disconnect]
"""Returns the status, headers and body of the response, or a `Disconnect`."""


class HttpServer(httputil.HTTPServerConnectionDelegate):
    """Serves `respond`. After `stop`, `start` listens on the same port again.

    A request's body is truncated to `max_body_bytes`. The rest is read and discarded, so that a client that is
    still sending gets its response.
    """

    def __init__(self, respond: Respond, port: int, max_body_bytes: int = sys.maxsize) -> None:
        self.respond = respond
        self.port = port
        self.max_body_bytes = max_body_bytes
        self.idle_connections: WeakSet[IOStream] = WeakSet()
        self._tornado: httpserver.HTTPServer | None = None

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    @property
    def listening(self) -> bool:
        return self._tornado is not None

    def start(self) -> None:
        """Raises OSError if the port can't be used. Does nothing if the server is already listening."""
        asyncio.run_coroutine_threadsafe(self._start(), event_loop()).result()

    def stop(self) -> None:
        """Closes the port and the idle connections. A request that is being handled still gets its response."""
        asyncio.run_coroutine_threadsafe(self._stop(), event_loop()).result()

    def start_request(self, server_conn: object, request_conn: httputil.HTTPConnection) -> "_Exchange":
        """Tornado calls this whenever a connection starts to wait for its next request."""
        connection = cast(HTTP1Connection, request_conn)
        self.idle_connections.add(connection.stream)
        if not self.listening:
            connection.stream.close()
        return _Exchange(self, connection)

    async def _start(self) -> None:
        if not self.listening:
            listener = socket.create_server((LOOPBACK, self.port), backlog=1024)
            listener.setblocking(False)
            self.port = listener.getsockname()[1]
            self._tornado = httpserver.HTTPServer(self, max_body_size=sys.maxsize)
            self._tornado.add_socket(listener)

    async def _stop(self) -> None:
        if self._tornado:
            self._tornado.stop()
        self._tornado = None
        for stream in list(self.idle_connections):
            stream.close()


class _Exchange(httputil.HTTPMessageDelegate):
    """One request and its response. Every method but `_respond_in_thread` runs on the event loop."""

    def __init__(self, server: HttpServer, connection: HTTP1Connection) -> None:
        self._server = server
        self._connection = connection
        self._body = bytearray()

    def headers_received(
        self,
        start_line: httputil.RequestStartLine | httputil.ResponseStartLine,
        headers: httputil.HTTPHeaders,
    ) -> None:
        self._server.idle_connections.discard(self._connection.stream)
        self._method, self._target, _ = cast(httputil.RequestStartLine, start_line)
        self._headers = {name.lower(): value for name, value in headers.items()}

    def data_received(self, chunk: bytes) -> None:
        self._body += chunk[: self._server.max_body_bytes - len(self._body)]

    def finish(self) -> None:
        """Uses a daemon thread, because a pool would limit concurrency and keep the process from exiting."""
        threading.Thread(
            target=self._respond_in_thread, args=[asyncio.get_running_loop()], daemon=True
        ).start()

    def _respond_in_thread(self, loop: asyncio.AbstractEventLoop) -> None:
        try:
            outcome = self._server.respond(
                Request(self._method, self._target, self._headers, bytes(self._body))
            )
        except BaseException:
            loop.call_soon_threadsafe(self._disconnect, Disconnect())
            raise
        if isinstance(outcome, Disconnect):
            loop.call_soon_threadsafe(self._disconnect, outcome)
        else:
            loop.call_soon_threadsafe(self._send, *outcome)

    def _send(self, status: int, headers: Mapping[str, str], body: bytes) -> None:
        all_headers = httputil.HTTPHeaders(headers)
        if status != HTTPStatus.NO_CONTENT:
            all_headers["Content-Length"] = str(len(body))
        if not self._server.listening:
            all_headers["Connection"] = "close"
        start_line = httputil.ResponseStartLine("HTTP/1.1", status, HTTPStatus(status).phrase)
        self._connection.write_headers(start_line, all_headers, b"" if self._method == "HEAD" else body)
        self._connection.finish()
        # The client may call `stop` as soon as it has the response, which is before Tornado's `start_request`.
        self._server.idle_connections.add(self._connection.stream)

    def _disconnect(self, how: Disconnect) -> None:
        stream = self._connection.stream
        if stream.closed():
            return
        if how.reset:  # A socket that is closed with a linger time of zero sends RST instead of FIN.
            stream.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        stream.write(how.raw_bytes).add_done_callback(lambda _: stream.close())


@cache
def event_loop() -> asyncio.AbstractEventLoop:
    """Starts the loop on first use. It is never stopped, so that a response can outlive its server."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="http-servers", daemon=True).start()
    return loop
