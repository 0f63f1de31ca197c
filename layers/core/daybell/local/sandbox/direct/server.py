"""A direct sandbox's port and its open connections."""

import asyncio
import socket
import ssl
import sys
from collections.abc import Callable

from daybell.local.http_server import event_loop
from daybell.local.sandbox.direct.connection import Connection, Stream
from daybell.local.servers.server import LOOPBACK


def on_loop(action: Callable[[], object]) -> None:
    """Runs `action` on the servers' event loop, and waits until the sockets that it aborted are closed."""

    async def run() -> None:
        action()
        await asyncio.sleep(0)

    asyncio.run_coroutine_threadsafe(run(), event_loop()).result()


class Http2Server:
    """Speaks HTTP/2 on loopback: by ALPN with `tls`, else with prior knowledge. Call its methods `on_loop`."""

    def __init__(
        self,
        port: int,
        tls: ssl.SSLContext | None,
        first_max_streams: Callable[[], int],
        on_request: Callable[[Connection, Stream], None],
    ) -> None:
        self._port = port
        self._tls = tls
        self._first_max_streams = first_max_streams
        self._on_request = on_request
        self._socket: socket.socket | None = None
        self._listening = False
        self._handshakes: set[asyncio.Task[None]] = set()
        self._open: set[Connection] = set()
        self.accepted = 0
        if tls:
            tls.set_alpn_protocols(["h2"])

    @property
    def url(self) -> str:
        return f"{'https' if self._tls else 'http'}://{LOOPBACK}:{self._port}"

    def for_each(self, action: Callable[[Connection], None]) -> None:
        for connection in list(self._open):
            action(connection)

    def listen(self) -> None:
        """Raises OSError if the port can't be used."""
        if not self._listening:
            self._release_port()
            self._socket = socket.create_server((LOOPBACK, self._port), backlog=1024)
            self._socket.setblocking(False)
            self._port = self._socket.getsockname()[1]
            self._listening = True
            event_loop().add_reader(self._socket, self._accept, self._socket)

    def refuse(self) -> None:
        """Refuses connections until `listen`, and keeps the port by binding a socket that doesn't listen."""
        self._release_port()
        self.for_each(Connection.go_away)
        if sys.platform != "darwin":  # On macOS, connections to such a socket time out instead.
            self._socket = socket.socket()
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            self._socket.bind((LOOPBACK, self._port))

    def close(self) -> None:
        self._release_port()
        self.for_each(Connection.cut)

    def _release_port(self) -> None:
        if self._socket:
            event_loop().remove_reader(self._socket)
            self._socket.close()
        self._socket, self._listening = None, False

    def _accept(self, listener: socket.socket) -> None:
        try:
            client, _ = listener.accept()
        except (BlockingIOError, ConnectionAbortedError):
            return
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.accepted += 1
        handshake = event_loop().create_task(self._shake_hands(client))
        self._handshakes.add(handshake)
        handshake.add_done_callback(self._handshakes.discard)

    async def _shake_hands(self, client: socket.socket) -> None:
        connection = Connection(self._first_max_streams(), self._opened, self._on_request)
        try:
            await event_loop().connect_accepted_socket(lambda: connection, client, ssl=self._tls)
        except OSError:  # The client left, or doesn't trust the certificate.
            client.close()

    def _opened(self, connection: Connection) -> None:
        self._open.add(connection)
        connection.closed.add_done_callback(lambda _: self._open.discard(connection))
        if not self._listening:
            connection.go_away()
