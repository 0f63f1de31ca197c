"""The base class of the servers. Each has a port, a locked data folder, and ways to start, stop and break it."""

import contextlib
import fcntl
import random
import resource
import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import IO, Self

from daybell.local.servers.child import Child
from daybell.local.servers.errors import ServerError

LOOPBACK = "127.0.0.1"
_START_SECONDS = 120
_OPEN_FILES = 64_000
# These ports are below the range that outgoing connections use, so that no such connection can take a server's port
# while the server is down.
_PORTS = range(10_000, 32_768)


def free_port() -> int:
    """Returns a loopback port that is free at this moment."""
    for port in random.SystemRandom().sample(_PORTS, 200):
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind((LOOPBACK, port))
            return port
    raise ServerError(f"No port is free on {LOOPBACK}. Check that the loopback interface is up.")


def take_lock(path: Path, if_taken: str) -> IO[str]:
    """Locks a file until the returned handle is closed or the process ends.

    If the file is already locked, raises ServerError with the message `if_taken`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = path.open("w")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise ServerError(if_taken) from None
    return lock


class Server(ABC):
    """A server process. After `stop` or `kill`, `start` brings it back on the same port with the same data."""

    name: str

    def __init__(self, data_dir: Path) -> None:
        self.data_dir = data_dir.absolute()
        self.log = self.data_dir / "server.log"
        self.port = free_port()
        self._child: Child | None = None
        self._data_dir_lock = contextlib.ExitStack()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def running(self) -> bool:
        return self._child is not None and self._child.exit_code is None

    @property
    def pid(self) -> int:
        return self._require_child().pid

    def start(self) -> None:
        """Starts the server and waits until it takes requests. Does nothing if it is already running."""
        if self.running:
            return
        self.kill()  # A server that crashed still holds the lock on its data folder.
        try:
            self._launch()
            self._become_ready()
        except BaseException:
            self.kill()
            raise

    def stop(self) -> None:
        self._end(Child.stop)

    def kill(self) -> None:
        """Ends the server as a crash would, with no chance to flush its data."""
        self._end(Child.kill)

    def freeze(self) -> None:
        """Suspends the server: its connections stay open, but nothing is answered until `thaw`."""
        self._require_child().freeze()

    def thaw(self) -> None:
        self._require_child().thaw()

    def wait_until(self, condition: Callable[[], bool]) -> None:
        """Waits for a condition. If the server exits or time runs out, raises an error that quotes its log."""
        deadline = time.monotonic() + _START_SECONDS
        while not condition():
            if not self.running:
                raise self._failure(f"exited with code {self._require_child().exit_code}")
            if time.monotonic() > deadline:
                raise self._failure(f"wasn't ready after {_START_SECONDS} seconds")
            time.sleep(0.02)

    @abstractmethod
    def _prepare(self) -> list[str | Path]:
        """Writes the files that the program needs into the data folder, and returns its command line."""

    def _become_ready(self) -> None:
        self.wait_until(self._listening)

    def _listening(self) -> bool:
        with socket.socket() as probe:
            probe.settimeout(1)
            return probe.connect_ex((LOOPBACK, self.port)) == 0

    def _launch(self) -> None:
        _raise_open_file_limit()
        try:
            self._data_dir_lock.enter_context(self._lock_data_dir())
            self._child = Child(self._prepare(), log=self.log, cwd=self.data_dir)
        except OSError as error:
            raise ServerError(f"{self.name} can't start in {self.data_dir}: {error}") from error

    def _lock_data_dir(self) -> IO[str]:
        taken = f"{self.data_dir} is in use by another {self.name}. Stop that one, or use another folder."
        return take_lock(self.data_dir / "daybell.lock", taken)

    def _end(self, end: Callable[[Child], None]) -> None:
        child, self._child = self._child, None
        with self._data_dir_lock:
            if child:
                end(child)

    def _require_child(self) -> Child:
        if self._child is None:
            raise ServerError(f"{self.name} isn't running. Start it first.")
        return self._child

    def _failure(self, what: str) -> ServerError:
        lines = self._relevant_log_lines(self.log.read_text(errors="replace").splitlines())
        tail = "\n".join(f"  {line[:400]}" for line in lines[-10:])
        return ServerError(f"{self.name} {what}. From its log, {self.log}:\n{tail}")

    @abstractmethod
    def _relevant_log_lines(self, lines: list[str]) -> list[str]:
        """Filters routine lines out of the log, so that its last lines show the cause of a failure."""


def _raise_open_file_limit() -> None:
    """Raises the limit on open files, which child processes inherit.

    MongoDB keeps a file open for each collection and index, and aborts at the usual limit of 256 or 1,024.
    """
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
