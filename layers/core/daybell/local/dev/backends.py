"""The MongoDB and ActiveMQ servers of `daybell dev`, in a data folder that is locked against a second instance."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from daybell.domain.errors import ConfigError
from daybell.local.servers import ActiveMqServer, MongoServer, find_activemq, find_mongod
from daybell.local.servers.server import take_lock


class Backends:
    def __init__(self, data_dir: Path, *, activemq: bool, real_time: bool) -> None:
        self._data_dir = data_dir
        self.mongo = MongoServer(data_dir / "mongo", expire=real_time, wait_for_disk=real_time)
        self.activemq = ActiveMqServer(data_dir / "activemq") if activemq and find_activemq() else None

    @contextmanager
    def running(self) -> Iterator[None]:
        """Starts the servers, and stops them on exit.

        ActiveMQ is killed, because a JVM is slow to stop, and always starts empty. That loses nothing, because
        the pending messages are enqueued again from MongoDB.
        """
        try:
            self._start()
            yield
        finally:
            if self.activemq:
                self.activemq.kill()
            self.mongo.stop()

    def revive(self) -> list[str]:
        """Restarts any server that has died, as AWS and Atlas would, and returns the names of those restarted."""
        dead = [server for server in (self.mongo, self.activemq) if server and not server.running]
        for server in dead:
            server.start()
        return [server.name for server in dead]

    def _start(self) -> None:
        find_mongod()  # The first run downloads MongoDB. Finish that before starting the broker.
        if self.activemq is None:
            return self.mongo.start()
        self.activemq.wipe()
        with ThreadPoolExecutor(1) as pool:
            starting = pool.submit(self.activemq.start)
            try:
                self.mongo.start()
                return starting.result()
            finally:
                _cancel_start(self.activemq, starting)

    def lock(self) -> IO[str]:
        """Take it before the servers start."""
        taken = (
            f"{self._data_dir} is in use by another `daybell dev`. Stop that one, or pass another --data-dir."
        )
        try:
            return take_lock(self._data_dir / "dev.lock", taken)
        except OSError as error:
            cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
            raise ConfigError(f"{self._data_dir} can't be the data folder: {cause}") from None


def _cancel_start(server: ActiveMqServer, starting: Future[None]) -> None:
    """Makes a start that is in progress fail, by killing the server's process.

    It keeps trying until the start has ended, because the process may not have been launched yet.
    """
    while not starting.done():
        server.kill()
        wait([starting], timeout=0.05)
