"""The one place that builds clients and reads the clock."""

import gc
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache, partial

from aws_lambda_powertools.utilities.typing import LambdaContext

from daybell.adapters.activemq import Broker, StompBroker
from daybell.adapters.consumers import LambdaConsumers
from daybell.adapters.events import Bus, EventBridge
from daybell.adapters.mongo.clock_offset import ClockOffset
from daybell.adapters.mongo.database import Database
from daybell.adapters.push.expo import Expo
from daybell.adapters.push.provider import DirectProvider
from daybell.adapters.secrets import Secrets
from daybell.cold_start import starting_up
from daybell.domain.errors import ConfigError, UnavailableError
from daybell.domain.providers import ProviderName
from daybell.domain.time.clock import Clock
from daybell.settings import Settings, read_catalog, read_settings
from daybell.stages.invocation import Invocation, Services
from daybell.stages.publish import publish_own
from daybell.telemetry import Metric, log_crash, logger


class SystemClock:
    def now(self) -> datetime:
        now = datetime.now(UTC)  # noqa: TID251
        return now.replace(microsecond=now.microsecond // 1000 * 1000)

    def sleep_until(self, instant: datetime) -> None:
        while (seconds := (instant - self.now()).total_seconds()) > 0:
            time.sleep(seconds)


_secrets = Secrets(SystemClock())


def build(
    settings: Settings, *, clock: Clock | None = None, broker: Broker | None = None, bus: Bus | None = None
) -> Services:
    """Builds the clients without connecting. The broker's and the providers' secrets are read at their first use."""
    clock = clock or SystemClock()
    broker = broker or StompBroker(
        settings.broker_urls,
        lambda: _broker_login(settings),
        clock,
        timeout=settings.broker_timeout_seconds,
        ca_file=settings.broker_ca_file,
        partitions=settings.partitions,
    )
    expo = Expo(settings, lambda: _expo_token(settings))
    database = Database(_mongo_uri(settings), settings)
    # A virtual clock has nothing to do with the database's, and only one process is on it.
    is_real = isinstance(clock, SystemClock)
    offset = ClockOffset(clock, lambda: database.server_time()) if is_real else timedelta
    bus = bus or (EventBridge(settings.event_bus, clock) if settings.event_bus else None)
    direct = {name: _BUILDERS[name](settings, clock) for name in settings.direct_providers}
    consumers = LambdaConsumers(settings.consumer_prefix) if settings.consumer_prefix else None
    return Services(
        settings, read_catalog(settings.config), clock, database, broker, expo, offset, bus, direct, consumers
    )


@contextmanager
def start_invocation(context: LambdaContext, *, in_bulk: bool = False) -> Iterator[Invocation]:
    """Wraps a handler's body: yields the Invocation, and publishes its events and metrics at the end.

    An unexpected error is replaced by one without its text, which could quote a token, since Lambda logs it.
    """
    invocation = _services(context).start_invocation(
        timedelta(milliseconds=context.get_remaining_time_in_millis())
    )
    _tune_gc(in_bulk)
    logger.append_keys(request_id=context.aws_request_id)
    try:
        yield invocation
        publish_own(invocation)
    except UnavailableError:
        invocation.metrics.add(Metric.DATABASE_FAILURES)
        raise
    except ConfigError:
        raise
    except Exception as error:
        log_crash(error)
        raise RuntimeError(f"unexpected {type(error).__name__}; the log says where") from None
    finally:
        invocation.broker.disconnect()  # Lambda may freeze this process now, and never thaw it.
        if failed_refreshes := _secrets.take_failed_refreshes():
            invocation.metrics.add(Metric.STALE_SECRETS, failed_refreshes)
        logger.info("finished", counts=invocation.metrics.totals())
        invocation.metrics.publish(invocation.settings.environment)


@cache
def _tune_gc(in_bulk: bool) -> None:
    """Makes garbage collection rarer and skips imported modules in it. Its pauses make requests miss their ticks.

    Work in bulk holds a few pages of records at a time. Its threshold is higher, so that those start no collection.
    """
    gc.freeze()
    gc.set_threshold(200_000 if in_bulk else 20_000)


_by_uri: dict[str, Services] = {}


def _services(context: LambdaContext) -> Services:
    """Returns the process's services, and builds new ones when the MongoDB secret has been rotated.

    A local runner passes its own services in the context.
    """
    if isinstance(given := getattr(context, "services", None), Services):
        return given
    if (current := next(iter(_by_uri.values()), None)) is None:
        with starting_up():
            settings = read_settings()
            return _by_uri.setdefault(_mongo_uri(settings), build(settings))
    if (uri := _mongo_uri(current.settings)) not in _by_uri:
        try:
            services = build(current.settings)
        except ConfigError as error:
            _secrets.note_failed_refresh(error)
            return current
        _by_uri.popitem()[1].close()
        _by_uri[uri] = services
    return _by_uri[uri]


def _mongo_uri(settings: Settings) -> str:
    if settings.mongo_secret:
        return _secrets.read(settings.mongo_secret, "uri", keep_for=settings.secret_refresh)[0]
    if settings.mongo_uri:
        return settings.mongo_uri.get_secret_value()
    raise ConfigError("set DAYBELL_MONGO_SECRET or DAYBELL_MONGO_URI")


def _broker_login(settings: Settings) -> tuple[str, str] | None:
    if not settings.broker_secret:
        return None
    username, password = _secrets.read(
        settings.broker_secret, "username", "password", keep_for=settings.secret_refresh
    )
    return username, password


def _expo_token(settings: Settings) -> str | None:
    if not settings.expo_secret:
        return None
    return _secrets.read(settings.expo_secret, "token", keep_for=settings.secret_refresh)[0]


def _apns(settings: Settings, clock: Clock) -> DirectProvider:
    """The imports here and for FCM are deferred, so that they don't slow a cold start that has no use for them."""
    from daybell.adapters.push.direct.apns import Apns
    from daybell.adapters.push.direct.apns_credentials import SECRET_KEYS, ApnsCredentials, throwaway_secret

    secret = settings.apns_secret
    read = _reader(settings, secret, SECRET_KEYS) if secret else cache(throwaway_secret)
    return Apns(settings, ApnsCredentials(read, clock))


def _fcm(settings: Settings, clock: Clock) -> DirectProvider:
    from daybell.adapters.push.direct.fcm import Fcm
    from daybell.adapters.push.direct.fcm_credentials import (
        SECRET_KEYS,
        FcmCredentials,
        ThrowawayFcmCredentials,
    )

    if not settings.fcm_secret:
        return Fcm(settings, ThrowawayFcmCredentials())
    return Fcm(settings, FcmCredentials(_reader(settings, settings.fcm_secret, SECRET_KEYS), clock))


def _reader(settings: Settings, secret: str, keys: tuple[str, ...]) -> Callable[[], tuple[str, ...]]:
    return partial(_secrets.read, secret, *keys, keep_for=settings.secret_refresh)


_BUILDERS = {ProviderName.APNS: _apns, ProviderName.FCM: _fcm}
