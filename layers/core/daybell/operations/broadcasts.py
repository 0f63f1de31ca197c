"""Reading, putting and cancelling broadcasts. Each change is one write, whatever the number of users."""

from collections import Counter
from datetime import datetime, timedelta
from string import hexdigits

from daybell.domain.errors import NotFoundError
from daybell.domain.messages.broadcast_requests import message_id_prefix
from daybell.domain.messages.message import Status, new_nonce
from daybell.domain.users.broadcast import Broadcast, Timing
from daybell.domain.users.broadcast_edits import requested_broadcast, with_broadcast, with_cancelled
from daybell.domain.users.content import Content
from daybell.domain.users.shared import Shared
from daybell.operations.responses.broadcasts import Broadcasts, BroadcastView, CountedBroadcastView
from daybell.stages.invocation import Invocation
from daybell.stages.shared_edits import edit_shared

_PER_PAGE = 100
_TIME_TO_COUNT_A_PART = timedelta(seconds=8)


def list_broadcasts(invocation: Invocation, cursor: str) -> Broadcasts:
    """The past ones are read second, as the creator may be moving one there."""
    present = invocation.db.shared.get().broadcasts_by_id
    found = {each.id: each for each in invocation.db.past_broadcasts.page(cursor, _PER_PAGE + 1)} | present
    ids = sorted(id_ for id_ in found if id_ > cursor)
    items = [broadcast_view(found[id_]) for id_ in ids[:_PER_PAGE]]
    return Broadcasts(items=items, cursor=items[-1].id if len(ids) > _PER_PAGE else None)


def read_broadcast(invocation: Invocation, id_: str) -> Broadcast:
    return _get(invocation, invocation.db.shared.get(), id_)


def count_broadcast(invocation: Invocation, id_: str) -> CountedBroadcastView:
    """Counts in sixteen parts, so that no query outlasts its timeout."""
    broadcast = read_broadcast(invocation, id_)
    prefix, parts = message_id_prefix(broadcast.created_at, broadcast.nonce), hexdigits[:16]
    counts = [
        invocation.db.messages.count_of_broadcast(prefix + part, broadcast.nonce)
        for part in parts
        if invocation.has_time(_TIME_TO_COUNT_A_PART)
    ]
    statuses, reasons = Counter(dict.fromkeys(Status, 0)), Counter[str]()
    for (status, reason), count in sum(counts, Counter()).items():
        statuses.update({status: count} if status in statuses else {})
        reasons.update({str(reason): count} if reason else {})
    view = broadcast_view(broadcast)
    return CountedBroadcastView.of(view, messages=statuses, reasons=reasons, counted=len(counts) / len(parts))


def put_broadcast(invocation: Invocation, id_: str, content: Content, timing: Timing) -> Broadcast:
    def put(old: Shared, now: datetime) -> Shared:
        return draft_broadcast(invocation, old, id_, content, timing, now)[0]

    return _get(invocation, edit_shared(invocation, put, ("broadcasts", id_)), id_)


def draft_broadcast(
    invocation: Invocation, shared: Shared, id_: str, content: Content, timing: Timing, now: datetime
) -> tuple[Shared, Broadcast]:
    """Returns what a PUT would store, and the broadcast in it. For a repeat, that is `shared` itself."""
    old, changed = _find(invocation, shared, id_), shared.in_next_version(now)
    new = requested_broadcast(
        id_, content, timing, old, new_nonce(), changed.version, invocation.settings.retention
    )
    if new is old:
        return shared, new
    # Its text is read at send time. All else can change what is planned.
    is_replanned = not old or (new.timed, new.content.late_limit) != (old.timed, old.content.late_limit)
    return with_broadcast(changed if is_replanned else shared, new, changed.version), new


def cancel_broadcast(invocation: Invocation, id_: str) -> None:
    edit_shared(invocation, lambda old, now: with_cancelled(old, id_, now), ("broadcasts", id_), deletes=True)


def broadcast_view(broadcast: Broadcast) -> BroadcastView:
    content = broadcast.content
    return BroadcastView.of(
        content,
        **dict(broadcast.timing),
        id=broadcast.id,
        data=content.parsed_data,
        vars=content.variables or None,
        cancelled=broadcast.cancelled_at is not None,
    )


def _get(invocation: Invocation, shared: Shared, id_: str) -> Broadcast:
    if broadcast := _find(invocation, shared, id_):
        return broadcast
    raise NotFoundError("there is no such broadcast")


def _find(invocation: Invocation, shared: Shared, id_: str) -> Broadcast | None:
    return shared.broadcasts_by_id.get(id_) or invocation.db.past_broadcasts.get(id_)
