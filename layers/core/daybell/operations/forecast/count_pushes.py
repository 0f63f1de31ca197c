"""Counts, by minute, the pushes that one page of users will get in the next 24 hours. Runs in the api function."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from daybell.adapters.mongo.reports import Reports
from daybell.domain.messages.broadcast_requests import requests_to_plan
from daybell.domain.messages.notification_request import NotificationRequest
from daybell.domain.providers import ProviderName
from daybell.domain.rules.preferences import Preferences
from daybell.domain.rules.upcoming import Upcoming
from daybell.domain.users.user import User
from daybell.operations.forecast.audience import SPAN_AROUND_AN_ITEM, Audience
from daybell.operations.forecast.counts import SPAN, Counts, recipients_by_user
from daybell.operations.forecast.rings import Ring
from daybell.operations.responses.forecast import ForecastPage, Rate
from daybell.stages.invocation import Invocation
from daybell.stages.recent_messages import read_recent

_MAX_LOADS_PER_PAGE = 30_000
"""A page ends once it has more loads than this. At under 170 bytes each, they fit Lambda's 6 MB response."""

_TIME_TO_ANSWER = timedelta(seconds=10)


def count_page(
    invocation: Invocation, start: datetime, cursor: str, size: int, audience: Audience | None = None
) -> ForecastPage:
    """Counts the pushes of up to `size` users whose ids come after `cursor`.

    With an `audience`, users have its draft, and its item's pushes are counted there instead.
    """
    read = Reports(invocation.db, size).users_after(cursor)
    counts, counted = _count(invocation, read.records, start, audience)
    if len(counted) < len(read.records):
        # The page ends early. Unreadable users beyond its end are left for the next page to count.
        unreadable = [id_ for id_ in read.unreadable_ids if id_ < counted[-1].id]
        return _page(invocation, start, len(counted), len(unreadable), counts, counted[-1].id)
    ids = [*(user.id for user in counted), *read.unreadable_ids]
    return _page(
        invocation,
        start,
        len(counted),
        len(read.unreadable_ids),
        counts,
        max(ids) if len(ids) == size else None,
    )


def count_sample(
    invocation: Invocation, start: datetime, size: int, audience: Audience | None = None
) -> ForecastPage:
    """Counts the pushes of up to `size` users drawn at random."""
    read = Reports(invocation.db, size).random_users()
    counts, counted = _count(invocation, read.records, start, audience)
    return _page(invocation, start, len(counted), len(read.unreadable_ids), counts, None)


def _count(
    invocation: Invocation, users: Sequence[User], start: datetime, audience: Audience | None
) -> tuple[Counts, list[User]]:
    """Returns the counts and the users that were counted.

    It stops before the last user if the invocation is running out of time or the response is full.
    """
    db, end = invocation.db, start + (SPAN_AROUND_AN_ITEM if audience else SPAN)
    users = [audience.with_draft(user) for user in users] if audience else users
    active = db.devices.active([u.id for u in users]).records
    # A draft may outdate any alarm, so its preview counts them all as pushes.
    devices = recipients_by_user(active, invocation.direct, with_alarms=not audience)
    recent = read_recent(invocation, [u for u in users if devices[u.id] and u.needs_recent_messages(start)])
    notified = [user.id for user in users if user.notifies_until and user.notifies_until > start]
    notifications: defaultdict[str, list[NotificationRequest]] = defaultdict(list)
    for request in db.notifications.to_plan(notified, start, end):
        notifications[request.user_id].append(request)
    counts = Counts()
    for position, user in enumerate(users, 1):
        preferences = Preferences(user, invocation.catalog)
        own_devices, reminders = devices[user.id], user.reminders
        requests = [*notifications[user.id], *requests_to_plan(user, start, end)]
        if audience:
            audience.add(preferences, recent[user.id], own_devices, notifications[user.id])
            reminders = tuple(
                each for each in reminders if each.group or not audience.includes(each, preferences)
            )
            requests = [each for each in requests if not audience.includes(each, preferences)]
        if reminders and (own_devices or any(reminder.escalate_after_minutes for reminder in reminders)):
            upcoming = Upcoming(preferences, recent[user.id], start)
            rings = [Ring(each, due) for each in reminders for due in upcoming.due_slots(each, end)]
            counts.add_rings(
                audience.others_among(rings, preferences) if audience else rings, preferences, own_devices
            )
        for request in requests:
            if start < request.plan_at < end:
                counts.add_notification(request, preferences, own_devices)
        loads = len(counts.pushes) + (len(audience.counts.pushes) if audience else 0)
        if loads > _MAX_LOADS_PER_PAGE or not invocation.has_time(_TIME_TO_ANSWER):
            return counts, list(users[:position])
    return counts, list(users)


def _page(
    invocation: Invocation,
    start: datetime,
    counted: int,
    unreadable: int,
    counts: Counts,
    cursor: str | None,
) -> ForecastPage:
    settings = invocation.settings
    limits = {ProviderName.APNS: settings.apns_rate_limit, ProviderName.FCM: settings.fcm_rate_limit}
    return ForecastPage(
        start=start,
        cursor=cursor,
        users=counted + unreadable,
        unreadable=unreadable,
        total_users=Reports(invocation.db, 1).count_users(),
        rate_limit=settings.rate_limit,
        pushes_per_second=invocation.expo.rate_limit.per_second,
        direct={
            name: Rate(rate_limit=limits[name], pushes_per_second=provider.rate_limit.per_second)
            for name, provider in invocation.direct.items()
        },
        loads=counts.loads(),
        if_unanswered=counts.if_unanswered,
        phone_alarms=counts.phone_alarms,
    )
