"""A Redis server on loopback, for BullMQ."""

import shutil
from pathlib import Path

from daybell.local.servers import conda
from daybell.local.servers.server import LOOPBACK, Server


class RedisServer(Server):
    """Set up as BullMQ asks for production: no eviction, and an append-only file that is synced each second."""

    name = "Redis"

    def _prepare(self) -> list[str | Path]:
        program = shutil.which("redis-server") or conda.installed("redis-server", "8.8") / "redis-server"
        options = {
            "bind": LOOPBACK,
            "port": str(self.port),
            "appendonly": "yes",
            "appendfsync": "everysec",
            "save": "",
            "maxmemory-policy": "noeviction",
        }
        return [program, *(word for name, value in options.items() for word in (f"--{name}", value))]

    def _relevant_log_lines(self, lines: list[str]) -> list[str]:
        return lines
