"""Planning: stores and enqueues the messages that users should get in the next half hour.

The creator plans the users who are due, and every API write plans its own user. Planning only adds messages, moves
them earlier, or has them decided again. All else is left to the consumer, so a stale or repeated plan does no harm.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from daybell.adapters.mongo.users import UNFINISHED_PAGES, Shard
from daybell.adapters.mongo.watches import Rules
from daybell.domain.batching import batched
from daybell.domain.follow_ups.watch import LONGEST_WATCH, queue_for_watches, rules_of
from daybell.domain.messages.notification_request import NotificationRequest
from daybell.domain.messages.recent_messages import RecentMessages
from daybell.domain.planning import LOOK_AHEAD, LOOK_BACK, Plan, plan_start, plan_user
from daybell.domain.time.schedule import DAY
from daybell.domain.users.device import ActiveDevices, Device
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.shared import NOTHING_SHARED
from daybell.domain.users.user import User
from daybell.stages.alarms import review_alarms_of
from daybell.stages.archive import STILL_ARCHIVED_FOR
from daybell.stages.background import overlapping
from daybell.stages.enqueue import enqueue, enqueue_watches
from daybell.stages.invocation import Invocation
from daybell.stages.put_away import put_away_finished
from daybell.stages.recent_messages import read_recent_to_plan
from daybell.stages.unplanned import record_unplanned
from daybell.telemetry import Metric, logger

_USERS_PER_PAGE = 500
_MESSAGES_PER_WRITE = 5000


def plan_shard(invocation: Invocation, shard: Shard) -> None:
    """The creator's run: plans a shard's due users.

    With the time that is left it plans those who haven't been planned since a default or a broadcast changed, and
    those whose cursor was computed under other rules. Then it tries again with those of whom something was set aside.
    """
    users, started = invocation.db.users, invocation.clock.now()
    finished = _plan_pages(invocation, users.due(started, shard, _USERS_PER_PAGE))
    invocation.metrics.add(Metric.CREATOR_RUNS, int(finished))
    if finished:
        invocation.db.last_times.note("creator", invocation.clock.now())
        shared = invocation.db.shared.get()
        has_reached_all = not shared.versions or _plan_pages(
            invocation, users.planned_before(shared.version, started, shard, _USERS_PER_PAGE)
        )
        if has_reached_all and shard.number == 0:
            put_away_finished(invocation, shared)
        _plan_pages(invocation, users.under_other_rules(started, shard, _USERS_PER_PAGE))
        _plan_pages(invocation, users.incompletely_planned(started, shard, _USERS_PER_PAGE))


def plan(invocation: Invocation, users: Sequence[User], devices: ActiveDevices | None = None) -> None:
    """Plans users who have just been read, and reviews their alarms. Pass their devices if those were read since."""
    devices = devices or invocation.db.devices.to_ring([user.id for user in users])
    for plans in _plans_to_write(invocation, users, devices):
        _write(invocation, plans, to_review=devices)


def plan_notification(invocation: Invocation, user: User, request: NotificationRequest) -> None:
    """Plans this one alone, which costs the same however many the user has. The creator then moves the cursor."""
    if not request.cancelled_at:
        alone = user.model_copy(update={"reminders": (), "shared": NOTHING_SHARED})
        devices = invocation.db.devices.to_ring([user.id])
        new = plan_user(alone, devices.of(user.id), invocation.catalog, invocation.clock.now(), [request])
        _write_messages(invocation, [new])


def _plans_to_write(
    invocation: Invocation, users: Sequence[User], devices: ActiveDevices | None = None
) -> Iterator[list[Plan]]:
    """Yields the users' plans, in portions of one write each.

    Their devices are read after them. A login in between changes the user's revision, which keeps this plan from
    advancing the cursor.
    """
    devices = devices or invocation.db.devices.to_ring([user.id for user in users])
    notifications = _notifications(invocation, users)
    recent = read_recent_to_plan(invocation, users, devices)
    plans: list[Plan] = []
    unwritten = 0
    for user in users:
        new = _plan_sound_reminders(
            invocation, user, devices.of(user.id), notifications[user.id], recent.get(user.id)
        )
        plans.append(new if devices.has_all_of(user.id) else new._replace(is_complete=False))
        unwritten += new.size
        if unwritten >= _MESSAGES_PER_WRITE:  # After a day's outage, one page can need a million messages.
            yield plans
            plans, unwritten = [], 0
    yield plans


def _plan_pages(invocation: Invocation, pages: Iterable[Sequence[User]]) -> bool:
    """Returns False if time ran out. The users who are left stay due, so the next run takes them."""

    def plan_page(users: Sequence[User]) -> None:
        for plans in _plans_to_write(invocation, users):
            _write(invocation, plans)

    with overlapping(UNFINISHED_PAGES) as in_background:
        for page in pages:
            if not invocation.has_time():
                return False
            in_background(partial(plan_page, page))
    return True


def _plan_sound_reminders(
    invocation: Invocation,
    user: User,
    devices: Sequence[Device],
    notifications: Sequence[NotificationRequest],
    recent: RecentMessages | None,
) -> Plan:
    """A reminder that makes planning crash is set aside."""
    catalog, now = invocation.catalog, invocation.clock.now()
    try:
        return plan_user(user, devices, catalog, now, notifications, recent)
    except Exception as error:
        invocation.db.damage.report_error(error, "reminder")
        sound = tuple(each for each in user.reminders if _can_be_planned(invocation, user, each, devices))
        new = plan_user(user.model_copy(update={"reminders": sound}), devices, catalog, now, notifications)
        return new._replace(is_complete=False)


def _can_be_planned(
    invocation: Invocation, user: User, reminder: Reminder, devices: Sequence[Device]
) -> bool:
    alone = user.model_copy(update={"reminders": (reminder,)})
    try:
        plan_user(alone, devices, invocation.catalog, invocation.clock.now())
    except Exception:
        return False
    return True


def _write(invocation: Invocation, plans: Sequence[Plan], to_review: ActiveDevices | None = None) -> None:
    """The cursor moves last, so if a step fails, the creator plans the user again.

    With `to_review`, the alarms of those devices are reviewed here. Without it, they are marked for the sweeper.
    """
    _write_messages(invocation, plans)
    _write_watches(invocation, plans)
    for each in plans:
        if each.is_complete and not each.user.unreadable_labels:
            record_unplanned(invocation, each.user, each.made_at - STILL_ARCHIVED_FOR)
    if to_review:
        review_alarms_of(invocation, [each.user for each in plans], to_review)
    else:
        invocation.db.armed.mark_for_review([each.user.id for each in plans if each.may_outdate_alarms])
    invocation.db.users.advance(plans, invocation.clock.now())
    _report_missing_names(invocation, (plan.user for plan in plans if plan.messages))


def _write_messages(invocation: Invocation, plans: Sequence[Plan]) -> None:
    ahead = {plan.user.id for plan in plans if not plan.looks_back}
    for messages in batched(
        (message for plan in plans for message in plan.messages), 2 * _MESSAGES_PER_WRITE
    ):
        planned = invocation.db.messages.plan(messages, planned_ahead=ahead)
        invocation.metrics.add(Metric.PLANNED, len(planned))
        enqueue(invocation, planned)


def _write_watches(invocation: Invocation, plans: Sequence[Plan]) -> None:
    """They follow the messages, which a review expects to find.

    A plan that looks back follows a write, which may have changed the zone or the steps. It wakes the watches that
    this affects.
    """
    watches, now = invocation.db.watches, invocation.clock.now()
    for new in batched((watch for plan in plans for watch in plan.watches), _MESSAGES_PER_WRITE):
        enqueue_watches(invocation, watches.insert(new))
    current = (
        Rules(
            user.id,
            each.label,
            rules_of(each, user.zone_of(each)),
            queue_for_watches(each, invocation.catalog),
        )
        for user, *_ in plans
        for each in user.reminders
        if each.is_watched and plan_start(user, now, each.label) < now
    )
    for some in batched(current, _USERS_PER_PAGE):
        # guard: wake-after-an-edit
        enqueue_watches(invocation, watches.wake_outdated(some, (now - LONGEST_WATCH - DAY).date(), now))


def _notifications(invocation: Invocation, users: Sequence[User]) -> Mapping[str, list[NotificationRequest]]:
    now, by_user = invocation.clock.now(), defaultdict(list)
    notified = [
        user.id for user in users if user.notifies_until and user.notifies_until >= plan_start(user, now)
    ]
    for request in invocation.db.notifications.to_plan(notified, now - LOOK_BACK, now + 2 * LOOK_AHEAD):
        by_user[request.user_id].append(request)
    return by_user


def _report_missing_names(invocation: Invocation, users: Iterable[User]) -> None:
    """Such a reminder still rings, but as an ordinary one: medication would be subject to quiet hours."""
    catalog, named = invocation.catalog, [(r.category, r.template) for user in users for r in user.reminders]
    others = {template for _, template in named if template and template not in catalog.templates}
    catalog = catalog.with_templates(invocation.db.templates.recent((), others, invocation.clock.now()))
    lacking = {each: list(catalog.lacks(*each)) for each in set(named)}
    missing = Counter(name for each in named for name in lacking[each])
    if missing:
        invocation.metrics.add(Metric.MISSING_NAMES, missing.total())
        logger.warning("reminders use names that don't exist", names=sorted(missing))
