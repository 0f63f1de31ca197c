"""The runner's own MongoDB and ActiveMQ, in a data folder that it has to itself."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from daybell.domain.errors import ConfigError
from daybell.local.servers import ActiveMqServer, MongoServer, find_activemq, find_mongod
from daybell.local.servers.server import take_lock


class Backends:
    def __init__(self, data_dir: Path, *, activemq: bool) -> None:
        self._data_dir = data_dir
        self.mongo = MongoServer(data_dir / "mongo")
        self.activemq = ActiveMqServer(data_dir / "activemq") if activemq and find_activemq() else None

    @contextmanager
    def running(self) -> Iterator[None]:
        """The broker is killed, and starts empty: MongoDB knows every open message, and a JVM is slow to stop."""
        with self._lock():
            try:
                self._start()
                yield
            finally:
                if self.activemq:
                    self.activemq.kill()
                self.mongo.stop()

    def revive(self) -> list[str]:
        """Starts again whichever has died, as AWS and Atlas would, and returns their names."""
        dead = [server for server in (self.mongo, self.activemq) if server and not server.running]
        for server in dead:
            server.start()
        return [server.name for server in dead]

    def _start(self) -> None:
        find_mongod()  # A first run downloads it, which is no time to keep a broker waiting.
        if self.activemq is None:
            return self.mongo.start()
        self.activemq.wipe()
        with ThreadPoolExecutor(1) as pool:
            starting = pool.submit(self.activemq.start)
            try:
                self.mongo.start()
                return starting.result()
            finally:
                _call_off(self.activemq, starting)

    def _lock(self) -> IO[str]:
        taken = (
            f"{self._data_dir} is in use by another `daybell dev`. Stop that one, or pass another --data-dir."
        )
        try:
            return take_lock(self._data_dir / "dev.lock", taken)
        except OSError as error:
            cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
            raise ConfigError(f"{self._data_dir} can't be the data folder: {cause}") from None


def _call_off(server: ActiveMqServer, starting: Future[None]) -> None:
    """A start that is under way fails once its child is dead. It may not have a child yet, hence the loop."""
    while not starting.done():
        server.kill()
        wait([starting], timeout=0.05)
