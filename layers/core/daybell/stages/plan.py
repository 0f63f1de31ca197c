"""Planning: stores and enqueues the messages that users should get in the next half hour.

The creator plans the users who are due, and every API write plans its own user. Planning only adds messages or
moves them earlier. Cancelling and postponing are left to the consumer, so a stale or repeated plan does no harm.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from daybell.adapters.mongo.documents import QueryResult
from daybell.adapters.mongo.users import Shard
from daybell.domain.batching import batched
from daybell.domain.messages.planning import LOOK_AHEAD, Plan, plan_user
from daybell.domain.users.device import Device
from daybell.domain.users.user import User
from daybell.stages.enqueue import enqueue
from daybell.stages.invocation import Invocation
from daybell.stages.unreadable import count_unreadable
from daybell.telemetry import Metric, log_crash

_USERS_PER_PAGE = 1000
_MESSAGES_PER_WRITE = 5000


def plan_shard(invocation: Invocation, shard: Shard) -> None:
    """The creator's run: plans a shard's due users, then any whose cursor was computed under other zone rules."""
    finished = _plan_pages(
        invocation, invocation.db.users.due(invocation.clock.now() + LOOK_AHEAD, shard, _USERS_PER_PAGE)
    )
    invocation.metrics.add(Metric.CREATOR_RUNS, int(finished))
    if finished:
        invocation.db.control.note("creator", invocation.clock.now())
        _plan_pages(invocation, invocation.db.users.under_other_zone_rules(shard, _USERS_PER_PAGE))


def plan(invocation: Invocation, users: Sequence[User]) -> None:
    """Plans users who have just been read.

    Their devices are read second. A login in between changes the user's revision, which keeps this plan from
    advancing the cursor.
    """
    devices = _active_devices(invocation, users)
    plans: list[Plan] = []
    unwritten = 0
    for user in users:
        try:
            plans.append(plan_user(user, devices[user.id], invocation.catalog, invocation.clock.now()))
        except Exception as error:
            log_crash(error)
            _set_aside(invocation, [user.id])
            continue
        unwritten += len(plans[-1].messages)
        if unwritten >= _MESSAGES_PER_WRITE:  # After a day's outage, one page can need a million messages.
            _write(invocation, plans)
            plans, unwritten = [], 0
    _write(invocation, plans)


def _plan_pages(invocation: Invocation, pages: Iterable[QueryResult[User]]) -> bool:
    """Returns False if time ran out. The users who are left stay due, so the next run takes them."""
    for page in pages:
        if not invocation.has_time():
            return False
        _set_aside(invocation, page.unreadable_ids)
        plan(invocation, page.records)
    return True


def _write(invocation: Invocation, plans: Sequence[Plan]) -> None:
    for messages in batched(
        (message for plan in plans for message in plan.messages), 2 * _MESSAGES_PER_WRITE
    ):
        planned = invocation.db.messages.plan(messages)
        invocation.metrics.add(Metric.PLANNED, len(planned))
        enqueue(invocation, planned)
    invocation.db.users.advance(plans)


def _active_devices(invocation: Invocation, users: Sequence[User]) -> defaultdict[str, list[Device]]:
    read = invocation.db.devices.active([user.id for user in users])
    count_unreadable(invocation, "device", len(read.unreadable_ids))
    devices: defaultdict[str, list[Device]] = defaultdict(list)
    for device in read.records:
        devices[device.user_id].append(device)
    return devices


def _set_aside(invocation: Invocation, user_ids: Sequence[str]) -> None:
    if user_ids:
        invocation.db.users.set_aside(user_ids, invocation.clock.now())
        count_unreadable(invocation, "user", len(user_ids))
