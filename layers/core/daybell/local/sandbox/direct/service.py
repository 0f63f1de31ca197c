"""What the APNs and FCM sandboxes share, and the methods through which tests and `daybell dev` control them."""

import asyncio
import json
import random
import ssl
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, Self

from jh2.errors import ErrorCodes

from daybell.local.sandbox.direct.connection import Connection, Response, Stream
from daybell.local.sandbox.direct.faults import DirectFault
from daybell.local.sandbox.direct.records import DirectAnswered, DirectPush
from daybell.local.sandbox.direct.server import Http2Server, on_loop
from daybell.local.sandbox.fault_queue import FaultQueue
from daybell.local.sandbox.log import SandboxLog

_NEVER_READ = (DirectFault.GOAWAY, DirectFault.REFUSE, DirectFault.REFUSED_STREAM)


class RejectedError(Exception):
    """Answers a push with `response`, without accepting it."""

    def __init__(self, response: Response) -> None:
        super().__init__()
        self.response = response


@dataclass
class TokenFault:
    reason: str
    since: datetime
    fired: bool = False


class DirectSandbox(SandboxLog[DirectPush, DirectAnswered], ABC):
    """`now` may be a virtual clock, and the attributes may be changed at any time.

    With `tls` the address is `https://`, and a client must offer h2 by ALPN. Without, it needs prior knowledge.
    """

    PROBE_TOKEN: ClassVar[str]
    _MAX_STREAMS: ClassVar[int]
    _UNREGISTERED: ClassVar[str]
    _REASONS: ClassVar[Collection[str]]

    latency: float
    """The delay between accepting a push and answering it, in real seconds. Streams wait side by side."""
    max_streams: int
    """An open connection hears of a change at its next request. A stream too many gets REFUSED_STREAM."""
    on_hang: Callable[[], None] | None
    """If set, a push that would hang calls this and has its stream reset. It lets a virtual clock skip the wait."""

    def __init__(
        self, now: Callable[[], datetime], *, port: int = 0, tls: ssl.SSLContext | None = None
    ) -> None:
        super().__init__()
        self._now = now
        self._server = Http2Server(port, tls, self._first_max_streams, self._serve)
        self._started = False
        self.reset()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def url(self) -> str:
        """With port 0, it is only known after `start`."""
        return self._server.url

    def start(self) -> None:
        on_loop(self._server.listen)
        self._started = True

    def stop(self) -> None:
        self._started = False
        on_loop(self._server.close)

    def reset(self) -> None:
        """Forgets every connection, push, token and fault, and puts the attributes back to their defaults."""
        on_loop(lambda: self._server.for_each(Connection.cut))
        with self._lock:
            self.latency, self.max_streams, self.on_hang = 0.0, self._MAX_STREAMS, None
            self._server.accepted = 0
            self.take_logs()
            self._faults = FaultQueue[DirectFault]()
            self._token_faults: dict[str, TokenFault] = {}
            self._token_history: list[tuple[str, TokenFault]] = []
            self._reset_provider()
        self.recover()

    @property
    def connections(self) -> int:
        """How many connections have been accepted since the last `reset`."""
        return self._server.accepted

    @property
    def unfired_faults(self) -> list[str]:
        """Describes each fault that was set up since the last `reset` and has met no push, even if it was ended.

        A `REFUSE` that began at once is never listed: the sandbox can't see the connections that the kernel refuses.
        """
        with self._lock:
            of_tokens = [f"{each.reason} of {token}" for token, each in self._token_history if not each.fired]
            return [str(fault) for fault in self._faults.unfired] + of_tokens

    def uninstall(self, token: str) -> None:
        self.fail_token(token, self._UNREGISTERED)

    def reinstall(self, token: str) -> None:
        self.fail_token(token, None)

    def fail_token(self, token: str, reason: str | None) -> None:
        """Answers the token's pushes with one of the provider's documented errors. None makes it healthy again."""
        if reason is not None and reason not in self._REASONS:
            raise ValueError(f"{reason} is none of the provider's errors: {', '.join(self._REASONS)}")
        with self._lock:
            self._token_faults.pop(token, None)
            if reason:
                self._token_faults[token] = TokenFault(reason, self._now())
                self._token_history.append((token, self._token_faults[token]))

    def fail(self, fault: DirectFault, times: int | None = 1, *, after: int = 0) -> None:
        """Lets `after` pushes through, then applies a fault to `times` of them or, with None, until `recover`.

        Faults take their turns in the order in which they were added, and probes count as pushes. `REFUSE` always
        lasts until `recover`, and without `after` it begins at once.
        """
        if fault is DirectFault.REFUSE and not after:
            on_loop(self._server.refuse)
            return
        with self._lock:
            self._faults.add(fault, times, after)

    def flake(self, among: Sequence[DirectFault], share: float, rng: random.Random) -> None:
        """Until `recover`, gives that share of the pushes, probes included, one of these faults."""
        with self._lock:
            self._faults.flake(among, share, rng)

    def recover(self) -> None:
        """Ends the faults that `fail` and `flake` added, and resets hanging streams. Tokens stay as they are."""
        with self._lock:
            self._faults.clear()
        on_loop(lambda: self._server.for_each(Connection.reset_hanging))
        if self._started:
            on_loop(self._server.listen)

    def drop_connections(self, silently: bool) -> None:
        """Closes the open connections without GOAWAY. `silently`, they stay open and answer nothing, not even PING."""
        drop = Connection.fall_silent if silently else Connection.hang_up
        on_loop(lambda: self._server.for_each(drop))

    @abstractmethod
    def _reset_provider(self) -> None:
        """Puts the provider's own attributes and state back to their defaults."""

    @abstractmethod
    def _read(self, at: datetime, headers: Mapping[str, str], payload: dict[str, Any]) -> DirectPush:
        """Returns the push that a request holds, however malformed it is."""

    @abstractmethod
    def _send(self, connection: Connection, push: DirectPush, size: int) -> Response:
        """Checks a push whose body had `size` bytes, and either calls `_log_accepted` or raises `RejectedError`."""

    @abstractmethod
    def _error_for(self, connection: Connection, fault: DirectFault) -> Response:
        """Returns the provider's answer under a fault that is an HTTP error."""

    def _first_max_streams(self) -> int:
        return self.max_streams

    def _fault_of(self, token: str) -> TokenFault | None:
        if fault := self._token_faults.get(token):
            fault.fired = True
        return fault

    def _serve(self, connection: Connection, stream: Stream) -> None:
        push = self._read(self._now(), stream.headers, _json_object(stream.body))
        with self._lock:
            fault: DirectFault | None = None
            if connection.is_past_goaway(stream):
                fault = DirectFault.GOAWAY
            elif connection.is_stuck:
                fault = DirectFault.STUCK_ON_500
            elif not stream.over_limit and (queued := self._faults.take()):
                fault, queued.fired = queued.fault, True
                connection.is_stuck = fault is DirectFault.STUCK_ON_500
            record = DirectAnswered(
                push.at, push.token, None, fault, push.token == self.PROBE_TOKEN, push.data, push.is_silent
            )
            self._log_answered(record)
            if stream.over_limit or fault in _NEVER_READ:
                self._turn_away(connection, stream, fault)
                return
            response = self._decide(connection, push, len(stream.body), fault)
        hangs = fault in (DirectFault.HANG, DirectFault.ACCEPT_THEN_HANG)
        if hangs and not self.on_hang:
            stream.hanging = True
            return
        if hangs and self.on_hang:
            self.on_hang()
        loop, answer = asyncio.get_running_loop(), (connection, stream, record, response)
        if self.latency:
            loop.call_later(self.latency, _answer, *answer)
        else:
            loop.call_soon(_answer, *answer)

    def _turn_away(self, connection: Connection, stream: Stream, fault: DirectFault | None) -> None:
        if fault in (DirectFault.GOAWAY, DirectFault.REFUSE):
            connection.go_away(stream)
        else:
            connection.reset(stream, ErrorCodes.REFUSED_STREAM)
        if fault is DirectFault.REFUSE:
            self._server.refuse()

    def _decide(
        self, connection: Connection, push: DirectPush, size: int, fault: DirectFault | None
    ) -> Response | None:
        """Accepts the push or doesn't, and returns the answer unless the fault withholds it."""
        if fault is DirectFault.HANG:
            return None
        if fault and not fault.accepts:
            return self._error_for(connection, fault)
        try:
            response = self._send(connection, push, size)
        except RejectedError as rejection:
            response = rejection.response
        return None if fault else response


def _answer(
    connection: Connection, stream: Stream, record: DirectAnswered, response: Response | None
) -> None:
    if not connection.is_waiting(stream):
        return
    if response:
        record.status = response.status
        if not record.fault:
            record.data = None
        connection.respond(stream, response)
    elif record.fault is DirectFault.ACCEPT_THEN_CUT:
        connection.cut()
    else:
        connection.reset(stream, ErrorCodes.INTERNAL_ERROR)


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}
