"""What every server shares: a port, a data folder that it has to itself, and a life cycle."""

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
# Below the range that outgoing connections draw from, so none takes a server's port while it is down.
_PORTS = range(10_000, 32_768)


def free_port() -> int:
    """A loopback port that nothing holds at this moment."""
    for port in random.SystemRandom().sample(_PORTS, 200):
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind((LOOPBACK, port))
            return port
    raise ServerError(f"No port is free on {LOOPBACK}. Check that the loopback interface is up.")


def take_lock(path: Path, if_taken: str) -> IO[str]:
    """Held until the file is closed or the process ends. `if_taken` is the error when another holds it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = path.open("w")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise ServerError(if_taken) from None
    return lock


class Server(ABC):
    """After `stop` or `kill`, `start` brings it back on the same port with the same data."""

    name: str

    def __init__(self, data_dir: Path) -> None:
        self.data_dir = data_dir.absolute()
        self.log = self.data_dir / "server.log"
        self.port = free_port()
        self._child: Child | None = None
        self._held = contextlib.ExitStack()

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
        return self._started().pid

    def start(self) -> None:
        """Return once it takes requests. Does nothing to a server that is running."""
        if self.running:
            return
        self.kill()  # One that died by itself still holds the folder.
        try:
            self._launch()
            self._become_ready()
        except BaseException:
            self.kill()
            raise

    def stop(self) -> None:
        self._end(Child.stop)

    def kill(self) -> None:
        """End it as a crash would, with no chance to flush."""
        self._end(Child.kill)

    def freeze(self) -> None:
        """Make it hang: connections stay open and nothing is answered until `thaw`."""
        self._started().freeze()

    def thaw(self) -> None:
        self._started().thaw()

    def wait_until(self, condition: Callable[[], bool]) -> None:
        """Fail as soon as the server exits, with what it logged."""
        deadline = time.monotonic() + _START_SECONDS
        while not condition():
            if not self.running:
                raise self._failure(f"exited with code {self._started().exit_code}")
            if time.monotonic() > deadline:
                raise self._failure(f"wasn't ready after {_START_SECONDS} seconds")
            time.sleep(0.02)

    @abstractmethod
    def _prepare(self) -> list[str | Path]:
        """Write what the program needs into the data folder, and return its command."""

    def _become_ready(self) -> None:
        self.wait_until(self._listening)

    def _listening(self) -> bool:
        with socket.socket() as probe:
            probe.settimeout(1)
            return probe.connect_ex((LOOPBACK, self.port)) == 0

    def _launch(self) -> None:
        _allow_open_files()
        try:
            self._held.enter_context(self._lock_data_dir())
            self._child = Child(self._prepare(), log=self.log, cwd=self.data_dir)
        except OSError as error:
            raise ServerError(f"{self.name} can't start in {self.data_dir}: {error}") from error

    def _lock_data_dir(self) -> IO[str]:
        taken = f"{self.data_dir} is in use by another {self.name}. Stop that one, or use another folder."
        return take_lock(self.data_dir / "daybell.lock", taken)

    def _end(self, end: Callable[[Child], None]) -> None:
        child, self._child = self._child, None
        with self._held:
            if child:
                end(child)

    def _started(self) -> Child:
        if self._child is None:
            raise ServerError(f"{self.name} isn't running. Start it first.")
        return self._child

    def _failure(self, what: str) -> ServerError:
        lines = self._telling(self.log.read_text(errors="replace").splitlines())
        tail = "\n".join(f"  {line[:400]}" for line in lines[-10:])
        return ServerError(f"{self.name} {what}. From its log, {self.log}:\n{tail}")

    @abstractmethod
    def _telling(self, lines: list[str]) -> list[str]:
        """The log without the noise that would push a failure's cause out of its last lines."""


def _allow_open_files() -> None:
    """MongoDB keeps a file open for each collection and index, and aborts at the usual 256 or 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
