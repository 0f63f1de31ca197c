"""The doctor's checks that run in the api function, which can reach the database, the broker and the providers."""

import secrets
import uuid
from collections.abc import Callable, Iterator
from datetime import timedelta

from daybell.adapters.mongo.schema import SCHEMA_VERSION
from daybell.domain.errors import ConfigError, UnavailableError, UnreadablePausesError
from daybell.domain.messages.frame import ping_frames
from daybell.domain.providers import ProviderName
from daybell.domain.queues import all_partitions
from daybell.domain.sending.provider_replies import Failure
from daybell.operations.checks import Check, failed, passed, skipped, warning
from daybell.operations.doctor.alarm_key import check_alarm_key
from daybell.operations.doctor.credentials import check_access_token, check_push_credentials
from daybell.operations.doctor.direct_providers import check_devices, check_provider
from daybell.operations.doctor.event_bus import check_event_bus
from daybell.operations.doctor.migrations import check_migrations
from daybell.operations.doctor.names import check_names
from daybell.operations.doctor.ping import Arrivals, Ping
from daybell.operations.doctor.scheduled_runs import INTERVALS, check_runs, read_last_runs
from daybell.operations.doctor.sharding import check_sharding
from daybell.operations.doctor.zone_rules import check_zone_rules
from daybell.operations.pauses import unreadable_pauses
from daybell.stages.invocation import Invocation

_NAME_INDEXES = ("category", "template", "overridden_category", "overridden_template")
_INDEXED_CHECKS: tuple[tuple[str, Callable[[Invocation], Check], tuple[str, ...]], ...] = (
    ("names", check_names, tuple(f"NotificationUser.by_{name}" for name in _NAME_INDEXES)),
    ("devices", check_devices, ("NotificationToken.native_only",)),
    ("push credentials", check_push_credentials, ("NotificationMessage.lost", "NotificationMessage.refused")),
)
"""Each with the indexes without which it would read a whole collection."""

_CHECKS_THAT_NEED_THE_DATABASE = (
    "schema",
    "indexes",
    "migrations",
    "switches",
    *(name for name, _, _ in _INDEXED_CHECKS),
    *INTERVALS,
)

_FIX_DATABASE = (
    "Check that the Atlas cluster is running, that its IP access list has the NAT's address, "
    "and that the secret holds the right user and password."
)
_FIX_SCHEMA = (
    "The sweeper mends this at its next run. If it doesn't, its log says why: the database user needs "
    "readWrite, and a unique index can't be built over duplicates."
)


def check_state(invocation: Invocation) -> list[Check]:
    """Checks the database, its schema, the pauses, names, devices, the scheduled runs, push credentials and tzdata.

    After the first database failure it skips the checks that need the database, since each would cost another
    timeout.
    """
    checks: dict[str, Check] = {}
    try:
        for check in _database_checks(invocation):
            checks[check.name] = check
    except UnavailableError as error:
        checks["database"] = failed("database", f"It didn't answer ({error}).", _FIX_DATABASE)
    not_run = [
        skipped(name, "Needs the database.") for name in _CHECKS_THAT_NEED_THE_DATABASE if name not in checks
    ]
    return [*checks.values(), *not_run, check_zone_rules(invocation.clock.now()), *_aws_checks(invocation)]


def check_expo(invocation: Invocation) -> Check:
    """Checks that Expo answers and accepts the access token, by asking for a receipt that doesn't exist."""
    answer = invocation.expo.receipts([str(uuid.uuid4())])
    return check_access_token(answer.error if isinstance(answer, Failure) else None)


def check_direct_provider(invocation: Invocation, name: ProviderName) -> list[Check]:
    """Returns no check for a provider that isn't configured."""
    return [check_provider(invocation.direct[name])] if name in invocation.direct else []


def send_ping(invocation: Invocation, delay: timedelta) -> Ping:
    """Puts a ping on every partition of every queue. If the broker fails, the returned ping says why."""
    now, partitions = invocation.clock.now(), invocation.settings.partitions
    ping = Ping(nonce=secrets.token_hex(8), sent_at=now, due=now + delay, queues=all_partitions(partitions))
    try:
        invocation.broker.enqueue(ping_frames(ping.nonce, ping.due, partitions))
    except (UnavailableError, ConfigError) as error:
        return ping.model_copy(update={"failure": str(error)})
    return ping


def read_arrivals(invocation: Invocation, nonce: str) -> Arrivals:
    """Returns when the ping with this nonce reached each consumer. Only a queue's latest ping is stored."""
    queues = all_partitions(invocation.settings.partitions)
    noted = {queue: invocation.db.last_times.get(f"ping/{queue}", nonce) for queue in queues}
    return Arrivals(queues={queue: at for queue, at in noted.items() if at})


def _aws_checks(invocation: Invocation) -> Iterator[Check]:
    if bus := invocation.settings.event_bus:
        yield check_event_bus(bus)
    if key := invocation.settings.alarm_key:
        yield check_alarm_key(key)


def _database_checks(invocation: Invocation) -> Iterator[Check]:
    version = invocation.db.schema.version()
    yield passed("database", "It answers.")
    yield _check_schema(version)
    if version > SCHEMA_VERSION:
        return
    if missing := invocation.db.schema.missing_indexes():
        yield failed("indexes", f"Missing: {', '.join(missing)}.", _FIX_SCHEMA)
    else:
        yield passed("indexes", "None is missing.")
    yield check_migrations(invocation)
    if invocation.db.is_sharded:
        yield check_sharding(invocation)
    if not invocation.db.has_schema():
        return
    yield _check_pauses(invocation)
    for name, check, indexes in _INDEXED_CHECKS:
        needed = [index for index in indexes if index in missing]
        yield skipped(name, f"Needs the index {needed[0]}.") if needed else check(invocation)
    yield from check_runs(read_last_runs(invocation), invocation.clock.now())


def _check_pauses(invocation: Invocation) -> Check:
    try:
        invocation.db.operator_pauses.get()
    except UnreadablePausesError:
        return unreadable_pauses()
    return passed("switches", "The stored pauses can be read.")


def _check_schema(version: int) -> Check:
    if version == SCHEMA_VERSION:
        return passed("schema", f"Version {version}.")
    detail = f"The database is at version {version}, and this code at {SCHEMA_VERSION}."
    if version > SCHEMA_VERSION:
        return failed("schema", detail, "Deploy the later release again, or restore a backup from before it.")
    if version:
        return warning("schema", detail, "Wait: the sweeper upgrades it, and sending goes on.")
    return failed("schema", detail, _FIX_SCHEMA)
