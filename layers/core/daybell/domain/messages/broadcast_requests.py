"""Turns a broadcast into one user's notification, which is then planned and decided like any other."""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import date, datetime
from functools import lru_cache
from operator import itemgetter

from daybell.domain.catalog import Catalog
from daybell.domain.messages.message import id_prefix
from daybell.domain.messages.notification_request import NotificationRequest
from daybell.domain.queues import BROADCAST_QUEUE, Queue
from daybell.domain.time.schedule import DAY
from daybell.domain.users.broadcast import Broadcast
from daybell.domain.users.shared import Shared
from daybell.domain.users.tags import Tag, dates_of
from daybell.domain.users.user import User

_REACH = 2 * DAY
"""How long after its instant in a zone a broadcast may be planned: the widest flight, and the longest late limit."""


class BroadcastRequest(NotificationRequest):
    """It is never stored."""

    def message_id(self, device_id: str) -> str:
        prefix = message_id_prefix(self.created_at, self.nonce)
        return prefix + super().message_id(device_id)[len(prefix) :]

    def queue_in(self, catalog: Catalog) -> Queue:
        return BROADCAST_QUEUE


def message_id_prefix(created_at: datetime, nonce: int) -> str:
    """The ids of a broadcast's messages all begin with this, so counting them needs no further index."""
    return f"{id_prefix(created_at.date())}{nonce & 0xFFFFFFFF:08x}"


def request_of(user: User, broadcast_id: str) -> BroadcastRequest | None:
    """Returns None if the broadcast is gone or cancelled, or isn't for this user."""
    broadcast = user.shared.broadcasts_by_id.get(broadcast_id)
    if not broadcast or broadcast.cancelled_at:
        return None
    due = broadcast.timing.due_for(user.timezone, dates_of(user.tags))
    return _request(user, broadcast, due, user.tag(broadcast.timing.tag)) if due else None


def requests_to_plan(user: User, start: datetime, end: datetime) -> Iterator[BroadcastRequest]:
    """Yields those that fall in the span. The user's next one after it is among them too."""
    if not user.shared.broadcasts:
        return
    for tag in (None, *(user.tags or ())):
        timeline = _timeline(user.shared, user.timezone, tag and (tag.name, tag.began))
        for due, broadcast in timeline[bisect_left(timeline, start - _REACH, key=itemgetter(0)) :]:
            if request := _request(user, broadcast, due, tag, start):
                yield request
                if request.plan_at > end:
                    break


@lru_cache(maxsize=4096)
def _timeline(
    shared: Shared, zone: str | None, tag: tuple[str, date] | None
) -> list[tuple[datetime, Broadcast]]:
    """Returns the broadcasts for one tag, or those for everyone, in the order of their instants."""
    tags = dict([tag] if tag else [])
    wanted = (
        each for each in shared.broadcasts if each.timing.tag == (tag and tag[0]) and not each.cancelled_at
    )
    due = ((instant, each) for each in wanted if (instant := each.timing.due_for(zone, tags)))
    return sorted(due, key=itemgetter(0))


def _request(
    user: User, broadcast: Broadcast, due: datetime, tag: Tag | None, start: datetime | None = None
) -> BroadcastRequest | None:
    """Returns None if it was too late when it became this user's, or is planned before `start`."""
    if user.fixed_broadcasts:
        own = broadcast.nonce, broadcast.timing.wall_time_for(dates_of(user.tags))
        due = next((each.due_at for each in user.fixed_broadcasts if (each.nonce, each.local_at) == own), due)
    if broadcast.was_due_before_import(due, tag):
        return None
    known_at = max(broadcast.timed, tag.set_at) if tag else broadcast.timed
    if known_at > due + broadcast.content.late_limit or (start and max(due, known_at) < start):
        return None
    return BroadcastRequest(
        user_id=user.id,
        label=broadcast.id,
        content=broadcast.content,
        scheduled_at=due,
        plan_at=max(due, known_at),
        nonce=broadcast.nonce,
        created_at=broadcast.created_at,
        reconsidered_at=known_at,
    )
