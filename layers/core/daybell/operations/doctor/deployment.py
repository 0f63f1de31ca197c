"""The checks that `daybell doctor` has the api function make, from inside the private network."""

import secrets
import uuid
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from daybell.adapters.mongo.reports import Reports
from daybell.adapters.mongo.schema import SCHEMA_VERSION
from daybell.domain.errors import ConfigError, UnavailableError
from daybell.domain.messages.frame import Frame
from daybell.domain.queues import QUEUES
from daybell.domain.sending.push_results import RequestFailure
from daybell.operations.checks import Check, failed, passed, skipped, warning
from daybell.operations.doctor.credentials import check_access, check_push_credentials
from daybell.operations.doctor.ping import Arrivals, Ping
from daybell.operations.doctor.zone_rules import check_zone_rules
from daybell.operations.phrases import duration
from daybell.settings import CREATOR_EVERY, SWEEPER_EVERY
from daybell.stages.invocation import Invocation

COUNT_LIMIT = 20_000
"""About 10 MB of messages: few enough to read within the database's timeout."""

MISSED_RUNS = 3
"""A scheduled function is taken for dead after this many of its intervals."""

_SCHEDULES = {"creator": CREATOR_EVERY, "sweeper": SWEEPER_EVERY}
_NEED_THE_DATABASE = ("schema", "indexes", *_SCHEDULES, "push credentials")
_CREDENTIALS_WINDOW = timedelta(hours=24)

_REACH_THE_DATABASE = (
    "Check that the Atlas cluster is running, that its IP access list has the NAT's address, "
    "and that the secret holds the right user and password."
)
_LET_THE_SWEEPER = (
    "The sweeper mends this at its next run. If it doesn't, its log says why: the database user needs "
    "readWrite, and a unique index can't be built over duplicates."
)


def check_state(invocation: Invocation) -> list[Check]:
    """Stops asking the database at its first failure, since each further question would cost a timeout."""
    checks: dict[str, Check] = {}
    try:
        for check in _database_checks(invocation):
            checks[check.name] = check
    except UnavailableError as error:
        checks["database"] = failed("database", f"It didn't answer ({error}).", _REACH_THE_DATABASE)
    unmade = [skipped(name, "Needs the database.") for name in _NEED_THE_DATABASE if name not in checks]
    return [*checks.values(), *unmade, check_zone_rules(invocation.clock.now())]


def check_expo(invocation: Invocation) -> Check:
    """Asks for a receipt that doesn't exist, which sends nothing to anyone."""
    answer = invocation.expo.receipts([str(uuid.uuid4())])
    return check_access(answer.error if isinstance(answer, RequestFailure) else None)


def send_ping(invocation: Invocation, delay: timedelta) -> Ping:
    now = invocation.clock.now()
    ping = Ping(nonce=secrets.token_hex(8), sent_at=now, due=now + delay)
    try:
        invocation.broker.enqueue([Frame(queue=queue, due=ping.due, ping=ping.nonce) for queue in QUEUES])
    except (UnavailableError, ConfigError) as error:
        return ping.model_copy(update={"failure": str(error)})
    return ping


def read_arrivals(invocation: Invocation, nonce: str) -> Arrivals:
    noted = {queue: invocation.db.control.noted(f"ping/{queue}", nonce) for queue in QUEUES}
    return Arrivals(queues={queue: at for queue, at in noted.items() if at})


def last_runs(invocation: Invocation) -> dict[str, datetime | None]:
    return {name: invocation.db.control.noted(name) for name in _SCHEDULES}


def check_runs(runs: Mapping[str, datetime | None], now: datetime) -> list[Check]:
    return [_check_run(name, last, now) for name, last in runs.items()]


def _check_run(name: str, last: datetime | None, now: datetime) -> Check:
    detail = f"The {name} " + (
        f"last finished {duration(now - last)} ago." if last else "has never finished."
    )
    if last and now - last <= MISSED_RUNS * _SCHEDULES[name]:
        return passed(name, detail)
    fix = (
        f"It is due every {duration(_SCHEDULES[name])}: check that its schedule is enabled, and read its log."
    )
    return failed(name, detail, fix)


def _database_checks(invocation: Invocation) -> Iterator[Check]:
    runs = last_runs(invocation)
    yield passed("database", "It answers.")
    yield _check_schema(invocation.db.schema.version())
    if missing := invocation.db.schema.missing_indexes():
        yield failed("indexes", f"Missing: {', '.join(missing)}.", _LET_THE_SWEEPER)
    else:
        yield passed("indexes", "None is missing.")
    now = invocation.clock.now()
    yield from check_runs(runs, now)
    if "NotificationMessage.expiry" in missing:
        yield skipped("push credentials", "Needs the expiry index.")
    else:
        recent = Reports(invocation.db, COUNT_LIMIT).newest_messages(now - _CREDENTIALS_WINDOW, now)
        yield check_push_credentials(recent.records)


def _check_schema(version: int) -> Check:
    if version == SCHEMA_VERSION:
        return passed("schema", f"Version {version}.")
    detail = f"The database is at version {version}, and this code at {SCHEMA_VERSION}."
    if version < SCHEMA_VERSION:
        return failed("schema", detail, _LET_THE_SWEEPER)
    return warning("schema", detail, "A newer Daybell has used this database: deploy that version again.")
