"""Reads what users' earlier messages did, on which the daily cap, backing off, edits and changes of zone depend."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta

from daybell.adapters.mongo.recent_messages import RecentQuery
from daybell.domain.batching import batched
from daybell.domain.follow_ups.watch import Watch
from daybell.domain.messages.frame import GROUP_SIZE
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Message, MessageSummary
from daybell.domain.messages.recent_messages import RecentMessages
from daybell.domain.occurrences.ids import OccurrenceId
from daybell.domain.planning import plan_start
from daybell.domain.rules.back_off import can_back_off
from daybell.domain.rules.preferences import Preferences
from daybell.domain.rules.ring_times import is_passed_over, keeps_doses_apart
from daybell.domain.time.schedule import DAY
from daybell.domain.time.zones import MAX_DATES_APART
from daybell.domain.users.device import ActiveDevices
from daybell.domain.users.reminder import RECENT
from daybell.domain.users.user import User
from daybell.stages.invocation import Invocation

_DATES_AHEAD = 3
"""Today and two more: after a flight west, the day after tomorrow may already have messages."""

READ_FOR_THE_CAP = 1000
"""The most messages of a date that a decision reads for the cap.

The send state holds the count. These only correct it: for what rang before the cap was set, and for what was
counted and then didn't ring.
"""

_DATES_OF_A_LONG_HOLD = 6
"""A weekly dose can be held for three and a half days, and zones differ by two dates."""

_LONGEST_FORECAST_RUN = timedelta(minutes=10)
"""A forecast counts from its first page's instant, which may have been yesterday."""


def read_recent(invocation: Invocation, users: Sequence[User]) -> defaultdict[str, RecentMessages]:
    """Returns, by user id, the messages that what rings from now on depends on. Any other id gets an empty one."""
    start, queries = invocation.clock.now() - _LONGEST_FORECAST_RUN, []
    for user in users:
        todays = {each.schedule.date_at(start, user.zone_of(each)) for each in user.reminders}
        if dates := {today + days * DAY for today in todays for days in range(_DATES_AHEAD)}:
            queries.append(RecentQuery(user.id, _with_dates_moved_from(user, dates)))
            queries += _of_other_doses(
                invocation, user, {each.label: todays for each in user.reminders}, dates
            )
    labels = {user.id: {each.label for each in user.reminders} for user in users}
    return _with_rung_dates(invocation, _read(invocation, queries, users), users, labels)


def read_recent_to_edit(
    invocation: Invocation, labels: Mapping[str, Collection[str]], users: Sequence[User]
) -> defaultdict[str, RecentMessages]:
    """Takes labels by user id, and returns the messages that an edit of their schedules depends on."""
    today, reach = invocation.clock.now().date(), MAX_DATES_APART + 1  # A local date is within one of UTC's.
    dates = [today + days * DAY for days in range(-reach, reach + 1)]
    return _read(invocation, [RecentQuery(user_id, dates, own) for user_id, own in labels.items()], users)


def read_recent_for(
    invocation: Invocation, users: Sequence[User], messages: Iterable[Message]
) -> defaultdict[str, RecentMessages]:
    """Returns, by user id, only what deciding these messages needs."""
    now = invocation.clock.now()
    if not (users := [user for user in users if user.rescheduled_at or user.needs_recent_messages(now)]):
        return defaultdict(RecentMessages)
    scheduled: defaultdict[str, list[Message]] = defaultdict(list)
    for message in messages:
        if message.kind is Kind.REMINDER:
            scheduled[message.user_id].append(message)
    queries = []
    for user in users:
        if not (dates := {message.local_date for message in scheduled[user.id]}):
            continue
        queries += _after_a_change(invocation, user, [message.occurrence for message in scheduled[user.id]])
        if user.daily_cap is not None:
            queries += [RecentQuery(user.id, [day], most_a_date=READ_FOR_THE_CAP) for day in dates]
    labels = {user_id: {each.label for each in own} for user_id, own in scheduled.items()}
    return _with_rung_dates(invocation, _read(invocation, queries, users), users, labels)


def read_recent_for_watches(
    invocation: Invocation, users: Sequence[User], watches: Sequence[Watch]
) -> defaultdict[str, RecentMessages]:
    """Returns, by user id, what shows whether a slot is backed off, or had rung on a device that is now gone."""
    occurrences: defaultdict[str, list[OccurrenceId]] = defaultdict(list)
    for watch in watches:
        occurrences[watch.user_id].append(watch.occurrence)
    queries = [query for user in users for query in _after_a_change(invocation, user, occurrences[user.id])]
    labels = {user_id: {each.label for each in own} for user_id, own in occurrences.items()}
    return _with_rung_dates(invocation, _read(invocation, queries, users), users, labels)


