"""HTTP/1.1 on loopback, with keep-alive and a thread a connection."""

import errno
import re
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, Self

from daybell.api.request import MAX_BODY_BYTES
from daybell.local.dev.exchange import Request, Response, malformed
from daybell.local.dev.origin import PROTECTIONS, check_origin
from daybell.local.servers import ServerError
from daybell.local.servers.server import LOOPBACK

_TOO_LARGE = b" " * (MAX_BODY_BYTES + 1)
"""Goes to the handler in place of a body that isn't worth reading, so that the 413 is the handler's own."""

_LONGEST_LINE = 1024
_SECONDS_TO_DRAIN = 5


class PortTakenError(ServerError):
    pass


class Front(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, port: int, respond: Callable[[Request], Response]) -> None:
        self.respond = respond
        try:
            super().__init__((LOOPBACK, port), _Connection)
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise PortTakenError(f"port {port} is in use. Pass another --port, or 0 for any.") from None
            raise ServerError(f"can't listen on port {port}: {error.strerror}") from None
        self.url = f"http://{LOOPBACK}:{self.server_address[1]}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Connection(BaseHTTPRequestHandler):
    server: Front
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __getattr__(self, name: str) -> Any:
        """Every method is passed on, as the base class asks for `do_GET`, `do_PUT` and so on."""
        if name.startswith("do_"):
            return self._exchange
        raise AttributeError(name)

    def handle(self) -> None:
        with suppress(OSError):  # A client may leave at any moment.
            super().handle()

    def log_message(self, *_: object, **__: object) -> None:
        """Paths hold user ids and labels."""

    def _exchange(self) -> None:
        body = None
        try:
            body = self._body()
            headers = {name.lower(): value for name, value in self.headers.items()}
            request = Request(self.command, self.path, headers, body)
            check_origin(request)
            response = self.server.respond(request)
        except ConnectionError:
            raise
        except Exception as error:
            response = Response.of_error(error)
        unread = body is None or body is _TOO_LARGE
        self._send(response, last=unread or self.close_connection)
        if unread:
            self._drain()

    def _body(self) -> bytes:
        if self.headers.get("Transfer-Encoding", "").strip().lower() == "chunked":
            return self._chunks()
        length = self.headers.get("Content-Length", "0").strip()
        if not re.fullmatch(r"[0-9]{1,18}", length):
            raise malformed("Content-Length isn't a number")
        return _TOO_LARGE if int(length) > MAX_BODY_BYTES else self._read(int(length))

    def _chunks(self) -> bytes:
        body = b""
        while size := self._chunk_size():
            if len(body) + size > MAX_BODY_BYTES:
                return _TOO_LARGE
            body += self._read(size + len(b"\r\n"))[:size]
        while self.rfile.readline(_LONGEST_LINE).strip():  # trailers
            pass
        return body

    def _chunk_size(self) -> int:
        size = self.rfile.readline(_LONGEST_LINE).partition(b";")[0].strip()
        if not re.fullmatch(rb"[0-9A-Fa-f]+", size):
            raise malformed("a chunk doesn't begin with its size")
        return int(size, 16)

    def _read(self, size: int) -> bytes:
        if len(data := self.rfile.read(size)) < size:
            raise malformed("the body ends early")
        return data

    def _send(self, response: Response, *, last: bool) -> None:
        self.send_response_only(response.status)
        length = {} if response.status == HTTPStatus.NO_CONTENT else {"Content-Length": len(response.body)}
        closing = {"Connection": "close"} if last else {}
        for name, value in {**PROTECTIONS, **response.headers, **length, **closing}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(response.body)

    def _drain(self) -> None:
        """Closing on a client that is still sending resets the connection, and it would never see the answer."""
        self.connection.shutdown(socket.SHUT_WR)
        self.connection.settimeout(_SECONDS_TO_DRAIN)
        deadline = time.monotonic() + _SECONDS_TO_DRAIN
        while time.monotonic() < deadline and self.connection.recv(1 << 20):
            pass
