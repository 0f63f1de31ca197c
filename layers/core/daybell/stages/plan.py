"""Planning: the creator's pass, and the one operation that it shares with every API write.

It only inserts, brings forward and enqueues. Cancelling and postponing are the consumer's, from current
truth, so a plan that is stale or repeated does no harm.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from daybell.adapters.mongo.documents import Read
from daybell.adapters.mongo.users import Shard
from daybell.domain.batching import in_groups
from daybell.domain.messages.planning import LOOK_AHEAD, Plan, plan_user
from daybell.domain.users.device import Device
from daybell.domain.users.user import User
from daybell.stages.commit import count_set_aside, enqueue
from daybell.stages.invocation import Run
from daybell.telemetry import Metric, log_crash

_USERS_A_PAGE = 1000
_MESSAGES_A_WRITE = 5000


def create(run: Run, shard: Shard) -> None:
    """Plans a shard's due users, then any whose cursor was computed under other zone rules."""
    finished = _plan_pages(run, run.db.users.due(run.clock.now() + LOOK_AHEAD, shard, _USERS_A_PAGE))
    run.tally.add(Metric.CREATOR_RUNS, int(finished))
    if finished:
        run.db.control.note("creator", run.clock.now())
        _plan_pages(run, run.db.users.under_other_zone_rules(shard, _USERS_A_PAGE))


def plan(run: Run, users: Sequence[User]) -> None:
    """Devices are read after their users, so a login in between shows as a new revision."""
    devices = _active_devices(run, users)
    plans: list[Plan] = []
    unwritten = 0
    for user in users:
        try:
            plans.append(plan_user(user, devices[user.id], run.catalog, run.clock.now()))
        except Exception as error:
            log_crash(error)
            _set_aside(run, [user.id])
            continue
        unwritten += len(plans[-1].messages)
        if unwritten >= _MESSAGES_A_WRITE:  # after a day's outage a page can hold a million
            _write(run, plans)
            plans, unwritten = [], 0
    _write(run, plans)


def _plan_pages(run: Run, pages: Iterable[Read[User]]) -> bool:
    """False if time ran out. The cursors show the next run where to go on."""
    for page in pages:
        if not run.has_time():
            return False
        _set_aside(run, page.corrupt)
        plan(run, page.records)
    return True


def _write(run: Run, plans: Sequence[Plan]) -> None:
    for messages in in_groups(
        (message for plan in plans for message in plan.messages), 2 * _MESSAGES_A_WRITE
    ):
        planned = run.db.messages.plan(messages)
        run.tally.add(Metric.PLANNED, len(planned))
        enqueue(run, planned)
    run.db.users.advance(plans)


def _active_devices(run: Run, users: Sequence[User]) -> defaultdict[str, list[Device]]:
    read = run.db.tokens.active([user.id for user in users])
    count_set_aside(run, "device", len(read.corrupt))
    devices: defaultdict[str, list[Device]] = defaultdict(list)
    for device in read.records:
        devices[device.user_id].append(device)
    return devices


def _set_aside(run: Run, user_ids: Sequence[str]) -> None:
    if user_ids:
        run.db.users.set_aside(user_ids, run.clock.now())
        count_set_aside(run, "user", len(user_ids))
