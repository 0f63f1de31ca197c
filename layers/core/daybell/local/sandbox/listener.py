"""HTTP/1.1 with keep-alive and a thread a connection, which can also hang, reset, cut and refuse."""

import contextlib
import select
import socket
import struct
import sys
import threading
from collections.abc import Callable
from email.message import Message
from http.server import BaseHTTPRequestHandler

from daybell.local.sandbox.replies import Reply, Silence, gateway_page

Respond = Callable[[str, Message, bytes], Reply | Silence]

_LOOPBACK = "127.0.0.1"
_POLL_SECONDS = 0.02


class Listener:
    def __init__(self, respond: Respond, port: int) -> None:
        self.respond = respond
        self.port = port
        self._socket: socket.socket | None = None
        self._acceptor: threading.Thread | None = None
        self._closing = threading.Event()
        self._connections: set[socket.socket] = set()
        self.busy: set[socket.socket] = set()
        self.released = threading.Event()

    @property
    def url(self) -> str:
        return f"http://{_LOOPBACK}:{self.port}"

    @property
    def closed(self) -> bool:
        return self._closing.is_set()

    def listen(self) -> None:
        if self._acceptor:
            return
        self._socket = self._socket or self._bind()
        self._socket.listen(1024)
        self._socket.setblocking(False)
        self._closing.clear()
        self._acceptor = threading.Thread(target=self._accept, args=[self._socket], daemon=True)
        self._acceptor.start()

    def refuse(self) -> None:
        """A socket that is bound but not listening refuses connections and keeps the port ours."""
        self.close()
        if sys.platform != "darwin":  # There such a socket leaves them to time out.
            self._socket = self._bind()

    def close(self) -> None:
        """Idle connections end at once, and a request that is being handled still gets its answer."""
        self._closing.set()
        if self._acceptor:
            self._acceptor.join()
        if self._socket:
            self._socket.close()
        self._socket = self._acceptor = None
        for connection in self._connections - self.busy:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def release_hanging(self) -> None:
        """Close, with no answer, every request so far that hangs or is about to."""
        released, self.released = self.released, threading.Event()
        released.set()

    def _bind(self) -> socket.socket:
        bound = socket.socket()
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            bound.bind((_LOOPBACK, self.port))
        except OSError as error:
            bound.close()
            raise OSError(error.errno, f"The sandbox can't use port {self.port}: {error.strerror}") from None
        self.port = bound.getsockname()[1]
        return bound

    def _accept(self, listening: socket.socket) -> None:
        poller = select.poll()
        poller.register(listening, select.POLLIN)
        while not self._closing.is_set():
            if poller.poll(_POLL_SECONDS * 1000):
                with contextlib.suppress(OSError):
                    connection, peer = listening.accept()
                    self._connections.add(connection)
                    threading.Thread(target=self._serve, args=[connection, peer], daemon=True).start()

    def _serve(self, connection: socket.socket, peer: tuple[str, int]) -> None:
        try:
            with connection, contextlib.suppress(OSError):  # A client may leave at any moment.
                connection.setblocking(True)
                _Exchange(connection, peer, self)
        finally:
            self._connections.discard(connection)
            self.busy.discard(connection)


class _Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, connection: socket.socket, peer: tuple[str, int], listener: Listener) -> None:
        self._listener = listener
        super().__init__(connection, peer, listener)  # type: ignore[arg-type]

    def log_message(self, *_: object, **__: object) -> None:
        pass

    def do_POST(self) -> None:
        self._listener.busy.add(self.connection)
        released = self._listener.released
        match self._outcome():
            case Silence.RESET:
                self._reset()
            case Silence.HANG:
                self._hang(released)
            case Reply() as reply:
                self._send(reply)
        self._listener.busy.discard(self.connection)
        self.close_connection |= self._listener.closed

    def _outcome(self) -> Reply | Silence:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal():
            self.close_connection = True
            return gateway_page(411, "Length Required")
        return self._listener.respond(self.path, self.headers, self.rfile.read(int(length)))

    def _send(self, reply: Reply) -> None:
        self.send_response_only(reply.status)
        self.send_header("Content-Type", reply.content_type)
        self.send_header("Content-Length", str(len(reply.body)))
        if reply.cut or self._listener.closed:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(reply.body[: len(reply.body) // 2] if reply.cut else reply.body)

    def _reset(self) -> None:
        """Closing with no time to linger sends RST in place of FIN."""
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close_connection = True

    def _hang(self, released: threading.Event) -> None:
        self.close_connection = True
        self.connection.settimeout(_POLL_SECONDS)
        while not released.is_set():
            with contextlib.suppress(TimeoutError):
                if not self.connection.recv(1):
                    return
