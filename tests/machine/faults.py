"""Injects a fault at any call to MongoDB, the broker or Expo: a crash, an error, or other work that gets in first."""

from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, partial

from pymongo.errors import AutoReconnect

from daybell.adapters.mongo.database import Database
from daybell.adapters.mongo.outbox import Outbox
from daybell.domain.errors import UnavailableError
from daybell.local.sandbox import Fault as ExpoFault
from tests.machine.places import Place
from trials.faults import Killed

_STORES = [name for name, member in vars(Database).items() if isinstance(member, cached_property)]
_NOT_CALLS = ("name", "rate_limit", "longest_request", "batches", "disconnect", "database")
_EXPO_ROUTES = {"Expo.send": "send", "Expo.probe": "send", "Expo.receipts": "receipts"}


class Failure(Enum):
    """How a call fails: the process dies or gets an error, before or after the call has taken effect."""

    CRASH_BEFORE = auto()
    CRASH_AFTER = auto()
    ERROR_BEFORE = auto()
    ERROR_AFTER = auto()

    def __repr__(self):
        return str(self)


_EXPO_ERRORS = {Failure.ERROR_BEFORE: ExpoFault.ERROR_503, Failure.ERROR_AFTER: ExpoFault.ACCEPT_THEN_504}
"""The Expo adapter never raises, so its errors have to come from the sandbox."""


@dataclass(frozen=True)
class RigAction:
    """Calls the rig's method of this name, such as `sweep`. A fault can have it as a rival."""

    method: str
    arguments: tuple = ()

    def __call__(self, rig, *fault):
        getattr(rig, self.method)(*self.arguments, *fault)


@dataclass(frozen=True)
class Fault:
    at: Place | int | None = None
    """A place, or the number of a call, counted from 0."""
    rivals: tuple = ()
    """Changes and `RigAction`s that run just before that call. At a call to Expo, they run before its answer."""
    failure: Failure | None = None
    calls_later: int = 0
    """The failure comes this many calls after `at`."""


NO_FAULT = Fault()


class FaultInjector:
    """Injects one fault into one invocation. It also kills an invocation that has timed out, as Lambda would."""

    def __init__(self, fault, sandbox, run_rivals, has_timed_out):
        self._fault = fault
        self._sandbox = sandbox
        self._run_rivals = run_rivals
        self._has_timed_out = has_timed_out
        self._reached_at = self._rival_error = None
        self._failed = self._dead = False
        self.calls = []
        """The name of each call so far."""

    @property
    def fired(self):
        """Whether the invocation reached the fault's call, and suffered its failure if it has one."""
        return self._failed if self._fault.failure else self._reached_at is not None

    def run(self, handler, services):
        """Calls `handler` with services that have the fault. Returns its result, or None if it didn't finish."""
        result = None
        with suppress(Killed, UnavailableError):
            result = handler(self._wrap(services))
        if self._rival_error:
            raise self._rival_error
        return result

    def _wrap(self, services):
        """Returns the services with all of their calls passing through this injector."""
        db = copy(services.db)
        for name in _STORES:
            vars(db).pop(name, None)
        db.collection = lambda name: _Proxy(
            services.db.collection(name), name.removeprefix("Notification"), self._call
        )
        db.outbox = Outbox(lambda name: _Proxy(services.db.collection(name), "Outbox", self._call))
        broker, expo = (
            _Proxy(services.broker, "Broker", self._call),
            _Proxy(services.expo, "Expo", self._call),
        )
        return replace(services, db=db, broker=broker, expo=expo)

    def _call(self, name, method, *args, **options):
        number = len(self.calls)
        self.calls.append(name)
        if is_target := self._is_target(number, name):
            self._reached_at = number
        failure = self._fault.failure if self._reached_at == number - self._fault.calls_later else None
        to_expo = name.startswith("Expo.")
        if is_target and not to_expo:
            self._let_rivals_run()
        self._fail(name, failure if failure in (Failure.CRASH_BEFORE, Failure.ERROR_BEFORE) else None)
        if to_expo and failure in _EXPO_ERRORS:
            self._sandbox.fail(_EXPO_ERRORS[failure], route=_EXPO_ROUTES[name])
        try:
            result = method(*args, **options)
            if is_target and to_expo:
                self._let_rivals_run()
            return result
        finally:  # Also after a call that MongoDB refuses, such as the write of a token that has an owner.
            self._fail(name, failure if failure in (Failure.CRASH_AFTER, Failure.ERROR_AFTER) else None)

    def _is_target(self, number, name):
        at = self._fault.at
        if isinstance(at, Place):
            return name == at.call and self.calls.count(name) == at.nth
        return number == at

    def _let_rivals_run(self):
        """If a rival breaks a promise, this keeps the error for `run`, because the handler would swallow it."""
        try:
            self._run_rivals(self._fault.rivals)
        except Exception as error:
            self._rival_error, self._dead = error, True

    def _fail(self, name, failure):
        """Raises the failure, if there is one. Once the invocation is dead, each of its calls raises `Killed`."""
        self._failed |= failure is not None
        self._dead |= failure in (Failure.CRASH_BEFORE, Failure.CRASH_AFTER) or self._has_timed_out()
        if self._dead:
            raise Killed
        if failure and not name.startswith("Expo."):
            raise UnavailableError("the broker is gone") if name.startswith("Broker.") else AutoReconnect()


class _Proxy:
    """Passes each method call on `target` to `call`, under a name such as `Message.find`."""

    def __init__(self, target, name, call):
        self._target, self._name, self._call = target, name, call

    def with_options(self, **options):
        return _Proxy(self._target.with_options(**options), self._name, self._call)

    def __getattr__(self, method):
        if method in _NOT_CALLS:
            return getattr(self._target, method)
        return partial(self._call, f"{self._name}.{method}", getattr(self._target, method))
