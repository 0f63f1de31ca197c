"""Runs ActiveMQ Classic, the engine of Amazon MQ, with a STOMP port on loopback as its only connector."""

import shutil
from pathlib import Path

from daybell.local.servers.activemq_config import KEYSTORE, LOGGING, STORE, TlsIdentity, broker_xml
from daybell.local.servers.errors import ServerError
from daybell.local.servers.programs import ACTIVEMQ_JAR, NO_ACTIVEMQ, find_activemq, find_java
from daybell.local.servers.server import LOOPBACK, Server

_JVM_OPTIONS_FOR_FAST_START = ("-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")


class ActiveMqServer(Server):
    """A broker. With `scheduler=False` it delivers delayed messages at once, like a misconfigured one.

    With `max_connections` it hangs up on any connection beyond that number, as Amazon MQ does.
    """

    name = "ActiveMQ"

    def __init__(
        self,
        data_dir: Path,
        *,
        scheduler: bool = True,
        tls: TlsIdentity | None = None,
        credentials: tuple[str, str] | None = None,
        max_connections: int | None = None,
    ) -> None:
        home = find_activemq()
        if home is None:
            raise ServerError(NO_ACTIVEMQ)
        super().__init__(data_dir)
        address = f"{LOOPBACK}:{self.port}"
        self.url = f"stomp+ssl://localhost:{self.port}" if tls else f"stomp://{address}"
        self._home = home
        self._tls = tls
        self._xml = broker_xml(
            address, scheduler=scheduler, tls=tls, credentials=credentials, max_connections=max_connections
        )

    def wipe(self) -> None:
        """Deletes every queued and scheduled message, as happens when a broker is replaced."""
        if self.running:
            raise ServerError("ActiveMQ is running. Stop or kill it before wiping its store.")
        self.kill()
        with self._lock_data_dir():
            if (self.data_dir / STORE).exists():
                shutil.rmtree(self.data_dir / STORE)

    def _prepare(self) -> list[str | Path]:
        (self.data_dir / "activemq.xml").write_text(self._xml, encoding="utf-8")
        (self.data_dir / "log4j.properties").write_text(LOGGING, encoding="utf-8")
        if self._tls:
            (self.data_dir / KEYSTORE).write_bytes(self._tls.keystore.read_bytes())
        return [
            find_java(),
            *_JVM_OPTIONS_FOR_FAST_START,
            "-Djava.net.preferIPv4Stack=true",
            "-Dlog4j.configuration=file:log4j.properties",
            f"-Dactivemq.home={self._home}",
            "-Dactivemq.base=.",
            "-jar",
            self._home / ACTIVEMQ_JAR,
            "start",
            "xbean:file:activemq.xml?validate=false",  # Validation may fetch schemas from the internet.
        ]

    def _relevant_log_lines(self, lines: list[str]) -> list[str]:
        return [line for line in lines if not line.startswith("\t")]
