"""Services whose every call to MongoDB, the broker or Expo is a place to crash, fail or be overtaken."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from types import SimpleNamespace

from pymongo.errors import AutoReconnect

from daybell.adapters.mongo.control import ControlStore
from daybell.adapters.mongo.devices import DeviceStore
from daybell.adapters.mongo.failure_counts import FailureCountStore
from daybell.adapters.mongo.messages import MessageStore
from daybell.adapters.mongo.users import UserStore
from daybell.domain.errors import UnavailableError

_STORES = {
    "users": UserStore,
    "devices": DeviceStore,
    "failure_counts": FailureCountStore,
    "messages": MessageStore,
    "control": ControlStore,
}


class Killed(BaseException):
    """Passes every `except Exception`, as SIGKILL does."""


class Failure(Enum):
    CRASH_BEFORE = auto()
    CRASH_AFTER = auto()
    ERROR_BEFORE = auto()
    ERROR_AFTER = auto()
    """The call took effect, and its answer was lost."""

    def __repr__(self):
        return str(self)


@dataclass(frozen=True)
class Mishap:
    at: int | str | None = None
    """The number of a call, or the first whose name begins so, as `Message.bulk_write` does."""
    rivals: tuple = ()
    """What happens elsewhere just before that call. For Expo's, while its answer is on the way."""
    failure: Failure | None = None
    later: int = 0
    """The failure strikes this many calls further on."""


class Tripwire:
    """Serves one invocation."""

    def __init__(self, mishap, run_rivals, is_overdue):
        self._mishap = mishap
        self._run_rivals = run_rivals
        self._is_overdue = is_overdue
        self._calls = 0
        self._tripped_at = None
        self._dead = False
        self.rival_error = None

    def around(self, services):
        stores = {
            name: kind(self._tap(services.db.collection(kind.NAME), kind.NAME))
            for name, kind in _STORES.items()
        }
        return replace(
            services,
            db=SimpleNamespace(
                migrations=services.db.migrations, has_schema=services.db.has_schema, **stores
            ),
            broker=self._tap(services.broker, "Broker"),
            expo=self._tap(services.expo, "Expo"),
        )

    def _tap(self, target, name):
        return _Tap(target, name.removeprefix("Notification"), self._call)

    def _call(self, name, method, *args, **options):
        rivals_due, failure = self._count(name)
        to_expo = name.startswith("Expo")
        if rivals_due and not to_expo:
            self._let_rivals_in()
        self._strike(name, failure, Failure.CRASH_BEFORE, Failure.ERROR_BEFORE)
        result = method(*args, **options)
        if rivals_due and to_expo:
            self._let_rivals_in()
        self._strike(name, failure, Failure.CRASH_AFTER, Failure.ERROR_AFTER)
        return result

    def _count(self, name):
        mishap, number = self._mishap, self._calls
        self._calls += 1
        if self._tripped_at is None and (mishap.at == number or name.startswith(str(mishap.at))):
            self._tripped_at = number
        strikes = self._tripped_at == number - mishap.later
        return self._tripped_at == number, mishap.failure if strikes else None

    def _let_rivals_in(self):
        """A promise that a rival breaks is carried out past the handler, which would swallow it."""
        try:
            self._run_rivals(self._mishap.rivals)
        except Exception as error:
            self.rival_error, self._dead = error, True

    def _strike(self, name, failure, crash, error):
        self._dead |= failure is crash or self._is_overdue()
        if self._dead:
            raise Killed
        if failure is error and not name.startswith("Expo"):  # Expo's errors come from the sandbox
            raise UnavailableError("the broker is gone") if name.startswith("Broker") else AutoReconnect()


class _Tap:
    def __init__(self, target, name, call):
        self._target, self._name, self._call = target, name, call

    def with_options(self, **options):
        return _Tap(self._target.with_options(**options), self._name, self._call)

    def __getattr__(self, method):
        return partial(self._call, f"{self._name}.{method}", getattr(self._target, method))
