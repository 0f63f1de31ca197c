"""The sandbox's behaviour, and the methods through which tests and `daybell dev` control it."""

import random
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, Literal, Self

from daybell.adapters.push.expo import PROBE_TOKEN
from daybell.local.http_server import Request
from daybell.local.sandbox import faults, replies, validation
from daybell.local.sandbox.fault_queue import FaultQueue
from daybell.local.sandbox.faults import Data, Fault
from daybell.local.sandbox.listener import Listener
from daybell.local.sandbox.log import SandboxLog
from daybell.local.sandbox.rate import SlidingWindow
from daybell.local.sandbox.records import Accepted, Answered, ExpoRoute, Push
from daybell.local.sandbox.replies import HttpReply, RefusedError, Silence
from daybell.local.sandbox.tokens import DEVICE_NOT_REGISTERED, OK, TicketOrReceipt, Tokens, failure

_ROUTES: dict[str, ExpoRoute] = {"/--/api/v2/push/send": "send", "/--/api/v2/push/getReceipts": "receipts"}
_RECEIPT_LIFETIME = timedelta(hours=24)


class Sandbox(SandboxLog[Accepted, Answered]):
    """Imitates Expo's push service. `now` may be a virtual clock, and the attributes may be changed at any time."""

    rate_limit: int | None
    """The most pushes that one project may send in any second. A request that would exceed it gets a 429."""
    latency: float
    """The delay between accepting a request and answering it, in real seconds even under a virtual clock."""
    access_token: str | None
    receipt_delay: timedelta
    withhold_receipts: bool
    on_send: Callable[[list[Push]], None] | None
    """Called with a request's pushes after they are accepted and before the sender gets its answer."""
    on_hang: Callable[[], None] | None
    """If set, a request that would hang calls this and is disconnected. It lets a virtual clock skip the wait."""

    def __init__(self, now: Callable[[], datetime], *, port: int = 0) -> None:
        super().__init__()
        self._now = now
        self._listener = Listener(self._respond, port)
        self._started = False
        self.reset()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def url(self) -> str:
        """The address to give the Expo SDK as its host. With port 0, it is only known after `start`."""
        return self._listener.url

    def start(self) -> None:
        self._listener.listen()
        self._started = True

    def stop(self) -> None:
        self._started = False
        self._listener.close()
        self._listener.release_hanging()

    def reset(self) -> None:
        """Forgets every push, token and fault, and puts the attributes back to their defaults."""
        with self._lock:
            self.rate_limit = self.access_token = self.on_send = self.on_hang = None
            self.latency = 0.0
            self.receipt_delay = timedelta(0)
            self.withhold_receipts = False
            self.take_logs()
            self._receipts: dict[str, tuple[datetime, TicketOrReceipt]] = {}
            self._rates: dict[str, SlidingWindow] = defaultdict(SlidingWindow)
            self._tokens = Tokens()
            self._faults = {route: FaultQueue[Fault]() for route in _ROUTES.values()}
            self.recover()

    @property
    def unfired_faults(self) -> list[str]:
        """Describes each fault that was set up since the last `reset` and has not affected any request.

        A fault that `recover`, `reinstall` or a later setting removed before it fired stays in the list. One
        that was queued for several requests needs to fire only once. `REFUSE` is never listed, because the
        sandbox can't see the connections that the kernel refuses.
        """
        with self._lock:
            of_requests = [
                f"{fault} on {route}" for route, queue in self._faults.items() for fault in queue.unfired
            ]
            return of_requests + self._tokens.unfired_faults

    def uninstall(self, token: str, *, at_once: bool = False) -> None:
        """Makes pushes to the token fail with DeviceNotRegistered.

        The error is in the receipt, as when Expo learns of it from Apple or Google. With `at_once` it is in the
        ticket, as when Expo already knows.
        """
        (self.fail_ticket if at_once else self.fail_receipt)(token, DEVICE_NOT_REGISTERED)

    def reinstall(self, token: str) -> None:
        """Makes the token healthy again, undoing everything that was set for it."""
        with self._lock:
            self._tokens.restore(token)

    def restore_receipt(self, ticket: str, token: str, at: datetime, *, delivered: bool) -> None:
        """For a push that an earlier sandbox accepted. One that wasn't delivered went to an uninstalled app."""
        with self._lock:
            self._receipts[ticket] = (at, OK if delivered else failure(token, DEVICE_NOT_REGISTERED))

    def set_platform(self, token: str, platform: Literal["android", "ios"]) -> None:
        """Tokens are iPhones' until told otherwise. A push that is too big only for Android fails in its receipt."""
        with self._lock:
            self._tokens.platforms[token] = platform

    def set_project(self, token: str, project: str) -> None:
        """Moves the token to another Expo project. A request that mixes projects fails as a whole."""
        self._change_token(token, project=project)

    def reject(self, token: str) -> None:
        """Makes every request that holds the token fail validation, without saying which push is at fault."""
        self._change_token(token, rejected=True)

    def fail_ticket(self, token: str, error: str | None) -> None:
        """Gives pushes to the token an error ticket. If `error` is None, the ticket has no `details.error`."""
        self._change_token(token, ticket=failure(token, error))

    def fail_receipt(self, token: str, error: str | None, times: int | None = None) -> None:
        """Gives an error receipt to the token's next `times` accepted pushes or, with None, to all from now on.

        If `error` is None, the receipt has no `details.error`.
        """
        self._change_token(token, receipt=failure(token, error), failing_receipts=times)

    def fail(self, fault: Fault, times: int | None = 1, *, route: ExpoRoute = "send") -> None:
        """Applies a fault to the next `times` requests or, with None, to every request until `recover`.

        Faults take their turns in the order in which they were added. `REFUSE` is the exception: it takes
        effect at once, on both routes, and always lasts until `recover`.
        """
        with self._lock:
            if fault == Fault.REFUSE:
                self._listener.refuse()
            else:
                self._faults[route].add(fault, times)

    def flake(self, among: Sequence[Fault], share: float, rng: random.Random) -> None:
        """Until `recover`, gives that share of the requests to send, probes included, one of these faults."""
        with self._lock:
            self._faults["send"].flake(among, share, rng)

    def recover(self) -> None:
        """Ends the faults that `fail` and `flake` added. Faults that were set on tokens stay in force."""
        with self._lock:
            for queue in self._faults.values():
                queue.clear()
            self._listener.release_hanging()
            if self._started:
                self._listener.listen()

    def _change_token(self, token: str, **changes: Any) -> None:
        with self._lock:
            self._tokens.change(token, **changes)

    def _respond(self, request: Request) -> HttpReply | Silence:
        route = _ROUTES.get(request.path) if request.method == "POST" else None
        if route is None:
            return replies.error_reply(404, "NOT_FOUND", "There is no such route.")
        with self._lock:
            before = len(self._accepted)
            reply = self._handle(route, request)
            pushes = [each.push for each in self.accepted_since(before)]
        if pushes and (hook := self.on_send):
            hook(pushes)
        time.sleep(self.latency)
        if reply is Silence.HANG and (instead := self.on_hang):
            instead()
            return Silence.RESET
        return reply

    def _handle(self, route: ExpoRoute, request: Request) -> HttpReply | Silence:
        at, queued, size = self._now(), self._faults[route].take(), 0
        fault = queued.fault if queued else None
        pushes: tuple[Push, ...] = ()
        try:
            document = validation.read_json(request.headers, request.body)
            size = validation.count(document)
            if isinstance(document, list):
                pushes = tuple(push for push in document if isinstance(push, dict))
            if queued and not queued.fault.accepts:
                queued.fired = True
                raise RefusedError(faults.REFUSALS[queued.fault])
            self._check_access_token(request.headers)
            data = self._send(document, at) if route == "send" else self._get_receipts(document, at)
            reply = faults.reply_for(data, fault, bare=validation.is_lone_push(document))
            if queued:
                queued.fired = True
        except RefusedError as refusal:
            reply = refusal.reply
        status = reply.status if isinstance(reply, HttpReply) else None
        is_probe = [push.get("to") for push in pushes] == [PROBE_TOKEN]
        self._log_answered(Answered(at, route, size, status, fault, is_probe, pushes if fault else ()))
        return reply

    def _check_access_token(self, headers: Mapping[str, str]) -> None:
        if self.access_token and headers.get("authorization") != f"Bearer {self.access_token}":
            raise RefusedError(
                replies.UNAUTHORIZED if "authorization" in headers else replies.NO_ACCESS_TOKEN
            )

    def _send(self, document: object, at: datetime) -> Data:
        pushes = validation.read_pushes(document)
        if not self._rates[self._tokens.project_of(pushes)].admit(at, len(pushes), self.rate_limit):
            raise RefusedError(replies.THROTTLED)
        return [self._tokens.error_ticket(push) or self._accept(push, at) for push in pushes]

    def _accept(self, push: Push, at: datetime) -> TicketOrReceipt:
        ticket = str(uuid.uuid4())
        receipt = self._tokens.receipt_for(push)
        self._receipts[ticket] = (at, receipt)
        asks_for_a_resend = receipt.get("details", {}).get("error") == "MessageRateExceeded"
        self._log_accepted(Accepted(at, push, ticket, receipt is OK, asks_for_a_resend))
        return {"status": "ok", "id": ticket}

    def _get_receipts(self, document: object, at: datetime) -> Data:
        """Returns the receipts that are ready.

        Expo doesn't keep the order of the request. Sorting the tickets, which are random, imitates that.
        """
        tickets = sorted(validation.read_ids(document))
        return {ticket: self._receipts[ticket][1] for ticket in tickets if self._has_receipt(ticket, at)}

    def _has_receipt(self, ticket: str, at: datetime) -> bool:
        if self.withhold_receipts or ticket not in self._receipts:
            return False
        return self.receipt_delay <= at - self._receipts[ticket][0] < _RECEIPT_LIFETIME
