"""One STOMP connection for sending, with timeouts and heart-beats.

stomp.py only encodes and parses the frames. Its own transport blocks for ever on a broker that hangs, and over TLS it
takes the end of the stream for "nothing to read yet", so that it spins a core once the broker has hung up.
"""

import socket
import ssl
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from stomp.utils import Frame, convert_frame, parse_frame

from daybell.domain.errors import UnavailableError

_BEATS_PER_PROMISE = 4
"""Heart-beats go out more often than promised, so that a late one does no harm."""

_HEART_BEAT = b"\n"
_END_OF_FRAME = b"\0"


class Endpoint(NamedTuple):
    host: str
    port: int
    tls: bool


class Send(NamedTuple):
    """A SEND frame. Its headers aren't escaped, so they may hold no colon, backslash or line break."""

    headers: Mapping[str, str]
    body: str


class StompConnection:
    """Connects and logs in. A failure, then or later, closes the connection and raises UnavailableError.

    It is for one thread at a time. `heart_beat` is the longest silence, in seconds, that the broker is to tolerate.
    """

    def __init__(
        self,
        endpoint: Endpoint,
        credentials: tuple[str, str] | None,
        *,
        timeout: float,
        heart_beat: float,
        ca_file: Path | None,
    ) -> None:
        self._timeout = timeout
        self._beat_every = heart_beat / _BEATS_PER_PROMISE
        self._socket_lock = threading.Lock()
        self._closing = threading.Event()
        self._heart = threading.Thread(target=self._beat, name="stomp-heart-beat", daemon=True)
        headers = {"accept-version": "1.2", "host": endpoint.host, "heart-beat": f"{heart_beat * 1000:.0f},0"}
        if credentials:
            headers["login"], headers["passcode"] = credentials
        deadline = time.monotonic() + timeout
        with _socket_errors(timeout):
            self._socket = _connect(endpoint, ca_file, deadline)
        with self._exchange():
            self._write(_encode("CONNECT", headers), deadline)
            self._expect("CONNECTED", deadline)
        self._heart.start()

    def send(self, frames: Iterable[Send]) -> None:
        """Returns once the broker has confirmed the frames, of which there must be at least one."""
        *others, last = frames
        # Frames are handled in order, so the receipt for the last confirms all.
        last = Send({**last.headers, "receipt": "stored"}, last.body)
        deadline = time.monotonic() + self._timeout
        with self._exchange():
            self._write(b"".join(_encode("SEND", *frame) for frame in (*others, last)), deadline)
            self._expect("RECEIPT", deadline)

    def close(self) -> None:
        """Ends the socket and the thread, without waiting for the broker."""
        self._closing.set()
        if self._heart.is_alive():
            self._heart.join()
        self._write_at_once(_encode("DISCONNECT", {}))  # Otherwise the broker logs a warning.
        self._socket.close()

    @contextmanager
    def _exchange(self) -> Iterator[None]:
        try:
            with self._socket_lock, _socket_errors(self._timeout):
                yield
        except BaseException:
            self._socket.close()  # A frame may be half written, so nothing may follow it.
            self.close()
            raise

    def _beat(self) -> None:
        while not self._closing.wait(self._beat_every):
            with self._socket_lock:
                if not self._write_at_once(_HEART_BEAT):
                    self._socket.close()
                    return

    def _write(self, data: bytes, deadline: float) -> None:
        self._socket.settimeout(_seconds_until(deadline))
        self._socket.sendall(data)

    def _write_at_once(self, data: bytes) -> bool:
        with suppress(OSError):
            self._socket.setblocking(False)
            self._socket.sendall(data)
            return True
        return False

    def _expect(self, command: str, deadline: float) -> None:
        """Reads the broker's answer. It keeps up the heart-beats meanwhile, since the thread is locked out."""
        received = b""
        while _END_OF_FRAME not in received:
            self._socket.settimeout(min(_seconds_until(deadline), self._beat_every))
            try:
                chunk = self._socket.recv(4096)
            except TimeoutError:
                self._write(_HEART_BEAT, deadline)
                continue
            if not chunk:
                raise ConnectionResetError
            received += chunk
        answer = parse_frame(received.lstrip().partition(_END_OF_FRAME)[0])
        if answer is None or answer.cmd != command:
            raise UnavailableError("ActiveMQ: the broker refused the login or a frame")


def _connect(endpoint: Endpoint, ca_file: Path | None, deadline: float) -> socket.socket:
    plain = socket.create_connection((endpoint.host, endpoint.port), _seconds_until(deadline))
    if not endpoint.tls:
        return plain
    with plain:  # Wrapping takes the descriptor over, so this closes it only after a failure.
        plain.settimeout(_seconds_until(deadline))
        return _tls_context(ca_file).wrap_socket(plain, server_hostname=endpoint.host)


@cache
def _tls_context(ca_file: Path | None) -> ssl.SSLContext:
    """Cached, because every invocation connects anew and the system's authorities are slow to load."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if ca_file:
        context.load_verify_locations(ca_file)
    else:
        context.load_default_certs()
    return context


def _encode(command: str, headers: Mapping[str, str], body: str = "") -> bytes:
    length = {"content-length": str(len(body.encode()))} if body else {}
    return b"".join(convert_frame(Frame(command, {**headers, **length}, body)))


def _seconds_until(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return seconds


@contextmanager
def _socket_errors(timeout: float) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise UnavailableError(f"ActiveMQ: no answer in {timeout:g} s") from None
    except ssl.SSLCertVerificationError:
        raise UnavailableError("ActiveMQ: its certificate isn't trusted") from None
    except (OSError, UnicodeError) as error:  # A malformed host name raises UnicodeError.
        raise UnavailableError(
            f"ActiveMQ: no connection, or it was closed ({type(error).__name__})"
        ) from None