def read_recent_to_plan(
    invocation: Invocation, users: Sequence[User], devices: ActiveDevices
) -> dict[str, RecentMessages]:
    """Returns those of the few users who may have got a new device while a dose is held."""
    now, queries = invocation.clock.now(), []
    for user in users:
        if user.rescheduled_at and (start := plan_start(user, now)) < now:
            is_new = any(device.active_since > start for device in devices.of(user.id))
            dates = {
                each.label: {each.schedule.date_at(now, user.zone_of(each))}
                for each in user.reminders
                if is_new
            }
            queries += _of_other_doses(invocation, user, dates)
    found = _read(invocation, queries, users)
    return {query.user_id: found[query.user_id] for query in queries}


def _after_a_change(
    invocation: Invocation, user: User, occurrences: Collection[OccurrenceId]
) -> list[RecentQuery]:
    """Asks for what these occurrences depend on, which is nothing for most users."""
    if not (occurrences and user.rescheduled_at):
        return []
    queries, dates, preferences = [], set(), Preferences(user, invocation.catalog)
    if user.was_rescheduled_lately(invocation.clock.now()):
        dates = _with_dates_moved_from(user, {each.local_date for each in occurrences})
        queries.append(RecentQuery(user.id, dates, {each.label for each in occurrences}))
    may_ring: defaultdict[str, set[date]] = defaultdict(set)
    for each in set(occurrences):
        if (reminder := user.find(each.label)) and not is_passed_over(reminder, each.dated_slot, preferences):
            may_ring[each.label].add(each.local_date)
    return queries + _of_other_doses(invocation, user, may_ring, dates)


def _of_other_doses(
    invocation: Invocation, user: User, dates: Mapping[str, set[date]], asked_for: Collection[date] = ()
) -> list[RecentQuery]:
    """Takes dates by label. Asks for the dates around them, of the reminders whose doses are being kept apart."""
    preferences, now, labels, around = (
        Preferences(user, invocation.catalog),
        invocation.clock.now(),
        set(),
        set(),
    )
    for each in user.reminders:
        is_spaced = each.state.slot_edits.spacing and user.was_rescheduled_lately(now)
        if each.label in dates and (is_spaced or keeps_doses_apart(each, preferences, now)):
            labels.add(each.label)
            for day in dates[each.label]:
                back = MAX_DATES_APART if each.schedule.slots_on(day - DAY) else _DATES_OF_A_LONG_HOLD
                around |= {day + days * DAY for days in range(-back, MAX_DATES_APART + 1)}
    return [RecentQuery(user.id, around - set(asked_for), labels)] if labels else []


def _with_dates_moved_from(user: User, dates: set[date]) -> set[date]:
    """Adds the dates from which an edit has moved a slot, over midnight, to one of these."""
    moved = (link for reminder in user.reminders for link in reminder.state.slot_edits.moved.items())
    return dates | {
        name.local_date for present, earlier in moved if present.local_date in dates for name in earlier
    }


def _with_rung_dates(
    invocation: Invocation,
    recent: defaultdict[str, RecentMessages],
    users: Sequence[User],
    labels: Mapping[str, Collection[str]],
) -> defaultdict[str, RecentMessages]:
    """Adds the dates on which these labels rang, by user id. It makes two queries, or none if none can back off.

    The messages have the last three days, and the ring logs what is older than two.
    """
    db, by_id = invocation.db, {user.id: user for user in users}
    rung: dict[tuple[str, str], dict[date, datetime]] = {
        (user.id, each.label): {}
        for user in users
        for each in user.reminders
        if each.back_off
        and each.label in labels[user.id]
        and can_back_off(each, Preferences(user, invocation.catalog))
    }
    for some in batched(list(rung), GROUP_SIZE):
        first = (invocation.clock.now() - RECENT).date()
        for log in (*db.messages.rings(some, first), *db.day_logs.ring_logs(some)):
            if (own := rung.get((log.user_id, log.label))) is not None:
                owns = by_id[log.user_id].owns
                own |= {day: min(at, own.get(day, at)) for day, at in log.rang.items() if owns(at)}
    for (user_id, label), own in rung.items():
        recent[user_id].rung_dates[label] = own
    return recent


def _read(
    invocation: Invocation, queries: Sequence[RecentQuery], users: Sequence[User]
) -> defaultdict[str, RecentMessages]:
    returned = {user.id: user for user in users if user.erased_at}
    summaries: defaultdict[str, list[MessageSummary]] = defaultdict(list)
    for some in batched(queries, GROUP_SIZE):
        for summary in invocation.db.messages.summaries(some):
            if summary.user_id not in returned or returned[summary.user_id].owns(summary.scheduled_at):
                summaries[summary.user_id].append(summary)
    return defaultdict(RecentMessages, {user_id: RecentMessages(own) for user_id, own in summaries.items()})
