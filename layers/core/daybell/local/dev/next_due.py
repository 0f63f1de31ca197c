"""Finds the next instant at which a user gets a push or is escalated, so that the page can move the clock there."""

from collections.abc import Iterator
from datetime import datetime

from daybell.accounts.outlook import read_upcoming
from daybell.accounts.users import read_user
from daybell.domain.messages import broadcast_requests
from daybell.domain.messages.message import Status
from daybell.domain.time.schedule import DAY
from daybell.domain.time.zones import MAX_DATES_APART
from daybell.domain.users.user import User
from daybell.local.dev.preview import preview_messages, preview_steps
from daybell.stages.invocation import Invocation

_MESSAGES_READ = 200


def next_due(invocation: Invocation, user_id: str) -> datetime | None:
    now = invocation.clock.now()
    instants = _instants(invocation, read_user(invocation, user_id), now)
    return min((each for each in instants if each and each > now), default=None)


def _instants(invocation: Invocation, user: User, now: datetime) -> Iterator[datetime | None]:
    db, upcoming = invocation.db, read_upcoming(invocation, user)
    for reminder in user.reminders:
        yield from upcoming.next(reminder)
    previews = preview_messages(invocation, db.messages.newest(user.id, _MESSAGES_READ))
    yield from (
        each.scheduled_at for each, skipped in previews if each.status is Status.PENDING and not skipped
    )
    reach = MAX_DATES_APART * DAY
    for steps in preview_steps(invocation, user, now.date() - reach, now.date() + reach, previews).values():
        yield from (steps.follow_up_at, steps.escalates_at)
    requests = [
        *db.notifications.to_plan([user.id], now, now),
        *broadcast_requests.requests_to_plan(user, now, now),
    ]
    yield from (each.scheduled_at for each in requests)
